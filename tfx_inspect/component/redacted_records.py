"""Records for the `sample` output, with a placeholder for each value of a redacted feature.

Every feature keeps its kind and its count of values, so the records still fit their schema.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tfx_inspect.records.example import Example, Values, parse_example, serialize_example
from tfx_inspect.report.redaction import REDACTED

Hides = Callable[[str], bool]

_PLACEHOLDERS = {"bytes": REDACTED.encode(), "float": 0.0, "int": 0, None: None}


def redacted_payload(example: Example, hides: Hides) -> bytes:
    """It is serialized anew, since unknown fields and overwritten keys can hold values too."""

    def shown(name: str, values: Values) -> Values:
        if not hides(name):
            return values
        return Values(values.kind, [_PLACEHOLDERS[values.kind]] * len(values.items))

    features = {name: shown(name, values) for name, values in example.features.items()}
    lists = {
        name: [shown(name, step) for step in steps] for name, steps in example.feature_lists.items()
    }
    return serialize_example(Example(features, lists))


def redacted_parquet(data: bytes, hides: Hides) -> bytes:
    """A Parquet file with the same column types. Its metadata goes, as it can list class names."""
    table, as_int96 = _read(data)
    fields = [field.remove_metadata() for field in table.schema]
    columns = [
        pa.chunked_array([_array(chunk, field.name, hides) for chunk in column.chunks], field.type)
        for field, column in zip(fields, table.columns, strict=True)
    ]
    if table.schema.names == ["data"] and table.schema.types == [pa.binary()]:  # As TFDS writes.
        examples = (payload and parse_example(payload) for payload in table["data"].to_pylist())
        payloads = [redacted_payload(each, hides) if each else None for each in examples]
        columns = [pa.array(payloads, pa.binary())] if any(payloads) else columns
    output = pa.BufferOutputStream()
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields))
    pq.write_table(table, output, version="2.6", use_deprecated_int96_timestamps=as_int96)
    return output.getvalue().to_pybytes()


def _read(data: bytes) -> tuple[pa.Table, bool]:
    """A file's rows, and whether it stores its times as INT96."""
    file = pq.ParquetFile(pa.BufferReader(data))
    has_int96 = any(column.physical_type == "INT96" for column in file.schema)
    if not file.num_row_groups:  # Some versions of pyarrow fail to read such a file.
        return file.schema_arrow.empty_table(), has_int96
    table = file.read()
    if not has_int96:
        return table, False
    # As nanoseconds, times outside the years 1677 to 2262 wrap around.
    micros = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us").read()
    for number, (field, column) in enumerate(zip(micros.schema, micros.columns, strict=True)):
        own = table.column(number)
        if own.type != field.type and not own.cast(field.type, safe=False).equals(column):
            table = table.set_column(number, field, column)
    return table, True


def _array(array: pa.Array, name: str, hides: Hides) -> pa.Array:
    """A struct's fields may be features of their own, named `column/field`."""
    if isinstance(array, pa.ExtensionArray):
        return pa.ExtensionArray.from_storage(array.type, _array(array.storage, name, hides))
    if hides(name):
        return pa.array(map(_placeholder, array), array.type, size=len(array))
    if not pa.types.is_struct(array.type):
        return array
    members = zip(array.type, array.flatten(), strict=True)
    children = [_array(child, f"{name}/{field.name}", hides) for field, child in members]
    return pa.StructArray.from_arrays(children, fields=list(array.type), mask=array.is_null())


def _placeholder(value: pa.Scalar) -> Any:
    of = value.type
    if not value.is_valid:
        return None
    if isinstance(value, (pa.DictionaryScalar, pa.ExtensionScalar)):
        return _placeholder(value.value)
    if isinstance(value, pa.StructScalar):
        return {field.name: _placeholder(value[field.name]) for field in of}
    if isinstance(value, pa.MapScalar):
        return []
    if isinstance(value, pa.ListScalar):
        return [_placeholder(item) for item in value.values]
    if isinstance(value, pa.FixedSizeBinaryScalar):
        return bytes(of.byte_width)
    if isinstance(value, pa.BinaryScalar):  # Strings too.
        return REDACTED
    return False if pa.types.is_boolean(of) else 0
