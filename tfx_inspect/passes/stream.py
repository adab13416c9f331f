"""The pass for sinks: gives the selected records in order, to the caller's thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.formats.base import PartLog
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.units import parts_of
from tfx_inspect.records.batch import Batch, part_and_index, record_id
from tfx_inspect.records.faults import Fault
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.progress import Progress, no_progress

STREAM_CHUNK_BYTES = 2 << 20

OnFaults = Callable[[Iterable[Fault]], None]


class Run(NamedTuple):
    """The records of a batch from row `start` up to `stop`."""

    batch: Batch
    start: int
    stop: int

    @property
    def ids(self) -> np.ndarray:
        return self.batch.ids[self.start : self.stop]

    def records(self) -> Iterator[StoredRecord]:
        return map(self.batch.record, range(self.start, self.stop))


class Stream:
    """One read of a selection, in order and with files uncut. It goes no further than it is asked.

    `on_faults` gets each fault once reading has reached it, and may raise. `logs` has what
    reading has met so far, by split. With `threads` it reads a few chunks ahead.
    """

    def __init__(
        self,
        selection: Selection,
        on_faults: OnFaults = lambda faults: None,
        progress: Progress = no_progress,
        chunk_bytes: int = STREAM_CHUNK_BYTES,
        threads: bool = False,
    ) -> None:
        self._selection, self._on_faults = selection, on_faults
        self._read = partial(
            selection.read, progress=progress, chunk_bytes=chunk_bytes, threads=threads
        )
        self.logs = {
            name: [
                PartLog.of(part, MAX_LISTED_FAULTS)
                for part in parts_of(split, selection.max_record_bytes)
            ]
            for name, split in selection.source.splits.items()
        }

    def batches(self) -> Iterator[Batch]:
        """Each batch, once the faults among its records have been met."""
        for batch, faults in self._with_faults():
            self._on_faults([fault for _, fault in faults])
            yield batch

    def runs(self) -> Iterator[Run]:
        """The batches, parted at each fault, which is met only after the records before it."""
        for batch, faults in self._with_faults():
            start = 0
            for identifier, fault in faults:
                stop = int(np.searchsorted(batch.ids, identifier))
                if start < stop:
                    yield Run(batch, start, stop)
                self._on_faults([fault])
                start = stop
            yield Run(batch, start, len(batch))

    def by_file(self) -> Iterator[tuple[PartLog, Iterator[Batch]]]:
        """Each file's log and batches, for a sink that keeps files apart. Faults stay in logs."""
        for split, logs in self.logs.items():
            for log in logs:
                yield log, self._read(split, [log])

    def _with_faults(self) -> Iterator[tuple[Batch, Iterator[tuple[int, Fault]]]]:
        source = self._selection.source
        self._on_faults(source.strays)
        for split, logs in self.logs.items():
            self._on_faults(source.splits[split].faults)
            queue = _FaultQueue(logs)
            for batch in self._read(split, logs):
                yield batch, queue.before(int(batch.ids[-1]))
            self._on_faults([fault for _, fault in queue.before(record_id(len(logs), 0))])


class _FaultQueue:
    """Hands out the faults that reading has logged so far, each once, in order."""

    def __init__(self, logs: list[PartLog]) -> None:
        self._logs = deque(logs)
        self._given = 0

    def before(self, identifier: int) -> Iterator[tuple[int, Fault]]:
        while self._logs:
            number = self._logs[0].part.number
            for fault in self._logs[0].faults[self._given :]:
                position = record_id(number, fault.index or 0)
                if position > identifier:
                    return
                self._given += 1
                yield position, fault
            if number >= part_and_index(identifier)[0]:
                return
            self._logs.popleft()
            self._given = 0
