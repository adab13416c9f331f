"""Checks of the data against the files that lie beside it."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Grouping, Observation
from tfx_inspect.checks.scope import Scope, always, skipped
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.tfds import count_faults, shard_lengths
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.printing import visible


def _wrong_counts(scan: Scan) -> Iterator[Observation]:
    advice = "TFDS goes by the list, and will fail or slice wrongly. Build or copy the set again."
    for split, fault in count_faults(scan.source, scan.companions, scan.logs):
        detail = visible(f"{base_name(fault.file)}: {fault.message}")
        yield Observation(split, None, RecordHits(1), detail, advice)


def _with_counts(scan: Scan) -> Scope:
    if shard_lengths(scan.source, scan.companions):
        return Scope()
    return skipped("No dataset_info.json lists the shards.")


def _unused(scan: Scan) -> Iterator[Observation]:
    for problem in scan.companions.problems.values():
        advice = "It was not used, so the data was not checked against it."
        yield Observation(None, None, RecordHits(1), visible(problem), advice, cause=problem)


CHECKS = (
    Check(
        "count-mismatch",
        35,
        "error",
        "Shards that differ from dataset_info.json",
        _wrong_counts,
        scope=_with_counts,
        blames=False,
    ),
    Check(
        "unused-companion",
        290,
        "info",
        "Companion files that do not parse or fit",
        _unused,
        Grouping(),
        always,
        blames=False,
    ),
)
