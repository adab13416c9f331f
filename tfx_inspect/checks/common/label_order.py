"""The order of the label in a split: how often neighbours share it.

Neighbours are compared with chance by Cohen's kappa and the runs test. So are records further
apart, which tells long clumps from those that any shuffle buffer breaks up. A label that is an
amount goes by the steps between neighbours. Files are taken in the order of their names.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from tfx_inspect.accumulators.adjacent import FAR, Adjacency
from tfx_inspect.checks.common.tabulation import labels_of
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.records.batch import Batch

# Clumping runs from 0, as after a shuffle, to 1, where the label never changes.
CLUMPED = 0.5

_DEVIATIONS = 5
_MIN_CHANGES = 12


class LabelOrder(Measure):
    """How alike the labels of neighbouring records are."""

    def __init__(self, label: str, one_hot: bool) -> None:
        self._label, self._one_hot = label, one_hot
        self.neighbours = Adjacency()

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        config = look.config
        return None if config.label is None else partial(cls, config.label, config.one_hot)

    def add(self, batch: Batch) -> None:
        labels = labels_of(batch, self._label, self._one_hot)
        if len(rows := np.flatnonzero(np.isfinite(labels))):
            self.neighbours.add(labels[rows], batch.ids[rows])

    def seal(self) -> None:
        self.neighbours.values.seal()

    def merge(self, other: LabelOrder) -> None:
        self.neighbours.merge(other.neighbours)

    def clumping(self, far: bool = False) -> tuple[float, float]:
        """Cohen's kappa for neighbours, and their agreement over chance's. 0 if it may be chance.

        The variance is that of the runs test, for any number of classes.
        """
        order = self.neighbours
        pairs = order.count - (FAR if far else 1)
        repeats = order.far_repeats if far else order.repeats
        if pairs <= 0:
            return 0, 0
        shares = order.values.points().weights / order.count
        squares, cubes = float((shares**2).sum()), float((shares**3).sum())
        chance = max((squares * order.count - 1) / (order.count - 1), 1 / pairs)
        deviation = math.sqrt(pairs * max(squares - 2 * cubes + squares**2, 0))
        is_few = pairs * (1 - chance) < _MIN_CHANGES
        if is_few or repeats - pairs * chance <= _DEVIATIONS * deviation + 2:
            return 0, 0
        return (repeats / pairs - chance) / (1 - chance), repeats / pairs / chance
