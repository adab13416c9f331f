"""Finds a comparison of `_split` with a name that no split has."""

from __future__ import annotations

from tfx_inspect.errors import unknown_name, warn
from tfx_inspect.expressions.syntax import Node, expressions_text, nodes, parsed, parsed_expression
from tfx_inspect.expressions.text import QueryText
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.sources.source import DEFAULT_SPLIT

_COLUMN = "_split"
_MATCHING, _EXCLUDING = ("COMPARE_EQUAL", "COMPARE_IN"), ("COMPARE_NOTEQUAL", "COMPARE_NOT_IN")


def check_split_names(text: QueryText, known: KnownShapes, what: str) -> None:
    """Refuses a filter that can match nothing for that reason, and warns of any other such text.

    Those may be meant: one rule or query can serve datasets that have different splits.
    """
    if _COLUMN not in text.words or _COLUMN in known.shapes.names:
        return
    splits = list(known.whole.source.whole.splits)
    tree = parsed(text.text) if what == "query" else parsed_expression(text.text)
    needed = [tree, *tree["children"]] if tree and tree["type"] == "CONJUNCTION_AND" else [tree]
    for node in nodes(tree):
        names = _compared_names(node)
        if unknown := [name for name in names if name not in (*splits, DEFAULT_SPLIT)]:
            error = unknown_name("split", unknown[0], splits)
            if (
                what == "filter"
                and node in needed
                and node["type"] in _MATCHING
                and unknown == names
            ):
                raise error
            warn(str(error))


def _compared_names(node: Node) -> list[str]:
    """The strings that this node compares `_split` with, if it does."""
    if node.get("type") not in (*_MATCHING, *_EXCLUDING):
        return []
    sides = node.get("children") or [node["left"], node["right"]]
    if not any(side.get("column_names") == [_COLUMN] for side in sides):
        return []
    texts = (expressions_text([side]) for side in sides if side["class"] == "CONSTANT")
    return [text[1:-1].replace("''", "'") for text in texts if text.startswith("'")]
