"""A bounded, mergeable summary of a distribution of numbers."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from tfx_inspect.records import kernels

# Up to EXACT_POINTS distinct values are kept exactly. Past that, each thinning moves a rank by
# at most 1 / (2 * THINNED_POINTS), and a value is thinned once for each doubling of the data.
EXACT_POINTS = 2048
THINNED_POINTS = 1024
# This many of the lowest and highest values are never thinned, so that outliers can be seen.
TAIL_POINTS = 128


@dataclass(frozen=True, eq=False)
class Points:
    """Distinct values in order, and how many numbers each stands for."""

    values: np.ndarray
    weights: np.ndarray
    exact: bool = True

    @classmethod
    def of(cls, numbers: np.ndarray) -> Points:
        if numbers.dtype.kind == "i":
            low, high = int(numbers.min()), int(numbers.max())
            if high - low < 2 * len(numbers):
                counts = np.bincount(numbers - low)
                present = np.flatnonzero(counts)
                return cls(present + low, counts[present].astype(np.float64))
        return cls(*kernels.count_equal(kernels.sorted_values(numbers)))

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    def joined(self, *others: Points) -> Points:
        if not others:
            return self
        parts = self, *others
        values = np.concatenate([part.values for part in parts])
        order = values.argsort(kind="stable")
        starts = _run_starts(values[order])
        weights = np.add.reduceat(np.concatenate([part.weights for part in parts])[order], starts)
        return Points(values[order[starts]], weights, all(part.exact for part in parts))

    def thinned(self) -> Points:
        if len(self.values) <= EXACT_POINTS:
            return self
        low, high = slice(TAIL_POINTS), slice(-TAIL_POINTS, None)
        middle = slice(low.stop, high.start)
        chosen, weights = kernels.thin_weights(self.weights[middle], THINNED_POINTS)
        return Points(
            np.concatenate((self.values[low], self.values[middle][chosen], self.values[high])),
            np.concatenate((self.weights[low], weights, self.weights[high])),
            exact=False,
        )

    def at(self, shares: np.ndarray) -> np.ndarray:
        """The values at these shares of the way through the sorted numbers."""
        running = self.weights.cumsum()
        return self.values.take(running.searchsorted(shares * running[-1], "right"), mode="clip")

    def count_below(self, limits: np.ndarray, inclusive: bool = False) -> np.ndarray:
        running = np.zeros(len(self.weights) + 1)
        self.weights.cumsum(out=running[1:])
        return running[self.values.searchsorted(limits, "right" if inclusive else "left")]


@dataclass
class QuantileSketch:
    """A mergeable summary of a distribution, from which quantiles are read.

    Only summaries of like size are joined, as in a binary counter, to keep errors small.
    """

    levels: dict[int, Points] = field(default_factory=dict)

    def add(self, points: Points, level: int = 0) -> None:
        points = points.thinned()
        while level in self.levels:
            points = self.levels.pop(level).joined(points).thinned()
            level += 1
        self.levels[level] = points

    def merge(self, other: QuantileSketch) -> None:
        for level, points in sorted(other.levels.items()):
            self.add(points, level)

    def compact(self) -> None:
        if len(self.levels) > 1:
            self.levels = {max(self.levels): self.points().thinned()}

    def points(self) -> Points:
        if len(self.levels) == 1:
            return next(iter(self.levels.values()))
        return Points.joined(*(points for _, points in sorted(self.levels.items())))


def _run_starts(ordered: np.ndarray) -> np.ndarray:
    changes = np.empty(len(ordered), bool)
    changes[0] = True
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]
