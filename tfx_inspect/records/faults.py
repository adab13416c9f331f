"""Damage found while reading."""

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
    "not-tfrecord",
    "unreadable-file",
]

# These concern a file, so their index and offset are None.
FILE_KINDS = ("missing-shard", "not-tfrecord", "unreadable-file")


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
