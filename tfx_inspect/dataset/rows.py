"""Records from a batch's decoded columns, so that no payload is parsed a second time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice, repeat
from typing import Any

import numpy as np

from tfx_inspect.dataset.record import Record, record_of
from tfx_inspect.dataset.schema import Schema, keys_of
from tfx_inspect.first_look.shapes import FeatureKey, Shape
from tfx_inspect.passes.stream import Run
from tfx_inspect.records.batch import INDEX_BITS, INDEX_MASK, Batch
from tfx_inspect.records.columns import Column, offsets_of
from tfx_inspect.util.printing import Float32

# Some rows of a batch, and a feature's value in each.
Cells = tuple[np.ndarray, Iterable[Any]]


def rows_in(runs: Iterable[Run], schema: Schema) -> Iterator[Record]:
    for batch, its_runs in groupby(runs, lambda run: run.batch):
        records = rows(batch, schema)
        for run in its_runs:
            yield from islice(records, run.stop - run.start)


def rows(batch: Batch, schema: Schema) -> Iterator[Record]:
    """Each record has copies of its values, so keeping one does not keep the batch."""
    every = range(len(batch))
    if batch.foreign or not batch.serialized or _has_steps_of_several_kinds(batch):
        return (record_of(batch.record(row), schema) for row in every)
    places = zip(
        repeat(batch.origin.split),
        map(batch.origin.files.__getitem__, (batch.ids >> INDEX_BITS).tolist()),
        (batch.ids & INDEX_MASK).tolist(),
        batch.offsets.tolist(),
    )
    keys = schema.keys_with(keys_of(batch))
    values = (_own_values if schema.is_sparse else _all_values)(batch, keys, schema)
    payloads = map(batch.payload, every)
    is_plain = not batch.steps and all(
        column.single and not schema.shape_of((column.name, False)).is_list
        for column in batch.columns
    )
    flags = repeat(bool(batch.steps)), repeat(is_plain)
    return map(Record, repeat(schema), values, payloads, places, *flags)


def _has_steps_of_several_kinds(batch: Batch) -> bool:
    """The columns then do not say in which order the steps came."""
    return any(sum(c.sequence for c in batch.columns_named(name)) > 1 for name in batch.steps)


def _all_values(
    batch: Batch, keys: dict[str, FeatureKey], schema: Schema
) -> Iterator[dict[str, Any]]:
    """Every known feature, with None where it is missing. A new one is only where it is stored."""
    columns, lacking = [], {}
    for name, key in keys.items():
        filled: list[Any] = [None] * len(batch)
        column: Iterable[Any] = filled
        stored = np.zeros(len(batch), bool)
        for at, cells in _cells(batch, key, schema.shape_of(key)):
            stored[at] = True
            if len(at) == len(batch):
                column = cells
                continue
            for row, cell in zip(at.tolist(), cells, strict=True):
                filled[row] = cell
        columns.append(column)
        if name not in schema.keys:
            lacking[name] = np.flatnonzero(~stored).tolist()
    lines = zip(*columns, strict=True) if columns else repeat((), len(batch))
    values = map(dict, map(partial(zip, list(keys)), lines))
    if not lacking:
        return values
    listed = list(values)
    for name, without in lacking.items():
        for row in without:
            del listed[row][name]
    return iter(listed)


def _own_values(
    batch: Batch, keys: dict[str, FeatureKey], schema: Schema
) -> Iterator[dict[str, Any]]:
    values: list[dict[str, Any]] = [{} for _ in range(len(batch))]
    for name, key in keys.items():
        for at, cells in _cells(batch, key, schema.shape_of(key)):
            for row, cell in zip(at.tolist(), cells, strict=True):
                values[row][name] = cell
    return iter(values)


def _cells(batch: Batch, key: FeatureKey, shape: Shape) -> list[Cells]:
    name, sequence = key
    columns = batch.columns_for(key)
    if not sequence or name not in batch.steps:
        return [(column.rows, _entries(column, shape)) for column in columns]
    steps, entries = batch.steps[name], list(_entries(columns[0], shape)) if columns else []
    return [
        (steps.rows, [partial(_made, entries[part]) for part in _slices(offsets_of(steps.counts))])
    ]


def _entries(column: Column, shape: Shape) -> Iterable[Any]:
    """What `Record` holds for each of a column's lists: a value, None, or the maker of a list."""
    if column.kind is None:
        return [None] * len(column.rows)
    values = column.values
    if column.kind == "bytes":
        values = list(values) if shape.binary else values.texts()
    if column.single and not shape.is_list:
        # Floats are made one by one, or the garbage collector would keep walking over them all.
        return map(Float32, values.tolist()) if column.kind == "float" else _listed(values)
    lists = (values[part].copy() for part in _slices(column.offsets))
    if shape.is_list:
        return [partial(_listed, each) for each in lists]
    return [
        partial(_listed, each) if len(each) > 1 else next(iter(_listed(each)), None)
        for each in lists
    ]


def _slices(offsets: np.ndarray) -> Iterator[slice]:
    bounds = offsets.tolist()
    return map(slice, bounds, bounds[1:])


def _listed(values: np.ndarray | list[Any]) -> list[Any]:
    if isinstance(values, list):
        return values.copy()
    return list(map(Float32, values.tolist())) if values.dtype.kind == "f" else values.tolist()


def _made(steps: list[Any]) -> list[Any]:
    return [step() if type(step) is partial else step for step in steps]
