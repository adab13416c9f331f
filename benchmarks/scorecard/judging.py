"""Inspects a case, and compares the findings with what was planted."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.scorecard.planting import Planted
from benchmarks.scorecard.sets import Case
from tests.writing import write
from tfx_inspect.checks.grouping import Draft
from tfx_inspect.checks.run import run_checks
from tfx_inspect.engine.stream import Stream
from tfx_inspect.kinds.registry import all_checks
from tfx_inspect.options.declarations import Options
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.batch import INDEX_BITS
from tfx_inspect.scanning import scan_source
from tfx_inspect.sources.resolve import resolve

# Of the records that findings pick and those that were planted, this share must be the same.
_AGREEMENT = 0.9


@contextmanager
def inspected(case: Case) -> Iterator[tuple[Scan, list[Draft]]]:
    """With every option at its default, but for the label's name."""
    with tempfile.TemporaryDirectory() as folder:
        for split, files in case.splits.items():
            for number, records in enumerate(files):
                write(Path(folder, split, f"part-{number}.tfrecord"), records)
        scan = scan_source(resolve(folder), Options(label=case.source.label))
        yield scan, run_checks(scan, all_checks())[0]


def miss(case: Case, code: str, planted: Planted) -> str | None:
    """How the findings fall short of naming the fault, its feature and its records, if they do."""
    with inspected(case) as (scan, drafts):
        own = [
            draft
            for draft in drafts
            if draft.finding.code == code and planted.feature in (None, *draft.finding.features)
        ]
        if not own:
            return "not found"
        if not planted.blamed:
            return None
        blamed = set(map(id, planted.blamed))

        def record_at(split: str, number: int) -> int:
            return id(case.splits[split][number >> INDEX_BITS][number % (1 << INDEX_BITS)])

        shown = {record_at(*key) for draft in own for key in draft.ids}
        if not any(draft.mask for draft in own):
            count = max(draft.finding.count for draft in own)
            is_right = count == len(blamed) and shown <= blamed | set(map(id, planted.originals))
            return None if is_right else f"counted {count} for {len(blamed)}"
        picked = {
            record_at(batch.origin.split, number)
            for draft in own
            for batch in Stream(scan.selection.filtered(draft.mask)).batches()
            for number in batch.ids.tolist()
        }
    if shown & blamed and len(picked & blamed) >= _AGREEMENT * len(picked | blamed):
        return None
    return f"picked {len(picked & blamed)} of {len(blamed)}, and {len(picked - blamed)} others"
