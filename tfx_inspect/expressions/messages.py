"""DuckDB's errors, in the words of this product."""

from __future__ import annotations

import re
from collections.abc import Sequence

import duckdb

from tfx_inspect.errors import InspectError, UnknownNameError, nearest, unknown_name
from tfx_inspect.expressions.meant import meant_sql
from tfx_inspect.expressions.text import MARK, QueryText
from tfx_inspect.util.names import sql_name
from tfx_inspect.util.printing import clipped, visible_lines

_NO_COLUMN = re.compile(
    r'Referenced (?:column|table) "(.*)" (?:was )?not found|does not have a column named "(.*)"'
)
_PLACE = re.compile(r"\n+(LINE (\d+): )(.*)\n( *\^+)\s*$")
_KIND = re.compile(r"^[A-Za-z ]+ Error: ")
_SIGNATURES = re.compile(r"\s*Candidate (?:functions|macros):.*", re.DOTALL)
_ADDRESS_WORDS = ("split", "file", "index", "offset", "line")
_SYNTAX_ERROR = re.compile(r'[Ss]yntax error at or near "(\w+)"')
_PLAIN_NAME = re.compile(r"[^\W\d]\w*")


def query_error(
    error: Exception,
    what: str,
    text: QueryText,
    names: Sequence[str],
    first_line: int = 1,
    lists: Sequence[str] = (),
    floats: Sequence[str] = (),
) -> InspectError:
    """`what` is "filter", "rule" or "query". DuckDB got the text from its `first_line` on."""
    message, place = _parted(str(error).replace(MARK, ""), first_line)
    if "nan_to_null" in place:  # It points into the rewritten text, which the user never saw.
        place = ""
    missing = _NO_COLUMN.search(message)
    keywords = (word for word in _SYNTAX_ERROR.findall(message) if word in names)
    needs_quotes = _unquoted_name(text, names) or next(keywords, None)
    if not needs_quotes and (meant := meant_sql(text.text, names, what == "query", floats)):
        kind = UnknownNameError if missing else InspectError
        return kind(offer_of(meant, what))
    if needs_quotes:
        hint = f"Put this name in double quotes: {sql_name(needs_quotes)}."
    elif not names and re.search(r'at or near "\w', message):
        hint = "A name with spaces or signs in it needs double quotes."
    elif lists and ("[]" in message or "cannot contain aggregates" in message):
        name = lists[0] if _PLAIN_NAME.fullmatch(lists[0]) else sql_name(lists[0])
        item = next(iter(re.findall(r"'[^']{1,40}'", text.text)), "5")
        ways = f"`{item} in {name}`, `{name}[1]`, `len({name})` or `list_max({name})`"
        hint = f"{lists[0]!r} is a list: try {ways}."
    elif "[]" in message and re.search(r"\(\s*\?\s*\)", text.text):
        hint = "For a list of values, write `in ?` with no brackets."
    elif message.startswith("Cannot compare") and "VARCHAR" in message:
        hint = (
            "A feature is text if any of its values is. To compare it, use try_cast(x as double)."
        )
    else:
        hint = ""
    if missing:
        name = missing[1] or missing[2] or ""
        if sql_name(name) in text.text and nearest(name, names) is None:
            hint = f"Text goes in single quotes, as in '{name}'."
        hint = f"Did you mean _{name}?" if name in _ADDRESS_WORDS else hint
        said = unknown_name("feature", name, names)
        return UnknownNameError(
            f"{f'There is no feature {name!r}. {hint}' if hint else said}{place}"
        )
    if isinstance(error, duckdb.PermissionException):
        message = "It can read only the table `records`, and can write and download nothing."
    elif message.startswith("Table with name"):
        message = message.partition("\n")[0].rstrip("!") + (
            ". The one table is `records`."
            if what == "query"
            else f". The {what} sees one record at a time. To compare it with others, use SQL."
        )
    subject = f"rule `{clipped(text.text, 80)}`" if what == "rule" else what
    return InspectError(f"The {subject} cannot run. {f'{message} {hint}'.strip()}{place}")


def offer_of(meant: str, what: str) -> str:
    return f"Write the {what} in SQL. Did you mean this?\n  {visible_lines(meant)}"


def _parted(message: str, first_line: int) -> tuple[str, str]:
    """The message, and the lines that point at the place in the text, if it has them."""
    place = ""
    if found := _PLACE.search(message):
        message = message[: found.start()]
        if int(found[2]) >= first_line:
            place = f"\n  {found[3]}\n  {found[4][len(found[1]) :]}"
    message = _SIGNATURES.sub("", _KIND.sub("", message)).strip()
    return message[:1].upper() + message[1:] + (
        "" if message.endswith(tuple(".!?")) else "."
    ), place


def _unquoted_name(text: QueryText, names: Sequence[str]) -> str | None:
    """A feature whose name the text holds with no quotes, though it needs them."""
    starts = {token.start for token in text.tokens if text.text[token.start] != '"'}
    odd = (name for name in names if name in text.text and not _PLAIN_NAME.fullmatch(name))
    found = (name for name in odd if name and any(text.text.startswith(name, at) for at in starts))
    return max(found, key=len, default=None)
