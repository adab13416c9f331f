"""A TensorFlow graph as plain nodes, with its function calls inlined."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tfx_inspect.lineage.protos import DTYPES, as_dict, sizes_of

T = TypeVar("T")

_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_MAX_VALUES = 1 << 22


@dataclass(eq=False)
class Node:
    """One operation. `edges` has the node behind each input, and which of its outputs that is."""

    op: str
    name: str = ""
    entries: Sequence[Any] = field(default=(), repr=False)
    edges: list[Edge] = field(default_factory=list, repr=False)

    @cached_property
    def inputs(self) -> list[Node]:
        return list(map(origin, self.edges))

    def attribute(self, name: str) -> Any:
        """A data type is given by its NumPy name, and a tensor as an array."""
        value = next((entry.value for entry in self.entries if entry.key == name), None)
        if value is None or (kind := value.WhichOneof("kind")) is None:
            return None
        if kind == "tensor":
            return _array(value.tensor)
        return DTYPES.get(value.dtype) if kind == "dtype" else getattr(value, kind)


Edge = tuple[Node, int]


def origin(edge: Edge) -> Node:
    """The node that makes a tensor, past any that only hand it on."""
    node, port = edge
    while node.op in ("Identity", "IdentityN"):
        node, port = node.edges[port]
    return node


class Inliner:
    """Links the nodes of a graph and of its `functions`. `nodes` has all that it has made."""

    def __init__(self, functions: Iterable[Any]) -> None:
        self._functions = {each.signature.name: each for each in functions}
        self.nodes: list[Node] = []

    def linked(
        self, definitions: Sequence[Any], arguments: Mapping[str, Edge]
    ) -> Callable[[str], Edge]:
        """A function from a tensor's name, such as `add:0` or `add:z:0`, to its edge."""
        nodes = {each.name: Node(each.op, each.name, each.attributes) for each in definitions}

        def edge(reference: str) -> Edge:
            name, *port = reference.split(":")
            return arguments.get(reference) or (nodes[name], int(port[-1]) if port else 0)

        for each in definitions:
            node = nodes[each.name]
            node.edges = [edge(name) for name in each.inputs if not name.startswith("^")]
            if node.op in _CALLS:
                node.op, node.edges = "IdentityN", self.call(node.attribute("f").name, node.edges)
        self.nodes += nodes.values()
        return edge

    def call(self, name: str, arguments: Sequence[Edge]) -> list[Edge]:
        function = self._functions[name]
        names = (each.name for each in function.signature.inputs)
        edge = self.linked(function.nodes, dict(zip(names, arguments, strict=True)))
        results = as_dict(function.results)
        return [edge(results[each.name]) for each in function.signature.outputs]


def in_order(ends: Iterable[T], inputs_of: Callable[[T], Iterable[T]]) -> list[T]:
    """The ends and all that they are made from, each after its inputs. Graphs can be very deep."""
    ordered: list[T] = []
    seen: set[T] = set()
    pending = [(each, False) for each in ends][::-1]
    while pending:
        item, is_ready = pending.pop()
        if is_ready:
            ordered.append(item)
        elif item not in seen:
            seen.add(item)
            pending += [(item, True), *[(each, False) for each in inputs_of(item)][::-1]]
    return ordered


def ancestors(*ends: Node) -> list[Node]:
    return in_order(ends, lambda node: node.inputs)


def _array(tensor: Any) -> np.ndarray | None:
    """A short list of values is filled up with its last."""
    dtype, shape = DTYPES.get(tensor.dtype), sizes_of(tensor.shape)
    if dtype is None or not 0 <= (size := int(np.prod(shape))) <= _MAX_VALUES:
        return None
    if tensor.content and dtype != "object":
        return np.frombuffer(tensor.content, dtype).reshape(shape)
    values = list(getattr(tensor, dtype)) or [b"" if dtype == "object" else 0]
    return np.array((values + values[-1:] * (size - len(values)))[:size], dtype).reshape(shape)
