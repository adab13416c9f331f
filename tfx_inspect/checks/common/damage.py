"""The codes under which damage to files is reported, and its cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePath

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.address import Location, place_text
from tfx_inspect.records.faults import Fault, FaultKind, is_harmless

REPAIR = (
    "`tfx-inspect verify` lists every fault, and `tfx-inspect repair` saves the intact records."
)
# The kinds of fault that each code reports.
DAMAGE: dict[str, tuple[FaultKind, ...]] = {
    "corrupt-record": (
        *("bad-crc", "bad-length", "bad-compression"),
        *("oversized-record", "trailing-bytes", "nul-bytes", "unreadable-file"),
    ),
    "ragged-row": ("ragged-row",),
    "truncated-file": ("truncated-record", "truncated-header", "truncated-stream"),
    "missing-shard": ("missing-shard",),
    "not-tfrecord": ("not-tfrecord",),
    "not-example": ("bad-payload",),
}
_CODES = {kind: code for code, kinds in DAMAGE.items() for kind in kinds}


def with_codes(faults: Sequence[Fault]) -> Iterator[tuple[str, Fault]]:
    # A damaged stream inflates to garbage, in which records only seem to be cut.
    garbled = {fault.file for fault in faults if fault.kind == "bad-compression"}
    for fault in faults:
        is_garbled = fault.file in garbled and fault.kind == "truncated-record"
        yield _CODES["bad-compression" if is_garbled else fault.kind], fault


def damage_problem(name: str, when: str, advice: str = REPAIR) -> Problem:
    return Problem(name, "error", when, "{place}: {fault}{others}", advice, "none")


def damage_cases(scan: Scan, code: str, problem: Problem) -> Iterator[Case]:
    """One case for all the faults with this code."""
    found = {
        split: own
        for split, faults in scan.faults().items()
        if (own := [fault for each, fault in with_codes(faults) if each == code])
    }
    if not found:
        return
    hits = {split: RecordHits(len(faults)) for split, faults in found.items()}
    for split, logs in scan.logs.items():
        for log in logs if split in hits else ():
            unlisted = log.fault_counts - Counter(fault.kind for fault in log.faults)
            hits[split].count += sum(unlisted[kind] for kind in DAMAGE[code])
    faults = list(chain.from_iterable(found.values()))
    yield Case(
        replace(problem, stops_reading=any(fault.index is not None for fault in faults)),
        None,
        hits,
        figures=_figures(faults, sum(each.count for each in hits.values())),
        severity="warning" if scan.records and all(map(is_harmless, faults)) else None,
        damaged=tuple(
            Location(fault.file, fault.index, fault.offset, fault.line)
            for fault in faults
            if fault.index is not None
        ),
    )


def short_path(path: str) -> str:
    """The file with its folder, since the shards of every split have the same names."""
    return "/".join(PurePath(path).parts[-2:])


def _figures(faults: list[Fault], count: int) -> dict[str, str]:
    first = faults[0]
    where = "" if first.index is None else f", record {first.index:,}"
    where += place_text(first.offset, first.line, ",")
    files = quoted_list(map(short_path, [*dict.fromkeys(f.file for f in faults)][1:]), 4)
    others = f" There are {count:,} such faults in all{f', also in {files}' if files else ''}."
    others = f" Also affected: {files}." if first.index is None and files else others
    place = short_path(first.file) + where
    return {"place": place, "fault": first.message, "others": others if count > 1 else ""}
