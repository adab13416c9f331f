"""A feature's distribution as far as a stored report tells it, with the splits pooled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import numpy as np

from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.checks.common.distributions import (
    Distribution,
    ListedCategories,
    Numbers,
    pooled_moments,
)
from tfx_inspect.results.report import Feature, FeatureStats, Frequencies, Spread

SpreadOf = Callable[[FeatureStats], Spread | None]

_SPREADS: dict[str, SpreadOf] = {
    "values": lambda stats: stats.numbers,
    "width": lambda stats: stats.images.width if stats.images else None,
    "height": lambda stats: stats.images.height if stats.images else None,
    "bytes": lambda stats: stats.lengths,
}


def stored_distribution(feature: Feature, by_category: bool) -> Distribution:
    """With `by_category`, strings are described by their values, and else by their lengths."""
    splits = list(feature.splits.values())
    measures = [name for name in _SPREADS if not (by_category and name == "bytes")]
    numbers = {name: _numbers(splits, _SPREADS[name]) for name in measures}
    if feature.chart and feature.chart.measure not in ("value", *numbers):
        numbers[feature.chart.measure] = _numbers(splits, lambda stats: stats.measured or None)
    lists = [stats.frequencies for stats in splits if stats.frequencies and stats.frequencies.top]
    categories = ListedCategories(
        [(Counter(dict(each.top)), _is_whole(each)) for each in lists],
        sum(each.total for each in lists),
    )
    return Distribution(
        sum(stats.records for stats in splits),
        sum(stats.absent + stats.no_kind for stats in splits),
        sum(stats.empty for stats in splits),
        sum(stats.values for stats in splits),
        sum(stats.nan for stats in splits),
        {name: found for name, found in numbers.items() if found},
        categories if by_category and lists else None,
    )


def _numbers(splits: list[FeatureStats], spread_of: SpreadOf) -> Numbers | None:
    known = [(stats, spread) for stats in splits if (spread := spread_of(stats))]
    if not known:
        return None
    spreads, points = [spread for _, spread in known], [_points(*pair) for pair in known]
    weights = [each.total for each in points]
    moments = pooled_moments([(spread.mean, spread.deviation) for spread in spreads], weights)
    steps = (len(s.quantiles) for s, p in zip(spreads, points, strict=True) if not p.exact)
    pooled = Points.joined(*points)
    return Numbers(pooled, *moments, coarseness=1 / min(steps, default=np.inf))


def _points(stats: FeatureStats, spread: Spread) -> Points:
    """The values themselves if the report lists them all, or else the quantiles in their place."""
    listed = stats.frequencies
    if spread is stats.numbers and not stats.lengths and listed and _is_whole(listed):
        values = np.array([float(text) for text, _ in listed.top])
        weights, exact = np.array([float(count) for _, count in listed.top]), True
    else:
        values, exact = np.array(spread.quantiles, np.float64), False
        count = stats.present if spread is stats.measured else stats.values - stats.nan
        weights = np.ones(len(values))
        weights[[0, -1]] = 0.5  # The minimum and the maximum each stand for half a step.
        weights *= max(count, 1) / weights.sum()
    order = np.argsort(values)
    return Points(values[order], weights[order], exact)


def _is_whole(listed: Frequencies) -> bool:
    return bool(listed.top) and len(listed.top) == listed.distinct and not listed.approximate
