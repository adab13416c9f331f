"""Decoded features in Arrow's memory layout, viewed through NumPy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.example import ValueKind

if TYPE_CHECKING:
    import pyarrow as pa


_COUNTING = np.arange(1 << 17, dtype=np.int64)
_ONES = np.ones(len(_COUNTING), np.int64)
_COUNTING.flags.writeable = _ONES.flags.writeable = False


def counting_up(count: int) -> np.ndarray:
    """0, 1, 2 and so on. Most columns need these as rows and offsets, so they share one array."""
    return _COUNTING[:count] if count <= len(_COUNTING) else np.arange(count, dtype=np.int64)


def offsets_of(lengths: Any) -> np.ndarray:
    """Where each of consecutive runs starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


@dataclass(frozen=True, eq=False)
class Strings:
    """Byte strings laid end to end. String `i` is `data[offsets[i]:offsets[i + 1]]`."""

    data: bytes
    offsets: np.ndarray

    @classmethod
    def of(cls, values: Sequence[bytes]) -> Strings:
        return cls(b"".join(values), offsets_of([len(value) for value in values]))

    def hashes(self) -> np.ndarray:
        """A 64-bit hash of each string. They are worked out once."""
        return self._hashes

    @cached_property
    def _hashes(self) -> np.ndarray:
        return kernels.hash_runs(self.data, self.offsets)

    @classmethod
    def joined(cls, parts: Sequence[Strings]) -> Strings:
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(b"".join(part.data for part in parts), offsets_of(lengths))

    @classmethod
    def from_arrow(cls, array: pa.Array) -> Strings:
        import pyarrow as pa

        if len(array) == 0:
            return cls.of([])
        array = array.cast(pa.large_binary())
        _, offsets, data = array.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8)
        kept = data[int(bounds[0]) : int(bounds[-1])].to_pybytes() if data else b""
        return cls(kept, bounds - bounds[0])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.data[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[bytes]:
        bounds = self.offsets.tolist()
        return (self.data[start:end] for start, end in zip(bounds, bounds[1:], strict=False))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def traits(self) -> tuple[np.ndarray, np.ndarray]:
        """Each string's trait, as `kernels` numbers them, and its length in characters."""
        return kernels.string_traits(self.data, self.offsets)

    def texts(self) -> list[str | bytes]:
        """Each string decoded, or as it is if it is not UTF-8."""
        return kernels.texts(self.data, self.offsets)

    def take(self, indices: np.ndarray) -> Strings:
        data = kernels.take_strings(self.data, self.offsets, indices)
        return Strings(data, offsets_of(self.lengths[indices]))

    def to_arrow(self) -> pa.Array:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)


@dataclass(frozen=True, eq=False)
class Column:
    """All lists of one name and kind in a batch. A name whose kind varies has several columns.

    Entry `e` is the list `values[offsets[e]:offsets[e + 1]]` of the record at position
    `rows[e]`; records that lack the feature have no entry. With `sequence`, each step of a
    feature list is an entry, so a row repeats. Entries with no kind have no values.
    """

    name: str
    kind: ValueKind | None
    sequence: bool
    rows: np.ndarray
    offsets: np.ndarray
    values: Any  # Strings for bytes, else a NumPy array.
    single: bool = False  # True only if every entry has exactly one value.
    # If lists were stored with nulls: for each entry, a byte for each stored item, 1 for a null.
    # `values` lacks them, or among floats has NaN.
    nulls: Strings | None = None

    @property
    def lengths(self) -> np.ndarray:
        is_shared = self.single and len(self.rows) <= len(_ONES)
        return _ONES[: len(self.rows)] if is_shared else self._lengths

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def rows_of(self, positions: np.ndarray | int) -> np.ndarray:
        """The record position of each value position."""
        if self.single:
            return self.rows[positions]
        return self.rows[np.searchsorted(self.offsets, positions, side="right") - 1]

    def measured(self, measure: str = "value") -> Measured:
        """Its values. Strings give their lengths instead, if the measure is one."""
        rows = self.rows if self.single else np.repeat(self.rows, self.lengths)
        if self.kind == "bytes" and measure in ("bytes", "characters"):
            return Measured(
                rows, self.values.lengths if measure == "bytes" else self.values.traits[1]
            )
        return Measured(rows, self.values)

    def subset(self, mask: np.ndarray, kept: np.ndarray, new_rows: np.ndarray) -> Column:
        """The entries of the rows `kept`, which `mask` marks. `new_rows` has their new places."""
        nulls = self.nulls and self.nulls.take(np.flatnonzero(mask[self.rows]))
        if self.single and not self.sequence and len(self.rows) == len(mask):
            ends, values = counting_up(len(kept) + 1), self.values.take(kept)
            return Column(self.name, self.kind, False, ends[:-1], ends, values, True, nulls)
        entries = mask[self.rows]
        rows = new_rows[self.rows[entries]]
        picked = np.flatnonzero(entries if self.single else np.repeat(entries, self.lengths))
        single = self.single or bool((self.lengths[entries] == 1).all())
        offsets = counting_up(len(rows) + 1) if single else offsets_of(self.lengths[entries])
        values = self.values.take(picked)
        return Column(self.name, self.kind, self.sequence, rows, offsets, values, single, nulls)

    def to_arrow(self, with_nulls: bool = False) -> pa.Array:
        """The entries as an Arrow list array. Without `nulls`, it shares this column's memory."""
        import pyarrow as pa

        values = self.values.to_arrow() if self.kind == "bytes" else pa.array(self.values)
        if self.nulls is None or not with_nulls:
            return pa.LargeListArray.from_arrays(pa.array(self.offsets), values)
        is_null = np.frombuffer(self.nulls.data, bool)
        places = np.arange(len(is_null)) if self.kind == "float" else np.cumsum(~is_null) - 1
        items = values.take(pa.array(places, mask=is_null))
        return pa.LargeListArray.from_arrays(pa.array(self.nulls.offsets), items)


@dataclass(frozen=True, eq=False)
class Steps:
    """The records that have a feature list, and how many steps it has in each."""

    rows: np.ndarray
    counts: np.ndarray

    def subset(self, mask: np.ndarray, new_rows: np.ndarray) -> Steps:
        kept = mask[self.rows]
        return Steps(new_rows[self.rows[kept]], self.counts[kept])


class Measured(NamedTuple):
    """Numbers or strings, each with the position of its record in a batch."""

    rows: np.ndarray
    values: Any

    @classmethod
    def joined(cls, rows: Sequence[np.ndarray], numbers: Sequence[np.ndarray]) -> Measured:
        if not rows:
            return cls(np.empty(0, np.int64), np.empty(0))
        return cls(np.concatenate(rows), np.concatenate(numbers))
