"""Lists that are as long as each other in nearly every record, such as tokens and their tags."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tfx_inspect.profile.presample import Presample
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.hits import Cases, RecordHits
from tfx_inspect.util.names import PER_OBJECT_WORDS, words_in
from tfx_inspect.util.printing import counted

ListGroup = tuple[FeatureKey, ...]

AGREEMENT = 0.9
_MAX_LISTS = 64
_MIN_RECORDS = 10


def parallel_lists(presample: Presample, media: Collection[str]) -> tuple[ListGroup, ...]:
    """The groups that the presample shows. Boxes and pixels have checks of their own."""
    keys = [
        (name, sequence)
        for (name, sequence), shape in sorted(presample.shapes.features.items())
        if sequence
        or (shape.is_list and not shape.fixed_length and not words_in(name) & PER_OBJECT_WORDS)
        if sequence or name not in media or "bytes" in shape.kinds
    ][:_MAX_LISTS]
    lengths = {key: np.concatenate([_lengths(b, key) for b in presample.batches]) for key in keys}
    groups: list[list[FeatureKey]] = []
    for key in keys:
        alike = (g for g in groups if _go_together(lengths[g[0]], lengths[key], g[0][1] and key[1]))
        if group := next(alike, None):
            group.append(key)
        else:
            groups.append([key])
    return tuple(tuple(group) for group in groups if len(group) > 1)


def _go_together(one: np.ndarray, other: np.ndarray, are_steps: bool) -> bool:
    """Two lists that are mostly empty or single agree by chance, and so say nothing."""
    both = (one >= 0) & (other >= 0)
    one, other = one[both], other[both]
    if len(one) < _MIN_RECORDS or (one == other).mean() < AGREEMENT:
        return False
    lengths, counts = np.unique(one, return_counts=True)
    return counts.max() <= len(one) / 2 or (are_steps and lengths[counts.argmax()] > 1)


def _lengths(batch: Batch, key: FeatureKey) -> np.ndarray:
    """The values or steps in each record, or -1 where it lacks the feature."""
    lengths = np.full(len(batch), -1)
    if not key[1]:
        for column in batch.columns_for(key):
            lengths[column.rows] = column.lengths
    elif steps := batch.steps.get(key[0]):
        lengths[steps.rows] = steps.counts
    return lengths


def misfits(batch: Batch, group: ListGroup) -> Iterator[tuple[FeatureKey, np.ndarray, str]]:
    """Each list that is not as long as most of its group, its rows, and the first in words."""
    lengths = np.array([_lengths(batch, key) for key in group])
    middle = len(group) - 1 - ((lengths >= 0).sum(axis=0) - 1) // 2
    usual = np.sort(lengths, axis=0)[np.minimum(middle, len(group) - 1), np.arange(len(batch))]
    for key, own in zip(group, lengths, strict=True):
        if len(rows := np.flatnonzero((own != usual) & (own >= 0))):
            row = rows[0]
            other = group[int(np.argmax(lengths[:, row] == usual[row]))][0]
            size = counted(int(own[row]), "step" if key[1] else "value")
            yield key, rows, f"it has {size} and {other!r} has {usual[row]:,}"


class ListProfile:
    """The records in which each list is out of step with its group."""

    def __init__(self, groups: Sequence[ListGroup]) -> None:
        self._groups = groups
        self.cases: dict[FeatureKey, Cases] = {}

    def add(self, batch: Batch) -> None:
        for group in self._groups:
            for key, rows, first in misfits(batch, group):
                cases = Cases(RecordHits.of(batch.ids[rows]), first)
                self.cases.setdefault(key, Cases()).merge(cases)

    def merge(self, other: ListProfile) -> None:
        for key, cases in other.cases.items():
            self.cases.setdefault(key, Cases()).merge(cases)
