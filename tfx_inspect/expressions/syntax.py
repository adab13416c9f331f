"""DuckDB's parsed form of a query, as the dicts and lists of its JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.database import connection

Node = dict[str, Any]

_MAX_DEPTH = 128  # DuckDB 2 reads no JSON deeper than 256, which a sum of 90 features is.


def parsed(query: str) -> Node | None:
    """The tree of one SELECT. None for anything else, and for a PIVOT that lists no values."""
    with connection() as database:
        [(text,)] = database.execute("select json_serialize_sql(?::text)", [query]).fetchall()
    try:
        statements = json.loads(text).get("statements", ())
    except RecursionError:
        raise InspectError(
            "The expression has too many operators in a row. Group them in brackets, or write a "
            "long sum as list_sum([a, b, c])."
        ) from None
    return statements[0]["node"] if len(statements) == 1 else None


def parsed_expression(expression: str) -> Node | None:
    """The tree of an expression. None if it does not parse."""
    query = parsed(f"select (\n{expression}\n)")
    return query["select_list"][0] if query and len(query.get("select_list", ())) == 1 else None


def query_text(query: Node) -> str:
    """The SQL of a tree."""
    deep: dict[str, Node] = {}
    tree = json.dumps({"error": False, "statements": [{"node": _shallow(query, 0, deep)}]})
    with connection() as database:
        [(text,)] = database.execute("select json_deserialize_sql(?::json)", [tree]).fetchall()
    for name, expression in deep.items():
        text = text.replace(f'"{name}"', expressions_text([expression]))
    return text


def _shallow(item: Any, depth: int, deep: dict[str, Node]) -> Any:
    """A copy with a name in place of each operator that lies too deep. `deep` gets those."""
    if isinstance(item, list):
        return [_shallow(each, depth + 1, deep) for each in item]
    if not isinstance(item, dict):
        return item
    if depth < _MAX_DEPTH or not item.get("is_operator") or item["alias"]:
        return {key: _shallow(each, depth + 1, deep) for key, each in item.items()}
    deep[name := f"(deep {len(deep)})"] = item
    return parsed_expression(f'"{name}"')


def expressions_text(expressions: list[Node]) -> str:
    """The SQL of some expressions, with commas between them."""
    query = parsed("select 1")
    assert query is not None
    return query_text(query | {"select_list": expressions}).removeprefix("SELECT ")


def nodes(tree: Any) -> Iterator[Node]:
    """Every node of a tree, each before those inside it."""
    waiting = [tree]
    while waiting:
        if isinstance(item := waiting.pop(), dict):
            yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item


def arguments(call: Node) -> list[Node]:
    """The operands of a function or an operator. DuckDB 2 stores a function's with their names."""
    return call.get("children") or [each["expression"] for each in call.get("arguments", ())]


def column_names(tree: Any) -> set[str]:
    """Every part of every column reference, in lower case."""
    return {name.lower() for node in nodes(tree) for name in node.get("column_names", ())}


def is_comparison(node: Node) -> bool:
    """Whether it is one of = <> < <= > >=, which are unknown if either side is NULL."""
    return node.get("class") == "COMPARISON" and "DISTINCT" not in node["type"]


def is_null(node: Node) -> bool:
    """Whether it is the literal NULL."""
    kind = node.get("literal", {}).get("kind")
    return node["class"] == "CONSTANT" and (
        kind == "NULL_LITERAL" or node.get("value", {}).get("is_null", False)
    )
