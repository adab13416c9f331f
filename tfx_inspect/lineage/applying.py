"""Runs a saved graph on raw records. This alone needs TensorFlow, and this alone runs its code."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from tfx_inspect.errors import INSTALL_TFX, InspectError, quoted_list
from tfx_inspect.lineage.graph import TransformGraph
from tfx_inspect.lineage.saved_model import FUNCTION, Tensor
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings, offsets_of
from tfx_inspect.records.example import KIND_NAMES, Example, ValueKind, Values
from tfx_inspect.util.printing import clipped


class CannotApply(InspectError):
    """The graph cannot be run here, or not on these records."""


class LoadedGraph:
    """A graph that TensorFlow has loaded."""

    def __init__(self, graph: TransformGraph) -> None:
        if importlib.util.find_spec("tensorflow") is None:
            raise CannotApply(
                "Pairing raw records with their results needs TensorFlow, which is not installed. "
                + INSTALL_TFX
            )
        import tensorflow as tf

        self._graph, self._tf = graph, tf
        self._used = {name for step in graph.steps.values() for name in step.sources}
        if importlib.util.find_spec("tensorflow_text"):  # It registers its ops, as for Transform.
            importlib.import_module("tensorflow_text")
        try:
            self._model = tf.saved_model.load(graph.folder)
            self._function = _function_of(tf, self._model, graph)
        except (tf.errors.OpError, RuntimeError, OSError, ValueError) as error:
            raise CannotApply(f"TensorFlow cannot load the graph: {_cause(error)}") from error

    def results(self, raw: Batch) -> Batch:
        """The features that Transform would store for each record, at the record's own address."""
        inputs = self._graph.inputs.items()
        parts = [p for n, each in inputs for p in _parts(raw, n, each, n in self._used)]
        try:
            flat = self._function(*map(self._tf.constant, parts))
        except (self._tf.errors.OpError, TypeError, ValueError) as error:
            raise CannotApply(f"The graph fails on the raw records: {_cause(error)}") from error
        arrays = (each.numpy() for each in self._tf.nest.flatten(flat, expand_composites=True))
        columns = [
            column
            for name, each in self._graph.outputs.items()
            for column in _stored(name, each, [next(arrays) for _ in each.parts], len(raw))
        ]
        example = partial(_example, columns)
        return replace(raw, columns=columns, steps={}, example=example, converted=False)


def _function_of(tf: Any, model: Any, graph: TransformGraph) -> Any:
    """It takes the parts of all inputs in order, and gives those of the outputs."""
    feeds, fetches = (
        [name for each in side.values() for name in each.names]
        for side in (graph.inputs, graph.outputs)
    )
    if feeds:
        return model.prune(feeds, fetches)
    function = getattr(model, FUNCTION)
    function = getattr(function, "concrete_functions", [function])[0]
    [structure], _ = function.structured_input_signature
    return lambda *parts: function(
        tf.nest.pack_sequence_as(structure, parts, expand_composites=True)
    )


def _cause(error: Exception) -> str:
    """The first sentence of what is often a page."""
    lines = str(getattr(error, "message", error)).strip().splitlines() or [""]
    line = next((each for each in lines[::-1] if "[[" not in each and each.strip()), "")
    return clipped(
        (lines[0] if "Op type" in lines[0] else line).split(" in binary")[0].strip(), 200
    )


def _kind_of(dtype: str | None) -> ValueKind:
    return "bytes" if dtype == "object" else "float" if str(dtype).startswith("float") else "int"


def _parts(raw: Batch, name: str, tensor: Tensor, is_used: bool) -> list[np.ndarray]:
    """A feature as `tf.io.parse_example` or its twin for sequences gives it."""
    kind, count = _kind_of(tensor.dtype), len(raw)
    columns = [each for each in raw.columns_named(name) if len(each.values if each.kind else ())]
    if any(each.kind != kind for each in columns):
        raise CannotApply(f"The graph takes {quoted_list([name])} as {KIND_NAMES[kind]} values.")
    lengths, values = np.zeros(count, np.int64), np.empty(0, tensor.dtype)
    for column in columns[:1]:
        np.add.at(lengths, column.rows, column.lengths)
        values = np.array(list(column.values) if kind == "bytes" else column.values, tensor.dtype)
    if tensor.form == "dense":
        shape = count, *tensor.shape[1:]
        if (lengths == prod(shape[1:])).all():
            return [values.reshape(shape)]
        if not is_used:
            return [np.full(shape, b"" if kind == "bytes" else 0, tensor.dtype)]
        raise CannotApply(
            f"The graph takes {quoted_list([name])} as a list of {prod(shape[1:]):,}, and the raw "
            f"record {raw.address(int(np.argmax(lengths != prod(shape[1:]))))} has another."
        )
    if tensor.form == "ragged" and tensor.size == 2:
        return [values, offsets_of(lengths)]
    if tensor.form == "ragged" and tensor.size == 3 and all(each.sequence for each in columns):
        steps = np.bincount(columns[0].rows, minlength=count) if columns else lengths
        return [values, offsets_of(steps), columns[0].offsets if columns else offsets_of([])]
    if tensor.form == "sparse" and len(tensor.shape) <= 2 and max(tensor.shape[1:], default=-1) < 0:
        rows = np.repeat(np.arange(count), lengths)
        indices = np.c_[rows, np.arange(len(rows)) - offsets_of(lengths)[rows]]
        return [indices, values, np.array([count, lengths.max()], np.int64)]
    raise CannotApply(f"{quoted_list([name])} is made of several features, which cannot be traced.")


def _stored(name: str, tensor: Tensor, parts: list[np.ndarray], count: int) -> Iterator[Column]:
    if tensor.form == "dense":
        yield _column(name, parts[0], np.arange(count + 1) * (parts[0].size // count))
    elif tensor.form == "sparse":
        indices, values, _ = parts
        offsets = offsets_of(np.bincount(indices[:, 0], minlength=count))
        is_list = indices.shape[1] == 2 and max(tensor.shape[1:], default=-1) < 0
        yield _column(name if is_list else f"{name}$sparse_values", values, offsets)
        for axis in () if is_list else range(indices.shape[1] - 1):
            yield _column(f"{name}$sparse_indices_{axis}", indices[:, axis + 1], offsets)
    else:
        values, offsets, *inner = parts
        for axis, splits in enumerate(inner, 1):
            yield _column(f"{name}$row_lengths_{axis}", np.diff(splits), offsets)
            offsets = splits[offsets]
        yield _column(f"{name}$ragged_values", values, offsets * prod(values.shape[1:]))


def _column(name: str, values: np.ndarray, offsets: np.ndarray) -> Column:
    kind, flat = _kind_of(values.dtype.name), values.ravel()
    stored = (
        Strings.of(flat.tolist())
        if kind == "bytes"
        else flat.astype("f4" if kind == "float" else "i8")
    )
    rows, single = np.arange(len(offsets) - 1), bool((np.diff(offsets) == 1).all())
    return Column(name, kind, False, rows, offsets.astype(np.int64), stored, single)


def _example(columns: list[Column], row: int) -> Example:
    def items(column: Column) -> list[Any]:
        start, end = column.offsets[row : row + 2].tolist()
        if column.kind == "bytes":
            return [column.values[at] for at in range(start, end)]
        return column.values[start:end].tolist()

    return Example({column.name: Values(column.kind, items(column)) for column in columns})
