"""A query's result in the types that people expect: numbers, and not decimals."""

from __future__ import annotations

from collections.abc import Iterable

import pyarrow as pa

from tfx_inspect.expressions.text import MARK


def plain_schema(given_fields: Iterable[pa.Field]) -> pa.Schema:
    """With the names as the user wrote them. A repeated one gets `_1`, `_2` and so on."""
    fields: dict[str, pa.DataType] = {}
    for field in given_fields:
        name = given = field.name.replace(MARK, "")
        repeats = 0
        while name in fields:
            repeats += 1
            name = f"{given}_{repeats}"
        has_fraction = pa.types.is_decimal(field.type) and field.type.scale
        fields[name] = pa.float64() if has_fraction else field.type
    return pa.schema(fields.items())


def plain_batch(columns: list[pa.Array], schema: pa.Schema) -> pa.RecordBatch:
    arrays = [
        array if array.type == of else _doubles(array)
        for array, of in zip(columns, schema.types, strict=True)
    ]
    return pa.record_batch(arrays, schema=schema)


def with_integers(table: pa.Table) -> pa.Table:
    """A sum of integers comes as a decimal of 128 bits. Where it fits, it becomes int64."""
    for at, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            try:
                table = table.set_column(at, field.name, table.column(at).cast(pa.int64()))
            except pa.ArrowInvalid:
                continue
    return table


def _doubles(decimals: pa.Array) -> pa.Array:
    """Arrow's own cast does not give the nearest double."""
    values = decimals.to_pylist()
    return pa.array([None if value is None else float(value) for value in values], pa.float64())
