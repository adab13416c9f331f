"""The one comparison of two distributions, for splits and `diff` alike.

The distance runs from 0 to 1. It is Kolmogorov and Smirnov's for numbers, and total variation for
strings. A class of the label is held to a G-test as well.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfx_inspect.checks.common.distributions import MIN_COUNT, Categories, Distribution, Numbers
from tfx_inspect.statistics.strings import NOT_UTF8, TOO_LONG

# A smaller shift seldom matters, however sure it is.
MIN_DISTANCE = 0.15
_BEYOND_CHANCE = 0.05

# What two samples of one source exceed once in 1,000 times, in units of sqrt(1/n + 1/m).
_KOLMOGOROV_LIMIT = 1.95
# For total variation: each category adds half of a normal's mean absolute value, sqrt(2/pi) / 2,
# times the root of its share. The margin is 3.2 deviations of the sum, which is at most 0.5.
_VARIATION_A_CATEGORY, _VARIATION_MARGIN = 0.4, 1.6

# A class of the label has moved if its share differs by this much, or its odds by this factor.
_CLASS_DISTANCE, _CLASS_ODDS = 0.1, 2
_G_LIMIT = 12  # Chance passes it once in 2,000 times.

PLACEHOLDERS = {NOT_UTF8.decode(), TOO_LONG.decode()}


@dataclass(frozen=True)
class Shift:
    """How one measure differs, from 0 for equal distributions to 1 for disjoint ones.

    `before` and `after` are each a share, for "missing" and "NaN"; or Numbers; or the shares of
    some categories. Samples of these sizes from one source stay below `by_chance`.
    """

    measure: str
    distance: float
    by_chance: float
    before: Any
    after: Any

    @property
    def is_drift(self) -> bool:
        return self.distance > max(MIN_DISTANCE, self.by_chance + _BEYOND_CHANCE)


def shifts(before: Distribution, after: Distribution, is_id: bool = False) -> Iterator[Shift]:
    """Every measure that both sides have. Ids differ by nature, so only their gaps are compared."""
    if not before.records or not after.records:
        return
    sides, scale = (before, after), _scale(before.records, after.records)
    with_empty = before.empty is not None and after.empty is not None
    missing = [(s.absent + (s.empty or 0 if with_empty else 0)) / s.records for s in sides]
    yield _share_shift("missing", missing[0], missing[1], scale)
    if before.values and after.values:
        yield _share_shift("NaN", before.nan / before.values, after.nan / after.values, scale)
    if not is_id:
        scale = _scale(before.sample_size, after.sample_size)
        if before.categories and after.categories:
            yield from _category_shift(before.categories, after.categories, scale)
        for measure, numbers in before.numbers.items():
            if measure in after.numbers:
                yield _number_shift(measure, numbers, after.numbers[measure], scale)


def share_has_moved(counts: tuple[int, int], sizes: tuple[int, int], classes: int) -> bool:
    """Whether one of so many classes differs in earnest between two samples, by the G-test."""
    low, high = sorted(count / size for count, size in zip(counts, sizes, strict=True))
    if high - low < _CLASS_DISTANCE and high * (1 - low) < _CLASS_ODDS * low * (1 - high):
        return False
    table = np.array([counts, np.subtract(sizes, counts)], float)
    expected = np.outer(table.sum(axis=1), sizes) / sum(sizes)
    statistic = 2 * (table[table > 0] * np.log(table[table > 0] / expected[table > 0])).sum()
    return bool(statistic > _G_LIMIT + 2 * math.log(classes))


def _number_shift(measure: str, before: Numbers, after: Numbers, scale: float) -> Shift:
    """Kolmogorov and Smirnov's distance: the widest gap between the cumulative shares."""
    limits = np.concatenate((before.known.values, after.known.values))
    (low, high), (other_low, other_high) = before.shares_up_to(limits), after.shares_up_to(limits)
    gap = max(float(np.maximum(low - other_high, other_low - high).max()), 0.0)
    by_chance = _KOLMOGOROV_LIMIT * scale + (before.coarseness + after.coarseness)
    return Shift(measure, gap, by_chance, before, after)


def _category_shift(before: Categories, after: Categories, scale: float) -> Iterator[Shift]:
    common = [*before.commonest(), *after.commonest()]
    values = sorted({value for value, count in common if count >= MIN_COUNT} - PLACEHOLDERS)
    if not values:
        return
    one, other = {}, {}
    for value, (low, high), (other_low, other_high) in zip(
        values, before.shares_of(values), after.shares_of(values), strict=True
    ):
        # The shares are taken as close as the bounds allow, so that a cut list is no change.
        one[value] = min(max(low, other_low), high)
        other[value] = min(max(low, other_low), other_high)
    pairs = [(one[value], other[value]) for value in values]
    yield Shift("values", *_total_variation(pairs, scale), one, other)


def _share_shift(measure: str, before: float, after: float, scale: float) -> Shift:
    return Shift(measure, *_total_variation([(before, after)], scale), before, after)


def _total_variation(shares: list[tuple[float, float]], scale: float) -> tuple[float, float]:
    """The distance, and what chance gives. What the shares leave over is one more category."""
    before, after = (max(0.0, 1 - sum(side)) for side in zip(*shares, strict=True))
    pairs = [*shares, (before, after)]
    noise = sum(math.sqrt((a + b) / 2) for a, b in pairs) * _VARIATION_A_CATEGORY
    return sum(abs(a - b) for a, b in pairs) / 2, (noise + _VARIATION_MARGIN) * scale


def _scale(*sizes: int) -> float:
    return math.sqrt(sum(1 / max(size, 1) for size in sizes))
