"""How one loaded dataset is read: what is selected, what is known of it, and what damage does."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tfx_inspect.engine.units import parts_of
from tfx_inspect.errors import DamagedDataError, InspectWarning
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.formats.reader import no_progress, read_batches
from tfx_inspect.formats.tfrecord.streams import Progress
from tfx_inspect.profile.shapes import FeatureKey, Shapes, feature_order
from tfx_inspect.profile.survey import QUICKER, Survey, first_batches, shapes_of, take_survey
from tfx_inspect.records.address import Address
from tfx_inspect.records.batch import Batch, part_and_index, record_id
from tfx_inspect.records.faults import Fault, is_harmless
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.printing import visible

OnError = Literal["raise", "skip"]

_CHUNK_BYTES = 2 << 20
_MAX_WARNINGS = 10


@dataclass
class Glance:
    """What the first records say. All views of one dataset share it, and take it once."""

    source: Source
    max_record_bytes: int
    images: Mapping[str, Any] | None
    quick: bool = False

    @cached_property
    def _first(self) -> tuple[list[Batch], bool]:
        return first_batches(self.source, self.max_record_bytes, self.quick)

    @property
    def complete(self) -> bool:
        return self._first[1]

    @cached_property
    def shapes(self) -> Shapes:
        return shapes_of(self._first[0])

    @cached_property
    def survey(self) -> Survey:
        return take_survey(*self._first, self.images)


@dataclass(eq=False)
class Reading:
    glance: Glance
    on_error: OnError
    selected: tuple[str, ...] | None = None
    known_shapes: Shapes | None = None  # From a full pass, where one was made.
    _warned: set[Fault] = field(default_factory=set)

    @property
    def shapes(self) -> Shapes:
        return self.known_shapes or self.glance.shapes

    @property
    def survey(self) -> Survey:
        return self.glance.survey

    @property
    def images(self) -> Mapping[str, Any] | None:
        return self.glance.images

    @cached_property
    def keys(self) -> dict[str, FeatureKey]:
        return self.named(sorted(self.shapes.features, key=feature_order))

    def wants(self, name: str) -> bool:
        return self.selected is None or name in self.selected

    def named(self, keys: Iterable[FeatureKey]) -> dict[str, FeatureKey]:
        """The selected features by the name that users see, in the order selected."""
        names: dict[str, FeatureKey] = {}
        for name, sequence in keys:
            if self.wants(name):
                names[f"{name} (steps)" if name in names else name] = name, sequence
        if self.selected is None:
            return names
        return {name: names.get(name, (name, False)) for name in self.selected} | names

    def logs(self, source: Source, split: str) -> list[PartLog]:
        parts = parts_of(source.splits[split], self.glance.max_record_bytes)
        return [PartLog.of(part, MAX_LISTED_FAULTS) for part in parts]

    def meet(self, faults: Iterable[Fault]) -> None:
        """Raises for damage, or warns if the user chose to skip it or no record is affected."""
        for fault in faults:
            if (
                self.on_error == "raise"
                and fault.kind != "missing-shard"
                and not is_harmless(fault)
            ):
                raise DamagedDataError(fault)
            if fault in self._warned or len(self._warned) > _MAX_WARNINGS:
                continue
            self._warned.add(fault)
            text = visible(str(fault))
            if len(self._warned) > _MAX_WARNINGS:
                text = "There are more faults. tfx_inspect.verify() lists them all."
            warnings.warn(text, InspectWarning, stacklevel=3)

    def stretches(
        self, source: Source, progress: Progress = no_progress
    ) -> Iterator[tuple[str, list[PartLog], Batch, range]]:
        """Runs of a batch's rows. Each fault is met after the records that come before it."""
        self.meet(source.strays)
        chunk_bytes = _CHUNK_BYTES // (QUICKER if self.glance.quick else 1)
        for split in source.splits:
            self.meet(source.splits[split].faults)
            logs = self.logs(source, split)
            faults = _FaultQueue(logs)
            for batch in read_batches(logs, progress, chunk_bytes):
                start = 0
                for position, fault in faults.before(int(batch.ids[-1])):
                    stop = int(np.searchsorted(batch.ids, position))
                    yield split, logs, batch, range(start, stop)
                    self.meet([fault])
                    start = stop
                yield split, logs, batch, range(start, len(batch))
            self.meet(fault for _, fault in faults.before(record_id(len(logs), 0)))

    def records(self, source: Source, progress: Progress = no_progress) -> Iterator[StoredRecord]:
        for split, logs, batch, rows in self.stretches(source, progress):
            for row in rows:
                yield stored_record(split, logs, batch, row)

    def batches(self, source: Source, progress: Progress = no_progress) -> Iterator[Batch]:
        for _, _, batch, rows in self.stretches(source, progress):
            if rows.stop == len(batch):
                yield batch


def stored_record(split: str, logs: list[PartLog], batch: Batch, row: int) -> StoredRecord:
    number, index = part_and_index(int(batch.ids[row]))
    address = Address(split, logs[number].part.file.path, index, int(batch.offsets[row]))
    return StoredRecord(address, batch.payload(row), batch.example(row))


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
