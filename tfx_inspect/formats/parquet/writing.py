"""Writes Parquet files: a stream of tables, or some rows of other Parquet files."""

from __future__ import annotations

import contextlib
import io
import shutil
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tfx_inspect.formats.base import IndexFilter
from tfx_inspect.formats.parquet import int96
from tfx_inspect.formats.parquet.rows import CHECKS_PAGES, RowReader, Rows
from tfx_inspect.formats.parquet.shared import SharedColumns
from tfx_inspect.storage.files import DataFile
from tfx_inspect.storage.reading import open_data

_ROW_GROUP_BYTES = 64 << 20

WriteTable = Callable[[pa.Table], None]


@contextlib.contextmanager
def table_writer(stream: IO[bytes], schema: pa.Schema, **options: Any) -> Iterator[WriteTable]:
    """Gives a function that adds a table to one file. Small ones share a row group."""
    waiting: list[pa.Table] = []
    size = 0

    def write(table: pa.Table) -> None:
        nonlocal size
        waiting.extend([table] if len(table) else [])
        size += table.get_total_buffer_size()
        if waiting and size >= _ROW_GROUP_BYTES:
            writer.write_table(pa.concat_tables(waiting))
            waiting[:], size = [], 0

    options |= {"write_page_checksum": True} if CHECKS_PAGES else {}
    # Earlier versions of the format hold neither nanoseconds nor uint32.
    with pq.ParquetWriter(stream, schema, version="2.6", **options) as writer:
        yield write
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def write_tables(stream: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table]) -> int:
    """Writes the tables as one file, and returns the count of rows."""
    count = 0
    with table_writer(stream, schema) as write:
        for table in tables:
            write(table)
            count += len(table)
    return count


def write_some_rows(file: DataFile, output: IO[bytes], wanted: IndexFilter) -> None:
    """Copies a file's wanted rows, with their column types, and its partitions as columns."""
    with open_data(file) as stream:
        reader = RowReader(stream)
        _write_copy(output, *_chosen(file, reader, wanted), reader.int96)


def copied_rows(indices: Mapping[DataFile, list[int]]) -> dict[str, bytes]:
    """A file for each schema. The rows are read again, to keep their column types."""
    by_schema: dict[tuple[str, tuple[int, ...]], tuple[pa.Schema, list[pa.Table]]] = {}
    for file, rows in indices.items():
        with open_data(file) as stream:
            reader = RowReader(stream)
            groups = {bisect_right(reader.starts, index) - 1 for index in rows}
            schema, tables = _chosen(file, reader, partial(np.isin, test_elements=rows), groups)
            key = schema.to_string(show_schema_metadata=False), tuple(reader.int96)
            by_schema.setdefault(key, (schema, []))[1].extend(tables)
    contents = {}
    for number, ((_, times), (schema, held)) in enumerate(by_schema.items()):
        _write_copy(output := io.BytesIO(), schema, held, times)
        contents[f"data_parquet-{number:05}-of-{len(by_schema):05}.parquet"] = output.getvalue()
    return contents


def _chosen(
    file: DataFile, reader: RowReader, wanted: IndexFilter, groups: Collection[int] | None = None
) -> tuple[pa.Schema, Iterator[pa.Table]]:
    shared = SharedColumns.of(file)

    def table(rows: Rows) -> pa.Table:
        whole = with_partitions(rows.batch, shared)
        kept = np.flatnonzero(wanted(rows.first + np.arange(len(whole))))
        return pa.Table.from_arrays([taken(c, kept) for c in whole.columns], schema=whole.schema)

    tables = (table(each) for each in reader.read(groups) if isinstance(each, Rows))
    return _with_partitions(reader.schema, shared), tables


def with_partitions(rows: pa.RecordBatch, shared: SharedColumns) -> pa.Table:
    added = [each.array(len(rows)) for each in shared.added_to(rows.schema)]
    schema = _with_partitions(rows.schema, shared)
    return pa.Table.from_arrays([*rows.columns, *added], schema=schema)


def _with_partitions(schema: pa.Schema, shared: SharedColumns) -> pa.Schema:
    added = [pa.field(each.name, each.array(0).type) for each in shared.added_to(schema)]
    return pa.schema([*schema, *added], schema.metadata)


def taken(column: pa.ChunkedArray, positions: np.ndarray) -> pa.ChunkedArray:
    column = column.unify_dictionaries() if pa.types.is_dictionary(column.type) else column
    try:
        return column.take(pa.array(positions, pa.int64()))
    except pa.ArrowNotImplementedError:  # As for string views.
        runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
        parts = (column.slice(int(run[0]), len(run)) for run in runs if len(run))
        chunks = [pa.nulls(0, column.type), *(chunk for part in parts for chunk in part.chunks)]
        return pa.chunked_array([pa.concat_arrays(chunks)])


@contextlib.contextmanager
def copy_writer(
    output: IO[bytes], schema: pa.Schema, times: Collection[int]
) -> Iterator[WriteTable]:
    """As `table_writer`, for rows of Parquet files. `times` are the leaves that hold INT96."""
    options = {"use_compliant_nested_type": False}  # The items of a list then keep their name.
    if not times:
        with table_writer(output, schema, **options) as write:
            yield write
        return
    with tempfile.TemporaryFile() as made:
        # The least and greatest bytes are not the first and last time.
        with table_writer(made, schema, write_statistics=False, **options) as write:
            yield write
        int96.restore(made, times)
        made.seek(0)
        shutil.copyfileobj(made, output)


def _write_copy(
    output: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table], times: Collection[int]
) -> None:
    with copy_writer(output, schema, times) as write:
        for table in tables:
            write(table)
