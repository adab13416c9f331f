"""A few pages of the records that match a query. No more than those are ever held."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfx_inspect.exploring.conditions import ColumnSql, Conditions
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.results.report import Feature

# A record's sort key, and its position among the matches, which settles ties.
SortPosition = tuple[Any, int]
# Gives the keys of a batch's records. With no such function, their positions are the keys.
SortKey = Callable[[Batch], pa.Array]

_HELD_BATCHES = 8


class PageBuffer:
    """`size` records in the order of the files, from position `start`."""

    def __init__(self, start: int, size: int) -> None:
        self.start, self.size = start, size
        self.changes = 0
        self._seen = 0
        self._held: list[StoredRecord | tuple[Batch, int]] = []

    def add(self, batch: Batch) -> None:
        first, self._seen = self.start - self._seen, self._seen + len(batch)
        rows = range(max(first, 0), min(first + self.size, len(batch)))
        self._hold([*self._held, *((batch, row) for row in rows)], bool(rows))

    def is_settled(self, stop: int) -> bool:
        """Whether no later batch can change the positions before `stop`."""
        return self._seen >= stop

    def records(self, start: int, stop: int) -> list[StoredRecord]:
        return list(map(_record, self._held[start - self.start : stop - self.start]))

    def _hold(self, entries: list[Any], is_changed: bool) -> None:
        """Parsing a record is slow, so it waits until the batches that it pins add up."""
        is_heavy = len({each[0] for each in entries if isinstance(each, tuple)}) > _HELD_BATCHES
        self._held = list(map(_record, entries)) if is_heavy else entries
        self.changes += is_changed


class SortedPageBuffer(PageBuffer):
    """The first `size` records that sort `after` a cursor. Those with no key come last."""

    def __init__(
        self, start: int, size: int, key: SortKey | None, order: str, after: SortPosition | None
    ) -> None:
        super().__init__(start, size)
        self._key, self._order, self._after = key, order, after
        self._keys: pa.Table | None = None

    def add(self, batch: Batch) -> None:
        positions = pa.array(np.arange(self._seen, self._seen + len(batch)))
        keys = pa.table(
            {"key": self._key(batch) if self._key else positions, "position": positions}
        )
        first, self._seen = self._seen, self._seen + len(batch)
        if self._after:
            keys = keys.filter(self._is_after(keys, self._after))
        if len(self._held) == self.size:
            keys = keys.filter(pc.invert(self._is_after(keys, self.last)))
        if not len(keys):
            return
        rows, held = keys["position"].to_numpy() - first, self._held
        keys = pa.concat_tables([self._keys, keys]) if self._keys else keys
        by = [("key", self._order), ("position", "ascending")]
        chosen = pc.sort_indices(keys, sort_keys=by)[: self.size]
        self._keys = keys.take(chosen)
        picks = chosen.to_pylist()
        self._hold(
            [held[at] if at < len(held) else (batch, int(rows[at - len(held)])) for at in picks],
            True,
        )

    def is_settled(self, stop: int) -> bool:
        return False

    @property
    def last(self) -> SortPosition:
        assert self._keys is not None
        return self._keys["key"][-1].as_py(), self._keys["position"][-1].as_py()

    def _is_after(self, keys: pa.Table, cursor: SortPosition) -> pa.Array:
        key, is_later = keys["key"], pc.greater(keys["position"], cursor[1])
        if cursor[0] is None:
            return pc.and_(pc.is_null(key), is_later)
        bound = pa.scalar(cursor[0], key.type)
        beyond = (pc.greater if self._order == "ascending" else pc.less)(key, bound)
        return pc.or_(beyond, pc.and_(pc.equal(key, bound), is_later)).fill_null(True)


def sort_key(feature: Feature, conditions: Conditions) -> SortKey | None:
    """As the page sorts: sounds and tokens by length, lists by count, and other bytes by size."""
    is_by_measure = feature.role in ("audio", "tokens")
    values = conditions.charted(feature) if is_by_measure else conditions.stored(feature)

    def key(batch: Batch) -> pa.Array:
        array = values.column.array(batch)
        if values.depth:
            return _list_key(array, values, is_by_measure)
        if values.type == pa.large_binary():
            return pc.binary_length(array)
        is_float = pa.types.is_floating(values.type)
        return pc.if_else(pc.is_nan(array), None, array) if is_float else array

    return None if pa.types.is_null(values.type) else key


def _list_key(lists: pa.Array, values: ColumnSql, by_first: bool) -> pa.Array:
    offsets = lists.offsets.to_numpy()
    if values.depth > 1:
        offsets = lists.values.offsets.to_numpy()[offsets]
    counts = np.diff(offsets)
    keys = pa.array(offsets[:-1] if by_first else counts, mask=counts == 0)
    return lists.values.take(keys) if by_first else keys


def _record(entry: StoredRecord | tuple[Batch, int]) -> StoredRecord:
    return entry[0].record(entry[1]) if isinstance(entry, tuple) else entry
