"""Files that are cut short.

Why it hurts: The records past the cut are gone. Some readers fail there, and others end in silence.

Example: A job was stopped before it closed its writer, and the last shard ends inside a record.

Remedy: Write or copy the file again. `clean --drop truncated-file` keeps the records before the
cut, but how many were lost is not known. The count is that of the faults.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.damage import damage_cases, damage_problem, short_path
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan

_WELL_FILLED = 50  # Records a file.

CUT = damage_problem(
    "cut", "A record, a header or a compressed stream is cut short, or a `.gz` file has 0 bytes."
)
EMPTY = Problem(
    "empty",
    "warning",
    f"A plain file is empty, where the rest average {_WELL_FILLED} records.",
    "{count:#file} of 0 bytes among well-filled ones: {files:q4}.",
    "Unless it had nothing to write, a writer was never closed or a copy failed.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    yield from damage_cases(scan, "truncated-file", CUT)
    # An empty file is valid, but among well-filled shards it is more likely a failed write.
    for name, logs in scan.logs.items():
        empty = [log.part.file.path for log in logs if not log.part.file.size and not log.faults]
        filled = len(logs) - len(empty)
        if empty and filled and scan.splits[name].records >= _WELL_FILLED * filled:
            files = list(map(short_path, empty))
            yield Case(EMPTY, None, {name: RecordHits(len(empty))}, figures={"files": files})


CHECK = Check("truncated-file", __doc__, (CUT, EMPTY), find, scope=always)
