"""Checks for images and texts that are nearly the same, within a split or between splits."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.base import HARMLESS_SHARE, Check, Grouping, Observation
from tfx_inspect.checks.masks import with_hashes
from tfx_inspect.checks.repeats import RUINED_SHARE, TOO_FEW, with_all_content
from tfx_inspect.checks.scope import Scope, combined_scope, skipped, with_features, with_splits
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.hashes import Identity
from tfx_inspect.profile.scan import RecordKey, Scan
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sketches.keyed import pooled
from tfx_inspect.sketches.likeness import Likenesses
from tfx_inspect.util.printing import counted, share_text

_PAIRS_SHOWN = 2


class NearCopies(NamedTuple):
    """The records of one split that one method found. `tags` hash their exact contents."""

    ids: np.ndarray
    tags: np.ndarray
    pairs: tuple[RecordKey, ...]
    how: str
    halvings: int


def _near_copies(scan: Scan, across: bool) -> Iterator[Observation]:
    for name in scan.config.identities.content:
        sketches = _sketches(scan, name)
        by_method = [
            _found(dict(zip(sketches, each, strict=True)), across)
            for each in zip(*sketches.values(), strict=True)
        ]
        for split in sketches:
            if found := [method[split] for method in by_method if split in method]:
                yield _observation(scan, name, split, found, across)


def _sketches(scan: Scan, name: str) -> dict[str, list[Likenesses]]:
    """Each split's sketch by each method, the main split first."""
    splits = sorted(scan.splits, key=lambda split: split != scan.main_split)
    accumulators = {split: scan.splits[split].accumulators.get(name) for split in splits}
    return {split: each.likenesses() for split, each in accumulators.items() if each}


def _found(sketches: dict[str, Likenesses], across: bool) -> dict[str, NearCopies]:
    """Exact copies count as one content, which belongs to the first split that has it."""
    names, method = list(sketches), next(iter(sketches.values()))
    table, splits, halvings = pooled(list(sketches.values()))
    contents = np.sort(np.unique(table.tags, return_index=True)[1])
    earlier, later = contents[method.near_copies(table.take(contents))].T
    in_training = (splits[earlier] == 0) & (splits[later] > 0)
    alone = (splits[earlier] == splits[later]) & ~np.isin(later, later[in_training])
    found = {}
    for number, name in enumerate(names):
        picked = in_training if across else alone & (splits[later] == number)
        tags = table.tags[later[picked]]
        rows = np.flatnonzero((splits == number) & np.isin(table.tags, tags))
        if len(rows):
            own = np.flatnonzero(picked & (splits[later] == number))
            own = own[np.unique(later[own], return_index=True)[1][:_PAIRS_SHOWN]]
            shown = np.c_[earlier[own], later[own]].ravel()
            pairs = tuple((names[splits[row]], int(table.ids[row])) for row in shown)
            found[name] = NearCopies(table.ids[rows], tags, pairs, method.how, halvings)
    return found


def _observation(
    scan: Scan, name: str, split: str, found: list[NearCopies], across: bool
) -> Observation:
    halvings = max(each.halvings for each in found)
    hits = RecordHits.of(np.unique(np.concatenate([each.ids for each in found])), distinct=True)
    hits.count = max(hits.count, *(len(each.ids) << each.halvings for each in found))
    fullest = max(found, key=lambda each: len(each.ids))
    records = scan.splits[split].records
    where = f"In {split!r}, " if len(scan.splits) > 1 else ""
    detail = (
        f"{where}{'about ' if halvings else ''}{counted(hits.count, 'record')} "
        f"({share_text(hits.count, records)}) {('has', 'have')[hits.count > 1]} the same {name!r} "
        f"as {f'a record in {scan.main_split!r}' if across else 'an earlier one'}, {fullest.how}."
    )
    severity: Severity = "warning"
    advice = (
        f"Metrics on {split!r} will look better than they are. Keep each original and its "
        "copies in one split."
        if across
        else "Such copies weigh more in training. Unless they are meant, keep one of each."
    )
    if hits.count < HARMLESS_SHARE * records:
        severity, advice = "info", TOO_FEW
    return Observation(
        split,
        name,
        hits,
        detail[0].upper() + detail[1:],
        advice,
        severity,
        halvings > 0,
        mask=with_hashes(Identity((name,)), np.concatenate([each.tags for each in found])),
        shown=fullest.pairs,
        rank=1 if across and hits.count >= RUINED_SHARE * records else None,
    )


def _with_content(scan: Scan) -> Scope:
    content = [name for name in scan.config.identities.content if _sketches(scan, name)]
    if not content:
        return combined_scope(with_features(scan), skipped("There are no images or texts."))
    sketches = [s for name in content for own in _sketches(scan, name).values() for s in own]
    limit = Scope()
    if not scan.config.thorough:
        reason = "Edited texts and re-encoded images are compared only with deep=True or --deep."
        limit = Scope(bool(sketches), reason, notable=True)
    elif not sketches:
        limit = skipped("There are no images or texts but masks.")
    elif halvings := max(sketch.halvings for sketch in sketches):
        limit = Scope(True, f"Near-copies were looked for in 1 in {1 << halvings:,} records.", True)
    return combined_scope(limit, with_all_content(scan))


CHECKS = (
    Check(
        "near-overlap",
        192,
        "warning",
        "Images or texts with a near-copy in training",
        partial(_near_copies, across=True),
        Grouping(per_split=True, add_features=False, paired_records=True),
        lambda scan: combined_scope(with_splits(scan), _with_content(scan)),
    ),
    Check(
        "near-duplicates",
        205,
        "warning",
        "Images or texts that are nearly the same",
        partial(_near_copies, across=False),
        Grouping(add_features=False, paired_records=True),
        _with_content,
    ),
)
