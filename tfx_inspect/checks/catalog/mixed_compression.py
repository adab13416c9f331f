"""Files of a split that are compressed differently.

Why it hurts: `TFRecordDataset` takes one `compression_type`, and fails on the other files.

Example: Three shards are gzip, and one that was written later is plain.

Remedy: Compress them alike, or read them as `tfx-inspect spec` shows. The count is that of the
files unlike most.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.formats.logs import by_compression, compression_text
from tfx_inspect.measures.scan import Scan

MIXED = Problem(
    "mixed",
    "warning",
    "The files of a split differ in compression.",
    "{files}",
    "TFRecordDataset takes one compression_type, and raises a DataLossError for the other files. "
    "Compress them alike, or read them as `tfx-inspect spec` shows.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    """TFX's readers go by each file's suffix, so an artifact is judged by `unreadable-by-tfx`."""
    for name, logs in scan.logs.items():
        groups = by_compression(logs)
        if len(groups) > 1 and not scan.source.splits[name].artifacts:
            hits = RecordHits(sum(map(len, list(groups.values())[1:])))
            yield Case(MIXED, None, {name: hits}, figures={"files": compression_text(groups)})


CHECK = Check("mixed-compression", __doc__, (MIXED,), find, scope=always, per_split=True)
