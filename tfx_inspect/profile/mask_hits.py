"""The records that each of some masks picks."""

from __future__ import annotations

from collections.abc import Sequence

from tfx_inspect.engine.passes import Accumulator
from tfx_inspect.engine.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.hits import RecordHits


class MaskHits(Accumulator):
    """`hits` has an item for each mask."""

    def __init__(self, masks: Sequence[Filter], split: str = "") -> None:
        self._masks = masks
        self.hits = [RecordHits() for _ in masks]

    def add(self, batch: Batch) -> None:
        for mask, hits in zip(self._masks, self.hits, strict=True):
            hits.add(batch.ids[mask.keep(batch)])

    def seal(self) -> None:
        self._masks = ()  # They can be large, and would travel back with every summary.

    def merge(self, other: MaskHits) -> None:
        for mine, theirs in zip(self.hits, other.hits, strict=True):
            mine.merge(theirs)
