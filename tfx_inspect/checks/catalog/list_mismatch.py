"""Lists that go together but differ in length.

Why it hurts: They fail to stack, or each item gets another's label.

Example: A sentence has 12 tokens and 11 tags, because its writer skipped a tag that it did not
know.

Remedy: When an item is skipped or a list is cut, do the same to every list. Dropping is safe, since
nothing tells how the items pair up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import Cases, RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, with_features
from tfx_inspect.checks.common.images import fault_cases
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scan import Scan
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.util.names import PER_OBJECT_WORDS, words_in
from tfx_inspect.util.printing import counted

ListGroup = tuple[FeatureKey, ...]

# Lists go together if they agree in this share of the first records. Less will do for one that is
# named as a note on each item of another.
_AGREEMENT, _NAMED_AGREEMENT = 0.9, 0.5
_PER_ITEM_WORDS = {"tag", "tags", "label", "labels", "mask", "masks", "weights"}
_MAX_LISTS = 64
_MIN_RECORDS = 10

BOXES = Problem(
    "boxes",
    "error",
    "Boxes differ in number from their labels or masks.",
    "{feature} has box and label lists of unequal length in {records}: in the first, {first}.",
    "Boxes will fail to stack, or get the wrong labels. When a box is skipped, skip it in every "
    "list.",
)
PARALLEL = Problem(
    "parallel",
    "warning",
    "Lists that are equally long in 90% of the first records, such as tokens and their tags, are "
    "not so in others. For a list that is named like tags, labels or a mask, half will do.",
    "{feature} is not as long as the lists that it goes with in {some}: in the first, {first}.",
    "They will fail to stack, or be paired wrongly. When an item is skipped or a list is cut, do "
    "the same to every list.",
)


class Misfits(Measure):
    """The records in which each list is out of step with its group."""

    def __init__(self, groups: Sequence[ListGroup], untried: int) -> None:
        self.groups, self.untried = groups, untried
        self.cases: dict[FeatureKey, Cases] = {}

    @classmethod
    def planned(cls, look: FirstLook) -> Start:
        """Boxes and pixels are judged with their images."""
        media = {name for name, role in look.config.roles.items() if role.is_media}
        keys = [
            (name, sequence)
            for (name, sequence), shape in sorted(look.presample.shapes.features.items())
            if sequence
            or (shape.is_list and not shape.fixed_length and not words_in(name) & PER_OBJECT_WORDS)
            if sequence or name not in media or "bytes" in shape.kinds
        ]
        return partial(cls, _groups(look.presample, keys[:_MAX_LISTS]), len(keys[_MAX_LISTS:]))

    def add(self, batch: Batch) -> None:
        for group in self.groups:
            for key, rows, first in _misfits(batch, group):
                cases = Cases(RecordHits.of(batch.ids[rows]), first)
                self.cases.setdefault(key, Cases()).merge(cases)

    def merge(self, other: Misfits) -> None:
        for key, cases in other.cases.items():
            self.cases.setdefault(key, Cases()).merge(cases)


def find(scan: Scan) -> Iterator[Case]:
    of_boxes = [case for case, _ in fault_cases(scan, {ImageFault.UNEQUAL_LISTS: BOXES})]
    yield from of_boxes
    measured = scan.measured(Misfits)
    for group in next(iter(measured.values())).groups:
        for key in (key for key in group if scan.config.options.wants(key[0])):
            found = {
                split: each.cases[key] for split, each in measured.items() if key in each.cases
            }
            hits = {split: each.hits for split, each in found.items()}
            if hits and all(hits != case.hits for case in of_boxes):
                mask = Filter(partial(_is_misfit, group, key), features=[name for name, _ in group])
                yield Case(
                    PARALLEL, key[0], hits, mask, {"first": next(iter(found.values())).first}
                )


def scope(scan: Scan) -> Scope:
    if not any(each.untried for each in scan.measured(Misfits).values()):
        return with_features(scan)
    return Scope(True, f"Lengths were compared among only the first {_MAX_LISTS} lists.", True)


def _groups(presample: Presample, keys: list[FeatureKey]) -> tuple[ListGroup, ...]:
    lengths = {key: np.concatenate([_lengths(b, key) for b in presample.batches]) for key in keys}

    def agreement(group: list[FeatureKey], key: FeatureKey) -> float:
        return _agreement(lengths[group[0]], lengths[key], are_steps=group[0][1] and key[1])

    groups: list[list[FeatureKey]] = []
    for key in keys:
        if group := next((g for g in groups if agreement(g, key) >= _AGREEMENT), None):
            group.append(key)
        else:
            groups.append([key])
    for alone in [g for g in groups if len(g) == 1 and words_in(g[0][0]) & _PER_ITEM_WORDS]:
        others = [group for group in groups if group and group is not alone]
        best = max(others, key=lambda group: agreement(group, alone[0]), default=None)
        if len(alone) == 1 and best and agreement(best, alone[0]) > _NAMED_AGREEMENT:
            best.append(alone.pop())
    return tuple(tuple(group) for group in groups if len(group) > 1)


def _agreement(one: np.ndarray, other: np.ndarray, are_steps: bool) -> float:
    """The share of equal lengths. Lists that are mostly empty or single agree by chance."""
    both = (one >= 0) & (other >= 0)
    one, other = one[both], other[both]
    if len(one) < _MIN_RECORDS or (share := float((one == other).mean())) <= _NAMED_AGREEMENT:
        return 0
    lengths, counts = np.unique(one, return_counts=True)
    is_varied = counts.max() <= len(one) * (1 / 2 if share >= _AGREEMENT else 1 / 4)
    is_long = share >= _AGREEMENT and are_steps and lengths[counts.argmax()] > 1
    return share if is_varied or is_long else 0


def _lengths(batch: Batch, key: FeatureKey) -> np.ndarray:
    """The values or steps in each record, or -1 where it lacks the feature."""
    lengths = np.full(len(batch), -1)
    if not key[1]:
        for column in batch.columns_for(key):
            lengths[column.rows] = column.lengths
    elif steps := batch.steps.get(key[0]):
        lengths[steps.rows] = steps.counts
    return lengths


def _misfits(batch: Batch, group: ListGroup) -> Iterator[tuple[FeatureKey, np.ndarray, str]]:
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


def _is_misfit(group: ListGroup, key: FeatureKey, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for found, rows, _ in _misfits(batch, group):
        mask[rows] |= found == key
    return mask


CHECK = Check("list-mismatch", __doc__, (BOXES, PARALLEL), find, (Extra.ROLES, Misfits), scope)
