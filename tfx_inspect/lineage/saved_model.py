"""The inputs, outputs and nodes of a saved graph. It is read as data, and none of it runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any, Literal

from tfx_inspect.lineage.nodes import Edge, Inliner, Node, origin
from tfx_inspect.lineage.protos import DTYPES, as_dict, parsed_model, sizes_of

FUNCTION, _SIGNATURE = "transform_fn", "transform_signature"
INPUT, ASSET = "(input)", "(asset)"  # The ops of nodes that stand for those.

_SPARSE = 1  # Among TensorFlow's classes of composite tensors.


@dataclass(frozen=True)
class Tensor:
    """An input or an output. Its `parts` are in TensorFlow's order.

    Those of a sparse one are its indices, values and shape, and those of a ragged one its values
    and then its row splits. A graph of TensorFlow 1 also has their `names`.
    """

    form: Literal["dense", "sparse", "ragged"]
    dtype: str | None
    shape: tuple[int, ...]
    size: int = 1  # The count of its parts.
    parts: tuple[Node, ...] = ()
    names: tuple[str, ...] = ()

    @property
    def values(self) -> Node:
        return self.parts[self.form == "sparse"]


@dataclass(frozen=True)
class SavedGraph:
    """`initializers` has the node that fills each lookup table."""

    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    initializers: dict[Node, Node]


def saved_graph(content: bytes) -> SavedGraph:
    """From a `saved_model.pb`. Any other form raises a DecodeError, LookupError or ValueError."""
    meta = parsed_model(content).meta_graphs[0]
    inliner = Inliner(meta.graph.library.functions)
    signature = as_dict(meta.signatures).get(_SIGNATURE)
    inputs, outputs = (
        _of_signature(meta, signature, inliner) if signature else _of_function(meta, inliner)
    )
    fillers = (
        n for n in inliner.nodes if n.op.startswith(("InitializeTable", "LookupTableImport"))
    )
    return SavedGraph(inputs, outputs, {node.inputs[0]: node for node in fillers})


def _of_signature(meta: Any, signature: Any, inliner: Inliner) -> Iterator[dict[str, Tensor]]:
    """A graph that was saved with `force_tf_compat_v1`, or by an old release."""
    edge = inliner.linked(meta.graph.nodes, {})
    for entries in (signature.inputs, signature.outputs):
        tensors = {name: _of_info(info) for name, info in as_dict(entries).items()}
        yield {
            name: replace(each, parts=tuple(origin(edge(part)) for part in each.names))
            for name, each in tensors.items()
        }


def _of_info(info: Any) -> Tensor:
    dtype, shape = DTYPES.get(info.dtype), sizes_of(info.shape)
    if info.HasField("composite"):
        names = tuple(each.name for each in info.composite.components)
        return replace(_composite(info.composite.spec), names=names)
    if info.HasField("sparse"):
        names = info.sparse.indices, info.sparse.values, info.sparse.dense_shape
        return Tensor("sparse", dtype, shape, 3, names=names)
    return Tensor("dense", dtype, shape, names=(info.name,))


def _of_function(meta: Any, inliner: Inliner) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    objects, traces = meta.objects.nodes, as_dict(meta.objects.traces)
    constants = {each.name: each for each in meta.graph.nodes if each.op == "Const"}

    def trace_of(parent: int, child: str) -> str | None:
        found = (objects[each.node] for each in objects[parent].children if each.name == child)
        return next((n for f in found for n in (*f.function.names, *f.bare_function.names)), None)

    def call(name: str, arguments: list[Edge]) -> list[Edge]:
        return inliner.call(name, arguments + [(captured(at), 0) for at in traces[name].captured])

    @cache
    def captured(at: int) -> Node:
        if objects[at].HasField("constant"):
            return Node("Const", entries=constants[objects[at].constant.name].attributes)
        if objects[at].HasField("asset"):
            return Node(ASSET, meta.asset_files[objects[at].asset.file].filename)
        maker = trace_of(at, "_create_resource")
        return origin(call(maker, [])[0]) if maker else Node("(variable)")

    if not objects or (name := trace_of(0, FUNCTION)) is None:
        raise ValueError("it is a model, and not what Transform saves")
    for at in range(len(objects)):
        if initializer := trace_of(at, "_initialize"):
            call(initializer, [])
    inputs = {
        key: replace(each, parts=tuple(Node(INPUT) for _ in range(each.size)))
        for key, each in _tensors(traces[name].inputs.tuple.items[0].tuple.items[0])
    }
    results = map(
        origin, call(name, [(part, 0) for each in inputs.values() for part in each.parts])
    )
    outputs = _tensors(traces[name].outputs)
    return inputs, {key: replace(t, parts=tuple(islice(results, t.size))) for key, t in outputs}


def _tensors(structure: Any) -> Iterator[tuple[str, Tensor]]:
    for name, each in as_dict(structure.dict.entries).items():
        if each.HasField("composite"):
            yield name, _composite(each.composite)
        else:
            yield name, Tensor("dense", DTYPES.get(each.dense.dtype), sizes_of(each.dense.shape))


def _composite(spec: Any) -> Tensor:
    shape, dtype, *rest = spec.state.tuple.items
    tensor = Tensor("sparse", DTYPES.get(dtype.dtype), sizes_of(shape.shape), 3)
    return (
        tensor if spec.form == _SPARSE else replace(tensor, form="ragged", size=1 + rest[0].integer)
    )
