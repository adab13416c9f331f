"""Bounded, mergeable summaries of distributions of numbers, one at a time or a table of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tfx_inspect.records import summaries
from tfx_inspect.records.column_table import objects
from tfx_inspect.records.columns import offsets_of
from tfx_inspect.records.floats import as_printed


@dataclass(frozen=True, eq=False)
class Points:
    """One distribution: distinct values in order, and how many numbers each stands for."""

    values: np.ndarray
    weights: np.ndarray
    exact: bool = True

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    def joined(self, *others: Points) -> Points:
        packed = [summaries.pack(each.values, each.weights, each.exact) for each in (self, *others)]
        return Distributions(objects(packed)[None]).joined().points(0)

    def at(self, shares: np.ndarray) -> np.ndarray:
        """The values at these shares of the way through the sorted numbers."""
        running = self.weights.cumsum()
        return self.values.take(running.searchsorted(shares * running[-1], "right"), mode="clip")

    def count_below(self, limits: np.ndarray, inclusive: bool = False) -> np.ndarray:
        running = np.zeros(len(self.weights) + 1)
        self.weights.cumsum(out=running[1:])
        return running[self.values.searchsorted(limits, "right" if inclusive else "left")]


@dataclass(frozen=True, eq=False)
class Distributions:
    """An array of distributions, of any shape, which is read whole.

    A read takes queries that broadcast to that shape and one more axis. It gives a
    `summaries.READING` for each, which is all zeros for an empty distribution.
    """

    packed: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray) -> Distributions:
        """The one exact distribution of these finite numbers."""
        values, counts = np.unique(numbers, return_counts=True)
        return cls(objects([summaries.pack(values, counts, exact=True)]))

    def __getitem__(self, index: Any) -> Distributions:
        return Distributions(self.packed[index])

    def points(self, index: Any) -> Points:
        """One of them, which must not be empty."""
        return Points(*summaries.unpack(self.packed[index]))

    @cached_property
    def _facts(self) -> np.ndarray:
        return summaries.describe_points(self.packed)

    @property
    def is_whole(self) -> np.ndarray:
        """Whether the values are stored as integers."""
        return self._facts[..., 0] > 0

    @property
    def exact(self) -> np.ndarray:
        return self._facts[..., 1] > 0

    @property
    def size(self) -> np.ndarray:
        """The count of points, which is that of distinct values where it is `exact`."""
        return self._facts[..., 2].astype(np.int64)

    @property
    def total(self) -> np.ndarray:
        return self._facts[..., 3]

    def joined(self, thin: bool = False) -> Distributions:
        """Those along the last axis as one."""
        filled = self.packed.astype(bool)
        parts, whole = filled.sum(axis=-1), np.empty(self.packed.shape[:-1], object)
        whole[parts == 1] = self.packed[filled & (parts == 1)[..., None]]
        if (several := parts > 1).any():
            chosen = self.packed[filled & several[..., None]]
            whole[several] = summaries.join_points(chosen, offsets_of(parts[several]), thin)
        return Distributions(whole)

    def at(self, shares: Any) -> np.ndarray:
        """The points at these shares of the way through the sorted numbers."""
        return summaries.read_points(self.packed, summaries.BY_SHARE, shares)

    def take(self, positions: Any) -> np.ndarray:
        """The points at these positions. The k-th from the top is at `size - k`."""
        return summaries.read_points(self.packed, summaries.BY_POSITION, positions)

    def find(self, limits: Any) -> np.ndarray:
        """The first point that is not below each limit."""
        return summaries.read_points(self.packed, summaries.BY_VALUE, limits)

    def find_printed(self, limits: np.ndarray) -> np.ndarray:
        """As `find`, for values as they print: the float32 nearest to 2.8 lies just below 2.8."""
        found = self.find(limits)
        limits = np.broadcast_to(limits, found.shape)
        with np.errstate(over="ignore"):
            nearest = limits.astype(np.float32)
        # Only that value can print on the other side of the limit.
        is_low = nearest < limits
        near = self.take(found["position"] - is_low)
        doubts = (near["number"] == nearest) & ~self.is_whole[..., None]
        if not doubts.any():
            return found
        positions = found["position"].copy()
        is_below = as_printed(nearest[doubts]) < limits[doubts]
        positions[doubts] = near["position"][doubts] + is_below
        return self.take(positions)

    def commonest(self, count: int) -> np.ndarray:
        """The heaviest points, and then some with no weight. Ties go to the lower value."""
        return self.take(summaries.commonest(self.packed, count))

    def distance(self, others: Distributions) -> np.ndarray:
        """Kolmogorov and Smirnov's distance from `others`, which broadcast. 0 if one is empty."""
        return summaries.distances(self.packed, others.packed)

    def printed(self, found: np.ndarray) -> np.ndarray:
        """The values that a read found, as the doubles that they print as."""
        doubles, floats = found["number"].copy(), ~self.is_whole
        doubles[floats] = as_printed(doubles[floats].ravel()).reshape(-1, found.shape[-1])
        return doubles

    def printed_exactly(self, found: np.ndarray) -> np.ndarray:
        """As `printed`, in Python's own numbers, so that integers stay integers."""
        numbers = self.printed(found).astype(object)
        numbers[self.is_whole] = found["whole"][self.is_whole]
        return numbers


class QuantileSketches:
    """A mergeable summary of a distribution in each row, from which quantiles are read.

    Only summaries of like size are joined, as in a binary counter, to keep errors small.
    """

    def __init__(self, rows: int) -> None:
        self._levels = np.empty((rows, 1), object)

    def grow(self, rows: int) -> None:
        self._levels = np.vstack((self._levels, np.empty((rows, self._levels.shape[1]), object)))

    def add(self, rows: np.ndarray, packed: np.ndarray, level: int = 0) -> None:
        """Takes a thinned distribution, or None, for each of some distinct rows."""
        rows, packed = rows[filled := packed.astype(bool)], packed[filled]
        while len(rows):
            while level >= self._levels.shape[1]:
                self._levels = np.hstack((self._levels, np.empty((len(self._levels), 1), object)))
            held = self._levels[rows, level]
            carried = held.astype(bool)
            self._levels[rows, level] = np.where(carried, objects([None]), packed)
            if not carried.any():
                return
            pairs = Distributions(np.stack((held, packed), axis=1)[carried])
            rows, packed, level = rows[carried], pairs.joined(thin=True).packed, level + 1

    def merge(self, rows: np.ndarray, other: QuantileSketches, theirs: np.ndarray) -> None:
        for level, packed in enumerate(other._levels[theirs].T):
            self.add(rows, packed, level)

    def compact(self) -> None:
        """Joins the levels of each row into its highest."""
        if self._levels.shape[1] > 1:
            from_top = self._levels[:, ::-1].astype(bool).argmax(axis=1)
            whole = Distributions(self._levels).joined(thin=True).packed
            self._levels = np.empty_like(self._levels)
            self._levels[np.arange(len(whole)), -1 - from_top] = whole

    def distributions(self, rows: np.ndarray) -> Distributions:
        levels = Distributions(self._levels[rows])
        return levels[..., 0] if self._levels.shape[1] == 1 else levels.joined()
