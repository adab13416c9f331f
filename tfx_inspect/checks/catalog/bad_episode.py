"""RLDS episodes that are cut short, or whose flags are out of place.

Why it hurts: Trainers cut steps into windows and returns by these flags, so transitions run across
episodes. An episode of two steps is mostly a recording that failed, and may be shorter than a
window.

Example: 98 episodes have 30 to 40 steps, and two have 2.

Remedy: Look at the episodes, and drop those that failed. Write `is_first` on the first step alone,
`is_last` on the last alone, and `is_terminal` on no other than the last.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, uncounted
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column

_FIRST, _LAST, _TERMINAL = _FLAGS = ("steps/is_first", "steps/is_last", "steps/is_terminal")
_PLACES = {
    _FIRST: "1 on the first step alone",
    _LAST: "1 on the last step alone",
    _TERMINAL: "0 before the last step",
}
_MIN_EPISODES = 20
# Short episodes are at most this share, and the next has this many times their steps.
_FEW, _TIMES = 0.1, 4

SHORT = Problem(
    "short",
    "warning",
    f"Up to {_FEW:.0%} of the episodes have under 1/{_TIMES} of the steps of any other.",
    "{some} {count:is an episode|are episodes} of at most {steps:#step}, where the others have "
    "{shortest} to {longest}.",
    "Their recording probably failed. Look at them, and drop those that did.",
)
MISPLACED = Problem(
    "misplaced-flag",
    "warning",
    "`is_first`, `is_last` or `is_terminal` is set on the wrong step, or is not set on its own.",
    "{feature} is not {where} in {some}.",
    "Trainers find the ends of an episode by it. Correct the writer: the steps may well be sound.",
    "keep",
)


class MisplacedFlags(Measure):
    """The episodes in which each flag is out of place."""

    def __init__(self) -> None:
        self.hits = {name: RecordHits() for name in _FLAGS}

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        return cls if (_FIRST, False) in look.presample.shapes.features else None

    def add(self, batch: Batch) -> None:
        for name, hits in self.hits.items():
            hits.add(batch.ids[_is_misplaced(name, batch)])

    def merge(self, other: MisplacedFlags) -> None:
        for name, hits in self.hits.items():
            hits.merge(other.hits[name])


def find(scan: Scan) -> Iterator[Case]:
    measured = scan.measured(MisplacedFlags)
    for name in filter(scan.features.named, _FLAGS):
        hits = {split: each.hits[name] for split, each in measured.items() if each.hits[name]}
        mask = Filter(partial(_is_misplaced, name), features=[name])
        yield Case(MISPLACED, name, hits, mask, {"where": _PLACES[name]})
    if first := scan.features.named(_FIRST):
        yield from _short(first)


def _short(first: ScannedFeature) -> Iterator[Case]:
    counts = [profile.counts() for profile in first.splits.values() if profile.present]
    for each in counts:
        each.flush()
    parts = [each.points() for each in counts if each.count]
    if not parts or (points := parts[0].joined(*parts[1:])).total < _MIN_EPISODES:
        return
    steps, is_few = points.values, points.weights.cumsum()[:-1] <= _FEW * points.total
    for at in np.flatnonzero(is_few & (steps[1:] > _TIMES * np.maximum(steps[:-1], 1)))[-1:]:
        most = steps.item(at)
        mask = Filter(partial(_has_at_most, most), features=[_FIRST])
        figures = {"steps": most, "shortest": steps.item(at + 1), "longest": steps.item(-1)}
        yield Case(SHORT, _FIRST, uncounted(first.splits), mask, figures)


def _flags(batch: Batch, name: str) -> Iterator[Column]:
    return (column for column in batch.columns_for((name, False)) if column.kind == "int")


def _is_misplaced(name: str, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in _flags(batch, name):
        is_set, filled = column.values != 0, column.lengths > 0
        own = column.offsets[:-1][filled] if name == _FIRST else column.offsets[1:][filled] - 1
        is_wrong = is_set.copy()
        is_wrong[own] = False if name == _TERMINAL else ~is_set[own]
        mask[column.rows_of(np.flatnonzero(is_wrong))] = True
    return mask


def _has_at_most(steps: int, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in _flags(batch, _FIRST):
        mask[column.rows[column.lengths <= steps]] = True
    return mask


def scope(scan: Scan) -> Scope:
    return (
        Scope() if scan.measured(MisplacedFlags) else skipped("The records are no RLDS episodes.")
    )


CHECK = Check(
    "bad-episode",
    __doc__,
    (SHORT, MISPLACED),
    find,
    (MisplacedFlags,),
    scope,
    merge_from=2,
    adds_counts=False,
)
