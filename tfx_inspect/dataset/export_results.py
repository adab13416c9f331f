"""Writes a query's result as Parquet, CSV or JSON Lines."""

from __future__ import annotations

import datetime
import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa

from tfx_inspect.dataset.export_tables import json_lines, write_csv_tables
from tfx_inspect.dataset.record import jsonable
from tfx_inspect.errors import InspectError
from tfx_inspect.formats.parquet.writing import write_tables

Batches = Iterator[pa.RecordBatch]


def plain_values(array: pa.Array) -> list[Any]:
    """The values in strict JSON's types, as `Record.to_json` has them. Times become ISO text."""
    values = array.to_pylist()
    if pa.types.is_integer(array.type) or pa.types.is_string(array.type):
        return values
    return list(map(_plain, values))


def _plain(value: Any) -> Any:
    if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
        return jsonable(value)
    if isinstance(value, pa.MonthDayNano):
        return {"months": value.months, "days": value.days, "seconds": value.nanoseconds / 1e9}
    if isinstance(value, (list, tuple)):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, Decimal):
        return float(value) if value.as_tuple().exponent else int(value)
    return value.isoformat() if isinstance(value, (datetime.date, datetime.time)) else value


def write_json_lines(stream: IO[bytes], schema: pa.Schema, batches: Batches) -> int:
    count = 0
    for batch in batches:
        lines = zip(*map(plain_values, batch.columns), strict=True)
        stream.write(json_lines(dict(zip(schema.names, line, strict=True)) for line in lines))
        count += len(batch)
    return count


def _write_csv(stream: IO[bytes], schema: pa.Schema, batches: Batches) -> int:
    tables = (pa.table(list(map(_for_csv, batch.columns)), schema.names) for batch in batches)
    return write_csv_tables(stream, schema, tables)


def _for_csv(array: pa.Array) -> pa.Array:
    """Numbers as they are, and all else as text."""
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        return array
    texts = [
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in plain_values(array)
    ]
    return pa.array(texts, pa.large_string())


def _write_parquet(stream: IO[bytes], schema: pa.Schema, batches: Batches) -> int:
    try:
        return write_tables(stream, schema, (pa.Table.from_batches([each]) for each in batches))
    except pa.ArrowNotImplementedError as error:
        raise InspectError(f"Parquet cannot hold the result. Cast it to text. {error}") from None


WRITERS = {
    ".parquet": _write_parquet,
    ".csv": _write_csv,
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
}
