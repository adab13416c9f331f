"""The pass that counts the records and checks their integrity, and its result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tfx_inspect.errors import quoted_list, warn
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import by_compression, compression_text, faults_of
from tfx_inspect.passes.driver import Accumulator, Pass, run_pass
from tfx_inspect.passes.selection import Selection
from tfx_inspect.records.faults import Fault, next_steps
from tfx_inspect.sources.companions import Companions
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.tfds import count_faults
from tfx_inspect.util.limits import MAX_RECORD_BYTES
from tfx_inspect.util.printing import counted, visible

_FAULTS_IN_REPR = 10


@dataclass(frozen=True, repr=False)
class Verification:
    """The result of `verify`: the readable `records`, and every fault.

    The result is true if there is no fault. `splits` has each split's records.
    `unlisted` counts the faults past the 100,000 that are listed for any one file. `notes` say
    what may make TensorFlow fail on files that are intact.
    """

    records: int
    faults: list[Fault]
    splits: dict[str, int] = field(default_factory=dict)
    unlisted: int = 0
    notes: list[str] = field(default_factory=list, compare=False)

    @property
    def ok(self) -> bool:
        """Whether there is no fault."""
        return not self.faults

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return {"records": self.records, "faults": [fault.to_dict() for fault in self.faults]}

    def __repr__(self) -> str:
        if self.ok:
            verdict = f"Intact: {counted(self.records, 'record')}, and no faults."
            return "\n".join([verdict, *self.notes])
        total = len(self.faults) + self.unlisted
        readable = counted(self.records, "readable record")
        lines = [f"{heading_for(self.faults)}: {counted(total, 'fault')}, {readable}."]
        lines += [f"- {visible(str(fault))}" for fault in self.faults[:_FAULTS_IN_REPR]]
        if total > _FAULTS_IN_REPR:
            lines.append(f"- and {total - _FAULTS_IN_REPR:,} more; see .faults")
        return "\n".join([*lines, *next_steps(self.faults)])


def heading_for(faults: Iterable[Fault]) -> str:
    """A file of another kind is not damaged."""
    return "Not all read" if all(fault.kind == "not-tfrecord" for fault in faults) else "Damaged"


def verify_source(source: Source, max_record_bytes: int = MAX_RECORD_BYTES) -> Verification:
    selection = Selection(source, columns=(), max_record_bytes=max_record_bytes)
    summaries = run_pass(Pass("Verifying", selection, lambda split: Accumulator()))
    logs, companions = {name: each.logs for name, each in summaries.items()}, Companions(source)
    found = verification_of(source, logs)
    wrong = [fault for _, fault in count_faults(source, companions, logs)]
    for problem in companions.problems.values():
        warn(f"{problem} The counts were not checked.")
    return replace(found, faults=[*found.faults, *wrong], notes=list(_notes(source, logs)))


def _notes(source: Source, logs: dict[str, list[PartLog]]) -> Iterator[str]:
    for split_logs in logs.values():
        if len(groups := by_compression(split_logs)) > 1:
            yield f"{compression_text(groups)} No one compression_type reads them all."
    # TensorFlow reads an empty file, such as _SUCCESS, as one with no records.
    if names := list(dict.fromkeys(file.name for file in source.passed_over if file.size)):
        yield (
            f"Not taken for records: {quoted_list(names, 3)}. TensorFlow raises a DataLossError "
            "if its pattern matches such a file."
        )


def verification_of(source: Source, logs: dict[str, list[PartLog]]) -> Verification:
    faults = list(source.strays)
    for name, split in source.splits.items():
        faults += [*split.faults, *faults_of(logs[name])]
    every = [log for split_logs in logs.values() for log in split_logs]
    return Verification(
        _records(every),
        faults,
        {name: _records(split_logs) for name, split_logs in logs.items()},
        sum(log.fault_counts.total() - len(log.faults) for log in every),
    )


def _records(logs: Iterable[PartLog]) -> int:
    return sum(log.records for log in logs)
