"""A feature's distribution, in one form whether it comes from a scan, a report or TFDV."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.printing import float_text

# Only values this common are compared one by one. Otherwise identifiers would all seem to differ.
COMMON_VALUES = 30
MIN_COUNT = 5


@dataclass(frozen=True)
class KnownShares:
    """Numbers that are known only from histograms: the share of them up to each of some edges.

    Numbers equal to an edge may lie on either side of it.
    """

    values: np.ndarray
    shares: np.ndarray


@dataclass(frozen=True)
class Numbers:
    """A distribution of numbers. Its cumulative shares may be out by `coarseness`."""

    known: Points | KnownShares
    mean: float
    deviation: float
    coarseness: float = 0.0

    @classmethod
    def of(cls, profile: NumberProfile) -> Numbers:
        return cls(profile.points(), profile.mean, profile.deviation)

    def shares_up_to(self, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that the share of numbers up to each limit can be."""
        known = self.known
        if isinstance(known, Points):
            shares = known.count_below(limits, inclusive=True) / known.total
            return shares, shares
        order = np.argsort(known.values, kind="stable")
        passed = np.searchsorted(known.values[order], limits, side="right")
        shares = np.concatenate(([0.0], known.shares[order], [1.0]))
        least, most = np.maximum.accumulate(shares), np.minimum.accumulate(shares[::-1])[::-1]
        return least[passed], most[passed + 1]


class Categories(Protocol):
    """A distribution of strings."""

    def commonest(self) -> list[tuple[str, float]]:
        """The COMMON_VALUES commonest values, with their counts."""

    def shares_of(self, values: list[str]) -> list[tuple[float, float]]:
        """The least and the most that each value's share can be."""


@dataclass(frozen=True)
class CountedCategories:
    """Strings of a scan, whose counter has the count of any value."""

    counter: ValueCounter

    def commonest(self) -> list[tuple[str, float]]:
        rows = self.counter.top(COMMON_VALUES)
        return [(row.value.decode(errors="replace"), row.times) for row in rows]

    def shares_of(self, values: list[str]) -> list[tuple[float, float]]:
        counts = self.counter.counts_of([value.encode() for value in values])
        return [(count / self.counter.total,) * 2 for count in counts]


@dataclass(frozen=True)
class ListedCategories:
    """Strings that are known only from stored lists of the commonest, which are pooled.

    Each list comes with whether it is whole. A value that a cut list lacks may be as common as
    the list's rarest.
    """

    lists: list[tuple[Counter[str], bool]]
    total: int

    def commonest(self) -> list[tuple[str, float]]:
        pooled = sum((counts for counts, _ in self.lists), Counter[str]())
        return list(pooled.most_common(COMMON_VALUES))

    def shares_of(self, values: Sequence[str | None]) -> list[tuple[float, float]]:
        """None stands for a value that no list has."""
        bounds = np.zeros((len(values), 2))
        for counts, is_whole in self.lists:
            unlisted = 0 if is_whole else min(counts.values())
            known = (0 if value is None else counts[value] for value in values)
            bounds += [(count, count or unlisted) for count in known]
        return list(map(tuple, (bounds / max(self.total, 1)).tolist()))


@dataclass(frozen=True)
class Distribution:
    """One feature in some records.

    `numbers` are by measure: "values" for the feature's own, "bytes" for the lengths of its
    strings, and any that its role adds, such as "width".
    """

    records: int
    absent: int  # The records with no such key, or with no kind.
    empty: int | None  # The records with an empty list. None if that is not known.
    values: int
    nan: int
    numbers: dict[str, Numbers]
    categories: Categories | None

    @property
    def sample_size(self) -> int:
        """The records with a value. The values of one list are not independent."""
        return min(self.records - self.absent - (self.empty or 0), self.values - self.nan)


def distribution_of(feature: ScannedFeature, split: str) -> Distribution:
    profile = feature.splits[split]
    numbers, strings = profile.main_numbers, profile.main_strings
    measured = {
        "values": numbers,
        **feature.role.measures(feature, split),
        "bytes": strings.lengths if strings and not feature.role.is_categorical else None,
    }
    is_counted = strings and strings.values.total and feature.role.is_categorical
    return Distribution(
        profile.present.count + profile.lacking.count,
        profile.lacking.count,
        profile.empty_records,
        profile.value_count,
        numbers.nan if numbers else 0,
        {name: Numbers.of(each) for name, each in measured.items() if each and each.count},
        CountedCategories(strings.values) if strings and is_counted else None,
    )


def pooled_moments(
    parts: Sequence[tuple[float, float]], weights: Sequence[float]
) -> tuple[float, float]:
    """The mean and the deviation of several parts together, from each one's own."""
    means, deviations = np.array(parts).T
    with np.errstate(over="ignore", invalid="ignore"):
        mean = np.average(means, weights=weights)
        variance = np.average(deviations**2 + (means - mean) ** 2, weights=weights)
    return mean, variance**0.5


def number_label(number: float | str, is_float: bool) -> str:
    """A number as a category, the same however it was printed before."""
    return float_text(float(np.float32(number))) if is_float else str(number)
