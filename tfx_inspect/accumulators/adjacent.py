"""How alike the neighbours in a stream of numbers are."""

from __future__ import annotations

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.accumulators.numbers import NumberProfile

# A prime, so that classes which take turns do not line up at this distance.
FAR = 37


class Adjacency:
    """How many values equal the one before, equal the one FAR before, or rise, and their steps."""

    def __init__(self) -> None:
        self.values = NumberProfile()
        self.count = 0
        self.changes = RecordHits()  # Some records whose value differs from the one before.
        self._counts = np.zeros(4)
        self._head = self._tail = np.empty(0)

    @property
    def repeats(self) -> int:
        return int(self._counts[0])

    @property
    def far_repeats(self) -> int:
        return int(self._counts[1])

    @property
    def rises(self) -> int:
        return int(self._counts[2])

    def relative_step(self) -> float:
        """The mean step between neighbours, over that between any two values."""
        points = self.values.points()
        below = np.cumsum(points.weights)[:-1] / points.total
        usual = 2 * float(np.diff(np.arcsinh(points.values.astype(float))) @ (below * (1 - below)))
        return float(self._counts[3]) / (self.count - 1) / usual if usual else 1.0

    def add(self, values: np.ndarray, ids: np.ndarray) -> None:
        before = self._tail[-1:] if self.count else [np.nan]
        self.changes.add(ids[np.diff(values, prepend=before) != 0])
        self.values.add(values)
        self._join(len(values), _counts(values), values[:FAR], values[-FAR:])

    def merge(self, other: Adjacency) -> None:
        self.changes.merge(other.changes)
        self.values.merge(other.values)
        self._join(other.count, other._counts, other._head, other._tail)

    def _join(self, count: int, counts: np.ndarray, head: np.ndarray, tail: np.ndarray) -> None:
        across = _counts(np.concatenate((self._tail, head))) - _counts(self._tail) - _counts(head)
        self.count += count
        self._counts += counts + across
        self._head = np.concatenate((self._head, head))[:FAR]
        self._tail = np.concatenate((self._tail, tail))[-FAR:]


def _counts(values: np.ndarray) -> np.ndarray:
    pairs = values[1:] == values[:-1], values[FAR:] == values[:-FAR], values[1:] > values[:-1]
    # On this scale a heavy tail does not outweigh all other steps.
    steps = np.abs(np.diff(np.arcsinh(values))).sum()
    return np.array([*map(np.count_nonzero, pairs), steps])
