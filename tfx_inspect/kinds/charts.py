"""Chooses each feature's bins, shared by all splits, and counts each split into them."""

from __future__ import annotations

import bisect
import math
import operator
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.model.report import Bars, Chart
from tfx_inspect.profile.strings import NOT_UTF8, TOO_LONG
from tfx_inspect.records.columns import Strings
from tfx_inspect.records.floats import as_printed, printed_number
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.edges import round_edges
from tfx_inspect.sketches.numbers import NumberProfile
from tfx_inspect.sketches.quantiles import Points
from tfx_inspect.util.values import stored_text, values_printed_as

NO_BIN = -2

CATEGORIES = 12
_LONGEST_CATEGORY = 200
_BULK = 32  # From this many values on, NumPy beats a loop.

Charted = tuple[Chart | None, dict[str, Bars]]


def number_chart(measure: str, splits: Mapping[str, NumberProfile]) -> Charted:
    points = {name: numbers.points() for name, numbers in splits.items() if numbers.count}
    if not points:
        return None, {}
    every = Points.joined(*points.values())
    few = every.exact and len(every.values) <= CATEGORIES
    if (
        measure == "value"
        and few
        and (every.values.dtype.kind == "i" or every.weights.mean() > 1.5)
    ):
        return _few_numbers(every.values, points)
    edges = round_edges(printed := _printed(every))
    bars = {n: _binned(printed if p is every else _printed(p), edges) for n, p in points.items()}
    return Chart(measure, edges), bars


def category_chart(splits: Mapping[str, ValueCounter]) -> Charted:
    counts: Counter[bytes] = Counter()
    for counter in splits.values():
        counts.update({row.value: row.times for row in counter.top(4 * CATEGORIES)})
    # Those labels each stand for many values.
    ranked = (value for value, _ in counts.most_common() if value not in (NOT_UTF8, TOO_LONG))
    values = [value for value in ranked if len(value) <= _LONGEST_CATEGORY][:CATEGORIES]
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
    if not points or not (every := Points.joined(*points.values())).exact:
        return number_chart("value", splits)
    commonest = np.sort(every.values[np.argsort(-every.weights, kind="stable")[:CATEGORIES]])
    chart, bars = _few_numbers(commonest, points)
    return chart, {
        n: replace(b, above=round(points[n].total) - sum(b.counts)) for n, b in bars.items()
    }


def category_text(value: bytes) -> str:
    text = stored_text(value[: 4 * _LONGEST_CATEGORY])
    return text if len(value) <= _LONGEST_CATEGORY else text[:_LONGEST_CATEGORY] + "…"


def number_texts(values: np.ndarray) -> list[str]:
    """As `stored_text`, for finite numbers."""
    return list(map(repr, as_printed(values).tolist()))


def _few_numbers(values: np.ndarray, splits: Mapping[str, Points]) -> Charted:
    bars = {
        name: Bars(_whole(points.count_below(values, inclusive=True) - points.count_below(values)))
        for name, points in splits.items()
    }
    return Chart("category", categories=number_texts(values)), bars


def _printed(points: Points) -> Points:
    """A value is binned as it prints: the float32 nearest to 2.8 is just below the edge 2.8."""
    return Points(as_printed(points.values), points.weights, points.exact)


def _binned(points: Points, edges: list[float]) -> Bars:
    # The last bin holds its upper edge, and infinity has all the numbers below it.
    limits = np.array([*edges[:-1], math.nextafter(edges[-1], math.inf), math.inf])
    running = [0, *map(round, points.count_below(limits).tolist())]
    below, *counts, above = map(operator.sub, running[1:], running)
    return Bars(counts, below, above, not points.exact)


def _whole(counts: np.ndarray) -> list[int]:
    return np.rint(counts).astype(np.int64).tolist()


def bins_of(numbers: Sequence[float], edges: list[float]) -> list[int]:
    """The bins that hold any of the finite numbers. The last bin holds its upper edge too."""
    if len(edges) < 2:
        return []
    if len(numbers) >= _BULK:
        slots = np.bincount(_between_edges(np.asarray(numbers), edges) - NO_BIN)
        return (np.flatnonzero(slots[1:]) - 1).tolist()
    bins = set()
    for number in filter(math.isfinite, numbers):
        printed = printed_number(number)
        bins.add(bisect.bisect(edges, printed) - 1 - (printed == edges[-1]))
    return sorted(bins)


def bin_of_each(values: np.ndarray | Strings, chart: Chart) -> np.ndarray:
    """Each value's bin: -1 below the range, one past the last above it, and NO_BIN for NaN."""
    if isinstance(values, Strings):
        pairs = [
            (at, v) for at, text in enumerate(chart.categories) for v in values_printed_as(text)
        ]
        named = Strings.of([value for _, value in pairs])
        ours, theirs = (each.hashes() for each in (values, named))
        return _among(ours, zip((at for at, _ in pairs), theirs, strict=True), chart)
    if not chart.categories:
        return _between_edges(values, chart.edges)
    numbers = (
        float(text) if "." in text or "e" in text else int(text) for text in chart.categories
    )
    bins = _among(as_printed(values), enumerate(numbers), chart)
    return np.where(np.isfinite(values), bins, NO_BIN)


def _among(values: np.ndarray, categories: Iterable[tuple[int, Any]], chart: Chart) -> np.ndarray:
    bins = np.full(len(values), len(chart.categories))
    for position, value in categories:
        bins[values == value] = position
    return bins


def _between_edges(values: np.ndarray, edges: list[float]) -> np.ndarray:
    printed = as_printed(values)
    bins = np.searchsorted(edges, printed, "right") - 1 - (printed == edges[-1])
    return np.where(np.isfinite(printed), bins, NO_BIN)
