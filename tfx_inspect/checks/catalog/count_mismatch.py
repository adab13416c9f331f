"""Shards that differ from dataset_info.json.

Why it hurts: TFDS goes by that list, so it fails, or a slice such as `train[:80%]` is wrong.

Example: The list gives a shard 1,024 records, and it has 1,000.

Remedy: Build or copy the set again. The count is that of the faults.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.measures.scan import Scan
from tfx_inspect.sources.tfds import count_faults, listed_splits
from tfx_inspect.storage.files import base_name

WRONG_COUNT = Problem(
    "wrong-count",
    "error",
    "A shard or a split has more or fewer records than TFDS lists.",
    "{file}: {fault}",
    "TFDS goes by the list, and will fail or slice wrongly. Build or copy the set again.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for split, fault in count_faults(scan.source, scan.companions, scan.logs):
        figures = {"file": base_name(fault.file), "fault": fault.message}
        yield Case(WRONG_COUNT, None, {split: RecordHits(1)}, figures=figures)


def scope(scan: Scan) -> Scope:
    is_listed = listed_splits(scan.source, scan.companions)
    return Scope() if is_listed else skipped("No dataset_info.json lists the shards.")


CHECK = Check("count-mismatch", __doc__, (WRONG_COUNT,), find, scope=scope)
