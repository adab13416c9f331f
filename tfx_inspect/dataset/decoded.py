"""Columns in the form that their roles decode them to: token ids as text, and bytes as numbers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError
from tfx_inspect.records.batch import Batch

if TYPE_CHECKING:
    from tfx_inspect.roles.base import FeatureRole

_TYPES = {
    "text": pa.large_string(),
    "floats": pa.large_list(pa.float32()),
    "doubles": pa.large_list(pa.float64()),
    "integers": pa.large_list(pa.int64()),
}

Decoders = Mapping[str, "FeatureRole"]


def decoders_of(view: View) -> Decoders:
    every = view.first.roles_in_all().items()
    if roles := {
        name: role for name, role in every if role.decoded_type and view.schema.wants(name)
    }:
        return roles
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
            for name, role in decoders.items():
                columns[name].append(record.example and role.decoded(record.example, name))
        except InspectError as error:
            place = record.address
            raise InspectError(f"{place.file}, record {place.index}: {error}") from None
    return columns
