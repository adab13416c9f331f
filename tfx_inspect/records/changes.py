"""A feature's new values in some records, and their form in a serialized Example."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings, counting_up, offsets_of
from tfx_inspect.records.example import KINDS, ValueKind, key_of
from tfx_inspect.records.splicing_python import sized_field

# The ways in which an Example can lack a value.
Gap = Literal["absent", "no kind", "empty"]

_FIRST_FIELD, _SECOND_FIELD = 0x0A, 0x12


class Misfit(Exception):
    """A new value cannot be stored. `row` is the position of its record, once that is known."""

    def __init__(self, reason: str, row: int = 0) -> None:
        super().__init__(reason)
        self.row = row


@dataclass(frozen=True, eq=False)
class Change:
    """The records of a batch whose feature changes, with a list of `values` for each.

    A null is a gap. If a table's column is cast, `whole` has the lists of all the records.
    """

    name: str
    kind: ValueKind
    rows: np.ndarray
    values: pa.LargeListArray
    whole: pa.LargeListArray | None
    is_list: bool
    gap: Gap

    def applied(self, batch: Batch) -> Batch:
        """The batch with the columns that it will have. Its payloads stay as they were."""
        is_same = np.ones(len(batch), bool)
        is_same[self.rows] = False
        kept, every = np.flatnonzero(is_same), counting_up(len(batch))
        old = batch.columns_for((self.name, False))
        own = [replace(column, single=False).subset(is_same, kept, every) for column in old]
        others = [c for c in batch.columns if c.sequence or c.name != self.name]
        own += self._columns(batch.serialized)
        return replace(batch, columns=[*others, *(column for column in own if len(column.rows))])

    def entries(self) -> Strings:
        """Each record's entry in the map of features, as it is serialized. It may have none."""
        column, is_gap = self._column(narrow=True), self._is_gap
        if self.kind == "bytes":
            items = _sized(_FIRST_FIELD, column.values)
        elif self.kind == "int":
            items = _varints(column.values)
        else:
            items = Strings(column.values.tobytes(), 4 * counting_up(len(column.values) + 1))
        lists = Strings(items.data, items.offsets[column.offsets])
        if self.kind != "bytes":
            lists = _blanked(_sized(_FIRST_FIELD, lists), lists.lengths == 0)
        features = _sized(KINDS.index(self.kind) << 3 | 2, lists)
        features = _blanked(features, is_gap & (self.gap == "no kind"))
        key = sized_field(_FIRST_FIELD, key_of(self.name))
        entries = _sized(_FIRST_FIELD, _joined(key, _sized(_SECOND_FIELD, features)))
        return _blanked(entries, is_gap & (self.gap == "absent"))

    @property
    def has_values(self) -> np.ndarray:
        return list_lengths(self.values) > 0

    @property
    def _is_gap(self) -> np.ndarray:
        return self.values.is_null().to_numpy(zero_copy_only=False)

    def _column(self, narrow: bool) -> Column:
        """With an empty list for each gap."""
        lengths, items = list_lengths(self.values).clip(0), self.values.flatten()
        values = Strings.from_arrow(items) if self.kind == "bytes" else items.to_numpy()
        if narrow and self.kind == "float":
            with np.errstate(over="ignore"):
                values = np.asarray(values, np.float32)
        return Column(self.name, self.kind, False, self.rows, offsets_of(lengths), values)

    def _columns(self, narrow: bool) -> list[Column]:
        column, is_gap = self._column(narrow), self._is_gap
        if self.gap == "empty":
            return [column]
        filled = offsets_of(column.lengths[~is_gap])
        gaps = self.rows[is_gap & (self.gap == "no kind")]
        ends = np.zeros(len(gaps) + 1, np.int64)
        return [
            replace(column, rows=self.rows[~is_gap], offsets=filled),
            Column(self.name, None, False, gaps, ends, ends[:0]),
        ]


def list_lengths(lists: pa.Array) -> np.ndarray:
    """It is -1 for a null."""
    return pc.list_value_length(lists).fill_null(-1).to_numpy().astype(np.int64)


def first_misfit(count: int, attempt: Callable[[int, int], object]) -> Misfit:
    """The error of the first row that fails. `attempt` tries the rows from a start to a stop."""
    start, stop, found = 0, count, Misfit("it fails")
    while stop > start:
        middle = (start + stop + 1) // 2
        try:
            attempt(start, middle)
            start = middle
        except Misfit as error:
            found = Misfit(str(error), start)
            if middle == start + 1:
                break
            stop = middle
    return found


def _varints(numbers: np.ndarray) -> Strings:
    unsigned = np.asarray(numbers, np.int64).view(np.uint64)
    width = max(-(-int(unsigned.max(initial=0)).bit_length() // 7), 1)
    groups = unsigned[:, None] >> (7 * np.arange(width, dtype=np.uint64))
    is_used = groups > 0
    is_used[:, 0] = True
    stored = groups.astype(np.uint8) & 0x7F | (groups > 0x7F).astype(np.uint8) << 7
    return Strings(stored[is_used].tobytes(), offsets_of(is_used.sum(axis=1)))


def _sized(tag: int, bodies: Strings) -> Strings:
    return _joined(bytes([tag]), _varints(bodies.lengths), bodies)


def _joined(start: bytes, *parts: Strings) -> Strings:
    first, nothing = (pa.scalar(each, pa.large_binary()) for each in (start, b""))
    arrays = (part.to_arrow() for part in parts)
    return Strings.from_arrow(pc.binary_join_element_wise(first, *arrays, nothing))


def _blanked(strings: Strings, is_blank: np.ndarray) -> Strings:
    if not is_blank.any():
        return strings
    kept = strings.take(np.flatnonzero(~is_blank))
    return Strings(kept.data, offsets_of(strings.lengths * ~is_blank))
