"""Sketches as the figures that a report stores."""

from __future__ import annotations

import sys
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.number_table import NumberColumns
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.results.report import Frequencies, Spread
from tfx_inspect.roles.charts import category_text
from tfx_inspect.util.printing import between_text

_LENGTH_QUANTILES = 4


def spreads_of(numbers: NumberColumns, intervals: int = _LENGTH_QUANTILES) -> list[Spread | None]:
    """One for each of a row of streams, or None if it has no finite value."""
    spreads: list[Spread | None] = [None] * len(numbers.count)
    if len(rows := np.flatnonzero(numbers.count)):
        own = numbers[rows]
        columns = rows, _finite(own.mean), _finite(own.deviation), ~own.distributions.exact
        lines = zip(own.quantiles(intervals), *(each.tolist() for each in columns), strict=True)
        for quantiles, row, mean, deviation, rough in lines:
            spreads[row] = Spread(quantiles[0], quantiles[-1], mean, deviation, quantiles, rough)
    return spreads


def spread_of(numbers: NumberProfile, intervals: int = _LENGTH_QUANTILES) -> Spread | None:
    return spreads_of(numbers.columns(), intervals)[0]


def range_text(numbers: NumberProfile, text: Callable[[Any], str]) -> str:
    return between_text(text(numbers.minimum), text(numbers.maximum))


def string_frequencies(counter: ValueCounter, limit: int) -> Frequencies:
    top = [(category_text(row.value), row.times) for row in counter.top(limit)] if limit else []
    return Frequencies(counter.total, counter.distinct, top, not counter.exact)


def number_frequencies(numbers: NumberColumns, limits: np.ndarray) -> list[Frequencies | None]:
    """One for each of a row of streams, with so many values. None where they are not all known."""
    frequencies: list[Frequencies | None] = [None] * len(limits)
    if len(rows := np.flatnonzero(numbers.distributions.exact & (limits > 0))):
        points = numbers.distributions[rows]
        top = points.commonest(int(limits.max()))
        sizes = np.minimum(points.size, limits[rows])
        listed = np.arange(top.shape[1]) < sizes[:, None]
        texts = map(repr, points.printed_exactly(top)[listed].tolist())
        pairs = zip(texts, top["weight"][listed].astype(np.int64).tolist(), strict=True)
        columns = rows, numbers.count[rows], points.size, sizes
        for row, count, distinct, size in zip(*(each.tolist() for each in columns), strict=True):
            frequencies[row] = Frequencies(count, distinct, list(islice(pairs, size)))
    return frequencies


def _finite(numbers: np.ndarray) -> np.ndarray:
    """Sums of doubles can overflow, and JSON has no infinity."""
    return np.where(np.isfinite(numbers), numbers, sys.float_info.max)
