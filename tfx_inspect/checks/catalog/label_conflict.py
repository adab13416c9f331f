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
from tfx_inspect.checks.common.equal_by_chance import ties_are_chance
from tfx_inspect.checks.common.identities import Identities, choose_identities
from tfx_inspect.checks.common.scopes import with_label
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.classes import ClassCounts
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import Batch

# Features tie more than independent ones would, but mostly within a class.
_FEWER_TIES = 10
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
    severity="info",
    when="The label that differs is an amount.",
    advice="Repeated measurements do that. Otherwise correct the labels.",
    remedy="keep",
)


class LabelledInputs(Measure):
    """The labelled records under a hash of their inputs, tagged with one of their label."""

    def __init__(self, identities: Identities, exact: bool) -> None:
        self._identities = identities
        self.by = {identity: KeyedRecords() for identity in identities.inputs}
        for records in self.by.values():
            records.is_bounded = not exact

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        identities = look.shared(choose_identities)
        return partial(cls, identities, look.config.exact) if identities.inputs else None

    def add(self, batch: Batch) -> None:
        hashes, labels = self._identities.hashes(batch), np.zeros(len(batch), np.uint64)
        labelled, found = hashes.for_identity(self._identities.label)
        labels[labelled] = found
        for identity, records in self.by.items():
            rows, keys = hashes.for_identity(identity)
            kept = labels[rows] != 0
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

    @property
    def blamed(self) -> int:
        return sum(map(len, self.ids.values())) << self.halvings


def find(scan: Scan) -> Iterator[Case]:
    measured = scan.measured(LabelledInputs)
    every = [_conflicts(measured, identity) for identity in next(iter(measured.values())).by]
    found = [each for each in every if each.ids and not _is_expected(scan, each, every[0].copies)]
    if not found:
        return
    worst = max(reversed(found), key=lambda each: each.blamed)
    is_across = len({key[0] for pair in worst.pairs for key in pair}) > 1
    is_few = worst.blamed < HARMLESS_SHARE * scan.examples
    yield Case(
        CONFLICT if scan.classes else AMOUNTS,
        scan.config.label,
        {
            split: RecordHits(len(ids) << worst.halvings, ids[:MAX_HIT_IDS].tolist())
            for split, ids in worst.ids.items()
        },
        figures={
            "inputs": "inputs" if worst.identity.inverted else quoted_list(worst.identity.names),
            "across": ", some in another split" if is_across else "",
        },
        severity="info" if is_few else None,
        approximate=worst.halvings > 0,
        lister=lambda split, _: worst.ids[split],
        shown=tuple(key for pair in worst.pairs for key in pair),
        pairs=worst.pairs,
    )


def _conflicts(measured: Mapping[str, LabelledInputs], identity: Identity) -> _Conflicts:
    table, splits, halvings = pooled([each.by[identity] for each in measured.values()])
    ordered, names = np.sort(table.keys), list(measured)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    rows = np.flatnonzero(np.isin(table.keys, repeated) if len(repeated) else ())
    rows = rows[np.argsort(table.keys[rows], kind="stable")]
    keys, tags = table.keys[rows], table.tags[rows]
    differing = np.flatnonzero((keys[1:] == keys[:-1]) & (tags[1:] != tags[:-1]))
    blamed = np.sort(rows[np.isin(keys, keys[differing])])
    ids = {names[n]: table.ids[blamed[splits[blamed] == n]] for n in np.unique(splits[blamed])}
    # Pairs that span splits are shown first, and otherwise the earliest.
    firsts, seconds = rows[differing], rows[differing + 1]
    best = np.lexsort((firsts, splits[firsts] == splits[seconds]))[:_PAIRS_SHOWN]
    sides = (
        [(names[splits[r]], int(table.ids[r])) for r in side[best]] for side in (firsts, seconds)
    )
    pairs, copies = tuple(zip(*sides, strict=True)), len(rows) - len(np.unique(keys ^ mixed(tags)))
    return _Conflicts(
        identity, ids, pairs, halvings, len(ordered), len(ordered) - len(repeated), copies
    )


def _is_expected(scan: Scan, found: _Conflicts, copies: int) -> bool:
    """`copies` are those of whole records, which do not show that a text is meant to recur."""
    if scan.config.options.identity:
        return False
    if not found.identity.inverted:
        return found.inputs < (1 - REPETITIVE_SHARE) * (found.records - copies)
    split = max(scan.splits.values(), key=lambda split: split.records)
    pairs = scan.records**2 / 2 / _FEWER_TIES
    return ties_are_chance(split, found.identity, pairs, found.blamed / 2)


def scope(scan: Scan) -> Scope:
    if not (labelled := with_label(scan)).applies:
        return labelled
    sketches = [s for each in scan.measured(LabelledInputs).values() for s in each.by.values()]
    if not sketches:
        return skipped("The identity has no feature but the label.")
    if halvings := max(sketch.halvings for sketch in sketches):
        return Scope(True, f"Labels were compared for 1 in {1 << halvings:,} inputs.", notable=True)
    return Scope()


_NEEDS = (LabelledInputs, ClassCounts)
CHECK = Check("label-conflict", __doc__, (CONFLICT, AMOUNTS), find, _NEEDS, scope)
