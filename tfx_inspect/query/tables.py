"""Batches as Arrow tables, with one column for each feature."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tfx_inspect.first_look.shapes import FeatureKey, Shape, Shapes, shown_names
from tfx_inspect.records.address import NO_PLACE
from tfx_inspect.records.batch import INDEX_MASK, Batch
from tfx_inspect.records.columns import Column, offsets_of
from tfx_inspect.records.example import Values
from tfx_inspect.util.printing import float_text

if TYPE_CHECKING:
    import pandas as pd

PAYLOAD_COLUMN = "payload"

_ADDRESS = {
    "_split": pa.large_string(),
    "_file": pa.large_string(),
    "_index": pa.int64(),
    "_offset": pa.int64(),
    "_line": pa.int64(),
}


def arrow_schema(shapes: Shapes, keys: Mapping[str, FeatureKey], opaque: bool) -> pa.Schema:
    """`shapes` must cover every record, so that all batches get the same types."""
    fields = [
        (name, _column_type(shapes.features.get(key, Shape()), key[1]))
        for name, key in keys.items()
    ]
    if opaque and PAYLOAD_COLUMN not in keys:
        fields.append((PAYLOAD_COLUMN, pa.large_binary()))
    return pa.schema(fields)


def arrow_table(batch: Batch, schema: pa.Schema, keys: Mapping[str, FeatureKey]) -> pa.Table:
    """The schema may have `address_fields` too."""
    arrays = []
    for field in schema:
        if field.name in keys:
            arrays.append(feature_array(batch, keys[field.name], field.type))
        elif field.name == PAYLOAD_COLUMN:
            payloads = [batch.payload(row) if batch.opaque else None for row in range(len(batch))]
            arrays.append(pa.array(payloads, field.type))
        else:
            arrays.append(address_array(batch, field.name))
    return pa.Table.from_arrays(arrays, schema=schema)


def data_frame(table: pa.Table) -> pd.DataFrame:
    """Integers with gaps become Int64, so that none is rounded."""
    import pandas as pd

    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(column.type) and column.null_count:
            filled, gaps = column.fill_null(0).to_numpy(), column.is_null().to_numpy()
            frame[name] = pd.arrays.IntegerArray(filled.copy(), gaps.copy())
    return frame


def batch_frame(batch: Batch, shapes: Shapes, names: Collection[str] | None) -> pd.DataFrame:
    """A batch as `to_pandas` gives it, with the same columns whatever features the batch lacks."""
    own = Shapes()
    own.add(batch if names is None else batch.project(names))
    own.take_forms(shapes)
    keys = shown_names(own.features, names)
    frame = data_frame(arrow_table(batch, arrow_schema(own, keys, False), keys))
    return frame if keys else frame.reindex(range(len(batch)))


def address_fields(features: Collection[str], with_line: bool = True) -> list[pa.Field]:
    """The columns of the address. A name that a feature has gets one more underscore."""
    taken, fields = {name.lower() for name in features}, []
    for name, of in _ADDRESS.items():
        if name == "_line" and not with_line:
            continue
        while name in taken:
            name = f"_{name}"
        fields.append(pa.field(name, of))
    return fields


def address_array(batch: Batch, name: str) -> pa.Array:
    """One of `address_fields`. `_index` is right only if the batch's files were read uncut."""
    part = name.lstrip("_")
    if part == "index":
        return pa.array(batch.ids & INDEX_MASK, pa.int64())
    if part == "offset":
        return pa.array(batch.offsets, pa.int64(), mask=batch.offsets < 0)
    if part == "line":
        return pa.array(NO_PLACE - batch.offsets, pa.int64(), mask=batch.offsets >= NO_PLACE)
    paths, codes = batch.files()
    texts = paths if part == "file" else [batch.origin.split] * len(paths)
    # A path need not be UTF-8.
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    return pa.array(encoded, pa.large_string()).take(codes)


def nested(item: pa.DataType, is_list: bool, sequence: bool) -> pa.DataType:
    """The type of a column, from that of its values."""
    item = pa.large_list(item) if is_list else item
    return pa.large_list(item) if sequence else item


def _column_type(shape: Shape, sequence: bool) -> pa.DataType:
    if len(shape.kinds) > 1 or "bytes" in shape.kinds:  # Only text holds every kind without loss.
        item = pa.large_binary() if shape.binary or shape.not_utf8 else pa.large_string()
    elif "float" in shape.kinds:
        item = pa.float64() if shape.doubles else pa.float32()
    else:
        item = pa.int64() if shape.kinds else pa.null()
    return nested(item, shape.is_list, sequence)


def feature_array(batch: Batch, key: FeatureKey, of: pa.DataType) -> pa.Array:
    """A feature's value in each record, as a type that holds them all."""
    name, sequence = key
    columns = batch.columns_for(key)
    typed = [column for column in columns if column.kind is not None]
    item = of
    while pa.types.is_large_list(item):
        item = item.value_type
    as_text = item in (pa.large_string(), pa.large_binary())
    odd_steps = sequence and name in batch.steps and (len(columns) != 1 or not typed)
    if odd_steps or len(typed) > 1 or any(as_text and c.kind != "bytes" for c in typed):
        return _slow_array(batch, key, of, item)
    if not typed:
        return pa.nulls(len(batch), of)
    column, inner = typed[0], of.value_type if sequence else of
    entries = _entries(column, pa.types.is_large_list(inner), item)
    if not sequence:
        return _at_rows(entries, column.rows, len(batch))
    steps = batch.steps[name]
    lists = pa.LargeListArray.from_arrays(pa.array(offsets_of(steps.counts)), entries)
    return _at_rows(lists, steps.rows, len(batch))


def _entries(column: Column, is_list: bool, item: pa.DataType) -> pa.Array:
    lists = column.to_arrow(with_nulls=is_list)
    values = lists.values.cast(item)
    if is_list:
        return pa.LargeListArray.from_arrays(lists.offsets, values)
    return _at_rows(values, np.flatnonzero(column.lengths), len(column.rows))


def _at_rows(values: pa.Array, rows: np.ndarray, length: int) -> pa.Array:
    """The values at these rows, and null at the others."""
    if len(rows) == length:
        return values
    sources = np.full(length, -1)
    sources[rows] = np.arange(len(rows))
    return values.take(pa.array(sources, mask=sources < 0))


def _slow_array(batch: Batch, key: FeatureKey, of: pa.DataType, item: pa.DataType) -> pa.Array:
    """Record by record, for a feature whose kind varies."""
    name, sequence = key
    is_list = pa.types.is_large_list(of.value_type if sequence else of)

    def converted(values: Values | None) -> object:
        if values is None or values.kind is None:
            return None
        items = values.items
        if values.kind != "bytes" and item in (pa.large_string(), pa.large_binary()):
            items = [(float_text if values.kind == "float" else str)(v).encode() for v in items]
        elif item == pa.large_string():
            items = [value.decode(errors="backslashreplace") for value in items]
        elif item == pa.float64():
            items = [float(float_text(v) if values.kind == "float" else v) for v in items]
        return items if is_list else next(iter(items), None)

    cells: list[object] = []
    for example in map(batch.example, range(len(batch))):
        if example is None or (sequence and name not in example.feature_lists):
            cells.append(None)
        elif sequence:
            cells.append([converted(step) for step in example.feature_lists[name]])
        else:
            cells.append(converted(example.features.get(name)))
    return pa.array(cells, of)
