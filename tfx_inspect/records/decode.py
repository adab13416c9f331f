"""Serialized Examples to columns, through the C extension.

Where protobuf's runtimes differ, the decoder follows TensorFlow's C++ code. No ordinary writer
makes any of these encodings.

    Encoding                             protobuf 3.20    protobuf 7    Here
    A map entry with an unknown field    kept             dropped       kept
    A stray end-group or zero tag        ends a message   refused       refused
    A name that is not UTF-8             refused          refused       kept
    Bits of a tag past the 32nd          ignored          refused       ignored

Single records, and all records when the extension is missing, are parsed by the installed runtime.
That path follows the runtime in the last row, and allows 99 levels of nesting, where this has 100.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.column_table import BYTES, FLOAT, Columns, ColumnTable, objects
from tfx_inspect.records.columns import Column, Steps, Strings
from tfx_inspect.records.example import key_of, name_of
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

_MAX_WANTED = 128  # Each name may be two keys, and the extension takes 256.


@dataclass(frozen=True)
class Decoded:
    """The columns of a chunk.

    If any rows are `invalid`, nothing else is filled in.
    """

    invalid: list[int] = field(default_factory=list)
    columns: Sequence[Column] = field(default_factory=list)
    steps: dict[str, Steps] = field(default_factory=dict)


def column_order(column: Column) -> tuple[bool, str, str]:
    return column.sequence, column.name, column.kind or ""


def decode_native(
    data: bytes, starts: np.ndarray, sizes: np.ndarray, with_lists: bool = True
) -> Decoded:
    return _decoded(data, starts, sizes, with_lists, MAX_FEATURES)[0]


def decode_only(
    names: Collection[str], data: bytes, starts: np.ndarray, sizes: np.ndarray, with_lists: bool
) -> Decoded | None:
    """The columns with these names. The others are only checked, and their steps counted.

    None unless each record is plainly an Example, since only all its columns could then tell.
    """
    if len(names) > _MAX_WANTED or not kernels.is_native():
        return None
    # An escaped name stands for a key that is not UTF-8, or for one that is spelt just so.
    keys = Strings.of([*{key for name in names for key in (key_of(name), name.encode())}])
    decoded, kindless = _decoded(
        data, starts, sizes, with_lists, MAX_FEATURES, keys.data, keys.offsets
    )
    return None if decoded.invalid or kindless else decoded


def are_examples(data: bytes, starts: np.ndarray, sizes: np.ndarray) -> bool:
    """As `decode_only` with no names, at a fraction of its cost for a small file."""
    if not kernels.is_native():
        return False
    invalid, *_, kindless = _decode(data, starts, sizes, True, MAX_FEATURES, b"", bytes(8))
    return not (invalid or kindless)


def _decode(*arguments: Any) -> tuple[Any, ...]:
    try:
        return kernels.backend().decode(*arguments)
    except OverflowError:
        raise too_many_features() from None


def _decoded(*arguments: Any) -> tuple[Decoded, int]:
    invalid, lists, figures, steps, kindless = _decode(*arguments)
    decoded = Decoded(
        np.frombuffer(invalid, np.int64).tolist(),
        Columns(_table(lists, figures)),
        {
            name_of(key): Steps(np.frombuffer(rows, np.int32), np.frombuffer(counts, np.int64))
            for key, rows, counts in sorted(steps, key=lambda parts: name_of(parts[0]))
        },
    )
    return decoded, kindless


def _table(lists: tuple[list[Any], ...], figures: bytes) -> ColumnTable:
    """The extension's columns in `column_order`. It lists the kinds of one name in that order."""
    keys, values, string_offsets, offsets, rows = lists
    sequence, kinds, entries, sizes, single = np.frombuffer(figures, np.int64).reshape(-1, 5).T
    for at, ends in zip(np.flatnonzero(kinds == BYTES).tolist(), string_offsets, strict=True):
        values[at] = Strings(values[at], np.frombuffer(ends, np.int64))
    names, order = _names_in_order(tuple(keys), sequence.astype(bool).tobytes())
    letters, buffers = np.where(kinds == FLOAT, b"f", b"q"), map(objects, (values, offsets, rows))
    table = ColumnTable(names, sequence > 0, kinds, entries, sizes, single > 0, letters, *buffers)
    return table.take(order)


@functools.lru_cache(maxsize=1)  # The batches of wide data tend to have the same keys.
def _names_in_order(keys: tuple[bytes, ...], sequence: bytes) -> tuple[np.ndarray, np.ndarray]:
    names = list(map(name_of, keys))
    order = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    return objects(names), order[np.frombuffer(sequence, bool)[order].argsort(kind="stable")]
