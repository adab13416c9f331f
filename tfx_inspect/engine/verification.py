"""Reads every record for its integrity alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from tfx_inspect.engine.units import Part, parts_of, units_of
from tfx_inspect.formats.logs import PartLog, faults_of
from tfx_inspect.formats.reader import read_batches
from tfx_inspect.formats.tfrecord.streams import Progress
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.faults import Fault
from tfx_inspect.sources.source import Source
from tfx_inspect.util.limits import MAX_LISTED_FAULTS, MAX_RECORD_BYTES
from tfx_inspect.util.printing import counted, visible
from tfx_inspect.util.progress import progress_bar
from tfx_inspect.util.threads import ordered_map

_FAULTS_IN_REPR = 10


@dataclass(frozen=True, repr=False)
class Verification:
    """The readable `records`, also by split, and every fault. It is true if there is none.

    `unlisted` counts the faults past the 100,000 that are listed for any one file.
    """

    records: int
    faults: list[Fault]
    splits: dict[str, int] = field(default_factory=dict)
    unlisted: int = 0

    @property
    def ok(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return {"records": self.records, "faults": [fault.to_dict() for fault in self.faults]}

    def __repr__(self) -> str:
        if self.ok:
            return f"Intact: {counted(self.records, 'record')}, and no faults."
        total = len(self.faults) + self.unlisted
        lines = [f"Damaged: {counted(total, 'fault')}, {counted(self.records, 'readable record')}."]
        lines += [f"- {visible(str(fault))}" for fault in self.faults[:_FAULTS_IN_REPR]]
        if total > _FAULTS_IN_REPR:
            lines.append(f"- and {total - _FAULTS_IN_REPR:,} more; see .faults")
        return "\n".join(lines)


class Gatherer(Protocol):
    """Anything that is worked out from the batches along the way."""

    def add(self, batch: Batch, /) -> None: ...

    def merge(self, other: Any, /) -> None: ...


G = TypeVar("G", bound=Gatherer)


class _Nothing:
    def add(self, batch: Batch) -> None:
        pass

    def merge(self, other: _Nothing) -> None:
        pass


def verify_source(source: Source, max_record_bytes: int = MAX_RECORD_BYTES) -> Verification:
    logs, _ = read_logs(source, max_record_bytes, "Verifying", lambda split: _Nothing())
    return verification_of(source, logs)


def read_logs(
    source: Source, max_record_bytes: int, action: str, gatherer_for: Callable[[str], G]
) -> tuple[dict[str, list[PartLog]], dict[str, G]]:
    """Reads all of the source on all cores. Gives each split's logs, and what was gathered."""

    def read_unit(
        unit: tuple[str, tuple[Part, ...]], progress: Progress
    ) -> tuple[str, list[PartLog], G]:
        name, parts = unit
        unit_logs, gatherer = (
            [PartLog.of(part, MAX_LISTED_FAULTS) for part in parts],
            gatherer_for(name),
        )
        for batch in read_batches(unit_logs, progress, threads=True):
            gatherer.add(batch)
        return name, unit_logs, gatherer

    for cut_files in (True, False):
        units = [
            (name, unit)
            for name, split in source.splits.items()
            for unit in units_of(parts_of(split, max_record_bytes, cut_files))
        ]
        logs: dict[str, list[PartLog]] = {name: [] for name in source.splits}
        gathered = {name: gatherer_for(name) for name in source.splits}
        with progress_bar(action, sum(file.size for file in source.files)) as progress:
            for name, unit_logs, gatherer in ordered_map(read_unit, units, progress):
                logs[name] += unit_logs
                gathered[name].merge(gatherer)
        if not any(log.cut_badly for split_logs in logs.values() for log in split_logs):
            break
    return logs, gathered


def verification_of(source: Source, logs: dict[str, list[PartLog]]) -> Verification:
    faults = list(source.strays)
    for name, split in source.splits.items():
        faults += [*split.faults, *faults_of(logs[name])]
    every = [log for split_logs in logs.values() for log in split_logs]
    return Verification(
        _records(every),
        faults,
        {name: _records(split_logs) for name, split_logs in logs.items()},
        sum(log.fault_counts.total() - len(log.faults) for log in every),
    )


def _records(logs: Iterable[PartLog]) -> int:
    return sum(log.records for log in logs)
