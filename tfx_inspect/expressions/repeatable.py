"""Refuses a filter or rule that could pick other records on another read or another machine."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.database import connection
from tfx_inspect.expressions.syntax import Node, arguments, nodes, parsed_expression

# SQL reads the clock with these words, which need no brackets.
_CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
# DuckDB's catalogue calls these consistent, though they read the clock or the installation.
_UNMARKED = {"current_localtime", "current_localtimestamp", "current_setting", "getenv", "version"}
# The only table functions whose rows follow from their arguments.
_PURE_TABLES = {
    "range",
    "generate_series",
    "unnest",
    "repeat",
    "repeat_row",
    "json_each",
    "json_tree",
}

_ADVICE = (
    "or its result could differ on each read. Use sample(), or an expression such as "
    "_index % 10, and write out any date."
)


def check_repeatable(expression: Node, what: str) -> None:
    """Refuses any function, table or clause that varies. `what` is a word such as "filter"."""
    for part in _unrepeatable(expression):
        raise InspectError(f"The {what} cannot {part}, {_ADVICE}")
    own = {
        each["key"].lower()
        for n in nodes(expression)
        for each in n.get("cte_map", {}).get("map", ())
    }
    for node in nodes(expression):
        is_table = node.get("type") == "BASE_TABLE" and node["table_name"].lower() not in own
        if is_table or node.get("type") == "SHOW_REF":
            raise InspectError(
                f"The {what} sees one record at a time. To compare it with others, use SQL."
            )


def check_clock_words(expression: Node | None, features: Iterable[str], what: str) -> None:
    """Raises an error for a word such as current_date, unless a feature has that name."""
    for word in sorted(_clock_words(expression) - {name.lower() for name in features}):
        raise InspectError(f"The {what} cannot use {word}, {_ADVICE}")


def _unrepeatable(tree: Any, within: frozenset[str] = frozenset()) -> Iterator[str]:
    """What varies, as "call now()". `within` are the macros that are being looked into."""
    for node in nodes(tree):
        if node.get("sample"):
            yield "use USING SAMPLE or TABLESAMPLE"
        if node.get("type") == "TABLE_FUNCTION":
            if (name := node["function"]["function_name"].lower()) not in _PURE_TABLES:
                yield f"call {name}()"
        elif node.get("class") == "FUNCTION" and not node.get("is_operator"):
            name = node["function_name"].lower()
            # With one argument, age() counts up to today. In t.age(), that one is not listed.
            count = len(arguments(node)) + (node.get("schema", "") not in ("", "main"))
            if (name == "age" and count < 2) or (name not in within and _varies(name, within)):
                yield f"call {name}()"


@functools.cache
def _varies(function: str, within: frozenset[str]) -> bool:
    """Whether the function does in all its forms, or is a macro for something that does."""
    stabilities, definitions = _catalogue().get(function, ([], []))
    is_marked = bool(stabilities) and "CONSISTENT" not in stabilities and function != "error"
    bodies = list(map(parsed_expression, definitions))
    inside = [*_clock_words(bodies), *_unrepeatable(bodies, within | {function})]
    return is_marked or function in _UNMARKED or bool(inside)


def _clock_words(tree: Any) -> set[str]:
    names = (node.get("column_names", ()) for node in nodes(tree))
    return {name[0].lower() for name in names if name} & _CLOCK_WORDS


@functools.cache
def _catalogue() -> dict[str, tuple[list[str], list[str]]]:
    """For each of DuckDB's functions, how stable its forms are, and the text of its macros."""
    query = """
        select function_name, list(distinct stability), list(macro_definition)
        from duckdb_functions() where function_type in ('scalar', 'macro') group by 1
    """
    with connection() as database:
        rows = database.execute(query).fetchall()
    return {
        name: (list(filter(None, kinds)), list(filter(None, texts))) for name, kinds, texts in rows
    }
