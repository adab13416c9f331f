"""The pass that copies each record to the kept or the rejected files. Beam's workers run it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.formats.base import Format, PartLog
from tfx_inspect.formats.reader import read_part
from tfx_inspect.formats.tfrecord.writer import chunk_writer
from tfx_inspect.passes.driver import Accumulator, Pass, Summary
from tfx_inspect.passes.record_set import FileKey, RecordSet
from tfx_inspect.passes.units import Unit
from tfx_inspect.records.address import NO_PLACE
from tfx_inspect.records.batch import INDEX_MASK, Batch
from tfx_inspect.records.chunks import Chunk
from tfx_inspect.records.rounding import rounded_features
from tfx_inspect.storage.output import new_file
from tfx_inspect.util.progress import Progress, no_progress
from tfx_inspect.util.threads import prefetch


class Target(NamedTuple):
    """Where the records of one file go. There is no path for a side that gets none."""

    format: Format
    kept: str | None
    rejected: str | None


class Offsets(Accumulator):
    """The place of each dropped record, by its file, and the features that copying rounded."""

    def __init__(self, split: str) -> None:
        self.by_file: dict[FileKey, np.ndarray] = {}
        self.rounded: set[str] = set()

    def merge(self, other: Offsets) -> None:
        self.by_file |= other.by_file
        self.rounded |= other.rounded


@dataclass(frozen=True)
class Copying(Pass[Offsets]):
    """The pass that copies each record to a kept or a rejected file. The files must be uncut."""

    targets: Mapping[FileKey, Target] = field(default_factory=dict)
    dropped: RecordSet = field(default_factory=RecordSet)

    def summarise(self, unit: Unit, progress: Progress = no_progress) -> Summary[Offsets]:
        offsets = self.start(unit.split)
        for part in unit.parts:
            if target := self.targets.get(key := (unit.split, part.file.path)):
                copy_records = partial(self._copy_records, offsets.rounded)
                copy = self._copy_rows if target.format.tfx_payload_format else copy_records
                offsets.by_file[key] = copy(PartLog.of(part), key, target, progress)
        return Summary(offsets, [])

    def _copy_records(
        self, rounded: set[str], log: PartLog, key: FileKey, target: Target, progress: Progress
    ) -> np.ndarray:
        offsets = [np.empty(0, np.int64)]
        with contextlib.ExitStack() as stack:
            keep, reject = (
                path
                and stack.enter_context(chunk_writer(stack.enter_context(new_file(path)), "gzip"))
                for path in (target.kept, target.rejected)
            )
            for chunk in prefetch(_chunks(read_part(log, progress, self.chunk_bytes), rounded)):
                is_dropped = self.dropped.has(key, chunk.ids & INDEX_MASK)
                offsets.append(chunk.offsets[is_dropped])
                for write, rows in ((keep, ~is_dropped), (reject, is_dropped)):
                    if write:
                        write(chunk.take(rows))
        return np.concatenate(offsets)

    def _copy_rows(
        self, log: PartLog, key: FileKey, target: Target, progress: Progress
    ) -> np.ndarray:
        for path, side in ((target.kept, False), (target.rejected, True)):
            if path:
                with new_file(path) as output:
                    target.format.copy_rows(log.part.file, output, partial(self._is_on, side, key))
        progress(log.part.size)
        return np.full(len(self.dropped.in_file(key)), NO_PLACE)

    def _is_on(self, side: bool, key: FileKey, indices: np.ndarray) -> np.ndarray:
        return self.dropped.has(key, indices) == side


def _chunks(items: Iterator[Chunk | Batch], rounded: set[str]) -> Iterator[Chunk]:
    """The records as Examples. Features that lose digits on the way are added to `rounded`."""
    for item in items:
        if isinstance(item, Chunk):
            yield item
        else:
            rounded.update(rounded_features(item))
            payloads = [item.payload(row) for row in range(len(item))]
            yield replace(Chunk.of(payloads, 0, item.offsets.tolist()), ids=item.ids)
