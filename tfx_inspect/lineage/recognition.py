"""Recognises Transform's mappers, and TensorFlow's usual idioms, among a graph's nodes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.lineage.constants import constant_values
from tfx_inspect.lineage.nodes import Node, ancestors
from tfx_inspect.lineage.saved_model import SavedGraph
from tfx_inspect.lineage.steps import Buckets, Configured, Fill, Lookup, OverBatch, Raw, Scale, Step
from tfx_inspect.lineage.vocabularies import vocabulary_of
from tfx_inspect.storage.files import DataFile

GAPS, NAN, TRUNCATE = "fill gaps", "fill NaN", "cast to integer"
_PAD = "pad"

# Their results tell nothing of the values that went in.
_OF_SHAPES = {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"}
# They hand on the values of the input at this position.
_PASSING = {"RaggedTensorToSparse": -1, "SparseReorder": 1, "SparseSlice": 1} | dict.fromkeys(
    ("Reshape", "Squeeze", "ExpandDims", "StridedSlice", "EnsureShape", "StopGradient", "Cast"), 0
)
# The positions of the values and of what fills the gaps.
_FILLING = {"SparseToDense": (2, 3), "SparseFillEmptyRows": (1, 3), "RaggedTensorToTensor": (1, 2)}
# The attributes to keep, or the positions of constant inputs.
_SETTINGS: dict[str, tuple[str | int, ...]] = {
    "StringToHashBucketFast": ("num_buckets",),
    "StringToHashBucketStrong": ("num_buckets",),
    "StaticRegexReplace": ("pattern", "rewrite"),
    "StringSplitV2": (1,),
    "OneHot": (1,),
}
# Mappers that are told as one step, by the name that Transform gives their nodes.
_MAPPER = re.compile(
    r"(?:^|/)(\w+_per_key|scale_to_gaussian|tfidf|ngrams|bag_of_words|word_count|"
    r"deduplicate_per_row|buckets_with_interpolation|sparse_tensor_left_align)(?:_\d+)?/"
)
_NAMES = {"AddV2": "add", "Sub": "subtract", "Mul": "multiply", "RealDiv": "divide"}
_NAMES |= {"SelectV2": "where", "Select": "where", "Pack": "stack", "While": "map_fn", "If": "cond"}


def recognised_steps(graph: SavedGraph, assets: Mapping[str, DataFile]) -> dict[str, Step]:
    """The last step of each output."""
    ends = [part for each in graph.outputs.values() for part in each.parts]
    nodes = ancestors(*ends, *graph.initializers.values())
    found = _Recogniser(graph, assets, constant_values(nodes))
    for node in nodes:
        found.add(node)
    return {name: found.last_step(each.values, each.parts) for name, each in graph.outputs.items()}


class _Recogniser:
    """Takes nodes in order. A node has a step only if the values of some raw feature reach it."""

    def __init__(
        self, graph: SavedGraph, assets: Mapping[str, DataFile], values: dict[Node, np.ndarray]
    ) -> None:
        self._graph, self._assets, self._values = graph, assets, values
        raws = {name: Raw(name, ()) for name in graph.inputs}
        self._raws = {p: raws[name] for name, each in graph.inputs.items() for p in each.parts}
        shapes = {each.parts[2] for each in graph.inputs.values() if each.form == "sparse"}
        self._steps: dict[Node, Step] = {p: raw for p, raw in self._raws.items() if p not in shapes}
        self._rules: dict[str, Callable[[Node], Step | None]] = {
            **dict.fromkeys(_PASSING, self._passed),
            **dict.fromkeys(_FILLING, self._filled),
            **dict.fromkeys(_SETTINGS, self._configured),
            **dict.fromkeys(("Add", "AddV2", "Sub", "Mul", "RealDiv"), self._scaled),
            **dict.fromkeys(("Select", "SelectV2"), self._selected),
            **dict.fromkeys(("Mean", "Sum", "Max", "Min"), self._reduced),
            **dict.fromkeys(("UpperBound", "BoostedTreesBucketize"), self._bucketed),
            "LookupTableFindV2": self._looked_up,
        }

    def add(self, node: Node) -> None:
        inputs = tuple(dict.fromkeys(filter(None, map(self._steps.get, node.inputs))))
        if not inputs or node.op in _OF_SHAPES or node in self._values:
            return
        if mapper := _MAPPER.search(node.name):
            within = (
                s for each in inputs for s in (each.inputs if each.name == mapper[1] else [each])
            )
            self._steps[node] = Step(mapper[1], tuple(dict.fromkeys(within)))
        else:
            rule = self._rules.get(node.op)
            self._steps[node] = (rule and rule(node)) or Step(_name_of(node.op), inputs)

    def last_step(self, values: Node, parts: tuple[Node, ...]) -> Step:
        """An output whose values are all the same is put down to what gives it its shape."""
        if step := next(filter(None, map(self._steps.get, (values, *parts))), None):
            return step
        return Step(
            "constant", tuple({self._raws[n]: 0 for n in ancestors(*parts) if n in self._raws})
        )

    def _scalar(self, node: Node) -> Any:
        value = self._values.get(node)
        return value.item() if value is not None and value.size == 1 else None

    def _passed(self, node: Node) -> Step | None:
        step = self._steps.get(node.inputs[_PASSING[node.op]])
        before, after = (str(node.attribute(name)) for name in ("SrcT", "DstT"))
        is_cut = before.startswith("float") and after.startswith("int")
        return Step(TRUNCATE, (step,)) if step and is_cut else step

    def _filled(self, node: Node) -> Step | None:
        values, filler = (node.inputs[at] for at in _FILLING[node.op])
        if (step := self._steps.get(values)) and filler not in self._steps:
            return Fill(
                _PAD if node.op == "RaggedTensorToTensor" else GAPS, (step,), self._scalar(filler)
            )
        return None

    def _configured(self, node: Node) -> Step | None:
        settings = (
            node.attribute(each) if isinstance(each, str) else self._scalar(node.inputs[each])
            for each in _SETTINGS[node.op]
        )
        step = self._steps.get(node.inputs[0])
        return step and Configured(_name_of(node.op), (step,), tuple(settings))

    @np.errstate(all="ignore")
    def _scaled(self, node: Node) -> Step | None:
        """Several operations with constants make one step."""
        is_first = node.inputs[0] in self._steps
        varying, constant = node.inputs if is_first else node.inputs[::-1]
        number, step = self._values.get(constant), self._steps[varying]
        if number is None or number.dtype == object or (node.op == "RealDiv" and not is_first):
            return None
        last = step if isinstance(step, Scale) else Scale("scale", (step,), np.ones(1), np.zeros(1))
        number, slope, offset = number.astype(float).ravel(), last.slope, last.offset
        if len({slope.size, offset.size, number.size} - {1}) > 1:
            return None
        if node.op in ("Mul", "RealDiv"):
            factor = number if node.op == "Mul" else 1 / number
            is_z_score = constant.op == "Sqrt" and node.op == "RealDiv" and (slope == 1).all()
            if is_z_score and not last.learnt:
                variance = self._values[constant.inputs[0]].ravel()
                last = replace(last, name="z-score", learnt={"mean": -offset, "variance": variance})
            return replace(last, slope=slope * factor, offset=offset * factor)
        if node.op == "Sub" and not is_first:
            return replace(last, slope=-slope, offset=number - offset)
        return replace(last, offset=offset - number if node.op == "Sub" else offset + number)

    def _selected(self, node: Node) -> Step | None:
        condition, chosen, other = node.inputs
        step, holds = self._steps.get(chosen), self._values.get(condition)
        if isinstance(step, Scale) and other.op == "Sigmoid" and holds is not None:
            return self._min_max(step, condition)
        if holds is not None and holds.size:
            return step if holds.any() else self._steps.get(other)
        if isinstance(step, Lookup) and other.op in ("Add", "AddV2"):
            hashed = next((n for n in other.inputs if n.op.startswith("StringToHashBucket")), None)
            return replace(step, buckets=hashed.attribute("num_buckets")) if hashed else None
        if condition.op in ("IsNan", "IsFinite"):
            kept, filler = (other, chosen) if condition.op == "IsNan" else (chosen, other)
            tested = self._steps.get(condition.inputs[0])
            if tested and tested is self._steps.get(kept) and filler not in self._steps:
                return Fill(NAN, (tested,), self._scalar(filler))
        return None

    def _min_max(self, step: Scale, condition: Node) -> Step | None:
        """Where the minimum is not below the maximum, Transform takes the sigmoid instead."""
        less = next((n for n in ancestors(condition)[::-1] if n.op == "Less"), None)
        if less is None or less not in self._values:
            return None
        low, high = (self._values[each].ravel() for each in less.inputs)
        return replace(step, name="min-max", learnt={"minimum": low, "maximum": high})

    def _reduced(self, node: Node) -> Step | None:
        step, axes = self._steps.get(node.inputs[0]), self._values.get(node.inputs[1])
        is_float = str(node.attribute("T")).startswith("float")
        # Other integers may be the lengths or indices that give a batch its shape.
        is_plain = isinstance(step, Raw) and self._graph.inputs[step.name].form == "dense"
        if step and (is_float or is_plain) and axes is not None and (axes == 0).any():
            return OverBatch(f"reduce_{node.op.lower()}", (step,))
        return None

    def _bucketed(self, node: Node) -> Step | None:
        limits, values = node.inputs[:2] if node.op == "UpperBound" else node.inputs[1::-1]
        if limits in self._values and values in self._steps:
            return Buckets("buckets", (self._steps[values],), self._values[limits].ravel())
        return None

    def _looked_up(self, node: Node) -> Step | None:
        table, keys, default = node.inputs
        initializer, step = self._graph.initializers.get(table), self._steps.get(keys)
        if not (initializer and step and isinstance(unknown := self._scalar(default), int)):
            return None
        vocabulary = vocabulary_of(initializer, self._values, self._assets)
        return Lookup("vocabulary", (step,), vocabulary, unknown) if vocabulary else None


def _name_of(op: str) -> str:
    """Such as `string_lower` for StringLower."""
    op = op.removeprefix("Stateless")
    return _NAMES.get(op) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", re.sub(r"V\d$", "", op)).lower()
