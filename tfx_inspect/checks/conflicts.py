"""Checks for records that are equal but for their label."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.base import HARMLESS_SHARE, Check, Grouping, Observation
from tfx_inspect.checks.coincidence import ties_are_chance
from tfx_inspect.checks.masks import with_hashes
from tfx_inspect.checks.scope import Scope, skipped, with_label
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.hashes import Identity
from tfx_inspect.profile.scan import RecordKey, Scan
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sketches.keyed import pooled
from tfx_inspect.util.printing import counted, share_text

# If this share of the images or texts are repeats, each is meant to have several records.
_REPETITIVE = 0.3
# Features tie more than independent ones would, but mostly within a class.
_FEWER_TIES = 10
_PAIRS_SHOWN = 2


class Conflicts(NamedTuple):
    """The labelled records whose inputs, by one identity, also come with another label."""

    identity: Identity
    cases: dict[str, RecordHits]
    keys: np.ndarray
    pairs: tuple[RecordKey, ...]
    repeats: float  # The share of the records whose inputs an earlier one has.
    approximate: bool

    @property
    def records(self) -> int:
        return sum(hits.count for hits in self.cases.values())


def _conflicts(scan: Scan) -> Iterator[Observation]:
    found = [
        each
        for identity in scan.config.identities.inputs
        if (each := _conflicts_by(scan, identity)) and not _is_expected(scan, each)
    ]
    if not found or not scan.label:
        return
    worst = max(reversed(found), key=lambda each: each.records)
    names, label = worst.identity.names, scan.label
    what = "the same inputs" if worst.identity.inverted else f"the same {quoted_list(names)}"
    across = len({split for split, _ in worst.pairs}) > 1
    detail = (
        f"{'About ' if worst.approximate else ''}{counted(worst.records, 'record')} "
        f"({share_text(worst.records, label.records)}) have {what} as another record"
        f"{', some in another split' if across else ''}, but a different {label.quoted}."
    )
    severity: Severity = "warning" if worst.records >= HARMLESS_SHARE * label.records else "info"
    advice = "No model can get them all right. Correct the labels, or keep one record of each."
    if not scan.classes:
        severity, advice = "info", "Repeated measurements do that. Otherwise correct the labels."
    mask = with_hashes(worst.identity, worst.keys, having=label.name)
    for split, hits in worst.cases.items():
        yield Observation(
            split,
            label.name,
            hits,
            detail,
            advice,
            severity,
            worst.approximate,
            mask=mask,
            shown=worst.pairs,
        )


def _conflicts_by(scan: Scan, identity: Identity) -> Conflicts | None:
    table, splits, halvings = pooled([s.copies.inputs[identity] for s in scan.splits.values()])
    ordered = np.sort(table.keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return None
    rows = np.flatnonzero(np.isin(table.keys, repeated))
    rows = rows[np.argsort(table.keys[rows], kind="stable")]
    keys, tags = table.keys[rows], table.tags[rows]
    differing = np.flatnonzero((keys[1:] == keys[:-1]) & (tags[1:] != tags[:-1]))
    if not len(differing):
        return None
    blamed = np.sort(rows[np.isin(keys, keys[differing])])
    names, cases = list(scan.splits), {}
    for number in np.unique(splits[blamed]).tolist():
        hits = RecordHits.of(table.ids[blamed[splits[blamed] == number]], distinct=True)
        cases[names[number]] = RecordHits(hits.count << halvings, hits.ids)
    # Pairs that span splits are shown first, and otherwise the earliest.
    firsts, seconds = rows[differing], rows[differing + 1]
    best = np.lexsort((firsts, splits[firsts] == splits[seconds]))[:_PAIRS_SHOWN]
    shown = np.c_[firsts[best], seconds[best]].ravel()
    pairs = tuple((names[splits[row]], int(table.ids[row])) for row in shown)
    repeats = len(repeated) / len(ordered)
    return Conflicts(identity, cases, np.unique(keys[differing]), pairs, repeats, halvings > 0)


def _is_expected(scan: Scan, found: Conflicts) -> bool:
    if scan.config.options.identity:
        return False
    if not found.identity.inverted:
        return found.repeats > _REPETITIVE
    records = scan.records
    split = max(scan.splits.values(), key=lambda split: split.records)
    return ties_are_chance(split, found.identity, records**2 / 2 / _FEWER_TIES, found.records / 2)


def _with_inputs(scan: Scan) -> Scope:
    if not (scope := with_label(scan)).applies:
        return scope
    sketches = [each for split in scan.splits.values() for each in split.copies.inputs.values()]
    if not sketches:
        return skipped("The identity has no feature but the label.")
    if halvings := max(sketch.halvings for sketch in sketches):
        return Scope(True, f"Labels were compared for 1 in {1 << halvings:,} inputs.", notable=True)
    return scope


CHECKS = (
    Check(
        "label-conflict",
        196,
        "warning",
        "Equal inputs with different labels",
        _conflicts,
        Grouping(paired_records=True),
        _with_inputs,
    ),
)
