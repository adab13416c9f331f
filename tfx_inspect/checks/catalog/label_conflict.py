"""Equal inputs with different labels.

Why it hurts: No model can get them all right, and at least one of the labels is wrong.

Example: The same photo was labelled twice, once as a cat and once as a lynx.

Remedy: Correct the labels. Dropping takes all sides, which are what the count gives, since nothing
tells which is right.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hashes import Identity
from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.accumulators.keyed import KeyedRecords, pooled
from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.checks.base import Case, Check, Pair, Problem, Scope, skipped
from tfx_inspect.checks.common.copies import HARMLESS_SHARE, REPETITIVE_SHARE
from tfx_inspect.checks.common.distinct_records import DistinctRecords
from tfx_inspect.checks.common.equal_by_chance import spread_explains, ties_are_chance
from tfx_inspect.checks.common.identities import Identities, choose_identities
from tfx_inspect.checks.common.scopes import resting_on_label, with_label
from tfx_inspect.checks.common.tabulation import labels_of
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.classes import FEW_CLASSES, ClassCounts
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch

# Features tie more than independent ones would, but mostly within a class.
_MARGIN = 10
# Amounts are far apart from this many standard deviations of the label.
_FAR = 1.5
_RARE = 0.1  # Of the inputs that recur.
# Many whole numbers are an amount, and no class ids, if most that conflict are this near.
_NEAR = 0.2
_PAIRS_SHOWN = 2

CONFLICT = Problem(
    "conflict",
    "warning",
    "Records, images or texts are equal but for the label, in one split or several, beyond what "
    "coarse features explain. Under 0.1% of the records is a note.",
    "{about}{some} have the same {inputs} as another record{across}, but a different {feature}.",
    "No model can get them all right. Correct the labels, or keep one record of each.",
)
AMOUNTS = replace(
    CONFLICT,
    name="amounts",
    when="Equal inputs have labels that are amounts, and differ by over 1.5 standard deviations.",
    says=CONFLICT.says.replace("a different", "a very different"),
    advice="No model can get them all right. Unless a cause is missing from the inputs, correct "
    "the labels.",
    remedy="keep",
)


class LabelledInputs(Measure):
    """The labelled records under a hash of their inputs, tagged with their label.

    The tag is a hash, or the bits of a double if the label `is_number`.
    """

    def __init__(self, identities: Identities, exact: bool, is_number: bool) -> None:
        self._identities, self.is_number = identities, is_number
        self.by = {identity: KeyedRecords() for identity in identities.inputs}
        for records in self.by.values():
            records.is_bounded = not exact

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        identities = look.shared(choose_identities)
        shape = look.presample.shapes.features.get((str(look.config.label), False))
        is_number = bool(shape and "bytes" not in shape.kinds and not shape.is_list)
        return partial(cls, identities, look.config.exact, is_number) if identities.inputs else None

    def add(self, batch: Batch) -> None:
        hashes, labels = self._identities.hashes(batch), np.zeros(len(batch), np.uint64)
        labelled, found = hashes.for_identity(self._identities.label)
        is_labelled = np.zeros(len(batch), bool)
        if self.is_number:
            numbers = labels_of(batch, self._identities.label.names[0], one_hot=False)
            found = (numbers[labelled] + 0.0).view(np.uint64)
        labels[labelled], is_labelled[labelled] = found, True
        for identity, records in self.by.items():
            rows, keys = hashes.for_identity(identity)
            kept = is_labelled[rows]
            records.add(batch.ids[rows[kept]], keys[kept], labels[rows[kept]])

    def merge(self, other: LabelledInputs) -> None:
        for identity, records in self.by.items():
            records.merge(other.by[identity])


class _Conflicts(NamedTuple):
    """The labelled records whose inputs, by one identity, also come with another label."""

    identity: Identity
    ids: dict[str, np.ndarray]
    pairs: tuple[Pair, ...]
    halvings: int
    records: int  # All those that were compared.
    inputs: int  # Their distinct inputs.
    copies: int  # Those that have an earlier one's inputs and label.
    is_amount: bool
    is_rare: bool  # Few of the inputs that recur are in conflict.

    @property
    def blamed(self) -> int:
        return sum(map(len, self.ids.values())) << self.halvings


@resting_on_label
def find(scan: Scan) -> Iterator[Case]:
    measured = scan.measured(LabelledInputs)
    every = [_conflicts(scan, measured, identity) for identity in next(iter(measured.values())).by]
    found = [each for each in every if each.ids and not _is_expected(scan, each, every[0].copies)]
    if not found:
        return
    worst = max(reversed(found), key=lambda each: each.blamed)
    is_across = len({key[0] for pair in worst.pairs for key in pair}) > 1
    is_few = worst.blamed < HARMLESS_SHARE * scan.examples
    yield Case(
        AMOUNTS if worst.is_amount else CONFLICT,
        scan.config.label,
        {
            split: RecordHits(len(ids) << worst.halvings, ids[:MAX_HIT_IDS].tolist())
            for split, ids in worst.ids.items()
        },
        figures={
            "inputs": "inputs" if worst.identity.inverted else quoted_list(worst.identity.names),
            "across": ", some in another split" if is_across else "",
        },
        severity="info" if is_few or not (scan.classes or worst.is_amount) else None,
        approximate=worst.halvings > 0,
        lister=lambda split, _: worst.ids[split],
        shown=tuple(key for pair in worst.pairs for key in pair),
        pairs=worst.pairs,
    )


def _conflicts(
    scan: Scan, measured: Mapping[str, LabelledInputs], identity: Identity
) -> _Conflicts:
    table, splits, halvings = pooled([each.by[identity] for each in measured.values()])
    repeated, names = kernels.repeated_hashes(table.keys), list(measured)
    rows = np.flatnonzero(np.isin(table.keys, repeated) if len(repeated) else ())
    is_number = all(each.is_number for each in measured.values())
    numbers = table.tags.view(np.float64) if is_number else np.zeros(len(table.tags))
    rows = rows[np.lexsort((numbers[rows], table.keys[rows]))]
    keys, tags = table.keys[rows], table.tags[rows]
    differing = np.flatnonzero((keys[1:] == keys[:-1]) & (tags[1:] != tags[:-1]))
    # From each change of label, on to the highest label of the same inputs.
    ends = keys.searchsorted(keys[differing], "right") - 1 if is_number else differing + 1
    gaps = numbers[rows[ends]] - numbers[rows[differing]]
    deviation = _deviation(numbers) if len(gaps) else 0
    if is_amount := bool(deviation and _is_amount(scan, gaps / deviation)):
        differing, ends = differing[far := gaps > _FAR * deviation], ends[far]
    blamed = np.sort(rows[np.isin(keys, keys[differing])])
    ids = {names[n]: table.ids[blamed[splits[blamed] == n]] for n in np.unique(splits[blamed])}
    # Pairs that span splits are shown first, and otherwise the earliest.
    firsts, seconds = np.sort([rows[differing], rows[ends if is_amount else differing + 1]], axis=0)
    best = np.lexsort((firsts, splits[firsts] == splits[seconds]))[:_PAIRS_SHOWN]
    sides = (
        [(names[splits[r]], int(table.ids[r])) for r in side[best]] for side in (firsts, seconds)
    )
    pairs, copies = tuple(zip(*sides, strict=True)), len(rows) - len(np.unique(keys ^ mixed(tags)))
    is_rare = len(np.unique(keys[differing])) <= _RARE * len(np.unique(keys))
    inputs = len(table.keys) - len(repeated)
    return _Conflicts(
        identity, ids, pairs, halvings, len(table.keys), inputs, copies, is_amount, is_rare
    )


@np.errstate(over="ignore", invalid="ignore")
def _deviation(numbers: np.ndarray) -> float:
    return float(np.nan_to_num(numbers[np.isfinite(numbers)].std()))


def _is_amount(scan: Scan, gaps: np.ndarray) -> bool:
    """`gaps` are those between labels that conflict, in standard deviations."""
    return not scan.classes or (len(scan.classes.totals) > FEW_CLASSES and np.median(gaps) < _NEAR)


def _is_expected(scan: Scan, found: _Conflicts, copies: int) -> bool:
    """`copies` are those of whole records, which do not show that a text is meant to recur."""
    if scan.config.options.identity:
        return False
    if not found.identity.inverted:
        return found.inputs < (1 - REPETITIVE_SHARE) * (found.records - copies)
    split = max(scan.splits, key=lambda name: scan.splits[name].records)
    pairs = scan.records**2 / 2
    if found.is_amount and found.is_rare:  # Even repeats by chance agree, but for these few.
        return spread_explains(
            scan.splits[split], found.identity, pairs * _MARGIN, found.blamed / 2
        )
    return ties_are_chance(scan, split, found.identity, pairs, found.blamed / 2, _MARGIN)


def scope(scan: Scan) -> Scope:
    if not (labelled := with_label(scan)).applies:
        return labelled
    sketches = [s for each in scan.measured(LabelledInputs).values() for s in each.by.values()]
    if not sketches:
        return skipped("The identity has no feature but the label.")
    if halvings := max(sketch.halvings for sketch in sketches):
        return Scope(True, f"Labels were compared for 1 in {1 << halvings:,} inputs.", notable=True)
    return Scope()


_NEEDS = (LabelledInputs, ClassCounts, DistinctRecords)
CHECK = Check("label-conflict", __doc__, (CONFLICT, AMOUNTS), find, _NEEDS, scope)
