"""Damage found while reading."""

import os
import re
from dataclasses import asdict, dataclass
from typing import Any, Literal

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
    "missing-shard",
    "count-mismatch",
    "not-tfrecord",
    "unreadable-file",
]

_RECORD_FILE = re.compile(r"record|\.tfr|\.rec\b|\.tfx\b|\d-of-\d", re.IGNORECASE)


@dataclass(frozen=True)
class Fault:
    """Damage at a record's index and its offset in the uncompressed stream, or to a whole file."""

    file: str
    index: int | None
    offset: int | None
    kind: FaultKind
    message: str

    def __str__(self) -> str:
        where = "" if self.index is None else f", record {self.index} at byte {self.offset}"
        return f"{self.file}{where}: {self.message}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def is_harmless(fault: Fault) -> bool:
    """Whether it is a foreign file that merely lies among the records, and is not named as one."""
    named_as_records = _RECORD_FILE.search(os.path.basename(fault.file))
    return fault.kind == "not-tfrecord" and not named_as_records
