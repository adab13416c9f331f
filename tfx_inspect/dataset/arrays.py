"""Batches as dicts of NumPy arrays, with the same form for a feature from one to the next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.dataset.schema import Schema, keys_of
from tfx_inspect.errors import warn
from tfx_inspect.first_look.shapes import FeatureKey, Shape, Shapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, counting_up, offsets_of
from tfx_inspect.records.decode_python import columns_of
from tfx_inspect.records.example import Example

ArrayBatch = dict[str, np.ndarray]


class _Form(NamedTuple):
    """The array that a feature becomes. Each record's item has `shape`, or with None is ragged."""

    dtype: Any
    shape: tuple[int, ...] | None


class Converter:
    """Makes the arrays of one read. Forms come from the first records, and widen where needed."""

    def __init__(self, schema: Schema, expects_gaps: bool) -> None:
        """With `expects_gaps`, what has gaps in the first records is masked from the start."""
        self._schema, self._shapes = schema, Shapes()
        self._shapes.merge(schema.shapes)
        self._keys = set(schema.keys.values())
        self._masked = {
            key
            for key, shape in schema.shapes.features.items()
            if expects_gaps and (shape.lists < schema.shapes.records or not shape.shortest)
        }
        self._forms: dict[FeatureKey, tuple[_Form, bool]] | None = None

    def arrays(self, batches: Sequence[Batch]) -> ArrayBatch:
        """The batches' records, one after another."""
        own = {key for batch in batches for key in keys_of(batch) if self._schema.wants(key[0])}
        self._keys = own if self._schema.is_sparse else self._keys | own
        arrays, forms = {}, {}
        for name, key in self._schema.keys_with(self._keys).items():
            arrays[name], form = self._feature(batches, key)
            forms[key] = form, key in self._masked
        if any(batch.opaque for batch in batches):
            every = [b.payload(row) if b.opaque else None for b in batches for row in range(len(b))]
            arrays.setdefault("payload", _objects(every))
        self._warn_of_changes(forms)
        return arrays

    def _feature(self, batches: Sequence[Batch], key: FeatureKey) -> tuple[np.ndarray, _Form]:
        (name, sequence), shape = key, self._shapes.of(key)
        columns = [batch.columns_for(key) for batch in batches]
        for column in (column for each in columns for column in each):
            shape.add(column, look_at_bytes=not shape.strings)
        form = _form_of(shape)
        if sequence:
            return np.concatenate([_steps(batch, name, form, shape) for batch in batches]), form
        parts = [_filled(c, len(b), form, shape) for c, b in zip(columns, batches, strict=True)]
        values, gaps = (np.concatenate(each) for each in zip(*parts, strict=True))
        if values.dtype != object and (gaps.any() or key in self._masked):
            self._masked.add(key)
            return _masked(values, gaps), form
        self._masked.discard(key)
        return values, form

    def _warn_of_changes(self, forms: dict[FeatureKey, tuple[_Form, bool]]) -> None:
        before, self._forms = self._forms, forms
        if before is None or self._schema.is_sparse:
            return
        for key in sorted(key for key, form in forms.items() if before.get(key) != form):
            form, masked = forms[key]
            kind = "ragged" if form.shape is None else f"{len(form.shape) + 1}-D {form.dtype}"
            warn(
                f"Later records differ from the first in {key[0]!r}, so from this batch on it is a "
                f"{'masked ' if masked else ''}{kind} array. `tfx-inspect check` shows how."
            )


def _form_of(shape: Shape) -> _Form:
    if shape.kinds == {"int"}:
        dtype = "int64"
    elif shape.kinds and "bytes" not in shape.kinds:
        dtype = "float64" if shape.doubles or "int" in shape.kinds else "float32"
    else:
        dtype = "object"
    if not shape.is_list:
        return _Form(dtype, ())
    return _Form(dtype, (shape.longest,) if shape.shortest == shape.longest else None)


def _filled(
    columns: Sequence[Column], count: int, form: _Form, shape: Shape
) -> tuple[np.ndarray, np.ndarray]:
    """An item for each of `count` rows, and which of them are gaps."""
    blank = {"object": None, "int64": 0}.get(form.dtype, np.nan)
    if form.shape is None:
        array = np.full(count, None, object)
    else:
        array = np.full((count, *form.shape), blank, form.dtype)
    gaps = np.ones(count, bool)
    for column in (column for column in columns if column.kind is not None):
        values, rows = column.values, column.rows
        if column.kind == "bytes":
            values = _objects(list(values) if shape.binary else values.texts())
        if form.shape is None:
            values = _parted(values.astype(form.dtype), column.offsets)
        else:
            rows = rows if column.single else rows[column.lengths > 0]
            values = values.reshape(len(rows), *form.shape)
        where = slice(None) if len(rows) == count else rows
        array[where], gaps[where] = values, False
    return array, gaps


def _steps(batch: Batch, name: str, form: _Form, shape: Shape) -> np.ndarray:
    """For each record an array with an item for each step, or None."""
    records = np.full(len(batch), None, object)
    if (steps := batch.steps.get(name)) is None:
        return records
    columns = batch.columns_for((name, True))
    if len(columns) > 1:  # Only the records say in which order steps of different kinds came.
        examples = filter(None, map(batch.example, steps.rows.tolist()))
        lists = (step for example in examples for step in example.feature_lists[name])
        columns = list(columns_of(Example({name: step}) for step in lists).columns)
    else:
        columns = [replace(column, rows=counting_up(len(column.rows))) for column in columns]
    values, gaps = _filled(columns, int(steps.counts.sum()), form, shape)
    if values.dtype != object and gaps.any():
        values = _masked(values, gaps)
    records[steps.rows] = _parted(values, offsets_of(steps.counts))
    return records


def _masked(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    mask = gaps if values.ndim == 1 else np.repeat(gaps[:, None], values.shape[1], axis=1)
    return np.ma.MaskedArray(values, mask)


def _parted(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    bounds = offsets.tolist()
    return _objects(
        [values[start:end].copy() for start, end in zip(bounds, bounds[1:], strict=False)]
    )


def _objects(items: list[Any]) -> np.ndarray:
    """One item each, even where the items are arrays of one length."""
    return np.fromiter(items, object, len(items))
