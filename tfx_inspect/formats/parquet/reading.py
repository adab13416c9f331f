"""The rows of a Parquet file as batches of features."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.parquet.example_gen import is_past_int64, refused_columns
from tfx_inspect.formats.parquet.rows import Lost, RowReader, Rows
from tfx_inspect.formats.parquet.shared import SharedColumns
from tfx_inspect.formats.parquet.text import (
    as_texts,
    children,
    is_list,
    leaf_count,
    leaves,
    list_lengths,
)
from tfx_inspect.formats.rows import batch_of_columns
from tfx_inspect.records.address import NO_PLACE
from tfx_inspect.records.batch import Batch, record_id
from tfx_inspect.records.chunks import Chunk, decode_chunk
from tfx_inspect.records.columns import Column, Strings, counting_up, offsets_of
from tfx_inspect.records.example import ValueKind


def parquet_batches(stream: BinaryIO, log: PartLog, chunk_bytes: int) -> Iterator[Batch | Chunk]:
    reader, shared = RowReader(stream), SharedColumns.of(log.part.file)
    size, part_number = max(chunk_bytes // (reader.row_bytes + 1), 1), log.part.number
    for item in reader.read():
        if isinstance(item, Lost):
            log.lose(item.indices, "row group", item.cause)
            continue
        if not holds_records(reader.schema):
            log.refused_columns |= refused_columns(item.batch, reader.declared)
        for at in range(0, len(item.batch), size):
            rows = Rows(item.first + at, item.batch.slice(at, size))
            log.indices = rows.first + len(rows.batch)
            yield _records_or_columns(reader, shared, part_number, rows)


def batch_of_rows(
    reader: RowReader,
    shared: SharedColumns,
    part_number: int,
    rows: Rows,
    wanted: Collection[str] | None,
) -> Batch:
    """The rows with at least the `wanted` features."""
    found = _records_or_columns(reader, shared, part_number, rows)
    return decode_chunk(found, wanted)[0] if isinstance(found, Chunk) else found


def _records_or_columns(
    reader: RowReader, shared: SharedColumns, part_number: int, rows: Rows
) -> Batch | Chunk:
    first, batch = rows
    if len(batch) and holds_records(reader.schema) and not batch.column(0).null_count:
        places = np.full(len(batch), NO_PLACE)
        return Chunk.of(batch.column(0).to_pylist(), record_id(part_number, first), places)
    columns = _features(batch, reader.declared, shared) if len(batch) else ()
    return batch_of_columns(columns, len(batch), part_number, first, reader.row_bytes)


def uint64_columns(stream: BinaryIO) -> dict[str, bool]:
    """For each column that holds uint64, whether a value is past int64. The footer mostly says."""
    reader = RowReader(stream)
    metadata, every = reader.metadata, range(reader.metadata.num_columns)
    unsigned = [at for at in every if metadata.schema.column(at).converted_type == "UINT_64"]
    fields = reader.schema if unsigned else ()
    names = [field.name for field in fields for _ in range(leaf_count(field.type))]
    found, unsure = {names[at]: False for at in unsigned}, set()
    for at in unsigned:
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            statistics = group.column(at).statistics
            if statistics is not None and statistics.has_min_max:
                found[names[at]] |= statistics.max_raw < 0
            elif statistics is None or statistics.num_values:
                unsure.add(names[at])
    for rows in reader.read() if unsure else ():
        if isinstance(rows, Rows):
            for name in unsure:
                found[name] |= any(map(is_past_int64, leaves(rows.batch[name])))
        if all(found[name] for name in unsure):
            break
    return found


def holds_records(schema: pa.Schema) -> bool:
    """TFDS writes serialized Examples as the one column."""
    return schema.names == ["data"] and schema.types == [pa.binary()]


def _features(rows: pa.RecordBatch, declared: pa.Schema, shared: SharedColumns) -> Iterator[Column]:
    for field, array in zip(declared, rows.columns, strict=True):
        like = array[:0] if array.type == field.type else pa.nulls(0, field.type)
        yield from _columns(field.name, array, like, field.name in shared.past_int64)
    for partition in shared.added_to(declared):
        yield _column(partition.name, partition.array(len(rows)), partition.array(0), False)


def _columns(name: str, array: pa.Array, like: pa.Array, is_wide: bool) -> Iterator[Column]:
    """A struct of bytes or an array, as Hugging Face stores media, gives `name/field` columns."""
    fields = list(array.type) if pa.types.is_struct(array.type) else []
    if not any(f.type in (pa.binary(), pa.large_binary()) or f.name == "array" for f in fields):
        yield _column(name, array, like, is_wide)
        return
    is_hollow = _is_valid(array)
    for field, inner, its_like in zip(fields, array.flatten(), like.flatten(), strict=True):
        yield from _columns(f"{name}/{field.name}", inner, its_like, is_wide)
        is_hollow = is_hollow & ~_is_valid(inner)
    # A struct of nulls alone is not a null, so it has a key with no kind.
    rows = np.flatnonzero(is_hollow)
    ends = np.zeros(len(rows) + 1, np.int64)
    yield Column(f"{name}/{fields[0].name}", None, False, rows, ends, ends[:0])


def _column(name: str, array: pa.Array, like: pa.Array, is_wide: bool) -> Column:
    if not (array.null_count or is_list(array.type)):
        (kind, values), offsets = _values(array, like, is_wide), counting_up(len(array) + 1)
        return Column(name, kind, False, offsets[:-1], offsets, values, True)
    rows, nulls = np.flatnonzero(_is_valid(array)), None
    lengths = np.ones(len(rows), np.int64)
    if is_list(array.type):
        lengths = list_lengths(array).drop_null().to_numpy(zero_copy_only=False)
        [array], [like] = children(array), children(like)
        if array.null_count:
            nulls = Strings((~_is_valid(array)).tobytes(), offsets_of(lengths))
    # A list of an Example has no nulls. Among floats they become NaN, and elsewhere they go.
    keeps_all = nulls is not None and pa.types.is_floating(array.type)
    kind, values = _values(array, like, is_wide)
    if array.null_count and not keeps_all:
        valid = _is_valid(array)
        values = values.take(np.flatnonzero(valid))
        lengths = lengths if nulls is None else np.diff(offsets_of(valid)[nulls.offsets])
    single = bool(np.all(lengths == 1))
    return Column(name, kind, False, rows, offsets_of(lengths), values, single, nulls)


def _is_valid(array: pa.Array) -> np.ndarray:
    return array.is_valid().to_numpy(zero_copy_only=False)


def _values(array: pa.Array, like: pa.Array, is_wide: bool) -> tuple[ValueKind, Any]:
    """A value for each item. That of a null is NaN among floats, and otherwise means nothing."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    of = array.type
    if pa.types.is_floating(of):
        values = array.to_numpy(zero_copy_only=False)
        return "float", np.ascontiguousarray(values, "f4" if of == pa.float32() else "f8")
    if of == pa.uint64() and (is_wide or is_past_int64(array)):
        return "bytes", Strings.from_arrow(array.cast(pa.large_string()))
    if pa.types.is_integer(of) or pa.types.is_boolean(of):
        return "int", np.ascontiguousarray(array.cast(pa.int64()).fill_null(0).to_numpy())
    if of in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return "bytes", Strings.from_arrow(array)
    # Dates, decimals and nested values have no kind in an Example, and are shown as text.
    return "bytes", Strings.of(as_texts(array, like))
