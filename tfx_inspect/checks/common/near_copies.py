"""The search for images and texts that are nearly the same, within a split or between splits.

Exact copies count as one record here, so that they are reported once, as `duplicates`.

    Content                       Compared by                           A near-copy has
    Text of 3 tokens, 20 bytes    a hash of its lower-case tokens       the same tokens
    Text of 12 tokens (deep)      64 MinHashes of pairs, in 16 bands    a Jaccard index of 0.7
    Image of 16 pixels (deep)     a grey miniature, in 12 bands         a concordance of 0.996

A clip is compared by its middle frame.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.accumulators.keyed import Keyed, pooled
from tfx_inspect.accumulators.likeness import Likenesses
from tfx_inspect.checks.base import Case, Pair, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.copies import HARMLESS_SHARE, RUINED_SHARE, with_all_content
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records import kernels

NEEDS = (Extra.ROLES, Extra.LIKENESSES)

_PAIRS_SHOWN = 2


class _Matches(NamedTuple):
    """What one method found. `earlier` and `later` are rows of the table, in pairs."""

    table: Keyed
    splits: np.ndarray  # Each row's place in `names`.
    names: list[str]
    earlier: np.ndarray
    later: np.ndarray
    how: str
    halvings: int

    def ids(self, split: str, gone: Mapping[str, np.ndarray]) -> np.ndarray:
        """The split's records that are a near-copy of one that is not `gone`."""
        if not len(self.later):
            return self.table.ids[:0]
        table, stays = self.table, np.ones(len(self.splits), bool)
        for number, name in enumerate(self.names):
            stays &= (self.splits != number) | ~np.isin(table.ids, gone.get(name, ()))
        has_original = np.isin(table.tags[self.earlier], table.tags[stays])
        tags = table.tags[self.later[has_original]]
        return table.ids[(self.splits == self.names.index(split)) & np.isin(table.tags, tags)]

    def pairs(self, split: str) -> tuple[Pair, ...]:
        own = np.flatnonzero(self.splits[self.later] == self.names.index(split))
        own = own[np.unique(self.later[own], return_index=True)[1][:_PAIRS_SHOWN]]
        firsts, twins = (
            [(self.names[self.splits[row]], int(self.table.ids[row])) for row in rows[own]]
            for rows in (self.earlier, self.later)
        )
        return tuple(zip(firsts, twins, strict=True))


def near_copies(many: Problem, few: Problem, across: bool, scan: Scan) -> Iterator[Case]:
    """A case for each feature and split. With `across`, of the near-copies of training records."""
    for name in scan.config.content:
        sketches = _sketches(scan, name)
        methods = [_matched(list(sketches), each) for each in zip(*sketches.values(), strict=True)]
        for split in sketches:
            own = [_for_split(method, split, across) for method in methods]
            found = [(each, ids) for each in own if len(ids := each.ids(split, {}))]
            if not found:
                continue
            hits = RecordHits.of(_all_ids(own, split, {}), distinct=True)
            hits.count = max(hits.count, *(len(ids) << each.halvings for each, ids in found))
            fullest, records = max(found, key=lambda f: len(f[1]))[0], scan.splits[split].records
            yield Case(
                few if hits.count < HARMLESS_SHARE * records else many,
                name,
                {split: hits},
                figures={"how": fullest.how},
                approximate=any(each.halvings for each, _ in found),
                lister=partial(_all_ids, own),
                shown=tuple(key for pair in fullest.pairs(split) for key in pair),
                pairs=fullest.pairs(split),
                urgent=across and hits.count >= RUINED_SHARE * records,
            )


def _all_ids(methods: list[_Matches], split: str, gone: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.unique(np.concatenate([method.ids(split, gone) for method in methods]))


def _sketches(scan: Scan, name: str) -> dict[str, list[Likenesses]]:
    """Each split's sketch by each method, the main split first."""
    splits = sorted(scan.splits, key=lambda split: split != scan.main_split)
    accumulators = {split: scan.splits[split].accumulators.get(name) for split in splits}
    return {split: each.likenesses() for split, each in accumulators.items() if each}


def _matched(names: list[str], sketches: tuple[Likenesses, ...]) -> _Matches:
    """Exact copies count as one content, which belongs to the first split that has it."""
    table, splits, halvings = pooled(sketches)
    contents = kernels.group_keys(table.tags)[1]
    earlier, later = contents[sketches[0].near_copies(table.take(contents))].T
    return _Matches(table, splits, names, earlier, later, sketches[0].how, halvings)


def _for_split(found: _Matches, split: str, across: bool) -> _Matches:
    first, second = found.splits[found.earlier], found.splits[found.later]
    picked = (first == 0) & (second > 0)
    if not across:
        is_alone = ~np.isin(found.later, found.later[picked])
        picked = is_alone & (first == second) & (second == found.names.index(split))
    return found._replace(earlier=found.earlier[picked], later=found.later[picked])


def with_content(scan: Scan) -> Scope:
    content = [name for name in scan.config.content if _sketches(scan, name)]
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
