"""Chooses each feature's bins, shared by all splits, and counts each split into them."""

from __future__ import annotations

import bisect
import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tfx_inspect.model.report import Bars, Chart
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.numbers import NumberProfile
from tfx_inspect.sketches.quantiles import Points
from tfx_inspect.util.values import stored_text

_BINS = 20
_CATEGORIES = 12
_LONGEST_CATEGORY = 200
_BULK = 32  # From this many values on, NumPy beats a loop.

Charted = tuple[Chart | None, dict[str, Bars]]


def number_chart(measure: str, splits: Mapping[str, NumberProfile]) -> Charted:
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
    return Chart("category", categories=[category_text(value) for value in values]), bars


def class_chart(splits: Mapping[str, NumberProfile]) -> Charted:
    """Class ids as categories: the commonest, in the order of the ids."""
    points = {name: numbers.points() for name, numbers in splits.items() if numbers.count}
    if not points or not (every := functools.reduce(Points.joined, points.values())).exact:
        return number_chart("value", splits)
    commonest = np.sort(every.values[np.argsort(-every.weights, kind="stable")[:_CATEGORIES]])
    chart, bars = _few_numbers(commonest, points)
    return chart, {
        n: replace(b, above=round(points[n].total) - sum(b.counts)) for n, b in bars.items()
    }


def category_text(value: bytes) -> str:
    text = stored_text(value[: 4 * _LONGEST_CATEGORY])
    return text if len(value) <= _LONGEST_CATEGORY else text[:_LONGEST_CATEGORY] + "…"


def number_texts(values: np.ndarray) -> list[str]:
    return list(map(stored_text, values.tolist()))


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


def bins_of(numbers: Sequence[float], edges: list[float]) -> list[int]:
    """The bins that hold any of the finite numbers. The last bin holds its upper edge too."""
    if len(edges) < 2:
        return []
    last = len(edges) - 2
    if len(numbers) == 1 and math.isfinite(only := float(numbers[0])):
        return [last if only == edges[-1] else bisect.bisect(edges, only) - 1]
    if len(numbers) < _BULK:
        finite = (float(number) for number in numbers if math.isfinite(number))
        return sorted({last if n == edges[-1] else bisect.bisect(edges, n) - 1 for n in finite})
    array = np.asarray(numbers, np.float64)
    array = array[np.isfinite(array)]
    bins = np.where(array == edges[-1], last, np.searchsorted(edges, array, "right") - 1)
    return np.unique(bins).tolist()
