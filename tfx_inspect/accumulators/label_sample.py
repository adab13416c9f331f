"""A sample of records as columns of numbers, with as many of each class as there is room for."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

# A feature's name and whether it is a feature list, and perhaps one place in its lists.
SampleKey = tuple[str, bool] | tuple[str, bool, int]

_NO_CUTOFF = np.uint64(np.iinfo(np.uint64).max)


class LabelSample:
    """The classes take turns to give their record with the lowest key, until there are `size`.

    So a rare class is kept whole, and a label that is an amount gets a uniform sample. The result
    does not depend on how the work was divided.
    """

    def __init__(self, size: int, max_columns: int) -> None:
        self._size, self._max_columns = size, max_columns
        self.labels = np.empty(0)
        self.ids = np.empty(0, np.int64)
        self.columns: dict[SampleKey, np.ndarray] = {}  # NaN where a record has no value.
        self._keys = np.empty(0, np.uint64)

    def wanted(self, labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """The positions of those among new records that would enter the sample, in order."""
        new = np.flatnonzero(keys <= self._cutoffs(labels))
        chosen = self._chosen(np.append(self.labels, labels[new]), np.append(self._keys, keys[new]))
        return new[np.sort(chosen[chosen >= len(self.labels)]) - len(self.labels)]

    def add(
        self,
        labels: np.ndarray,
        keys: np.ndarray,
        ids: np.ndarray,
        columns: Mapping[SampleKey, np.ndarray],
    ) -> None:
        mine, theirs = np.full(len(self.labels), np.nan), np.full(len(labels), np.nan)
        labels, keys = np.append(self.labels, labels), np.append(self._keys, keys)
        kept = self._chosen(labels, keys)
        self.labels, self._keys, self.ids = labels[kept], keys[kept], np.append(self.ids, ids)[kept]
        every = sorted({**self.columns, **columns}, key=len)  # Whole features come first.
        self.columns = {
            key: np.concatenate((self.columns.get(key, mine), columns.get(key, theirs)))[kept]
            for key in every[: self._max_columns]
        }

    def merge(self, other: LabelSample) -> None:
        self.add(other.labels, other._keys, other.ids, other.columns)

    def _chosen(self, labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Positions in the order of their turns."""
        order = np.lexsort((keys, labels))
        turns = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
        return order[np.lexsort((keys[order], turns))[: self._size]]

    def _cutoffs(self, labels: np.ndarray) -> np.ndarray:
        """A key above which a record is sure to be turned away. It saves sorting most records."""
        if len(self.labels) < self._size:
            return np.full(len(labels), _NO_CUTOFF)
        classes, lasts, counts = np.unique(self.labels[::-1], return_index=True, return_counts=True)
        last_turn, last_key = counts.max() - 1, self._keys[-1]
        own = np.where(
            counts < last_turn, _NO_CUTOFF, np.maximum(self._keys[::-1][lasts], last_key)
        )
        places = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
        unseen = _NO_CUTOFF if last_turn else last_key
        return np.where(classes[places] == labels, own[places], unseen)
