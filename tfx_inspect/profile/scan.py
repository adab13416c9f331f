"""A finished scan: all that the checks and the report are made from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from tfx_inspect.engine.passes import Accumulator
from tfx_inspect.engine.selection import Filter
from tfx_inspect.formats.logs import PartLog, faults_of
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.split import SplitProfile
from tfx_inspect.records.faults import Fault
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source

# A record's split and id.
RecordKey = tuple[str, int]

A = TypeVar("A", bound=Accumulator)


@dataclass(frozen=True)
class ScannedGroups:
    """The records in each group, by its name, and each feature with groups in place of splits."""

    by: str
    records: dict[str, int]
    features: list[FeatureAcrossSplits]
    pooled: bool  # There were too many values, and the rarer ones are one group.


@dataclass(frozen=True)
class Scan:
    """A profile and the logs of each split, and each feature across the splits.

    `shown` has the sampled records that a report shows, decoded. Nothing changes a scan.
    """

    source: Source
    config: ScanConfig
    splits: dict[str, SplitProfile]
    logs: dict[str, list[PartLog]]
    features: list[FeatureAcrossSplits]
    shown: dict[RecordKey, StoredRecord]
    filters: tuple[Filter, ...] = ()
    groups: ScannedGroups | None = None

    def accumulators(self, of: type[A]) -> Iterator[tuple[str, str, A]]:
        """The split, the feature's name and the accumulator, for each of a kind's own."""
        for split, profile in self.splits.items():
            for name, accumulator in profile.accumulators.items():
                if isinstance(accumulator, of):
                    yield split, name, accumulator

    def faults(self) -> dict[str | None, list[Fault]]:
        """The listed faults by split. Those of files that belong to none are under None."""
        faults: dict[str | None, list[Fault]] = {None: list(self.source.strays)}
        for name, logs in self.logs.items():
            faults[name] = [*self.source.splits[name].faults, *faults_of(logs)]
        return faults
