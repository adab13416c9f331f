"""Chooses each feature's bins, shared by all splits, and counts each split into them."""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.edges import round_edges
from tfx_inspect.accumulators.number_table import NumberColumns
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.accumulators.quantiles import Distributions
from tfx_inspect.records.columns import Strings
from tfx_inspect.records.floats import as_printed, printed_number
from tfx_inspect.results.report import Bars, Chart
from tfx_inspect.statistics.strings import NOT_UTF8, TOO_LONG
from tfx_inspect.util.values import stored_text, values_printed_as

NO_BIN = -2

CATEGORIES = 12
_LONGEST_CATEGORY = 200
_BULK = 32  # From this many values on, NumPy beats a loop.

Charted = tuple[Chart | None, dict[str, Bars]]
_Drawn = Iterator[tuple[Chart, list[Bars]]]


def number_charts(measure: str, splits: Sequence[str], numbers: Distributions) -> list[Charted]:
    """A chart for each row of `numbers`, which has a column for each split."""
    every = numbers.joined()
    is_few = every.exact & (every.size <= CATEGORIES) & (measure == "value")
    is_few &= every.is_whole | (every.total > 1.5 * every.size)
    charted: list[Charted] = [(None, {})] * len(is_few)
    for chosen, draw in ((is_few, _value_charts), (~is_few & (every.size > 0), _histograms)):
        if len(rows := np.flatnonzero(chosen)):
            own = numbers[rows]
            drawn = zip(
                rows.tolist(), draw(measure, every[rows], own), own.size.tolist(), strict=True
            )
            for row, (chart, bars), sizes in drawn:
                charted[row] = chart, dict(compress(zip(splits, bars, strict=True), sizes))
    return charted


def number_chart(measure: str, splits: Mapping[str, NumberProfile]) -> Charted:
    return number_charts(measure, list(splits), _side_by_side(splits))[0]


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
    if not (every := _side_by_side(splits).joined()).exact[0]:
        return number_chart("value", splits)
    whole, bars = every.points(0), {}
    ids = np.sort(whole.values[np.argsort(-whole.weights, kind="stable")[:CATEGORIES]])
    for name, points in ((name, each.points()) for name, each in splits.items() if each.count):
        counts = _whole(points.count_below(ids, inclusive=True) - points.count_below(ids))
        bars[name] = Bars(counts, above=round(points.total) - sum(counts))
    return Chart("category", categories=list(map(repr, as_printed(ids).tolist()))), bars


def category_text(value: bytes) -> str:
    text = stored_text(value[: 4 * _LONGEST_CATEGORY])
    return text if len(value) <= _LONGEST_CATEGORY else text[:_LONGEST_CATEGORY] + "…"


def _side_by_side(splits: Mapping[str, NumberProfile]) -> Distributions:
    return NumberColumns.stacked([each.columns() for each in splits.values()], 1).distributions


def _value_charts(measure: str, every: Distributions, splits: Distributions) -> _Drawn:
    """A bar for each value."""
    values, own = every.take(range(CATEGORIES)), splits.take(range(CATEGORIES))[..., None]
    wanted = values[:, None, None]
    is_same = (own["whole"] == wanted["whole"]) | ~every.is_whole[:, None, None, None]
    counts = _whole((own["weight"] * (is_same & (own["number"] == wanted["number"]))).sum(axis=2))
    rows = zip(every.printed_exactly(values).tolist(), counts, every.size.tolist(), strict=True)
    for numbers, bars, size in rows:
        chart = Chart("category", categories=list(map(repr, numbers[:size])))
        yield chart, [Bars(each[:size]) for each in bars]


def _histograms(measure: str, every: Distributions, splits: Distributions) -> _Drawn:
    edges = round_edges(every)
    sizes = np.array(list(map(len, edges)))
    # The last bin holds its upper edge, and infinity has all the numbers below it.
    limits = np.full((len(edges), sizes.max() + 1), np.inf)
    limits[np.arange(limits.shape[1]) < sizes[:, None]] = list(chain.from_iterable(edges))
    lasts = np.arange(len(edges)), sizes - 1
    with np.errstate(over="ignore"):
        limits[lasts] = np.nextafter(limits[lasts], np.inf)
    counts = _whole(np.diff(np.rint(splits.find_printed(limits[:, None])["before"]), prepend=0))
    for own, bars, approximate in zip(edges, counts, (~splits.exact).tolist(), strict=True):
        pairs, size = zip(bars, approximate, strict=True), len(own)
        yield Chart(measure, own), [Bars(n[1:size], n[0], n[size], rough) for n, rough in pairs]


def _whole(counts: np.ndarray) -> Any:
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
