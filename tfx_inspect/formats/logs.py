"""What reading met besides records: counts, formats and faults."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from tfx_inspect.engine.units import Part
from tfx_inspect.records.faults import Fault

EXAMPLE, SEQUENCE_EXAMPLE, PARQUET = "tf.Example", "tf.SequenceExample", "Parquet"
TABULAR = (EXAMPLE, SEQUENCE_EXAMPLE, PARQUET)


@dataclass
class FaultList:
    """Every fault is counted, and the first `limit` are kept."""

    limit: int
    kept: list[Fault] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, fault: Fault) -> None:
        self.counts[fault.kind] += 1
        if len(self.kept) < self.limit or self.counts[fault.kind] == 1:
            self.kept.append(fault)


@dataclass
class PartLog:
    """Indices here count from the start of the part. Framing and decoding run on different
    threads, so each has its own list of faults."""

    part: Part
    framing: FaultList
    decoding: FaultList
    records: int = 0
    indices: int = 0  # Damaged records have one too.
    compression: str | None = None
    payload: str | None = None
    cut_badly: bool = False  # A record runs over the end of the part.

    @classmethod
    def of(cls, part: Part, fault_limit: int = 100) -> PartLog:
        return cls(part, FaultList(fault_limit), FaultList(fault_limit))

    @property
    def faults(self) -> list[Fault]:
        return sorted(self.framing.kept + self.decoding.kept, key=lambda fault: fault.offset or 0)

    @property
    def fault_counts(self) -> Counter[str]:
        return self.framing.counts + self.decoding.counts


def with_first_indices(logs: Iterable[PartLog]) -> Iterator[tuple[PartLog, int]]:
    """Each log of a split, in order, with the index in its file at which its part starts."""
    first = 0
    for log in logs:
        first = first if log.part.start else 0
        yield log, first
        first += log.indices


def faults_of(logs: Iterable[PartLog]) -> list[Fault]:
    """The kept faults of a split, with indices that count from the start of each file."""
    return [
        fault if fault.index is None else replace(fault, index=fault.index + first)
        for log, first in with_first_indices(logs)
        for fault in log.faults
    ]
