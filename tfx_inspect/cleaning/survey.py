"""The pass that tries the edits on the kept records, and notes what re-splitting needs."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from tfx_inspect.cleaning.edits import EditCounts, Edits, with_changes
from tfx_inspect.cleaning.resplit_keys import ResplitKeys
from tfx_inspect.passes.driver import Accumulator, Pass, Runner, Summary, run_pass
from tfx_inspect.passes.selection import Selection
from tfx_inspect.records.batch import Batch


class Survey(Accumulator):
    """The counts of the edits in one split, and the `ResplitKeys` of each batch."""

    def __init__(self, edits: Edits, keys: ResplitKeys | None, split: str) -> None:
        self._edits, self._keys = edits, keys
        self.counts = EditCounts()
        self.batches: list[list[np.ndarray]] = []

    def add(self, batch: Batch) -> None:
        changes = self._edits.changes(batch, self.counts)
        if self._keys:
            self.batches.append(self._keys.of_batch(with_changes(batch, changes)))

    def seal(self) -> None:
        self._edits = Edits()  # They would travel back with every summary.

    def merge(self, other: Survey) -> None:
        self.counts.merge(other.counts)
        self.batches += other.batches


def surveyed(
    kept: Selection, edits: Edits, keys: ResplitKeys | None, runner: Runner
) -> dict[str, Summary[Survey]]:
    needed = keys.features if keys else ()
    columns = None if needed is None else (*needed, *edits.removed)
    selection = replace(kept, columns=columns, masks=edits.settings)
    return run_pass(Pass("Planning", selection, partial(Survey, edits, keys)), runner)


def taken_keys(summaries: dict[str, Summary[Survey]]) -> list[np.ndarray]:
    """Each of the keys for all records, in order. The summaries give them up."""
    batches = [batch for each in summaries.values() for batch in each.accumulator.batches]
    return [
        np.concatenate([b.pop(0) for b in batches]) for _ in list(batches[0] if batches else ())
    ]
