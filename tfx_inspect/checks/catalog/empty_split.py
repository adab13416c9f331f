"""Splits with no records.

Why it hurts: Training or evaluating on one fails, and TFDV passes it without validating anything.

Example: A split rule sends every record to `train`, and none to `eval`.

Remedy: Close the writer, or mend the filter or the split rule.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan

EMPTY = Problem(
    "empty",
    "error",
    "A split has no records.",
    "The split {split} has no records.",
    "Its writer may never have been flushed, or a filter or split rule left it nothing. Training "
    "or evaluating on it will fail.",
    "none",
)
FILTERED = Problem(
    "filtered",
    "warning",
    "A filter left a split with no records. That is a note if another split has some.",
    "No record of the split {split} passes the filter.",
    "None of its records was checked.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for name in (name for name, split in scan.splits.items() if not split.records):
        if scan.filters and any(log.records for log in scan.logs[name]):
            yield Case(
                FILTERED, None, {name: RecordHits()}, severity="info" if scan.records else None
            )
        elif not any(log.faults for log in scan.logs[name]):
            yield Case(EMPTY, None, {name: RecordHits()})


CHECK = Check("empty-split", __doc__, (EMPTY, FILTERED), find, scope=always, per_split=True)
