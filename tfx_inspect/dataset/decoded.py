"""Columns in the form that their kinds decode them to: token ids as text, and bytes as numbers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError
from tfx_inspect.records.batch import Batch

if TYPE_CHECKING:
    from tfx_inspect.kinds.base import FeatureKind

_TYPES = {
    "text": pa.large_string(),
    "floats": pa.large_list(pa.float32()),
    "doubles": pa.large_list(pa.float64()),
    "integers": pa.large_list(pa.int64()),
}

Decoders = Mapping[str, "FeatureKind"]


def decoders_of(view: View) -> Decoders:
    every = view.first.kinds_in_all().items()
    if kinds := {
        name: kind for name, kind in every if kind.decoded_type and view.schema.wants(name)
    }:
        return kinds
    raise InspectError(
        "No feature has token ids with a vocabulary, or numbers in bytes, so there is nothing to "
        "decode. Name one with --tokens or --array."
    )


def decoded_schema(schema: pa.Schema, decoders: Decoders) -> pa.Schema:
    return pa.schema(
        each.with_type(_TYPES[str(decoders[each.name].decoded_type)])
        if each.name in decoders
        else each
        for each in schema
    )


def decoded_table(table: pa.Table, batch: Batch, decoders: Decoders) -> pa.Table:
    for name, values in decoded_values(batch, decoders).items():
        if name in table.schema.names:
            column = pa.array(values, _TYPES[str(decoders[name].decoded_type)])
            table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def decoded_values(batch: Batch, decoders: Decoders) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {name: [] for name in decoders}
    for record in map(batch.record, range(len(batch)) if decoders else ()):
        try:
            for name, kind in decoders.items():
                columns[name].append(record.example and kind.decoded(record.example, name))
        except InspectError as error:
            place = record.address
            raise InspectError(f"{place.file}, record {place.index}: {error}") from None
    return columns
