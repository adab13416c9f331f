"""A split whose files differ greatly in size.

Why it hurts: Workers that each take a file wait for the largest, and `interleave` reads it alone at
the end of every epoch.

Example: Four shards have 900, 12, 9 and 11 records.

Remedy: Write them again in even sizes, which changes no record. The count is that of the files.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from statistics import median

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.checks.fixes import Fix
from tfx_inspect.measures.scan import Scan

# Of two files the last is often short, and so it takes three to tell.
_MIN_FILES, _MIN_RECORDS, _TIMES_THE_MEDIAN = 3, 500, 5

UNEVEN = Problem(
    "uneven",
    "info",
    f"Among {_MIN_FILES} or more files, one has {_MIN_RECORDS} records or more, and over "
    f"{_TIMES_THE_MEDIAN} times the median.",
    "One of the {count} files of {split} has {most:#record}, where the median is {median}.",
    "Readers that take a file each will wait for that one.",
    "none",
    fix="write even shards",
)


def find(scan: Scan) -> Iterator[Case]:
    for split, logs in scan.logs.items():
        sizes = Counter[str]()
        for log in logs:
            sizes[log.part.file.path] += log.records
        counts = list((+sizes).values())
        most, usual = max(counts, default=0), round(median(counts or [0]))
        if len(counts) >= _MIN_FILES and most >= _MIN_RECORDS and most > _TIMES_THE_MEDIAN * usual:
            fix, figures = Fix(arguments={"shards": len(counts)}), {"most": most, "median": usual}
            yield Case(UNEVEN, None, {split: RecordHits(len(counts))}, None, figures, fix=fix)


CHECK = Check("uneven-shards", __doc__, (UNEVEN,), find, scope=always)
