"""A base for the roles that examine every value, and note measures and traits of each record."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import UNSET

from tfx_inspect.accumulators.hits import RecordHits, Tally
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Measured
from tfx_inspect.results.report import Feature, FeatureStats
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.charts import NO_BIN, Charted, bin_of_each, bins_of, number_chart
from tfx_inspect.roles.figures import spread_of
from tfx_inspect.roles.gathering import Effort, RoleAccumulator
from tfx_inspect.statistics.across import FeatureAcrossSplits, total

# Something that a record has, and its particulars, such as ("rate", 44100) or ("silent", None).
Trait = tuple[str, Any]

_MAX_TRAITS = 256
_QUANTILES = 20


@dataclass
class Examination:
    """One feature in one batch: numbers by their measure, sums, and the rows with each trait."""

    numbers: dict[str, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    totals: Counter[str] = field(default_factory=Counter)
    rows: dict[Trait, list[int]] = field(default_factory=lambda: defaultdict(list))
    measured_rows: list[np.ndarray] = field(default_factory=list)  # Of the role's own measure.

    def measured(self, measure: str) -> Measured:
        return Measured.joined(self.measured_rows, self.numbers[measure])

    def mark(self, trait: Trait, rows: np.ndarray) -> None:
        if len(rows):
            self.rows[trait] += rows.tolist()


class ExaminedRole(FeatureRole):
    """Given `examine`, it has an accumulator, row masks, and a chart of its `measure`."""

    def examine(self, name: str, batch: Batch) -> Examination:
        raise NotImplementedError

    def measured(self, name: str, batch: Batch) -> Measured:
        return self.examine(name, batch).measured(str(self.measure))

    def figures(self, profile: ExaminedProfile) -> dict[str, str]:
        return {}

    def accumulator(self, name: str, effort: Effort) -> ExaminedProfile:
        return ExaminedProfile(self, name)

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        if (measure := self.measure) is None:
            return super().chart(feature)
        return number_chart(
            measure, {s: p.numbers[measure] for s, p in feature.accumulators.items()}
        )

    def statistics(
        self, stats: FeatureStats, feature: FeatureAcrossSplits, split: str
    ) -> FeatureStats:
        profile = feature.accumulators[split]
        measured = self.measure and spread_of(profile.numbers[self.measure], _QUANTILES)
        return replace(stats, figures=self.figures(profile) or UNSET, measured=measured or UNSET)

    def measures(self, feature: FeatureAcrossSplits, split: str) -> dict[str, NumberProfile]:
        return (
            {self.measure: feature.accumulators[split].numbers[self.measure]}
            if self.measure
            else {}
        )


class ExaminedProfile(RoleAccumulator):
    """The sum of a feature's examinations."""

    def __init__(self, role: ExaminedRole, name: str) -> None:
        self._role, self._name = role, name
        self.numbers: dict[str, NumberProfile] = defaultdict(NumberProfile)
        self.totals: Counter[str] = Counter()
        self.traits: dict[str, Tally[Any]] = defaultdict(partial(Tally, _MAX_TRAITS))

    def add(self, batch: Batch) -> None:
        found = self._role.examine(self._name, batch)
        for measure, parts in found.numbers.items():
            for numbers in parts:
                self.numbers[measure].add(numbers)
        self.latest = found.measured(self._role.measure) if self._role.measure else None
        self.totals.update(found.totals)
        for (trait, detail), rows in found.rows.items():
            self.traits[trait].of(detail).add(batch.ids[np.unique(rows)])

    def merge(self, other: ExaminedProfile) -> None:
        for measure, numbers in other.numbers.items():
            self.numbers[measure].merge(numbers)
        self.totals.update(other.totals)
        for trait, tally in other.traits.items():
            self.traits[trait].merge(tally)

    def flush(self) -> None:
        for numbers in self.numbers.values():
            numbers.flush()

    def seal(self) -> None:
        for numbers in self.numbers.values():
            numbers.seal()


def binned(cell: Cell, feature: Feature, numbers: Sequence[float]) -> Cell:
    """The cell in the bins of its measured numbers."""
    if (chart := feature.chart) is None:
        return cell
    if not chart.categories:
        return replace(cell, bins=bins_of(numbers, chart.edges))
    bins = np.unique(bin_of_each(np.unique(numbers), chart))
    return replace(cell, bins=bins[bins != NO_BIN].tolist())


def trait_hits(feature: FeatureAcrossSplits, trait: str) -> dict[Any, dict[str, RecordHits]]:
    """For each of a trait's particulars, commonest first, the records in each split."""
    found: dict[Any, dict[str, RecordHits]] = defaultdict(dict)
    for split, profile in feature.accumulators.items():
        for particular, hits in profile.traits[trait].cases.items():
            found[particular][split] = hits
    return dict(sorted(found.items(), key=lambda each: -total(each[1])))


def values_in(batch: Batch, name: str) -> Iterator[tuple[int, Any]]:
    """Each of a feature's byte strings, or each of its lists of numbers, with its row."""
    columns = [column for column in batch.columns_named(name) if column.kind]
    return heapq.merge(*map(_values, columns), key=lambda pair: pair[0])


def _values(column: Column) -> Iterator[tuple[int, Any]]:
    if column.kind == "bytes":
        return zip(np.repeat(column.rows, column.lengths).tolist(), column.values, strict=True)
    bounds = zip(
        column.rows.tolist(), column.offsets.tolist(), column.offsets[1:].tolist(), strict=False
    )
    return ((row, column.values[start:end]) for row, start, end in bounds if end > start)
