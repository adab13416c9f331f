"""Sketches as the figures that a report stores."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any

from tfx_inspect.kinds.charts import category_text, number_texts
from tfx_inspect.model.report import Frequencies, Spread
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.numbers import NumberProfile
from tfx_inspect.util.printing import between_text

_LENGTH_QUANTILES = 4


def spread_of(numbers: NumberProfile, intervals: int = _LENGTH_QUANTILES) -> Spread | None:
    if not numbers.count:
        return None
    quantiles = numbers.quantiles(intervals)
    if isinstance(numbers.minimum, float):
        quantiles = [each + 0.0 for each in quantiles]  # The sum turns -0.0 into 0.0.
    moments = (_finite(numbers.mean), _finite(numbers.deviation))
    return Spread(quantiles[0], quantiles[-1], *moments, quantiles, not numbers.points().exact)


def range_text(numbers: NumberProfile, text: Callable[[Any], str]) -> str:
    return between_text(text(numbers.minimum), text(numbers.maximum))


def string_frequencies(counter: ValueCounter, limit: int) -> Frequencies:
    top = [(category_text(row.value), row.times) for row in counter.top(limit)] if limit else []
    return Frequencies(counter.total, counter.distinct, top, not counter.exact)


def number_frequencies(numbers: NumberProfile, limit: int) -> Frequencies | None:
    if not numbers.count or not (points := numbers.points()).exact:
        return None
    rows = (-points.weights).argsort(kind="stable")[:limit]
    top = zip(
        number_texts(points.values[rows]), points.weights[rows].astype(int).tolist(), strict=True
    )
    return Frequencies(numbers.count, len(points.values), list(top))


def _finite(number: float) -> float:
    """Sums of doubles can overflow, and JSON has no infinity."""
    return number if math.isfinite(number) else sys.float_info.max
