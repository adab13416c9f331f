"""Findings about files: damage, gaps, and things that are not Examples."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from tfx_inspect.checks.observation import Observation
from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.logs import TABULAR, faults_of
from tfx_inspect.model.finding import Finding
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.split import SplitProfile
from tfx_inspect.records.address import Location
from tfx_inspect.records.faults import Fault, is_harmless
from tfx_inspect.sketches.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.util.printing import counted, visible

_CODE_OF_KIND = {
    "truncated-record": "truncated-file",
    "truncated-header": "truncated-file",
    "truncated-stream": "truncated-file",
    "missing-shard": "missing-shard",
    "not-tfrecord": "not-tfrecord",
    "bad-payload": "not-example",
}
_WELL_FILLED = 50  # Records a file.
_REPAIR = (
    "`tfx-inspect verify` lists every fault, and `tfx-inspect repair` saves the intact records."
)
_ADVICE = {
    "corrupt-record": _REPAIR,
    "truncated-file": _REPAIR,
    "not-example": _REPAIR,
    "missing-shard": "Copy or write the set again.",
    "not-tfrecord": "A pattern that matches it will make TensorFlow raise a DataLossError.",
}


def faults_by_split(scan: Scan) -> dict[str | None, list[Fault]]:
    source = scan.plan.source
    faults: dict[str | None, list[Fault]] = {None: list(source.strays)}
    for name, split in scan.splits.items():
        faults[name] = [*source.splits[name].faults, *faults_of(split.logs)]
    return faults


def fault_findings(scan: Scan) -> Iterator[Finding]:
    """Damaged records cannot be fetched, so these skip the grouping of observations."""
    cases: dict[str, list[tuple[str | None, Fault]]] = defaultdict(list)
    for split, faults in faults_by_split(scan).items():
        # A damaged stream inflates to garbage, in which records only seem to be cut.
        garbled = {fault.file for fault in faults if fault.kind == "bad-compression"}
        for fault in faults:
            is_garbled = fault.file in garbled and fault.kind == "truncated-record"
            cases["corrupt-record" if is_garbled else _code(fault.kind)].append((split, fault))
    unlisted: Counter[str] = Counter()
    for log in (log for profile in scan.splits.values() for log in profile.logs):
        for kind, count in (log.fault_counts - Counter(f.kind for f in log.faults)).items():
            unlisted[_code(kind)] += count
    has_records = any(profile.records for profile in scan.splits.values())
    for code, found in cases.items():
        splits, faults = {split for split, _ in found}, [fault for _, fault in found]
        count = len(faults) + unlisted[code]
        yield Finding(
            code,
            "warning" if has_records and all(map(is_harmless, faults)) else "error",
            splits.pop() if len(splits) == 1 else None,
            None,
            count,
            f"{_described(faults, count)} {_ADVICE[code]}",
            [
                Location(fault.file, fault.index, fault.offset)
                for fault in faults
                if fault.index is not None and fault.offset is not None
            ][:MAX_HIT_IDS],
        )


def file_observations(scan: Scan) -> Iterator[Observation]:
    has_examples = any(profile.examples for profile in scan.splits.values())
    for name, profile in scan.splits.items():
        if profile.opaque:
            logs = [log for log in profile.logs if log.payload not in (None, *TABULAR)]
            payloads = " and ".join(dict.fromkeys(str(log.payload) for log in logs))
            files = quoted_list(dict.fromkeys(log.part.file.name for log in logs), 3)
            yield Observation(
                "not-example",
                "error" if has_examples else "info",
                name,
                None,
                profile.opaque,
                f"The records of {files} are not Examples: they look like {payloads}.",
                "tf.io.parse_example will fail on them or find nothing. Parse them as what they "
                "are, and keep them apart from Examples.",
            )
        yield from _emptied_files(name, profile)
        if profile.examples and not profile.features and not profile.other_names:
            detail = f"The records of {quoted_list([name])} have no features."
            advice = "Their writer probably serialized each Example before filling it."
            yield Observation(
                "missing-values", "error", name, None, profile.examples, detail, advice
            )
        if not profile.records and not any(log.faults for log in profile.logs):
            yield Observation(
                "empty-split",
                "error",
                name,
                None,
                RecordHits(),
                f"The split {quoted_list([name])} has no records.",
                "Its writer may never have been flushed, or a filter or split rule left it "
                "nothing. Training or evaluating on it will fail.",
            )


def _emptied_files(name: str, profile: SplitProfile) -> Iterator[Observation]:
    """An empty file is valid, but among well-filled shards it is more likely a failed write."""
    empty = [log.part.file for log in profile.logs if not log.part.file.size and not log.faults]
    filled = len(profile.logs) - len(empty)
    if empty and filled and profile.records >= _WELL_FILLED * filled:
        yield Observation(
            "truncated-file",
            "warning",
            name,
            None,
            RecordHits(len(empty)),
            f"{counted(len(empty), 'file')} of 0 bytes among well-filled ones: "
            f"{quoted_list((_short(file.path) for file in empty), 4)}.",
            "Unless it had nothing to write, a writer was never closed or a copy failed.",
        )


def _code(kind: str) -> str:
    return _CODE_OF_KIND.get(kind, "corrupt-record")


def _short(path: str) -> str:
    """The file with its folder, since the shards of every split have the same names."""
    return "/".join(PurePath(path).parts[-2:])


def _described(faults: list[Fault], count: int) -> str:
    first = faults[0]
    where = "" if first.index is None else f", record {first.index:,} at byte {first.offset:,}"
    text = f"{visible(_short(first.file))}{where}: {first.message}"
    others = [name for name in dict.fromkeys(f.file for f in faults) if name != first.file]
    if count == 1:
        return text
    files = f", also in {quoted_list(map(_short, others), 4)}" if others else ""
    if first.index is None and others:
        return f"{text} Also affected: {quoted_list(map(_short, others), 4)}."
    return f"{text} There are {counted(count, 'such fault')} in all{files}."
