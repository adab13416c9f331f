"""Writes Parquet files: a stream of tables, or some rows of other Parquet files."""

from __future__ import annotations

import io
import shutil
import tempfile
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping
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


def write_tables(
    stream: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table], **options: Any
) -> int:
    """Writes the tables as one file, and returns the count of rows."""
    count, size = 0, 0
    waiting: list[pa.Table] = []
    options |= {"write_page_checksum": True} if CHECKS_PAGES else {}
    # Earlier versions of the format hold neither nanoseconds nor uint32.
    with pq.ParquetWriter(stream, schema, version="2.6", **options) as writer:
        for table in filter(len, tables):
            waiting.append(table)
            count, size = count + len(table), size + table.get_total_buffer_size()
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(waiting))
                waiting, size = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))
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
    partitions = SharedColumns.of(file).added_to(reader.schema)
    added = [pa.field(each.name, each.array(0).type) for each in partitions]
    schema = pa.schema([*reader.schema, *added], reader.schema.metadata)

    def table(rows: Rows) -> pa.Table:
        mask = wanted(rows.first + np.arange(len(rows.batch)))
        arrays = [_kept(array, mask) for array in rows.batch.columns]
        arrays += [each.array(int(mask.sum())) for each in partitions]
        return pa.Table.from_arrays(arrays, schema=schema)

    return schema, (table(each) for each in reader.read(groups) if isinstance(each, Rows))


def _kept(array: pa.Array, mask: np.ndarray) -> pa.Array:
    try:
        return array.filter(pa.array(mask))
    except pa.ArrowNotImplementedError:  # As for string views.
        runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
        return pa.concat_arrays([array[:0], *(array[start:stop] for start, stop in runs.tolist())])


def _write_copy(
    output: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table], times: Collection[int]
) -> None:
    """`times` are the leaf columns that hold the bytes of INT96."""
    options = {"use_compliant_nested_type": False}  # The items of a list then keep their name.
    if not times:
        write_tables(output, schema, tables, **options)
        return
    with tempfile.TemporaryFile() as made:
        # The least and greatest bytes are not the first and last time.
        write_tables(made, schema, tables, write_statistics=False, **options)
        int96.restore(made, times)
        made.seek(0)
        shutil.copyfileobj(made, output)
