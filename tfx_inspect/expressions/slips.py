"""Refuses habits from Python that are valid SQL, and so would quietly give a wrong answer."""

from __future__ import annotations

from collections.abc import Sequence

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.meant import meant_sql
from tfx_inspect.expressions.messages import offer_of
from tfx_inspect.expressions.syntax import Node, arguments, expressions_text, is_comparison, nodes
from tfx_inspect.expressions.text import QueryText
from tfx_inspect.util.names import sql_name


def check_for_slips(tree: Node | None, text: QueryText, names: Sequence[str], what: str) -> None:
    for node in nodes(tree):
        if node.get("type") == "ARRAY_EXTRACT" and _constant(arguments(node)[1]) == "0":
            raise InspectError("SQL counts from 1, so [0] is always NULL. The first item is [1].")
        if not is_comparison(node):
            continue
        sides = node["left"], node["right"]
        # `a > 1 & b == 2` is read as `a > ((1 & b) = 2)`.
        inner = (side[end] for side in sides if is_comparison(side) for end in ("left", "right"))
        is_garbled = any(each.get("function_name") in ("&", "|", "||") for each in inner)
        if is_garbled and (meant := meant_sql(text.text, names, what == "query")):
            raise InspectError(offer_of(meant, what))
        if all(side["class"] == "CONSTANT" for side in sides):
            quoted = {f"'{name}'": name for name in names}
            if name := quoted.get(_constant(sides[0])):
                raise InspectError(
                    f"Single quotes make {name!r} text. For the feature, write {sql_name(name)}."
                )


def _constant(node: Node) -> str:
    """The SQL of a constant, or nothing for any other node."""
    return expressions_text([node]) if node["class"] == "CONSTANT" else ""
