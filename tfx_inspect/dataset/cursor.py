"""Finds a record by its position, and keeps its place for the next request."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfx_inspect.dataset.reading import Reading, stored_record
from tfx_inspect.errors import DamagedDataError
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.formats.reader import read_batches
from tfx_inspect.records.batch import INDEX_BITS, Batch, record_id
from tfx_inspect.records.columns import offsets_of
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source

_Placed = tuple[str, list[PartLog], Batch, np.ndarray]


class Cursor:
    """Unless damage is skipped, damaged records keep their positions, as they do in addresses."""

    def __init__(self, reading: Reading, source: Source) -> None:
        self._reading, self._source = reading, source
        self._batches: Iterator[_Placed] = iter(())
        self._current: _Placed | None = None
        self._logs: list[PartLog] = []

    def record(self, position: int) -> StoredRecord | None:
        if self._current is None or position < self._current[3][0]:
            self._batches = self._placed()
            self._current = next(self._batches, None)
        while self._current is not None and position > self._current[3][-1]:
            self._current = next(self._batches, None)
        if self._current is not None:
            split, logs, batch, positions = self._current
            row = int(np.searchsorted(positions, position))
            if positions[row] == position:
                return stored_record(split, logs, batch, row)
        self._raise_if_damaged(position)
        return None

    def _placed(self) -> Iterator[_Placed]:
        first, self._logs = 0, []
        for split in self._source.splits:
            logs = self._reading.logs(self._source, split)
            self._logs += logs
            for batch in read_batches(logs):
                if self._reading.on_error == "skip":
                    yield split, logs, batch, np.arange(first, first + len(batch))
                    first += len(batch)
                else:
                    starts = first + offsets_of([log.indices for log in logs])
                    indices = batch.ids & (record_id(1, 0) - 1)
                    yield split, logs, batch, starts[batch.ids >> INDEX_BITS] + indices
            if self._reading.on_error == "raise":
                first += sum(log.indices for log in logs)

    def _raise_if_damaged(self, position: int) -> None:
        for log in self._logs if self._reading.on_error == "raise" else ():
            for fault in reversed(log.faults):
                if fault.index == position:
                    raise DamagedDataError(fault)
            position -= log.indices
