"""Checks of files: damage, gaps, and things that are not Examples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePath

import numpy as np

from tfx_inspect.checks.base import Check, Finder, Grouping, Observation
from tfx_inspect.checks.csv_losses import with_csv
from tfx_inspect.checks.scope import always
from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.logs import by_compression, compression_text
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.address import Location, place_text
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.faults import Fault, FaultKind, is_harmless
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.csv_files import csv_tables
from tfx_inspect.util.printing import counted, visible

_WELL_FILLED = 50  # Records a file.
_REPAIR = (
    "`tfx-inspect verify` lists every fault, and `tfx-inspect repair` saves the intact records."
)
_LIST = "`tfx-inspect verify` lists every fault."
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


def _faults(scan: Scan, code: str, advice: str = _REPAIR) -> Iterator[Observation]:
    """One observation for all faults with this code."""
    found = [
        (split, fault)
        for split, faults in scan.faults().items()
        for own, fault in with_codes(faults)
        if own == code
    ]
    if not found:
        return
    splits, faults = {split for split, _ in found}, [fault for _, fault in found]
    count = len(faults)
    for log in chain.from_iterable(scan.logs.values()):
        if unlisted := log.fault_counts - Counter(fault.kind for fault in log.faults):
            count += sum(unlisted[kind] for kind in DAMAGE[code])
    has_records = any(profile.records for profile in scan.splits.values())
    yield Observation(
        splits.pop() if len(splits) == 1 else None,
        None,
        RecordHits(count),
        _described(faults, count),
        advice,
        "warning" if has_records and all(map(is_harmless, faults)) else None,
        damaged=tuple(
            Location(fault.file, fault.index, fault.offset, fault.line)
            for fault in faults
            if fault.index is not None
        ),
        stops_reading=any(fault.index is not None for fault in faults),
    )


def _corrupt_records(scan: Scan) -> Iterator[Observation]:
    advice = f"{_LIST} Get the file again, if you can." if csv_tables(scan.source) else _REPAIR
    return _faults(scan, "corrupt-record", advice)


def _truncated_files(scan: Scan) -> Iterator[Observation]:
    yield from _faults(scan, "truncated-file")
    # An empty file is valid, but among well-filled shards it is more likely a failed write.
    for name, logs in scan.logs.items():
        empty = [log.part.file for log in logs if not log.part.file.size and not log.faults]
        filled = len(logs) - len(empty)
        if empty and filled and scan.splits[name].records >= _WELL_FILLED * filled:
            yield Observation(
                name,
                None,
                RecordHits(len(empty)),
                f"{counted(len(empty), 'file')} of 0 bytes among well-filled ones: "
                f"{quoted_list((_short(file.path) for file in empty), 4)}.",
                "Unless it had nothing to write, a writer was never closed or a copy failed.",
                "warning",
            )


def _missing_shards(scan: Scan) -> Iterator[Observation]:
    return _faults(scan, "missing-shard", "Copy or write the set again.")


def _foreign_files(scan: Scan) -> Iterator[Observation]:
    advice = (
        "A pattern that matches it will make TensorFlow raise a DataLossError. Move it away from "
        "the records, or leave it out of the pattern."
    )
    return _faults(scan, "not-tfrecord", advice if scan.records else "No record was read.")


def _mixed_compression(scan: Scan) -> Iterator[Observation]:
    """TFX's readers go by each file's suffix, so an artifact is judged by `unreadable-by-tfx`."""
    for name, logs in scan.logs.items():
        groups = by_compression(logs)
        if len(groups) > 1 and not scan.source.splits[name].artifacts:
            yield Observation(
                name,
                None,
                RecordHits(sum(map(len, list(groups.values())[1:]))),
                compression_text(groups),
                "TFRecordDataset takes one compression_type, and raises a DataLossError for the "
                "other files. Compress them alike, or read them as `tfx-inspect spec` shows.",
            )


def _other_payloads(scan: Scan) -> Iterator[Observation]:
    yield from _faults(scan, "not-example")
    has_examples = any(each.records > each.foreign.count for each in scan.splits.values())
    for name, profile in scan.splits.items():
        if profile.foreign:
            logs = [log for log in scan.logs[name] if log.opaque]
            payloads = " and ".join(dict.fromkeys(str(log.payload) for log in logs))
            names = quoted_list(dict.fromkeys(log.part.file.name for log in logs), 3)
            yield Observation(
                name,
                None,
                profile.foreign,
                f"The records of {names} are not Examples: they look like {payloads}.",
                "tf.io.parse_example will fail on them or find nothing. Parse them as what they "
                "are, and keep them apart from Examples.",
                None if has_examples else "info",
                mask=Filter(_is_foreign, features=()) if has_examples else None,
            )


def _is_foreign(batch: Batch) -> np.ndarray:
    return np.full(len(batch), batch.foreign)


def _empty_splits(scan: Scan) -> Iterator[Observation]:
    any_match = any(profile.records for profile in scan.splits.values())
    for name, profile in scan.splits.items():
        if profile.records:
            continue
        if scan.filters and any(log.records for log in scan.logs[name]):
            yield Observation(
                name,
                None,
                RecordHits(),
                f"No record of the split {quoted_list([name])} passes the filter.",
                "None of its records was checked.",
                "info" if any_match else "warning",
            )
        elif not any(log.faults for log in scan.logs[name]):
            yield Observation(
                name,
                None,
                RecordHits(),
                f"The split {quoted_list([name])} has no records.",
                "Its writer may never have been flushed, or a filter or split rule left it "
                "nothing. Training or evaluating on it will fail.",
            )


def _short(path: str) -> str:
    """The file with its folder, since the shards of every split have the same names."""
    return "/".join(PurePath(path).parts[-2:])


def _described(faults: list[Fault], count: int) -> str:
    first = faults[0]
    where = "" if first.index is None else f", record {first.index:,}"
    where += place_text(first.offset, first.line, ",")
    text = f"{visible(_short(first.file))}{where}: {first.message}"
    others = [name for name in dict.fromkeys(f.file for f in faults) if name != first.file]
    if count == 1:
        return text
    files = f", also in {quoted_list(map(_short, others), 4)}" if others else ""
    if first.index is None and others:
        return f"{text} Also affected: {quoted_list(map(_short, others), 4)}."
    return f"{text} There are {counted(count, 'such fault')} in all{files}."


def _file_check(code: str, rank: int, about: str, find: Finder, per_split: bool = False) -> Check:
    grouping = Grouping(per_split=per_split)
    return Check(code, rank, "error", about, find, grouping, always, blames=code == "not-example")


CHECKS = (
    _file_check("corrupt-record", 10, "Damaged bytes", _corrupt_records),
    Check(
        "ragged-row",
        15,
        "error",
        "CSV rows with too few or too many cells",
        partial(_faults, code="ragged-row", advice=f"Such rows are not read. {_LIST}"),
        scope=with_csv,
        blames=False,
    ),
    _file_check("truncated-file", 20, "Files that are cut short", _truncated_files),
    _file_check("missing-shard", 30, "Gaps in a numbered set of files", _missing_shards),
    _file_check("not-tfrecord", 40, "Files of another format", _foreign_files),
    Check(
        "mixed-compression",
        45,
        "warning",
        "Files of a split that are compressed differently",
        _mixed_compression,
        Grouping(per_split=True),
        always,
        blames=False,
    ),
    _file_check("not-example", 50, "Records that are not Examples", _other_payloads),
    _file_check("empty-split", 60, "Splits with no records", _empty_splits, per_split=True),
)
