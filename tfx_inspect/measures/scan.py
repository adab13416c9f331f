"""A finished scan: all that the checks and the report are made from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import faults_of
from tfx_inspect.formats.reader import CHUNK_BYTES
from tfx_inspect.measures.classes import ClassCounts, Classes, classes_of
from tfx_inspect.measures.config import ScanConfig
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.lineage import Lineage
from tfx_inspect.measures.needs import Measure
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.measures.split import SplitProfile
from tfx_inspect.passes.driver import Accumulator, Pass, Runner, run_on_threads
from tfx_inspect.passes.selection import Filter, Selection
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.faults import Fault
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.companions import Companions
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.threads import MAX_WORKERS

# A record's split and id.
RecordKey = tuple[str, int]

A = TypeVar("A", bound=Accumulator)
M = TypeVar("M", bound=Measure)

# Summaries hold their faults, so they list fewer than `verify` does.
_LISTED_FAULTS = 100
_WIDE_UNITS = 32
_VERY_WIDE = 10_000  # Features. Their summaries leave less memory for batches.


@dataclass(frozen=True)
class ScannedGroups:
    """The records in each group, by its name, and each feature with groups in place of splits."""

    by: str
    records: dict[str, int]
    features: FeatureTable
    pooled: bool  # There were too many values, and the rarer ones are one group.


@dataclass(frozen=True)
class Scan:
    """A profile and the logs of each split, and each feature across the splits.

    `shown` has the sampled records that a report shows, decoded. Nothing changes a scan.
    """

    selection: Selection
    config: ScanConfig
    splits: dict[str, SplitProfile]
    logs: dict[str, list[PartLog]]
    features: FeatureTable
    shown: dict[RecordKey, StoredRecord]
    groups: ScannedGroups | None = None
    runner: Runner = run_on_threads  # For any further pass over the same records.
    companions: Companions = field(default_factory=Companions)
    names: list[str] = field(default_factory=list)  # Of all features, even those left out.
    first_shapes: Shapes = field(default_factory=Shapes)  # Those of the presample.
    needs: frozenset[object] = frozenset()  # All that was declared.
    held: list[Batch] | None = None  # Every record, if the presample had room for them.
    lineage: Lineage | None = None  # If Transform made the data, and that can be traced.
    lineage_problem: str = ""  # Why it cannot.

    @property
    def source(self) -> Source:
        return self.selection.source

    @property
    def filters(self) -> tuple[Filter, ...]:
        return self.selection.filters

    @property
    def records(self) -> int:
        return sum(split.records for split in self.splits.values())

    @cached_property
    def examples(self) -> int:
        return sum(split.examples.count for split in self.splits.values())

    @cached_property
    def training(self) -> str | None:
        """The split that is named as training."""
        return training_split(self.splits)

    @cached_property
    def main_split(self) -> str:
        """The training split, or else the largest."""
        return self.training or max(self.splits, key=lambda name: self.splits[name].records)

    @cached_property
    def label(self) -> ScannedFeature | None:
        """The label, even by a weak guess, if it has any values."""
        table = self.features
        is_label = table.by_name(lambda name: name == self.config.label)
        return next(iter(table.where(is_label & ~table.has_role("empty"))), None)

    @cached_property
    def classes(self) -> Classes | None:
        """The label's classes. None if it is an amount. It needs `ClassCounts`."""
        return classes_of(self.label, self.measured(ClassCounts)) if self.label else None

    def with_roles(self, *roles: str) -> list[ScannedFeature]:
        return self.features.where(self.features.has_role(*roles))

    def measured(self, need: type[M]) -> dict[str, M]:
        """A declared measure in each split. It is empty if there was nothing to measure."""
        if need not in self.needs:
            raise LookupError(f"{need.__name__} was not measured. Add it to the check's needs.")
        found = {name: split.measured.get(need) for name, split in self.splits.items()}
        return {name: cast(M, each) for name, each in found.items() if each is not None}

    def accumulators(self, of: type[A]) -> Iterator[tuple[str, str, A]]:
        """The split, the feature's name and the accumulator, for each of a role's own."""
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


def scan_pass(
    action: str, selection: Selection, config: ScanConfig, start: Callable[[str], A]
) -> Pass[A]:
    """A pass of a scan. All divide the files alike, so that a record has one id in all.

    Wide data gets larger batches and units, since each costs some work for every feature.
    """
    return Pass(
        action,
        selection,
        start,
        MAX_LISTED_FAULTS if config.exact else _LISTED_FAULTS,
        chunk_bytes=CHUNK_BYTES * (2 if config.features > _VERY_WIDE else 3 if config.wide else 1),
        max_workers=1 if config.wide else MAX_WORKERS,  # More would fight for the GIL.
        unit_scale=_WIDE_UNITS if config.wide else 1,
    )
