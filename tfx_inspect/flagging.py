"""Finds every record behind a finding."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tfx_inspect.checks.grouping import Draft
from tfx_inspect.checks.run import run_checks
from tfx_inspect.engine.passes import Accumulator, Pass, Runner, run_on_threads, run_pass
from tfx_inspect.engine.record_set import RecordSet
from tfx_inspect.engine.selection import Filter, Selection
from tfx_inspect.errors import warn
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.kinds.registry import all_checks
from tfx_inspect.model.finding import CheckResult, Finding
from tfx_inspect.options.declarations import Options
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.scanning import scan_source
from tfx_inspect.util.printing import clipped

FLAGGED_AS = "flagged as"  # How the description of a filter for such records starts.


@dataclass(frozen=True)
class FlaggedScan:
    """The findings of some codes, from a scan that can give every record behind them."""

    scan: Scan
    drafts: list[Draft]
    skipped: list[CheckResult]

    def records(self, drafts: Sequence[Draft]) -> list[RecordSet]:
        """Those behind each draft. All that have a mask share one more pass."""
        scan = self.scan
        masks = {at: mask for at, draft in enumerate(drafts) if (mask := draft.mask)}
        sets = picked_by(scan.selection, [*masks.values()], scan.runner)[0] if masks else []
        picked = dict(zip(masks, sets, strict=True))
        return [
            RecordSet.union([picked.get(at, RecordSet()), *self._listed(draft)])
            for at, draft in enumerate(drafts)
        ]

    def warn_of_unflagged(self) -> None:
        """Warns of each check that did not run, and each finding that has no records behind it."""
        texts = [f"{check.code} was not checked. {check.reason}" for check in self.skipped]
        texts += [
            f"A {draft.finding.code} finding blames no records: {clipped(draft.finding.message)}"
            for draft in self.drafts
            if not draft.blames and draft.finding.code != "not-example"
        ]
        for text in texts:
            warn(text)

    def _listed(self, draft: Draft) -> list[RecordSet]:
        return [
            RecordSet.of_ids(seen.split, self.scan.logs[seen.split], seen.all_ids())
            for seen in draft.observations
            if seen.all_ids and seen.split is not None
        ]


def scan_for_codes(
    selection: Selection,
    options: Options,
    items: Collection[str],
    runner: Runner = run_on_threads,
    dropped: RecordSet | None = None,
) -> FlaggedScan:
    """Takes items of "code" or "code:feature", and gives the drafts in the order of their codes."""
    codes = list(dict.fromkeys(item.partition(":")[0] for item in items))
    checks = [check for check in all_checks() if check.code in codes]
    deep = options.deep or any(check.needs_pixels for check in checks)
    options = replace(options, sample_size=0, by=None, stratify=None, deep=deep, drop=tuple(items))
    scan = scan_source(
        selection.source, options, runner, selection.filters, frozenset(codes), dropped
    )
    drafts, results = run_checks(scan, checks)
    asked = (_asked_for(draft, items) for draft in drafts)
    return FlaggedScan(
        scan,
        sorted((d for d in asked if d.observations), key=lambda d: codes.index(d.finding.code)),
        [result for result in results if result.status == "skipped"],
    )


def _asked_for(draft: Draft, items: Collection[str]) -> Draft:
    code = draft.finding.code
    own = [s for s in draft.observations if code in items or f"{code}:{s.feature}" in items]
    return replace(draft, observations=own)


def drafts_like(finding: Finding, drafts: Sequence[Draft]) -> list[Draft]:
    """The same finding among new ones. Its figures may differ, since they are now exact."""
    if same := [draft for draft in drafts if draft.finding.message == finding.message]:
        return same
    alike = [
        draft
        for draft in drafts
        if set(draft.finding.features) == set(finding.features)
        and finding.split in (None, *(seen.split for seen in draft.observations))
    ]
    return [d for d in alike if finding.message.endswith(d.observations[0].advice)] or alike


class _PickedIds(Accumulator):
    """The ids of all the records that each mask picks."""

    def __init__(self, masks: Sequence[Filter], split: str) -> None:
        self._masks = masks
        self.ids = [[np.empty(0, np.int64)] for _ in masks]

    def add(self, batch: Batch) -> None:
        for mask, ids in zip(self._masks, self.ids, strict=True):
            ids.append(batch.ids[mask.keep(batch)])

    def seal(self) -> None:
        self._masks, self.ids = (), [[np.concatenate(ids)] for ids in self.ids]

    def merge(self, other: _PickedIds) -> None:
        for mine, theirs in zip(self.ids, other.ids, strict=True):
            mine += theirs


def picked_by(
    selection: Selection, masks: Sequence[Filter], runner: Runner = run_on_threads
) -> tuple[list[RecordSet], dict[str, list[PartLog]]]:
    """The selected records that each mask picks, and each split's logs."""
    selection = replace(selection, columns=(), masks=tuple(masks))
    summaries = run_pass(Pass("Finding records", selection, partial(_PickedIds, masks)), runner)
    sets = [
        RecordSet.union(
            RecordSet.of_ids(split, summary.logs, summary.accumulator.ids[at][0])
            for split, summary in summaries.items()
        )
        for at in range(len(masks))
    ]
    return sets, {split: summary.logs for split, summary in summaries.items()}
