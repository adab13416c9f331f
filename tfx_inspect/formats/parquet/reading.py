"""The rows of a Parquet file as batches. A row's offset is its index."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfx_inspect.formats.rows import batch_of_columns
from tfx_inspect.records.batch import Batch, record_id
from tfx_inspect.records.chunks import Chunk
from tfx_inspect.records.columns import Column, Strings, offsets_of
from tfx_inspect.records.example import ValueKind


def parquet_batches(
    stream: BinaryIO, part_number: int, chunk_bytes: int
) -> Iterator[Batch | Chunk]:
    file = pq.ParquetFile(stream)
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    row_bytes = sum(group.total_byte_size for group in groups) // max(file.metadata.num_rows, 1)
    first = 0
    for rows in file.iter_batches(batch_size=min(max(chunk_bytes // (row_bytes + 1), 1), 65536)):
        if _holds_records(file.schema_arrow) and not rows.column(0).null_count:
            indices = np.arange(first, first + rows.num_rows)
            yield Chunk.of(rows.column(0).to_pylist(), record_id(part_number, first), indices)
        else:
            columns = _columns(rows.schema.names, rows.columns)
            yield batch_of_columns(columns, rows.num_rows, part_number, first, row_bytes)
        first += rows.num_rows


def _holds_records(schema: pa.Schema) -> bool:
    """TFDS writes serialized Examples as the one column."""
    return schema.names == ["data"] and schema.types == [pa.binary()]


def _columns(names: list[str], arrays: list[pa.Array]) -> Iterator[Column]:
    """A struct of bytes or an array, as Hugging Face stores media, gives `name/field` columns."""
    for name, array in zip(names, arrays, strict=True):
        fields = list(array.type) if pa.types.is_struct(array.type) else []
        if any(f.type in (pa.binary(), pa.large_binary()) or f.name == "array" for f in fields):
            yield from _columns([f"{name}/{each.name}" for each in fields], array.flatten())
        else:
            yield _column(name, array)


def _column(name: str, array: pa.Array) -> Column:
    rows = np.flatnonzero(array.is_valid().to_numpy(zero_copy_only=False))
    array = array.drop_null()
    lengths = np.ones(len(array), np.int64)
    list_types = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
    if isinstance(array.type, list_types):
        lengths = pc.list_value_length(array).to_numpy(zero_copy_only=False)
        array = array.flatten()
        # A list of an Example has no nulls. Among floats they become NaN, and elsewhere they go.
        if array.null_count and not pa.types.is_floating(array.type):
            kept = offsets_of(array.is_valid().to_numpy(zero_copy_only=False))
            lengths, array = np.diff(kept[offsets_of(lengths)]), array.drop_null()
    kind, values = _values(array)
    return Column(name, kind, False, rows, offsets_of(lengths), values, bool(np.all(lengths == 1)))


def _values(array: pa.Array) -> tuple[ValueKind, Any]:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    of = array.type
    whole = pa.types.is_integer(of) or pa.types.is_boolean(of)
    if pa.types.is_floating(of):
        values = array.to_numpy(zero_copy_only=False)
        return "float", np.ascontiguousarray(values, "f4" if of == pa.float32() else "f8")
    if whole and (of != pa.uint64() or (pc.max(array).as_py() or 0) < 1 << 63):
        return "int", np.ascontiguousarray(array.cast(pa.int64()).to_numpy())
    if of in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return "bytes", Strings.from_arrow(array)
    # Dates, decimals and nested values have no kind in an Example, and are shown as text.
    return "bytes", Strings.of([_as_bytes(value) for value in array.to_pylist()])


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    text = json.dumps(value, default=str) if isinstance(value, (dict, list)) else str(value)
    return text.encode()
