"""Writes records as Parquet, CSV or JSON Lines, a batch at a time."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from tfx_inspect.dataset.decoded import Decoders, decoded_schema, decoded_table, decoded_values
from tfx_inspect.dataset.record import jsonable
from tfx_inspect.dataset.rows import rows
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError
from tfx_inspect.query.tables import PAYLOAD_COLUMN, arrow_table
from tfx_inspect.util.printing import as_text
from tfx_inspect.util.progress import Progress

# Spreadsheets run a cell that starts so, quoted or not. Some take the full-width forms too.
_FORMULA = r"^([\t\r\n]|[\s\x{a0}\x{feff}]*[-+=@－＋＝＠])"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def write_parquet(
    stream: IO[bytes], view: View, whole: View, progress: Progress, decoders: Decoders
) -> int:
    from tfx_inspect.formats.parquet.writing import write_tables

    return write_tables(stream, *_tables(view, whole, progress, decoders))


def write_csv(
    stream: IO[bytes], view: View, whole: View, progress: Progress, decoders: Decoders
) -> int:
    return write_csv_tables(stream, *_tables(view, whole, progress, decoders))


def write_csv_tables(stream: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table]) -> int:
    """Lists and bytes are written as JSON. A missing value is an empty cell, and "" is quoted."""
    if schema.names:
        stream.write(_lines([_text_cells(pa.array([name], pa.string())) for name in schema.names]))
    count = 0
    for table in tables:
        stream.write(_lines([_cells(column.combine_chunks()) for column in table.columns]))
        count += len(table)
    return count


def write_json_lines(
    stream: IO[bytes], view: View, whole: View, progress: Progress, decoders: Decoders
) -> int:
    """The lines that `Record.to_json` gives, and the whole of a payload that is no Example."""
    features, shapes = whole.full_schema, whole.selected_shapes.features.values()
    schema = pa.schema([]) if features.is_sparse else whole.arrow_schema()
    # Arrow is several times faster, but has one type for a column, and one way to hold bytes.
    by_column = schema.names == list(features.keys) != [] and not any(
        len(shape.kinds) > 1 or shape.not_utf8 and not shape.binary for shape in shapes
    )
    count = 0
    for batch in view.batches(progress):
        objects: Iterable[dict[str, Any]]
        if batch.opaque:
            payloads = map(batch.payload, range(len(batch)))
            objects = ({PAYLOAD_COLUMN: _text_or_base64(payload)} for payload in payloads)
        elif by_column:
            columns = arrow_table(batch, schema, features.keys).columns
            lines = zip(*(_json_values(each.combine_chunks()) for each in columns), strict=True)
            objects = map(dict, map(functools.partial(zip, schema.names), lines))
        else:
            objects = (record.to_json() for record in rows(batch, features))
        for name, values in decoded_values(batch, decoders).items():
            objects = [own | {name: jsonable(v)} for own, v in zip(objects, values, strict=True)]
        stream.write(json_lines(objects))
        count += len(batch)
    return count


def json_lines(objects: Iterable[dict[str, Any]]) -> bytes:
    encode = json.JSONEncoder(allow_nan=False).encode
    return "".join(f"{encode(plain)}\n" for plain in objects).encode()


def _json_values(column: pa.Array) -> list[Any]:
    if pa.types.is_large_list(column.type):
        items = iter(_json_values(column.flatten()))
        lengths = column.value_lengths().to_pylist()
        return [None if length is None else list(islice(items, length)) for length in lengths]
    is_float = pa.types.is_floating(column.type)
    if is_float and pc.all(pc.is_finite(column)).as_py():
        return [text and float(text) for text in column.cast(pa.string()).to_pylist()]
    values = column.to_pylist()
    return jsonable(values) if is_float or pa.types.is_large_binary(column.type) else values


def _text_or_base64(value: bytes) -> Any:
    text = as_text(value)
    return jsonable(value) if text is None else text


def _tables(
    view: View, whole: View, progress: Progress, decoders: Decoders
) -> tuple[pa.Schema, Iterator[pa.Table]]:
    schema, keys = whole.arrow_schema(), whole.full_schema.keys
    if whole.summary.records and not schema.names:
        raise InspectError("The records have no features, so a table would have no columns.")
    tables = (
        decoded_table(arrow_table(batch, schema, keys), batch, decoders)
        for batch in view.batches(progress)
    )
    return decoded_schema(schema, decoders), tables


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
    if pa.types.is_large_binary(column.type):
        values = [None if value is None else _text_or_base64(value) for value in column.to_pylist()]
    else:
        values = _json_values(column)
    encode = json.JSONEncoder(ensure_ascii=False).encode
    texts = [
        value if value is None or isinstance(value, str) else encode(value) for value in values
    ]
    return _text_cells(pa.array(texts, pa.string()))


def _text_cells(texts: pa.Array) -> pa.Array:
    """Quoted, with an apostrophe before any that would run as a formula."""
    runs = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER)
    )
    escaped = pc.replace_substring(texts, '"', '""')
    return pc.binary_join_element_wise(pc.if_else(runs, "\"'", '"'), escaped, '"', "")
