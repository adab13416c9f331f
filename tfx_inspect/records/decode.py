"""Serialized Examples to columns, through the C extension."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Column, Steps, Strings, counting_up
from tfx_inspect.records.example import ValueKind, name_of
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

_KINDS: tuple[ValueKind | None, ...] = (None, "bytes", "float", "int")


@dataclass(frozen=True)
class Decoded:
    """The columns of a chunk.

    If any rows are `invalid`, nothing else is filled in.
    """

    invalid: list[int] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    steps: dict[str, Steps] = field(default_factory=dict)


def column_order(column: Column) -> tuple[bool, str, str]:
    return column.sequence, column.name, column.kind or ""


def decode_native(
    data: bytes, starts: np.ndarray, sizes: np.ndarray, with_lists: bool = True
) -> Decoded:
    try:
        invalid, columns, steps = kernels.backend().decode(
            data, starts, sizes, with_lists, MAX_FEATURES
        )
    except OverflowError:
        raise too_many_features() from None
    return Decoded(
        np.frombuffer(invalid, np.int64).tolist(),
        sorted((_column(*parts) for parts in columns), key=column_order),
        {
            name_of(key): Steps(np.frombuffer(rows, np.int32), np.frombuffer(counts, np.int64))
            for key, rows, counts in sorted(steps, key=lambda parts: name_of(parts[0]))
        },
    )


def _column(
    key: bytes,
    sequence: bool,
    kind_number: int,
    entries: int,
    rows: bytes | None,
    offsets: bytes | None,
    data: bytes,
    string_offsets: bytes,
) -> Column:
    kind = _KINDS[kind_number]
    values: Any
    if kind == "bytes":
        values = Strings(data, np.frombuffer(string_offsets, np.int64))
    else:
        values = np.frombuffer(data, np.float32 if kind == "float" else np.int64)
    return Column(
        name_of(key),
        kind,
        sequence,
        counting_up(entries) if rows is None else np.frombuffer(rows, np.int32),
        counting_up(entries + 1) if offsets is None else np.frombuffer(offsets, np.int64),
        values,
        single=offsets is None,
    )
