"""What is kept of one span to compare it with others. Its splits are pooled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.checks.common.comparison import PLACEHOLDERS
from tfx_inspect.checks.common.distributions import (
    MIN_COUNT,
    Distribution,
    ListedCategories,
    Numbers,
)
from tfx_inspect.report.distributions import stored_distribution
from tfx_inspect.results.finding import Finding
from tfx_inspect.results.report import Feature, SplitSummary

# The percentiles at which a feature's numbers are cut, to compare the shares on each side.
PERCENTILES = (1, 5, 10, 25, 50, 75, 90, 95, 99)
_COMMON_SHARE = 0.01
_COARSEST = 0.05  # With wider steps between its quantiles, a measure is compared only by its mean.

# A feature's name, and whether it is a feature list.
Key = tuple[str, bool]


@dataclass(frozen=True)
class Amounts:
    """A distribution of numbers.

    Between two of the ascending `edges`, the share of the numbers up to there is that of `shares`,
    give or take its `slack`. Both also have an item for what lies beyond each end.
    """

    mean: float
    deviation: float
    edges: np.ndarray
    shares: np.ndarray
    slack: np.ndarray
    percentiles: np.ndarray


@dataclass(frozen=True)
class Listing:
    """The share of each listed value, give or take some slack. `unlisted` is that of any other."""

    shares: dict[str, tuple[float, float]]
    unlisted: tuple[float, float]
    common: list[str]  # The commonest first.


@dataclass(frozen=True, eq=False)
class Summary:
    """One feature in one span. `amounts` are by measure, as a `Distribution` has its numbers."""

    kind: str
    absent: int
    empty: int | None
    values: int
    nan: int
    zeros: int | None
    size: int  # The records with a value.
    amounts: dict[str, Amounts]
    listing: Listing | None
    redacted: bool


@dataclass(frozen=True)
class Span:
    """One run's data. `number` is its place in time, such as TFX's span, if that is known.

    `findings` is None if it was not checked. `left_out` has the features that were not looked at.
    """

    name: str
    source: str
    splits: dict[str, int]
    features: dict[Key, Summary]
    number: int | None = None
    findings: list[Finding] | None = None
    left_out: Collection[str] = ()

    @cached_property
    def records(self) -> int:
        return sum(self.splits.values())

    def redacted(self, hides: Callable[[str], bool]) -> Span:
        """Without the values of some features."""
        features = {
            key: replace(each, zeros=None, amounts={}, listing=None, redacted=True)
            if hides(key[0]) and not each.redacted
            else each
            for key, each in self.features.items()
        }
        return replace(self, features=features)


def span_of_features(
    name: str, splits: Sequence[SplitSummary], features: Iterable[Feature], without: Collection[str]
) -> Span:
    """The span that a report describes, `without` some splits unless it has no others."""
    kept = [split for split in splits if split.name not in without] or splits
    if len(kept) < len(splits):
        features = [replace(f, splits={s.name: f.splits[s.name] for s in kept}) for f in features]
    summaries = {(f.name, f.sequence): _summary_of(f) for f in features}
    counts = {split.name: split.records or 0 for split in kept}
    present = {key: each for key, each in summaries.items() if each.absent < sum(counts.values())}
    return Span(name, name, counts, present)


def _summary_of(feature: Feature) -> Summary:
    pooled = stored_distribution(feature, by_category=True)
    if feature.kind == "bytes" and feature.role != "category":
        pooled = replace(pooled, numbers=stored_distribution(feature, by_category=False).numbers)
    has_zeros = "values" in pooled.numbers
    zeros = sum(stats.zeros for stats in feature.splits.values()) if has_zeros else None
    return summary(feature.kind, pooled, zeros, feature.redacted)


def summary(kind: str, pooled: Distribution, zeros: int | None, redacted: bool) -> Summary:
    listed = pooled.categories
    return Summary(
        kind,
        pooled.absent,
        pooled.empty,
        pooled.values,
        pooled.nan,
        zeros,
        pooled.sample_size,
        {
            measure: _amounts(numbers)
            for measure, numbers in pooled.numbers.items()
            if np.isfinite([numbers.mean, numbers.deviation]).all()
        },
        _listing(listed) if isinstance(listed, ListedCategories) else None,
        redacted,
    )


def _amounts(numbers: Numbers) -> Amounts:
    edges = np.unique(numbers.known.values).astype(np.float64)
    least, most = numbers.shares_up_to(np.concatenate(([-np.inf], edges)))
    shares, slack = (least + most) / 2, (most - least + numbers.coarseness) / 2
    if isinstance(numbers.known, Points):
        slack[[0, -1]] = 0  # The minimum and the maximum are exact.
    places = np.searchsorted(shares[1:], np.array(PERCENTILES) / 100).clip(max=len(edges) - 1)
    places = places if numbers.coarseness <= _COARSEST else places[:0]
    mean, deviation = float(numbers.mean), float(numbers.deviation)
    return Amounts(mean, deviation, edges, shares, slack, edges[places])


def _listing(listed: ListedCategories) -> Listing:
    counts = sum((own for own, _ in listed.lists), Counter[str]())
    values = [value for value, _ in counts.most_common() if value not in PLACEHOLDERS]
    *known, unlisted = (
        ((low + high) / 2, (high - low) / 2) for low, high in listed.shares_of([*values, None])
    )
    least = max(MIN_COUNT, _COMMON_SHARE * listed.total)
    common = [value for value in values if counts[value] >= least]
    return Listing(dict(zip(values, known, strict=True)), unlisted, common)
