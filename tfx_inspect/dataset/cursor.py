"""Finds a record by its position, and keeps its place for the next request."""

from __future__ import annotations

import os
from itertools import chain

import numpy as np

from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.engine.selection import Selection
from tfx_inspect.engine.stream import Stream
from tfx_inspect.records.batch import INDEX_BITS, INDEX_MASK, Batch
from tfx_inspect.records.columns import offsets_of
from tfx_inspect.records.stored import StoredRecord

# These spoil exactly one record. After any other fault, a file's count of records is not known.
_OF_ONE_RECORD = ("bad-crc", "bad-payload", "oversized-record")


class Cursor:
    """One thread's place in a selection.

    Unless damage is skipped or records are filtered, a damaged record keeps its position, as it
    keeps its index in addresses.
    """

    def __init__(self, selection: Selection, damage: DamagePolicy) -> None:
        self.process = os.getpid()  # After a fork, its open file is shared with the parent.
        self._selection, self._damage = selection, damage
        self._by_index = not damage.skips and selection.filter is None
        self._restart()

    def record(self, position: int) -> StoredRecord | None:
        """None if there are too few records."""
        if position < self._positions[0]:
            self._restart()
        while position > self._positions[-1] and self._advance():
            pass
        if self._by_index:
            self._meet_faults_up_to(position)
        row = int(np.searchsorted(self._positions, position))
        if self._batch is None or row == len(self._batch) or self._positions[row] != position:
            return None
        return self._batch.record(row)

    def _restart(self) -> None:
        meet = (lambda faults: None) if self._by_index else self._damage.meet
        self._stream = Stream(self._selection, meet)
        self._batches = self._stream.batches()
        self._batch: Batch | None = None
        self._positions = np.array([-1])
        self._passed = 0, 0  # The files whose faults have been met, and their records.
        self._logs = list(chain.from_iterable(self._stream.logs.values()))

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
        return True

    def _meet_faults_up_to(self, position: int) -> None:
        """Raises if the record is damaged, or if the count of those before its file is in doubt."""
        source = self._selection.source
        self._damage.meet(chain(source.strays, *(split.faults for split in source.splits.values())))
        count, first = self._passed if position >= self._passed[1] else (0, 0)
        for log in self._logs[count:]:
            self._passed = count, first
            if not log.finished or position < first + log.indices:
                own = [fault for fault in log.faults if fault.index == position - first]
                self._damage.meet(own[-1:] if position not in self._positions else ())
                return
            self._damage.meet(fault for fault in log.faults if fault.kind not in _OF_ONE_RECORD)
            count, first = count + 1, first + log.indices
