"""Damage found while reading."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from tfx_inspect.errors import InspectError
from tfx_inspect.records.address import place_text

FaultKind = Literal[
    "bad-crc",
    "bad-length",
    "bad-payload",
    "bad-compression",
    "oversized-record",
    "truncated-record",
    "truncated-header",
    "truncated-stream",
    "trailing-bytes",
    "ragged-row",
    "nul-bytes",
    "missing-shard",
    "count-mismatch",
    "not-tfrecord",
    "unreadable-file",
]

# These spoil exactly one record. After any other fault, a file's count of records is not known.
OF_ONE_RECORD = ("bad-crc", "bad-payload", "oversized-record", "ragged-row")

_RECORD_FILE = re.compile(r"record|\.tfr|\.rec\b|\.tfx\b|\d-of-\d", re.IGNORECASE)
_NEXT_STEPS = {
    "ragged-row": "Correct it, or leave it out with `tfx-inspect clean --drop ragged-row`.",
    "nul-bytes": "Get the file again, or save its other rows with "
    "`tfx-inspect clean --drop corrupt-record`.",
    "missing-shard": "Copy or write the set again.",
    "count-mismatch": "Copy or prepare the dataset again.",
    "not-tfrecord": "Move any file that is no record file away, or leave it out with a pattern.",
    "unreadable-file": "Copy or write the file again.",
    "oversized-record": "If it is not, `tfx-inspect repair PATH -o DIR` saves the other records.",
}


@dataclass(frozen=True)
class Fault:
    """Damage in a file: its `kind`, a `message`, and the `file`, `index`, `offset` and `line`.

    The index is None for a fault of a whole file.
    """

    file: str
    index: int | None
    offset: int | None
    kind: FaultKind
    message: str
    line: int | None = None

    def __str__(self) -> str:
        where = "" if self.index is None else f", record {self.index}"
        return f"{self.file}{where}{place_text(self.offset, self.line)}: {self.message}"

    @property
    def next_step(self) -> str:
        return _NEXT_STEPS.get(
            self.kind, "`tfx-inspect repair PATH -o DIR` saves the readable records."
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def is_harmless(fault: Fault) -> bool:
    """Whether it is a foreign file that merely lies among the records, and is not named as one."""
    named_as_records = _RECORD_FILE.search(os.path.basename(fault.file))
    return fault.kind == "not-tfrecord" and not named_as_records


def with_next_step(fault: Fault) -> str:
    return f"{fault} {fault.next_step}"


def next_steps(faults: Iterable[Fault]) -> list[str]:
    """What to do about a list of faults, each step once."""
    return list(dict.fromkeys(fault.next_step for fault in faults))


class DamagedDataError(InspectError):
    """Reading met damaged data. `fault` says what, and `file`, `index` and `offset` where."""

    def __init__(self, fault: Fault, advice: str | None = None) -> None:
        advice = advice or f"{fault.next_step} To read past it, use load(..., on_error='skip')."
        super().__init__(f"{fault} {advice}")
        self.fault, self._advice = fault, advice
        self.file, self.index, self.offset = fault.file, fault.index, fault.offset

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.fault, self._advice)
