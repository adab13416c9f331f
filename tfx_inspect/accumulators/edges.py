"""Chooses the edges of a histogram."""

from __future__ import annotations

import functools
import math
import sys

import numpy as np

from tfx_inspect.accumulators.quantiles import Distributions
from tfx_inspect.records.floats import as_printed

_BINS = 20
_LARGEST = sys.float_info.max
_BULK_SHARES = np.array([0.2, 0.8, 0.02, 0.98])  # The second pair serves if the first is equal.
_PROBES = np.linspace(0, 1, 5)


def round_edges(distributions: Distributions) -> list[list[float]]:
    """For each distribution, round edges over the bulk of its values as they print.

    Outliers fall outside, so that they flatten nothing. Each distribution must have a value.
    """
    lows, highs = bulk_of(distributions)
    edges = map(_edges_between, lows.tolist(), highs.tolist(), _spacings(distributions).tolist())
    return list(map(list, edges))


def _edges_between(low: float, high: float, spacing: float) -> tuple[float, ...]:
    step = round_step(low, high, spacing)
    first, last = round(low / step), round(high / step)
    first -= _edge(step, first) > low
    # The last bin holds its upper edge too, unless that would put two values in one bin alone.
    top = _edge(step, last)
    last += top < high or last == first or (top == high and step <= spacing * 1.001)
    return _edges(step, first, last)


@functools.lru_cache(maxsize=4096)
def _edges(step: float, first: int, last: int) -> tuple[float, ...]:
    return tuple(_edge(step, index) for index in range(first, last + 1))


@functools.lru_cache(maxsize=4096)  # Features of like size share their edges.
def _edge(step: float, index: int) -> float:
    return min(max(float(f"{index * step:.14g}"), -_LARGEST), _LARGEST)


def bulk_of(distributions: Distributions) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest value of each distribution that is no outlier, as they print."""
    marks = distributions.printed(distributions.at(_BULK_SHARES))
    start, end = np.where(marks[:, :1] < marks[:, 1:2], marks[:, :2], marks[:, 2:]).T
    with np.errstate(over="ignore"):
        reach = np.where(start < end, 3 * (end - start), np.inf)
        limits = np.stack((start - reach, np.nextafter(end + reach, np.inf)), axis=1)
    positions = distributions.find_printed(limits)["position"] - [0, 1]
    low, high = distributions.printed(distributions.take(positions)).T
    return low, high


def round_step(low: float, high: float, least: float = 0) -> float:
    """The width of a bin: 1, 2 or 5 times a power of ten."""
    rough = max(high / _BINS - low / _BINS, max(abs(low), abs(high)) * 1e-12, least, 1e-300)
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)


def _spacings(distributions: Distributions) -> np.ndarray:
    """1 for whole numbers, 0.1 for tenths and so on. Narrower bins would leave gaps."""
    spacings = distributions.is_whole * 1.0
    # A few values rule out most floats.
    some = distributions.printed(distributions.take(distributions.size[:, None] * _PROBES))
    with np.errstate(over="ignore", invalid="ignore"):
        is_short = (np.round(some, 6) == some) | (np.abs(some) > 1e6)
    for at in np.flatnonzero(is_short.all(axis=1) & ~distributions.is_whole).tolist():
        spacings[at] = _spacing(as_printed(distributions.points(at).values))
    return spacings


def _spacing(values: np.ndarray) -> float:
    middle = values.item(len(values) // 2)
    if middle.is_integer() and np.all(np.floor(values) == values):
        return 1.0
    for digits in range(1, 7) if max(-values[0], values[-1]) < 1e9 else ():
        if round(middle, digits) == middle and np.all(np.round(values, digits) == values):
            return 10.0**-digits
    return 0.0
