"""The usual range of many figures at once, from their values in earlier spans.

Arrays have a row for each span and a column for each figure, with NaN for what is not known. The
last row is the span that is judged, and nothing is learnt from it.

1. Counts become logarithms and shares arcsines, so that the noise of sampling is even.
2. Growth is the median step between spans that are a week apart, if four in five go the same way.
3. The level is the median. From two weeks on it is the weekday's median, if that leaves clearly
   less spread. Until a weekday has come three times, being like its earlier spans is enough.
4. The spread comes from a quantile of the errors, so that a few bad spans do not count. It is
   widened for a short history.
5. The band allows for that spread and for sampling.
6. Where more than a few earlier spans lie near or outside a feature's bands, these widen.
"""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

WEEK = 7

_FALSE_ALARMS = 0.002  # For the first figure, which is the volume, and again for all the others.
_FEW_SPANS = 6  # The spread that n spans show is widened by 1 + this / n.
_SPREAD_QUANTILE, _NORMAL_AT_QUANTILE = 0.8, 1.28
_NORMAL_AT_MEDIAN = 0.6745
_SPANS_A_BAD_DAY = 14
_MIN_WEEKLY_STEPS, _STEADY_SHARE = (
    3,
    0.8,
)  # A trend needs so many steps, this share of them one way.
_RHYTHM_GAIN = 0.6  # A weekly rhythm must leave less than this of the spread.
_CLOSE, _REGULAR_REACH = math.log(1.15), math.log(1.6)  # Factors of volume.
_BEYOND_SEEN = 1.5  # A band reaches so far past what recurs in the history.


class Observed(NamedTuple):
    """Figures on a scale where their `noise`, the deviation that sampling gives, is about even.

    A value may be out by its `slack`. A change below a figure's `floor` is too small to matter.
    Figures of one `family`, such as the shares of one feature's values, are widened together.
    """

    values: np.ndarray
    noise: np.ndarray
    slack: np.ndarray
    floor: np.ndarray
    family: np.ndarray


class Bands(NamedTuple):
    """What is expected in each span, and the least and the most that is usual."""

    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray


def usual_bands(observed: Observed, times: np.ndarray) -> Bands:
    """`times` are whole numbers that ascend, such as days."""
    values, figures = observed.values, observed.values.shape[1]
    spans = np.isfinite(values[:-1]).sum(axis=0)
    trend = _slopes(values[:-1], times[:-1]) * (times - times[-1])[:, None]
    level, spread = _levels((values - trend)[:-1], times, spans)
    same_day = np.flatnonzero(times[:-1] % WEEK == times[-1] % WEEK)
    bad_days = 1 + (len(times) - 1) // _SPANS_A_BAD_DAY
    if len(same_day) == 1 and len(times) > WEEK:
        # A rhythm does not show yet, so weekends are set aside. Today may be like its twin, below.
        spread = quantile(np.abs(values - trend - level)[:-1], 0.5) / _NORMAL_AT_MEDIAN
        bad_days = math.ceil((len(times) - 1) * 2 / WEEK)
    expected = level + trend

    limit = np.full(figures, NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / figures))
    limit[0] = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2)
    usual_noise = quantile(observed.noise[:-1], 0.5)
    own = np.sqrt(np.maximum(spread**2 - usual_noise**2, 0)) * (1 + _FEW_SPANS / spans.clip(min=1))
    chance = limit * np.sqrt(observed.noise**2 + usual_noise**2 / spans.clip(min=1) + own**2)
    slack = observed.slack + quantile(observed.slack[:-1], 0.5)
    margin = np.maximum(chance, observed.floor) + slack
    surprise = np.abs(values - expected)[:-1] / np.maximum(margin[:-1], np.finfo(float).tiny)
    margin = margin * _widening(surprise, observed.family, bad_days)
    low, high = expected - margin, expected + margin

    # With one or two earlier Sundays, a bad one cannot be told from a good one. Both pass.
    for twin in (values - trend)[same_day] if len(same_day) < 3 else ():
        near = np.abs(values[-1] - twin) <= margin[-1]
        low[-1] = np.where(near, np.minimum(low[-1], twin - margin[-1]), low[-1])
        high[-1] = np.where(near, np.maximum(high[-1], twin + margin[-1]), high[-1])
    if len(same_day) == 1 and (usual := _volume_of_its_kind(values[:-1, 0], same_day[0])):
        reach = min(margin[-1, 0], max(_REGULAR_REACH, limit[0] * observed.noise[-1, 0] * 2**0.5))
        expected[-1, 0], low[-1, 0], high[-1, 0] = usual, usual - reach, usual + reach
    return Bands(expected, low, high)


def _volume_of_its_kind(volumes: np.ndarray, twin: int) -> float | None:
    """That of days like the `twin`, if all days but one are close to one of two levels.

    So a single week tells half a weekday from a weekend.
    """
    is_main = np.abs(volumes - np.median(volumes)) <= _CLOSE
    others = volumes[~is_main]
    is_second = ~is_main & (np.abs(volumes - np.median(others if others.size else 0)) <= _CLOSE)
    is_second &= is_second.sum() > 1
    kind = is_main if is_main[twin] else is_second
    is_regular = len(volumes) >= WEEK and (~is_main & ~is_second).sum() <= 1 and kind[twin]
    return float(np.median(volumes[kind])) if is_regular else None


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Each column's, without its NaN. It is many times faster than `np.nanquantile`."""
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    place = (np.isfinite(values).sum(axis=0) - 1).clip(min=0) * share
    below, above = (ordered[rounded(place).astype(int), columns] for rounded in (np.floor, np.ceil))
    return below + (above - below) * (place % 1)


def _slopes(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Steady growth, from spans that are a week apart, so that a rhythm does not count."""
    later, earlier = np.nonzero(times[:, None] - times == WEEK)
    if len(later) < _MIN_WEEKLY_STEPS:
        return np.zeros(values.shape[1])
    steps = (values[later] - values[earlier]) / WEEK
    one_way = np.maximum((steps > 0).sum(axis=0), (steps < 0).sum(axis=0))
    return np.where(one_way >= _STEADY_SHARE * len(steps), quantile(steps, 0.5), 0)


def _levels(
    values: np.ndarray, times: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The level of each span, which is its weekday's where that fits better, and the spread."""
    flat = quantile(values, 0.5)
    level, spread = np.tile(flat, (len(times), 1)), _spread(values - flat, spans)
    days = times % WEEK
    if (days[:-1] == days[-1]).sum() < 2:
        return level, spread
    weekly, errors = level.copy(), np.full_like(values, np.nan)
    for day in np.unique(days[:-1]):
        rows = np.flatnonzero(days[:-1] == day)
        weekly[days == day] = quantile(values[rows], 0.5)
        for row in rows if len(rows) > 1 else ():
            errors[row] = values[row] - quantile(values[rows[rows != row]], 0.5)
    has_rhythm = (weekly_spread := _spread(errors, spans)) < _RHYTHM_GAIN * spread
    has_rhythm &= np.isfinite(weekly[-1])
    return np.where(has_rhythm, weekly, level), np.where(has_rhythm, weekly_spread, spread)


def _spread(errors: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """A deviation that the worst errors do not move."""
    sizes = np.abs(errors)
    worst = np.nan_to_num(sizes, nan=-1).argmax(axis=0)
    columns = np.flatnonzero((spans > 2) & (spans < WEEK))
    sizes[worst[columns], columns] = np.nan
    return quantile(sizes, _SPREAD_QUANTILE) / _NORMAL_AT_QUANTILE


def _widening(surprise: np.ndarray, family: np.ndarray, bad_days: int) -> np.ndarray:
    """How much wider a family's bands must be to hold all but the worst few earlier spans.

    So a feature that brings a new value each day, or has a storm each week, may do so again.
    """
    starts = np.flatnonzero(np.diff(family, prepend=-1))
    worst = np.sort(np.maximum.reduceat(np.nan_to_num(surprise), starts, axis=1), axis=0)
    return np.maximum(_BEYOND_SEEN * worst[max(len(worst) - 1 - bad_days, 0)], 1)[family]
