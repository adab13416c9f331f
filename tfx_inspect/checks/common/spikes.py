"""Spikes in a smooth quantity: a 0 that stands for "not measured", and a figure that fills gaps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.checks.common.markers import without
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scanned_feature import ScannedFeature

Markers = Mapping[ScannedFeature, list[float]]

SMOOTH = 20  # A quantity has at least this many distinct values.

# The least of the other values lies this many of their usual steps from 0.
_STEPS = 3
# Their lowest twentieth reaches this share of their median, and the least of them that share.
_THIN_TAIL, _LEAST = 0.3, 0.08
# With no other evidence the shares must be these, and the zeros no more than this share.
_VERY_THIN_TAIL, _FAR_FROM_ZERO, _MOST_ZEROS = 0.65, 0.28, 0.25
_COMPANY = 2  # If so many features are sure to use 0 in this way, others are taken to.
_TAIL_AND_MEDIAN = np.array([0.05, 0.5])

# Nothing that was measured has none of these.
_NEVER_NIL = frozenset({
    "age", "bmi", "cholesterol", "diameter", "glucose", "height", "humidity", "length", "mass",
    "pressure", "price", "pulse", "runtime", "thickness", "weight", "width", "year",
})  # fmt: skip
# Of these there may truly be none. And a logarithm is 0 for 1.
_MAY_BE_NIL = frozenset({
    "amount", "area", "balance", "bonus", "change", "cost", "count", "debt", "delay", "diff",
    "discount", "earnings", "fee", "gain", "hours", "ln", "loan", "log", "loss", "mortgage", "n",
    "num", "number", "paid", "payment", "profit", "revenue", "sales", "spend", "spent", "tax",
    "tip", "tips", "total", "wage",
})  # fmt: skip

_MIN_FILLED = 5
# A filled value is this many times as common as any other. Less will do if it is just the mean.
_TIMES_AT_MEDIAN, _TIMES_AT_MEAN = 5, 2
# How near the mean it lies, in standard deviations, and the median, in shares of the values.
_NEAR_MEAN, _AT_MEAN, _NEAR_MEDIAN = 0.02, 0.001, 0.01
_HEAPS = 4  # If so many of the commonest values are multiples of 5, people chose round figures.
_SCALED = 0.02  # A standard deviation this near to 1 shows a z-score.


class Fill(NamedTuple):
    """A value that seems to fill gaps, and the `figure` of the other values that it equals."""

    value: float
    figure: str


def unmeasured_zeros(
    table: FeatureTable, markers: Markers
) -> Iterator[tuple[ScannedFeature, float]]:
    """The features whose zeros stand apart, each with the value that is nearest to 0."""
    points = table.pooled
    first, last = (points.take(at)["number"] for at in ([0, 1], points.size[:, None] - [1, 2]))
    median = points.at([0.75])["number"][:, 0], points.at([0.25])["number"][:, 0]
    picked = (first[:, 0] == 0) & (first[:, 1] > _LEAST / 4 * median[0])
    picked |= (last[:, 0] == 0) & (last[:, 1] < _LEAST / 4 * median[1])
    picked |= table.by_name({feature.name for feature in markers}.__contains__)
    picked &= table.is_quantity & (points.size > SMOOTH / 2) & table.numbers.zeros.any(axis=1)
    judged = {
        feature: found
        for feature in table.where(picked)
        if feature.points and not feature.words & _MAY_BE_NIL
        if (found := _judged_zeros(without(feature.points, markers.get(feature, ()))))
    }
    sure = {f for f, (_, is_far) in judged.items() if is_far or f.words & _NEVER_NIL}
    for feature, (nearest, _) in judged.items():
        if feature in sure or len(sure) >= _COMPANY:
            yield feature, nearest


def _judged_zeros(points: Points) -> tuple[float, bool] | None:
    """If a spike at 0 stands apart: the nearest value, and whether the shape alone is proof."""
    sign = -1 if points.values[-1] == 0 else 1
    values, weights = sign * points.values[::sign], points.weights[::sign]
    if values[0] != 0 or len(values) <= SMOOTH / 2:
        return None
    rest, share = Points(values[1:], weights[1:]), weights[0] / points.total
    (tail, median), least = rest.at(_TAIL_AND_MEDIAN), values[1]
    is_apart = least > _LEAST * median and least > _STEPS * np.median(np.diff(rest.values))
    # A share that often reaches its top, as of votes, reaches its bottom too.
    has_both_ends = values[-1] in (1, 100) and weights[-1] > weights[0] / 2 and least < 0.3 * median
    if not is_apart or tail < _THIN_TAIL * median or share > 0.5 or has_both_ends:
        return None
    is_far = tail >= _VERY_THIN_TAIL * median and least >= _FAR_FROM_ZERO * median
    return sign * least, bool(is_far and share <= _MOST_ZEROS and len(values) > SMOOTH)


def filled_gaps(table: FeatureTable, markers: Markers) -> Iterator[tuple[ScannedFeature, Fill]]:
    """The features whose commonest value by far is the mean or the median of the others."""
    points = table.pooled
    weights = points.commonest(2)["weight"]
    picked = weights[:, 0] >= np.maximum(_TIMES_AT_MEAN * weights[:, 1], _MIN_FILLED)
    for feature in table.where(picked & table.is_quantity & (points.size > SMOOTH)):
        assert feature.points
        if fill := _fill(without(feature.points, markers.get(feature, ()))):
            yield feature, fill


@np.errstate(over="ignore", invalid="ignore")
def _fill(points: Points) -> Fill | None:
    at = int(points.weights.argmax())
    value, rest = points.values.item(at), without(points, [points.values[at]])
    if not 0 < at < len(rest.values):
        return None
    times, mean = points.weights[at] / rest.weights.max(), rest.values @ rest.weights / rest.total
    deviation = np.sqrt((rest.values - mean) ** 2 @ rest.weights / rest.total)
    off = abs(value - mean) / deviation
    if value == 0:  # Changes and balances are often 0, with as much above it as below.
        scales = deviation * np.array([1, np.sqrt(rest.total / points.total)])
        is_scaled = np.abs(scales - 1).min() < _SCALED
        return Fill(value, "mean") if is_scaled and off < _NEAR_MEAN else None
    is_usual = times < _TIMES_AT_MEDIAN
    if off < (_AT_MEAN if is_usual else _NEAR_MEAN) and times >= _TIMES_AT_MEAN:
        is_between = value != round(value) or deviation * _NEAR_MEAN > 0.5
        if is_between:
            return Fill(value, "mean")
    # The true values that equal the median are gone from the rest, and were as many as the next.
    near = _NEAR_MEDIAN + rest.weights[at - 1 : at + 1].max() / rest.total / 2
    is_median = abs(rest.weights[:at].sum() / rest.total - 0.5) <= near
    is_heaped = not (points.values[points.weights.argsort()[-_HEAPS:]] % 5).any()
    if (
        is_usual
        or is_heaped
        or not (is_median or abs(value - mean) <= min(1, deviation / 10) > value % 1)
    ):
        return None
    return Fill(value, "median" if is_median else "rounded mean")
