"""The records that each of some masks picks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.measures.needs import Measure
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch


class Picked(Measure):
    """`hits` has an item for each mask. With `every`, it also keeps the id of every record."""

    sees_any_payload = True

    def __init__(self, masks: Sequence[Filter], every: bool) -> None:
        self.masks, self._every = masks, every
        self.hits = [RecordHits() for _ in masks]
        self._ids = [[np.empty(0, np.int64)] for _ in masks]

    def ids(self, position: int) -> np.ndarray:
        """All that one mask picked, in order."""
        return np.concatenate(self._ids[position])

    def add(self, batch: Batch) -> None:
        for mask, hits, kept in zip(self.masks, self.hits, self._ids, strict=True):
            if len(ids := batch.ids[mask.keep(batch)]):
                hits.add(ids)
                kept += [ids] if self._every else []

    def seal(self) -> None:
        self.masks = ()  # They can be large, and would travel back with every summary.

    def merge(self, other: Picked) -> None:
        for position, hits in enumerate(other.hits):
            self.hits[position].merge(hits)
            self._ids[position] += other._ids[position][1:]
