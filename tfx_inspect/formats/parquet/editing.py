"""The rows of a Parquet file as `StoredRows`. Every column keeps its type, unless it is cast."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.parquet.reading import batch_of_rows, holds_records
from tfx_inspect.formats.parquet.rows import RowReader, Rows
from tfx_inspect.formats.parquet.shared import SharedColumns
from tfx_inspect.formats.parquet.text import is_list, leaf_count, leaves
from tfx_inspect.formats.parquet.writing import copy_writer, taken, with_partitions
from tfx_inspect.formats.stored import Run, StoredRows
from tfx_inspect.formats.tfrecord.payloads import Payloads
from tfx_inspect.records.address import NO_PLACE
from tfx_inspect.records.batch import record_id
from tfx_inspect.records.changes import Change, Misfit, first_misfit, list_lengths
from tfx_inspect.records.columns import Strings
from tfx_inspect.storage.files import DataFile
from tfx_inspect.storage.reading import open_data

# Other libraries describe the columns under these keys, and would believe them over the file.
_DESCRIPTIONS = (b"huggingface", b"org.apache.spark.sql.parquet.row.metadata")
_CAST_ERRORS = (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError)


def parquet_runs(file: DataFile, part_number: int) -> Iterator[Run]:
    """The first run is empty, so that even a file with no rows gives its schema."""
    with open_data(file) as stream:
        reader, shared = RowReader(stream), SharedColumns.of(file)
        counts = [leaf_count(field.type) for field in reader.schema]
        ends = [0, *accumulate(counts)]
        times = {
            name: tuple(at - start for at in reader.int96 if start <= at < stop)
            for name, start, stop in zip(reader.schema.names, ends, ends[1:], strict=False)
        }
        nothing = [pa.nulls(0, field.type) for field in reader.schema]
        empty = Rows(0, pa.RecordBatch.from_arrays(nothing, schema=reader.schema))

        def run(rows: Rows) -> Run:
            ids = record_id(part_number, rows.first) + np.arange(len(rows.batch))
            table = with_partitions(rows.batch, shared)
            stored = TableRows(table, {name: own for name, own in times.items() if own})
            decode = partial(batch_of_rows, reader, shared, part_number, rows)
            return Run(ids, np.full(len(ids), NO_PLACE), stored, decode)

        yield run(empty)
        yield from (run(rows) for rows in reader.read() if isinstance(rows, Rows))


@dataclass(frozen=True, eq=False)
class TableRows(StoredRows):
    """`times` has the leaves of each column that hold the bytes of INT96."""

    table: pa.Table
    times: dict[str, tuple[int, ...]]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def size(self) -> int:
        return self.table.get_total_buffer_size()

    @property
    def form(self) -> frozenset[str]:
        return frozenset(
            f"{field.name!r} as {field.type}{'' if field.nullable else ' with no nulls'}"
            + " in INT96" * bool(self.times.get(field.name))
            for field in self.table.schema
        )

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.table.column_names)

    def in_order(self, columns: Sequence[str]) -> TableRows:
        return self if self.columns == columns else replace(self, table=self.table.select(columns))

    def take(self, positions: np.ndarray) -> TableRows:
        columns = [taken(column, positions) for column in self.table.columns]
        return replace(self, table=pa.Table.from_arrays(columns, schema=self.table.schema))

    def joined(self, others: Sequence[TableRows]) -> TableRows:
        tables = [each.in_order(self.columns).table for each in (self, *others)]
        return replace(self, table=pa.concat_tables(tables))

    def changed(self, change: Change) -> TableRows:
        if holds_records(self.table.schema):
            return self._with_payloads(self._payloads().changed(change))
        table, name = self.table, change.name
        at = self._position(name)
        if change.whole is not None:
            change = replace(change, rows=np.arange(len(table)), values=change.whole)
        values = change.values if change.is_list else _firsts(change.values)
        if at is None or change.whole is not None or pa.types.is_null(table.field(at).type):
            field = pa.field(name, _plain_type(values.type))
            old = pa.nulls(len(table), field.type)
            table, times = _undescribed(table, [name]), self.times | {name: ()}
        else:
            field, times = table.field(at).with_nullable(True), self.times
            old = _whole(table.column(at))
            values = change.values if is_list(field.type) else values
        fitted = partial(_fitted, of=field.type, is_time=bool(times.get(name)))
        try:
            new = fitted(values)
        except Misfit:
            found = first_misfit(len(values), lambda start, stop: fitted(values[start:stop]))
            raise Misfit(str(found), int(change.rows[found.row])) from None
        sources = np.arange(len(table))
        sources[change.rows] = len(table) + np.arange(len(new))
        column = taken(pa.chunked_array([old, new]), sources)
        if at is None:
            return TableRows(table.append_column(field, column), times)
        return TableRows(table.set_column(at, field, column), times)

    def without(self, names: Collection[str]) -> TableRows:
        if holds_records(self.table.schema):
            return self._with_payloads(self._payloads().without(names))
        gone = {self._position(name) for name in names}
        kept = self.table.select([at for at in range(self.table.num_columns) if at not in gone])
        return replace(self, table=_undescribed(kept, names))

    @contextlib.contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Callable[[TableRows], object]]:
        start, times = 0, []
        for field in self.table.schema:
            times += [start + at for at in self.times.get(field.name, ())]
            start += leaf_count(field.type)
        with copy_writer(stream, self.table.schema, times) as write:
            yield lambda rows: write(rows.in_order(self.columns).table)

    def _position(self, name: str) -> int | None:
        names = self.table.column_names
        if name in names:
            return names.index(name)
        for field in self.table.schema:
            if pa.types.is_struct(field.type) and name.startswith(f"{field.name}/"):
                raise InspectError(
                    f"{name!r} is one field of the Parquet column {field.name!r}, and clean "
                    "changes only whole columns."
                )
        return None

    def _payloads(self) -> Payloads:
        return Payloads.of(Strings.from_arrow(_whole(self.table.column(0))))

    def _with_payloads(self, payloads: Payloads) -> TableRows:
        column = pa.array(list(payloads), pa.binary())
        return replace(self, table=pa.Table.from_arrays([column], schema=self.table.schema))


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _firsts(lists: pa.Array) -> pa.Array:
    """The one item of each list, or null."""
    is_filled = list_lengths(lists) > 0
    return lists.flatten().take(pa.array(np.cumsum(is_filled) - 1, mask=~is_filled))


def _plain_type(of: pa.DataType) -> pa.DataType:
    """The type that other writers give such values."""
    if is_list(of):
        return pa.list_(_plain_type(of.value_type))
    return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(of, of)


def _cast(values: pa.Array, of: pa.DataType) -> pa.Array:
    if values.null_count == len(values):
        return pa.nulls(len(values), of)
    if pa.types.is_dictionary(of):
        encoded = values.cast(of.value_type).dictionary_encode()
        indices = encoded.indices.cast(of.index_type)
        return pa.DictionaryArray.from_arrays(indices, encoded.dictionary, ordered=of.ordered)
    if pa.types.is_fixed_size_list(of):
        return pa.array(values.to_pylist(), of)
    if pa.types.is_date(of):
        values = values.cast(pa.timestamp("s"))
    return values.cast(of)


def _fitted(values: pa.Array, of: pa.DataType, is_time: bool) -> pa.Array:
    """The values as a column's own type, which must hold each of them as it is."""
    if is_time and values.null_count < len(values):
        raise Misfit("its column holds INT96 times, which can only be made gaps")
    try:
        fitted = _cast(values, of)
        items = next(leaves(values))
        is_whole = not pa.types.is_integer(items.type) or items.null_count == len(items)
        if is_whole or next(leaves(fitted)).cast(items.type).equals(items):
            return fitted
    except _CAST_ERRORS:
        pass
    raise Misfit(f"the value does not fit its column's type, {of}")


def _undescribed(table: pa.Table, names: Collection[str]) -> pa.Table:
    """Without what the file's metadata says of these columns."""
    metadata = {k: v for k, v in (table.schema.metadata or {}).items() if k not in _DESCRIPTIONS}
    if b"pandas" in metadata:
        told = json.loads(metadata[b"pandas"])
        told["columns"] = [each for each in told["columns"] if each["field_name"] not in names]
        indices = told["index_columns"]
        told["index_columns"] = [i for i in indices if isinstance(i, dict) or i not in names]
        metadata[b"pandas"] = json.dumps(told).encode()
    return table.replace_schema_metadata(metadata or None)
