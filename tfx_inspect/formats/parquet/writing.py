"""Writes Parquet files: a stream of tables, or some rows of other Parquet files."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tfx_inspect.formats.base import IndexFilter
from tfx_inspect.storage.reading import open_binary

_ROW_GROUP_BYTES = 64 << 20


def write_tables(stream: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table]) -> int:
    """Writes the tables as one file, and returns the count of rows."""
    count, size = 0, 0
    waiting: list[pa.Table] = []
    with pq.ParquetWriter(stream, schema) as writer:
        for table in tables:
            waiting.append(table)
            count, size = count + len(table), size + table.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(waiting))
                waiting, size = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))
    return count


def write_some_rows(path: str, output: IO[bytes], wanted: IndexFilter) -> None:
    """Copies a file's wanted rows, with their column types."""

    def tables(file: pq.ParquetFile) -> Iterator[pa.Table]:
        first = 0
        for batch in file.iter_batches(batch_size=4096):
            yield pa.Table.from_batches([batch.filter(wanted(first + np.arange(len(batch))))])
            first += len(batch)

    with open_binary(path) as stream:
        file = pq.ParquetFile(stream)
        write_tables(output, file.schema_arrow, tables(file))


def copied_rows(indices: Mapping[str, list[int]]) -> dict[str, bytes]:
    """A file for each schema. The rows are read again, to keep their column types."""
    by_schema: dict[str, list[pa.Table]] = {}
    for path, rows in indices.items():
        with open_binary(path) as stream:
            table = _rows_of(pq.ParquetFile(stream), rows)
        by_schema.setdefault(table.schema.to_string(show_schema_metadata=False), []).append(table)
    contents = {}
    for number, tables in enumerate(by_schema.values()):
        output = io.BytesIO()
        pq.write_table(pa.concat_tables(tables), output)
        contents[f"data_parquet-{number:05}-of-{len(by_schema):05}.parquet"] = output.getvalue()
    return contents


def _rows_of(file: pq.ParquetFile, indices: list[int]) -> pa.Table:
    taken = []
    start = 0
    for group in range(file.num_row_groups):
        end = start + file.metadata.row_group(group).num_rows
        if any(start <= index < end for index in indices):
            for batch in file.iter_batches(batch_size=4096, row_groups=[group]):
                here = [index - start for index in indices if 0 <= index - start < len(batch)]
                taken += [batch.take(here)] if here else []
                start += len(batch)
        start = end
    return pa.Table.from_batches(taken, file.schema_arrow)
