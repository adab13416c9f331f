"""Chooses the edges of a histogram."""

from __future__ import annotations

import functools
import math
import sys

import numpy as np

from tfx_inspect.sketches.quantiles import Points

_BINS = 20
_LARGEST = sys.float_info.max
_BULK_SHARES = np.array([[0.2, 0.8], [0.02, 0.98]])


def round_edges(points: Points) -> list[float]:
    """Round edges over the bulk of the values. Outliers fall outside, so they flatten nothing."""
    low, high = bulk_of(points)
    spacing = _spacing(points)
    step = round_step(low, high, spacing)

    edge = functools.partial(_edge, step)
    first, last = round(low / step), round(high / step)
    first -= edge(first) > low
    # The last bin holds its upper edge too, unless that would put two values in one bin alone.
    last += edge(last) < high or last == first or (edge(last) == high and step <= spacing * 1.001)
    return list(map(edge, range(first, last + 1)))


@functools.lru_cache(maxsize=4096)  # Features of like size share their edges.
def _edge(step: float, index: int) -> float:
    return min(max(float(f"{index * step:.14g}"), -_LARGEST), _LARGEST)


def bulk_of(points: Points) -> tuple[float, float]:
    """The lowest and the highest value that is no outlier."""
    inside = points.values
    for start, end in points.at(_BULK_SHARES).astype(np.float64).tolist():
        if start < end:
            reach = 3 * (end - start)
            if inside.item(0) < start - reach or inside.item(-1) > end + reach:
                inside = inside[(inside >= start - reach) & (inside <= end + reach)]
            break
    return float(inside[0]), float(inside[-1])


def round_step(low: float, high: float, least: float = 0) -> float:
    """The width of a bin: 1, 2 or 5 times a power of ten."""
    rough = max(high / _BINS - low / _BINS, max(abs(low), abs(high)) * 1e-12, least, 1e-300)
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)


def _spacing(points: Points) -> float:
    """1 for whole numbers, 0.1 for tenths and so on. Narrower bins would leave gaps."""
    if points.values.dtype.kind == "i":
        return 1.0
    values = points.values.astype(np.float64, copy=False)
    middle = values.item(len(values) // 2)
    if middle.is_integer() and np.all(np.floor(values) == values):
        return 1.0
    for digits in range(1, 7) if max(-values[0], values[-1]) < 1e9 else ():
        if round(middle, digits) == middle and np.all(np.round(values, digits) == values):
            return 10.0**-digits
    return 0.0
