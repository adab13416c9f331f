"""The light passes over every record: for counts, for the features' shapes, and for a sample."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from tfx_inspect.accumulators.group_counts import GroupCounts, commonest, group_names
from tfx_inspect.accumulators.sample import Sample
from tfx_inspect.accumulators.stratified import new_sample
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.formats.base import PartLog
from tfx_inspect.passes.driver import A, Accumulator, Pass, Summary, run_pass
from tfx_inspect.passes.fetch import Locator
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.stream import OnFaults
from tfx_inspect.passes.verification import verification_of
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.membership import Group
from tfx_inspect.records.stored import StoredRecord

MAX_COUNTED_GROUPS = 10_000


@dataclass
class FullPassSummary(Accumulator):
    """The count, bytes and shapes of some records, with the logs of reading them."""

    records: int = 0
    size: int = 0
    shapes: Shapes = field(default_factory=Shapes)
    logs: list[PartLog] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        self.records += len(batch)
        self.size += int(batch.sizes.sum())
        self.shapes.add(batch)

    def merge(self, other: FullPassSummary) -> None:
        self.records += other.records
        self.size += other.size
        self.shapes.merge(other.shapes)


def read_all(selection: Selection, on_faults: OnFaults) -> FullPassSummary:
    whole = FullPassSummary()
    for summary in _read(selection, on_faults, lambda split: FullPassSummary()).values():
        whole.merge(summary.accumulator)
        whole.logs += summary.logs
    return whole


def count_records(selection: Selection, on_faults: OnFaults) -> dict[str, int]:
    """By split. It decodes only what the filters need."""
    summaries = _read(replace(selection, columns=()), on_faults, lambda split: FullPassSummary())
    return {split: summary.accumulator.records for split, summary in summaries.items()}


def count_groups(selection: Selection, on_faults: OnFaults, by: str) -> dict[str, dict[str, int]]:
    """The records in each split with each value. Past MAX_COUNTED_GROUPS, the rarer are "other"."""

    def counts_of(kept: frozenset[Group] | None) -> dict[str, GroupCounts]:
        summaries = _read(
            replace(selection, columns=(by,)), on_faults, lambda _: GroupCounts(by, kept)
        )
        return {split: summary.accumulator for split, summary in summaries.items()}

    splits = counts_of(None)
    if kept := commonest(splits.values(), MAX_COUNTED_GROUPS):
        splits = counts_of(kept)
    elif by == "_file":  # An empty file is what the user may be looking for.
        for split, files in selection.source.splits.items():
            splits[split].counts.update(dict.fromkeys((file.path for file in files.files), 0))
    totals: Counter[Group] = Counter()
    for each in splits.values():
        totals.update(each.counts)
    names = group_names(totals, by)
    return {
        split: {name: each.counts[group] for group, name in names.items() if group in each.counts}
        for split, each in splits.items()
    }


def draw_sample(
    selection: Selection, on_faults: OnFaults, size: int, seed: int, stratify: str | None
) -> list[StoredRecord]:
    """It is drawn from all splits together, and is in the data's order."""
    empty = partial(new_sample, size, stratify=stratify, max_bytes=None)

    def start(split: str) -> Sample:
        # Ids repeat from split to split, so one seed would pick the same positions in each.
        several = len(selection.source.splits) > 1
        return empty(seed ^ (zlib.crc32(split.encode(errors="replace")) << 32 if several else 0))

    columns = () if stratify is None else (stratify,)
    summaries = _read(replace(selection, columns=columns), on_faults, start)
    whole = empty(seed)
    for summary in summaries.values():
        whole.merge(summary.accumulator)
    chosen, records = {item.key for item in whole.items}, []
    for split, summary in summaries.items():
        locator = Locator(split, summary.logs)
        items = (item for item in summary.accumulator.candidates if item.key in chosen)
        records += [item.stored(locator) for item in sorted(items, key=lambda item: item.id)]
    return records


def _read(
    selection: Selection, on_faults: OnFaults, start: Callable[[str], A]
) -> dict[str, Summary[A]]:
    summaries = run_pass(Pass("Reading", selection, start))
    logs = {split: summary.logs for split, summary in summaries.items()}
    on_faults(verification_of(selection.source, logs).faults)
    return summaries
