"""Writes records as Parquet or CSV, a batch at a time."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from tfx_inspect.dataset.dataset import Dataset
from tfx_inspect.dataset.record import _jsonable
from tfx_inspect.dataset.tables import arrow_table
from tfx_inspect.errors import InspectError
from tfx_inspect.records.printing import as_text
from tfx_inspect.records.source import Source
from tfx_inspect.records.streams import Progress

_ROW_GROUP_BYTES = 64 << 20

# Spreadsheets run a cell that starts so, quoted or not. Some take the full-width forms too.
_FORMULA = r"^([\t\r\n]|[\s\x{a0}\x{feff}]*[-+=@－＋＝＠])"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def write_parquet(stream: IO[bytes], data: Dataset, source: Source, progress: Progress) -> int:
    import pyarrow.parquet as pq

    schema, tables = _tables(data, source, progress)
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


def write_csv(stream: IO[bytes], data: Dataset, source: Source, progress: Progress) -> int:
    """Lists and bytes are written as JSON. A missing value is an empty cell, and "" is quoted."""
    schema, tables = _tables(data, source, progress)
    if schema.names:
        stream.write(_lines([_text_cells(pa.array([name], pa.string())) for name in schema.names]))
    count = 0
    for table in tables:
        stream.write(_lines([_cells(column.combine_chunks()) for column in table.columns]))
        count += len(table)
    return count


def text_or_base64(value: bytes) -> Any:
    text = as_text(value)
    return {"base64": base64.b64encode(value).decode()} if text is None else text


def _tables(
    data: Dataset, source: Source, progress: Progress
) -> tuple[pa.Schema, Iterator[pa.Table]]:
    schema, reading = data._tables()[0], data._reading
    if len(data) and not schema.names:
        raise InspectError("The records have no features, so a table would have no columns.")
    batches = reading.batches(source, progress)
    return schema, (arrow_table(batch, schema, reading.keys) for batch in batches)


def _lines(columns: list[pa.Array]) -> bytes:
    # A row of one empty cell would be a blank line, which readers pass over.
    missing = '""' if len(columns) == 1 else ""
    rows = pc.binary_join_element_wise(*(column.fill_null(missing) for column in columns), ",")
    return "".join(f"{row}\n" for row in rows.to_pylist()).encode()


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        # Arrow writes 2.0 as 2, which would be read back as an integer.
        return pc.replace_substring_regex(column.cast(pa.string()), r"^(-?\d+)$", r"\1.0")
    if pa.types.is_integer(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.string())
    if pa.types.is_large_string(column.type):
        return _text_cells(column.cast(pa.string()))
    return _text_cells(pa.array(map(_json_text, column.to_pylist()), pa.string()))


def _json_text(value: Any) -> str | None:
    plain = text_or_base64(value) if isinstance(value, bytes) else _jsonable(value)
    return (
        plain if plain is None or isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
    )


def _text_cells(texts: pa.Array) -> pa.Array:
    """Quoted, with an apostrophe before any that would run as a formula."""
    runs = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER)
    )
    escaped = pc.replace_substring(texts, '"', '""')
    return pc.binary_join_element_wise(pc.if_else(runs, "\"'", '"'), escaped, '"', "")
