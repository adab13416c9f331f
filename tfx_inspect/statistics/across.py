"""One feature, seen across all splits. Judging them together keeps small splits from misleading."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.statistics.strings import StringProfile


@dataclass(frozen=True, eq=False)
class FeatureAcrossSplits:
    """One feature, with its profile in each split that has Examples, even one that lacks it."""

    name: str
    sequence: bool
    splits: dict[str, FeatureProfile]
    accumulators: dict[str, Any]  # What its role gathered in each split.
    records: int  # The Examples in all splits.
    is_list: bool
    class_lists: Mapping[str, ClassList]  # Those of all features, since some name others' classes.

    def numbers(self) -> dict[str, NumberProfile]:
        return self._numbers

    @cached_property
    def _numbers(self) -> dict[str, NumberProfile]:
        return {split: n for split, profile in self.splits.items() if (n := profile.main_numbers)}

    @cached_property
    def points(self) -> Points | None:
        """The distribution of its finite numbers, in all splits together."""
        parts = [numbers.points() for numbers in self.numbers().values() if numbers.count]
        return Points.joined(*parts) if parts else None

    def strings(self) -> dict[str, StringProfile]:
        return {split: s for split, profile in self.splits.items() if (s := profile.main_strings)}

    def gather(self, pick: Callable[[FeatureProfile], RecordHits | None]) -> dict[str, RecordHits]:
        """The records that `pick` finds, in each split that has any."""
        return {split: hits for split, profile in self.splits.items() if (hits := pick(profile))}


def total(cases: Mapping[str, RecordHits]) -> int:
    return sum(hits.count for hits in cases.values())
