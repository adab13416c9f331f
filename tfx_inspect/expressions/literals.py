"""A filter or rule as a redacted report may show it."""

from __future__ import annotations

import functools
import re

from tfx_inspect.expressions.database import connection
from tfx_inspect.expressions.syntax import nodes, parsed_expression
from tfx_inspect.expressions.text import QueryText

REDACTION_MARK = "…"

_CALL_NAMES = ("function_name", "schema")  # In x.lower(), the feature is parsed as a schema.

# The signs of one operator or bracket, up to any comment or parameter.
_SIGNS = re.compile(r"(?:(?!--|/\*)[-+*/%<>=!~^&|@:.,()\[\]{}])+")


def without_literals(expression: str) -> str:
    """The expression with "…" for each literal and parameter, and with no comments.

    Nothing is cut out: the result is built up from DuckDB's keywords, types and operators, and
    from the names that its parser takes for columns and functions. Text that does not parse
    is all "…".
    """
    if (tree := parsed_expression(expression)) is None:
        return REDACTION_MARK
    text = QueryText(expression)
    names = _type_names() | {
        name.lower()
        for node in nodes(tree)
        for name in (*node.get("column_names", ()), *(node.get(key, "") for key in _CALL_NAMES))
    }
    words = {token.start: token for token in text.tokens if token.word is not None}
    starts = [(start, kind) for start, kind in text.starts if kind != "comment"]
    ends = [*(start for start, _ in starts[1:]), len(expression)]
    pieces: list[str] = []
    for (start, kind), end in zip(starts, ends, strict=True):
        if token := words.get(start):
            word = str(token.word).lower()
            is_value = word in ("true", "false") and not _follows_is(pieces)
            is_known = word in names or (kind == "keyword" and not is_value)
            piece = expression[start : token.end] if is_known else REDACTION_MARK
        elif kind in ("operator", "keyword") and (signs := _SIGNS.match(expression, start, end)):
            piece = signs[0]
        else:
            piece = REDACTION_MARK
        if [piece] != pieces[-1:] or piece != REDACTION_MARK:  # $1 may be two tokens.
            pieces.append(piece)
        if expression[end - 1].isspace() or expression.endswith("*/", start, end):
            pieces.append(" ")
    return "".join(pieces).strip()


def _follows_is(pieces: list[str]) -> bool:
    """In `is true` and `is not true`, the last word is part of the operator."""
    last = [piece.lower() for piece in pieces if piece != " "][-2:]
    return last[-1:] == ["is"] or last == ["is", "not"]


@functools.cache
def _type_names() -> set[str]:
    with connection() as database:
        return {
            name for (name,) in database.execute("select type_name from duckdb_types()").fetchall()
        }
