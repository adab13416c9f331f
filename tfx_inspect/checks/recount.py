"""The pass that finds the records behind faults which the summaries only hint at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tfx_inspect.checks.base import Observation, Recount
from tfx_inspect.checks.masks import any_of
from tfx_inspect.engine.passes import Accumulator, Pass, run_pass
from tfx_inspect.engine.selection import Filter
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.hits import RecordHits


class MaskHits(Accumulator):
    """The records that each of some masks picks."""

    def __init__(self, masks: Sequence[Filter], split: str) -> None:
        self._masks = masks
        self.hits = [RecordHits() for _ in masks]

    def add(self, batch: Batch) -> None:
        for mask, hits in zip(self._masks, self.hits, strict=True):
            hits.add(batch.ids[mask.keep(batch)])

    def merge(self, other: MaskHits) -> None:
        for mine, theirs in zip(self.hits, other.hits, strict=True):
            mine.merge(theirs)


def recounted(scan: Scan, recounts: Sequence[Recount]) -> dict[Recount, list[Observation]]:
    """What each recount observes. It decodes only the features that their masks look at."""
    if not recounts:
        return {}
    masks = [recount.mask for recount in recounts]
    needed = any_of({None: masks}).features
    selection = replace(scan.selection, columns=None if needed is None else tuple(sorted(needed)))
    work = Pass("Locating findings", selection, partial(MaskHits, masks), listed_faults=0)
    found = {split: each.accumulator.hits for split, each in run_pass(work, scan.runner).items()}
    observed = {}
    for at, recount in enumerate(recounts):
        cases = {split: hits[at] for split, hits in found.items() if hits[at]}
        seen = recount.observe(cases) if cases else ()
        observed[recount] = [replace(each, mask=recount.mask) for each in seen]
    return observed
