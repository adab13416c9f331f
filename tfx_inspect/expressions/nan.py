"""Rewrites a query so that a comparison with NaN is unknown, as one with NULL is.

To DuckDB, NaN equals itself and is above every number. So each operand of a comparison goes through
a macro of `database.py` that turns NaN into NULL. The comparison itself stays, so a join on it is
as quick as before.
"""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from tfx_inspect.expressions.syntax import (
    Node,
    arguments,
    expressions_text,
    is_comparison,
    nodes,
    parsed,
    parsed_expression,
    query_text,
)
from tfx_inspect.expressions.text import QUERY_STARTS, QueryText, Token
from tfx_inspect.util.names import sql_name

# `x in a_list` parses as the first of these. Each takes the list, and then the item.
_MEMBERSHIP = {"contains", "list_contains", "list_has", "array_contains", "array_has"}
_HOLE = "(operand)"
_PIVOT_CLAUSES = {"on", "using", "group", "order", "limit", "offset"}


def expression_with_nan_unknown(expression: str, values: Sequence[Any]) -> str:
    """`values` are those of its parameters."""
    tree = parsed_expression(expression)
    return expressions_text([tree]) if tree and _rewrite(tree, values) else expression


def query_with_nan_unknown(query: str, values: Sequence[Any]) -> str:
    """`values` are those of its parameters. The result's columns keep their names."""
    if tree := parsed(query):
        return query_text(tree) if _rewrite(tree, values) else query
    return _in_parts(_with_numbered_parameters(query), values)


def _rewrite(tree: Any, values: Sequence[Any]) -> bool:
    """Changes the tree in place. False if it compares nothing that may be NaN."""
    found = list(nodes(tree))
    operands = [each for node in found for each in _operands(node) if _may_be_nan(each, values)]
    subqueries = [node["subquery"] for node in found if node.get("subquery_type") == "ANY"]
    if not operands and not subqueries:
        return False
    doubles = [node for node in found if _is_double(node)]
    changed = set(map(id, (*operands, *subqueries, *doubles)))
    _keep_names(found, changed)
    for node in doubles:  # Printed as it is, 1e-1 would come back as a decimal.
        _replace(node, _template(f"'{node['value']['value']!r}'::double"))
    for node in operands:
        macro = "nan_to_null" if node["class"] == "COLUMN_REF" else "nan_to_null_once"
        call = _template(f"{macro}({sql_name(_HOLE)})")
        _replace(arguments(call)[0], dict(node))
        _replace(node, call)
    for subquery in subqueries:
        outer = parsed("select nan_to_null(columns(*)) from (select 1)")
        assert outer is not None
        outer["from_table"]["subquery"]["node"], subquery["node"] = subquery["node"], outer
    return True


def _operands(node: Node) -> Iterator[Node]:
    """What this node compares, if it is a comparison of any kind."""
    if is_comparison(node):
        sides = [node["left"], node["right"]]
    elif node.get("class") == "BETWEEN":
        sides = [node["input"], node["lower"], node["upper"]]
    elif node.get("type") in ("COMPARE_IN", "COMPARE_NOT_IN"):
        sides = arguments(node)
    elif node.get("subquery_type") == "ANY":
        sides = [node["child"]]
    elif node.get("function_name", "").lower() in _MEMBERSHIP:
        sides = arguments(node)[-1:]
    else:
        return
    for side in sides:  # Such as (a, b) = (1, 2).
        yield from arguments(side) if side.get("function_name") == "row" else [side]


def _may_be_nan(operand: Node, values: Sequence[Any]) -> bool:
    """Literals must stay bare, since DuckDB gives a bare one the type of the other side."""
    if operand["class"] == "PARAMETER":
        bound = {str(number): value for number, value in enumerate(values, 1)}
        value = bound.get(operand["identifier"])
        return isinstance(value, float) and math.isnan(value)
    return operand["class"] not in ("CONSTANT", "COLLATE")


def _is_double(node: Node) -> bool:
    """Whether it is a literal such as 1e-1. DuckDB 2 keeps those as text, with no "value"."""
    is_constant = node.get("class") == "CONSTANT" and "value" in node
    return is_constant and node["value"]["type"]["id"] == "DOUBLE"


def _keep_names(found: list[Node], changed: set[int]) -> None:
    """Names the result columns that would otherwise be named after their rewritten text."""
    for item in (item for node in found for item in node.get("select_list", ())):
        inside = list(nodes(item))
        is_named = item.get("alias") or any(node.get("class") == "STAR" for node in inside)
        if not is_named and changed.intersection(map(id, inside)):
            item["alias"] = expressions_text([item])


def _replace(node: Node, other: Node) -> None:
    alias = node.get("alias", "")
    node.clear()
    node.update(other, alias=alias)


def _template(expression: str) -> Node:
    return copy.deepcopy(_parsed_once(expression))


@functools.lru_cache(maxsize=16)
def _parsed_once(expression: str) -> Node:
    tree = parsed_expression(expression)
    assert tree is not None
    return tree


def _in_parts(query: str, values: Sequence[Any]) -> str:
    """Rewrites a query with a PIVOT that lists no values, of which DuckDB gives no tree.

    Each bracketed query is rewritten alone, while the name of a table stands in its place.
    """
    parts = {}
    for start, end in reversed(list(_bracketed_queries(QueryText(query).tokens))):
        name = sql_name(f"(part {start})")
        parts[name] = f"({query_with_nan_unknown(query[start:end], values)}\n)"
        query = f"{query[:start]}from {name}{query[end:]}"
    query = query_with_nan_unknown(query, values) if parsed(query) else _pivot(query, values)
    for name, part in parts.items():
        query = query.replace(name, part)
    return query


def _pivot(query: str, values: Sequence[Any]) -> str:
    """Rewrites the expressions after each ON and USING."""
    tokens = [token for token, depth in _with_depths(QueryText(query).tokens) if not depth]
    clauses = [
        t for t in tokens if query[t.start : t.end].lower() in _PIVOT_CLAUSES or t.symbol == ";"
    ]
    for clause, after in reversed(list(pairwise([*clauses, Token(len(query), 0, None, None)]))):
        if str(clause.word).lower() not in ("on", "using"):
            continue
        tree = parsed(f"select {query[clause.end : after.start]}")
        if tree and _rewrite(tree["select_list"], values):
            text = expressions_text(tree["select_list"])
            query = f"{query[: clause.end]} {text} {query[after.start :]}"
    return query


def _bracketed_queries(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """Where each outermost query in brackets starts and ends, without the brackets."""
    start, level = None, 0
    for (token, depth), after in zip(_with_depths(tokens), [*tokens[1:], tokens[-1]], strict=True):
        if start is None and token.symbol == "(" and str(after.word).lower() in QUERY_STARTS:
            start, level = token.end, depth
        elif start is not None and token.symbol == ")" and depth == level:
            yield start, token.start
            start = None


def _with_depths(tokens: list[Token]) -> Iterator[tuple[Token, int]]:
    """Each token, with the number of brackets around it."""
    depth = 0
    for token in tokens:
        depth -= token.symbol == ")"
        yield token, depth
        depth += token.symbol == "("


def _with_numbered_parameters(query: str) -> str:
    marks = [token for token in QueryText(query).tokens if token.symbol == "?"]
    for number, mark in reversed(list(enumerate(marks, 1))):
        query = f"{query[: mark.start]}${number} {query[mark.end :]}"
    return query
