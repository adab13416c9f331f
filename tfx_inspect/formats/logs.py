"""A part of a file, and the log of what reading it met: counts, formats and faults."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.base import Format
from tfx_inspect.records.faults import Fault
from tfx_inspect.records.payloads import Mode
from tfx_inspect.storage.files import DataFile
from tfx_inspect.util.limits import MAX_RECORD_BYTES

EXAMPLE, SEQUENCE_EXAMPLE = "tf.Example", "tf.SequenceExample"


@dataclass(frozen=True)
class Part:
    """A file, or the records from byte `start` to `stop` of one.

    `number` counts the parts of its split, and `file_number` the files.
    """

    number: int
    file: DataFile
    start: int = 0
    stop: int | None = None
    opaque: bool = False
    any_format: bool = False  # It may be something other than a TFRecord file.
    max_record_bytes: int = MAX_RECORD_BYTES
    file_number: int = 0
    in_large_file: bool = False  # One that is cut into parts, where it can be.
    last_index: int | None = None  # Reading may stop once it has this record.

    @property
    def size(self) -> int:
        return (self.file.size if self.stop is None else self.stop) - self.start


@dataclass
class FaultList:
    """Every fault is counted, and the first `limit` are kept."""

    limit: int
    kept: list[Fault] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, fault: Fault) -> None:
        self.counts[fault.kind] += 1
        if len(self.kept) < self.limit or self.counts[fault.kind] == 1:
            self.kept.append(fault)


@dataclass
class PartLog:
    """What reading one part met. Its indices count from the start of the part.

    Framing and decoding run on different threads, so each has its own list of faults.
    """

    part: Part
    framing: FaultList
    decoding: FaultList
    records: int = 0
    indices: int = 0  # Damaged records have one too.
    format: Format | None = None
    compression: str | None = None
    writer_options: str = ""  # What else its format needs, to write a file like it.
    payload: str | None = None  # What the records are, or the name of a format with columns.
    mode: Mode = "either"
    finished: bool = False  # Reading has reached the end of the part.
    cut_badly: bool = False  # A record runs over the end of the part.

    @classmethod
    def of(cls, part: Part, fault_limit: int = 100) -> PartLog:
        return cls(part, FaultList(fault_limit), FaultList(fault_limit))

    def lose(self, indices: range, unit: str, cause: str) -> None:
        """Logs a fault for each record of a damaged unit, in a format that stores them in units."""
        message = (
            f"Its {unit} is damaged, which costs records {indices.start:,} to "
            f"{indices.stop - 1:,}: {' '.join(cause.split()).rstrip('.')}."
        )
        # The first is listed even past the limit, since its message stands for them all.
        listed = indices[: max(self.framing.limit - len(self.framing.kept), 1)]
        self.framing.kept += [
            Fault(self.part.file.path, n, None, "bad-crc", message) for n in listed
        ]
        self.framing.counts += Counter({"bad-crc": len(indices)})
        self.indices = indices.stop

    @property
    def opaque(self) -> bool:
        """Whether the payloads are something other than Examples."""
        return self.mode not in ("either", "example")

    @property
    def can_seek(self) -> bool:
        """Whether a part can start at any record's offset."""
        return self.compression == "none" and not self.part.file.is_streamed

    @property
    def faults(self) -> list[Fault]:
        return sorted(
            self.framing.kept + self.decoding.kept,
            key=lambda fault: (fault.offset or 0, fault.index or 0),
        )

    @property
    def fault_counts(self) -> Counter[str]:
        return self.framing.counts + self.decoding.counts


def with_first_indices(logs: Iterable[PartLog]) -> Iterator[tuple[PartLog, int]]:
    """Each log of a split, in order, with the index in its file at which its part starts."""
    first = 0
    for log in logs:
        first = first if log.part.start else 0
        yield log, first
        first += log.indices


def faults_of(logs: Iterable[PartLog]) -> list[Fault]:
    """The kept faults of a split, with indices that count from the start of each file."""
    return [
        fault if fault.index is None else replace(fault, index=fault.index + first)
        for log, first in with_first_indices(logs)
        for fault in log.faults
    ]


def by_compression(logs: Iterable[PartLog]) -> dict[str, list[DataFile]]:
    """The files that have records, with the commonest compression first."""
    groups: dict[str, dict[DataFile, None]] = {}
    for log in logs:
        if log.records and log.compression:
            groups.setdefault(log.compression, {})[log.part.file] = None
    return {name: list(groups[name]) for name in sorted(groups, key=lambda n: -len(groups[n]))}


def compression_text(groups: dict[str, list[DataFile]]) -> str:
    parts = [
        f"{'plain' if name == 'none' else name} in {quoted_list([f.name for f in files], 2)}"
        for name, files in groups.items()
    ]
    return f"The compression differs: it is {'; '.join(parts)}."
