"""Chooses each feature's bins, shared by all splits, and counts each split into them."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from tfx_inspect.model.report import Bars, Chart, Measure
from tfx_inspect.profile.numbers import NumberProfile
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.quantiles import Points
from tfx_inspect.util.printing import float_text, visible

_BINS = 20
_CATEGORIES = 12
_LONGEST_CATEGORY = 200

Charted = tuple[Chart | None, dict[str, Bars]]


def number_chart(measure: Measure, splits: Mapping[str, NumberProfile]) -> Charted:
    points = {name: numbers.points() for name, numbers in splits.items() if numbers.count}
    if not points:
        return None, {}
    every = functools.reduce(Points.joined, points.values())
    few = every.exact and len(every.values) <= _CATEGORIES
    if (
        measure == "value"
        and few
        and (every.values.dtype.kind == "i" or every.weights.mean() > 1.5)
    ):
        return _few_numbers(every.values, points)
    low = min(numbers.minimum for numbers in splits.values() if numbers.count)
    high = max(numbers.maximum for numbers in splits.values() if numbers.count)
    edges = _edges(every, float(low), float(high))
    return Chart(measure, edges.tolist()), {name: _binned(p, edges) for name, p in points.items()}


def category_chart(splits: Mapping[str, ValueCounter]) -> Charted:
    counts: Counter[bytes] = Counter()
    for counter in splits.values():
        counts.update({row.value: row.times for row in counter.top(4 * _CATEGORIES)})
    values = [v for v, _ in counts.most_common() if len(v) <= _LONGEST_CATEGORY][:_CATEGORIES]
    if not values:
        return None, {}
    bars = {}
    for name, counter in splits.items():
        found = counter.counts_of(values)
        bars[name] = Bars(found, above=counter.total - sum(found), approximate=not counter.exact)
    return Chart("category", categories=[value_text(value) for value in values]), bars


def value_text(value: bytes) -> str:
    text = visible(value[: 4 * _LONGEST_CATEGORY].decode(errors="backslashreplace"))
    return text if len(value) <= _LONGEST_CATEGORY else text[:_LONGEST_CATEGORY] + "…"


def number_texts(values: np.ndarray) -> list[str]:
    return [float_text(v) if isinstance(v, float) else str(v) for v in values.tolist()]


def _few_numbers(values: np.ndarray, splits: Mapping[str, Points]) -> Charted:
    bars = {
        name: Bars(_whole(points.count_below(values, inclusive=True) - points.count_below(values)))
        for name, points in splits.items()
    }
    return Chart("category", categories=number_texts(values)), bars


def _edges(points: Points, low: float, high: float) -> np.ndarray:
    """Round edges over the bulk of the values. Outliers fall outside, so they flatten nothing."""
    for share in (0.2, 0.02):
        start, end = points.at(np.array([share, 1 - share])).astype(np.float64).tolist()
        if start < end:
            fences = start - 3 * (end - start), end + 3 * (end - start)
            inside = points.values[(points.values >= fences[0]) & (points.values <= fences[1])]
            low = low if low >= fences[0] else float(inside[0])
            high = high if high <= fences[1] else float(inside[-1])
            break
    rough = max(high / _BINS - low / _BINS, max(abs(low), abs(high)) * 1e-12, 1e-300)
    if points.values.dtype.kind == "i" or bool(np.all(points.values % 1 == 0)):
        rough = max(rough, 1.0)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)
    first, last = math.floor(low / step), math.floor(high / step) + 1
    last -= step != 1 and last - 1 > first and (last - 1) * step == high
    edges = [float(f"{index * step:.14g}") for index in range(first, last + 1)]
    return np.clip(edges, -np.finfo(np.float64).max, np.finfo(np.float64).max)


def _binned(points: Points, edges: np.ndarray) -> Bars:
    running = points.count_below(edges)
    running[-1] = points.count_below(edges[-1:], inclusive=True)[0]
    below, *counts, above = _whole(np.diff(np.rint([0, *running, points.total])))
    return Bars(counts, below, above, not points.exact)


def _whole(counts: np.ndarray) -> list[int]:
    return np.rint(counts).astype(np.int64).tolist()
