"""Finds a record by its position, and keeps its place for the next request."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.reader import read_part
from tfx_inspect.passes.replay import replayed
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.stream import Stream
from tfx_inspect.records.address import Address
from tfx_inspect.records.batch import INDEX_BITS, INDEX_MASK, Batch, part_and_index
from tfx_inspect.records.columns import offsets_of
from tfx_inspect.records.faults import OF_ONE_RECORD
from tfx_inspect.records.payloads import stored_record
from tfx_inspect.records.stored import StoredRecord

_SEEK_BYTES = 4096


class _Passed(NamedTuple):
    """Where the records of a batch lie, once the batch is gone."""

    positions: Sequence[int]
    ids: Sequence[int]
    offsets: np.ndarray
    split: str


class Cursor:
    """One thread's place in a selection. In a plain file it goes back to a record by seeking.

    Unless damage is skipped or records are filtered, a damaged record keeps its position, as it
    keeps its index in addresses.
    """

    def __init__(self, selection: Selection, damage: DamagePolicy) -> None:
        self.process = os.getpid()  # After a fork, its open file is shared with the parent.
        self._selection, self._damage = selection, damage
        self._by_index = not damage.skips and not selection.filters
        self._restart()

    def record(self, position: int) -> StoredRecord | None:
        """None if there are too few records."""
        record = None
        if position < self._positions[0] and (record := self._sought(position)) is None:
            self._restart()
        while record is None and position > self._positions[-1] and self._advance():
            pass
        row = _row_of(position, self._positions)
        if self._batch is not None and row is not None:
            record = self._batch.record(row)
        if self._by_index:
            self._meet_faults_up_to(position, record is not None)
        return record

    def _sought(self, position: int) -> StoredRecord | None:
        """A record that has been passed, if its file can be read from any offset."""
        at = bisect_right(self._passed_batches, position, key=lambda each: each.positions[0])
        passed = self._passed_batches[at - 1] if at else None
        if passed is None or (row := _row_of(position, passed.positions)) is None:
            return None
        number, index = part_and_index(int(passed.ids[row]))
        log, offset = self._stream.logs[passed.split][number], int(passed.offsets[row])
        if not log.can_seek:
            return None
        part = replace(log.part, start=offset, opaque=True)  # What the records are is known.
        found = read_part(PartLog.of(part), chunk_bytes=_SEEK_BYTES)
        with closing(found):
            payload = next(found).payload(0)
        address = Address(passed.split, log.part.file.path, index, offset)
        return stored_record(address, payload, log.mode)

    def _restart(self) -> None:
        self._batches = replayed(self._selection, self._read)
        self._batch: Batch | None = None
        self._positions = np.array([-1])
        self._passed_batches: list[_Passed] = []
        self._passed_files = 0, 0  # Those whose faults have been met, and their records.

    def _read(self) -> Iterator[Batch]:
        meet = (lambda faults: None) if self._by_index else self._damage.meet
        self._stream = Stream(self._selection, meet)
        self._logs = list(chain.from_iterable(self._stream.logs.values()))
        return self._stream.batches()

    def _advance(self) -> bool:
        batch = next(self._batches, None)
        if batch is None:
            return False
        self._batch = batch
        if self._by_index:
            first = 0
            for split, logs in self._stream.logs.items():
                starts = first + offsets_of([log.indices for log in logs])
                if split == batch.origin.split:
                    break
                first = int(starts[-1])
            self._positions = starts[batch.ids >> INDEX_BITS] + (batch.ids & INDEX_MASK)
        else:
            self._positions = self._positions[-1] + 1 + np.arange(len(batch))
        split = batch.origin.split
        if any(self._stream.logs[split][n].can_seek for n in np.unique(batch.ids >> INDEX_BITS)):
            compact = _compact(self._positions), _compact(batch.ids)
            self._passed_batches.append(_Passed(*compact, batch.offsets, split))
        return True

    def _meet_faults_up_to(self, position: int, found: bool) -> None:
        """Raises if the record is damaged, or if the count of those before its file is in doubt."""
        source = self._selection.source
        self._damage.meet(chain(source.strays, *(split.faults for split in source.splits.values())))
        count, first = self._passed_files if position >= self._passed_files[1] else (0, 0)
        for log in self._logs[count:]:
            self._passed_files = count, first
            if not log.finished or position < first + log.indices:
                own = [fault for fault in log.faults if fault.index == position - first]
                self._damage.meet(() if found else own[-1:])
                return
            self._damage.meet(fault for fault in log.faults if fault.kind not in OF_ONE_RECORD)
            count, first = count + 1, first + log.indices


def _row_of(position: int, positions: Any) -> int | None:
    row = bisect_left(positions, position)
    return row if row < len(positions) and positions[row] == position else None


def _compact(ascending: np.ndarray) -> Any:
    """A range if there is no gap, so that the index costs only the 8 bytes of each offset."""
    first, last = int(ascending[0]), int(ascending[-1])
    return range(first, last + 1) if last - first + 1 == len(ascending) else ascending
