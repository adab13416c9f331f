"""How far apart two distributions are, and how much of that chance alone would give."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfx_inspect.sketches.quantiles import Points

# A smaller shift seldom matters, however sure it is.
MIN_DISTANCE = 0.15
_BEYOND_CHANCE = 0.05


@dataclass(frozen=True)
class Distance:
    """From 0 for equal distributions to 1 for disjoint ones."""

    value: float
    by_chance: float  # Samples of these sizes from one source stay below this, but for 1 in 1,000.

    @property
    def is_drift(self) -> bool:
        return self.value > max(MIN_DISTANCE, self.by_chance + _BEYOND_CHANCE)


def numeric_distance(one: Points, other: Points, sizes: tuple[int, int]) -> Distance:
    """Kolmogorov and Smirnov's: the widest gap between the cumulative shares.

    `sizes` count records, since the values of one list are not independent.
    """
    values = np.concatenate((one.values, other.values))
    shares = [points.count_below(values, inclusive=True) / points.total for points in (one, other)]
    return Distance(float(np.abs(shares[0] - shares[1]).max()), chance_of_a_gap(sizes))


def chance_of_a_gap(sizes: tuple[int, int]) -> float:
    """The gap between cumulative shares that two samples of one source seldom exceed."""
    return 1.95 * _scale(sizes)


def category_distance(
    one: Mapping[str, float], other: Mapping[str, float], sizes: tuple[int, int]
) -> Distance:
    """Total variation, from each category's share. What the shares leave over is one more."""
    pairs = [(one.get(name, 0.0), other.get(name, 0.0)) for name in sorted({*one, *other})]
    pairs.append((max(0.0, 1 - sum(one.values())), max(0.0, 1 - sum(other.values()))))
    noise = sum(math.sqrt((a + b) / 2) for a, b in pairs) * 0.4 + 1.6
    return Distance(sum(abs(a - b) for a, b in pairs) / 2, noise * _scale(sizes))


def _scale(sizes: tuple[int, int]) -> float:
    return math.sqrt(sum(1 / max(size, 1) for size in sizes))
