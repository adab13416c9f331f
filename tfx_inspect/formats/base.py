"""The interface of a file format: the part of a file that it reads, and the log that it fills."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import BinaryIO, ClassVar

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.stored import Run
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.chunks import Chunk
from tfx_inspect.records.faults import Fault
from tfx_inspect.records.payloads import Mode
from tfx_inspect.storage.files import DataFile
from tfx_inspect.util.limits import MAX_RECORD_BYTES
from tfx_inspect.util.progress import Progress

# A format is recognised from this many bytes at the start of a file.
HEAD_BYTES = 4096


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
    # The Parquet columns that TFX's ExampleGen refuses, each with what it holds, such as "dates".
    refused_columns: dict[str, str] = field(default_factory=dict)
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


class Format(ABC):
    """A way of storing records in a file. Only `recognises` and `read` are required."""

    name: ClassVar[str]
    # TFX's `payload_format`, if TFX reads this format. The components then write it too.
    tfx_payload_format: ClassVar[str | None] = None
    # The name of a file that they write for its records, with a place for the shard's number.
    tfx_file_name: ClassVar[str] = "data_tfrecord-{}.gz"
    # The definition of a function that `reader_code` calls.
    reader_helper: ClassVar[str] = ""

    @abstractmethod
    def recognises(self, head: bytes, part: Part) -> bool:
        """Whether a file that starts with these bytes is in this format."""

    @abstractmethod
    def read(
        self, stream: BinaryIO, head: bytes, log: PartLog, progress: Progress, chunk_bytes: int
    ) -> Iterator[Chunk | Batch]:
        """The records of `log.part`, in order, about `chunk_bytes` at a time.

        A format that stores serialized Examples gives chunks, and one that stores columns gives
        batches. It adds damage to `log.framing`, and sets `log.indices`.
        """

    def cuts(self, stream: BinaryIO, size: int, part_bytes: int) -> list[int]:
        """Offsets, about `part_bytes` apart, at which reading a large file can start."""
        return []

    def writer(self, stream: BinaryIO, like: PartLog) -> AbstractContextManager[WritePayload]:
        """Gives a function that writes one record, stored as those of another file are."""
        path = like.part.file.path
        raise InspectError(f"{path} is a {self.name} file, which repair cannot write.")

    def sample_files(self, indices: Mapping[DataFile, list[int]]) -> dict[str, bytes]:
        """New files, by name, with the records at these indices of these files.

        It is called only for a format that has a `tfx_payload_format`. The samples of all others
        are TFRecord files.
        """
        raise NotImplementedError

    def copy_rows(self, file: DataFile, output: BinaryIO, wanted: IndexFilter) -> None:
        """Writes a file of the records that are `wanted`. It is called as `sample_files` is."""
        raise NotImplementedError

    def runs(self, file: DataFile, part_number: int) -> Iterator[Run]:
        """The records as they are stored, for `clean`. It is called as `sample_files` is."""
        raise NotImplementedError

    def reader_code(self, files: str, compression: str | None) -> str | None:
        """Code for a tf.data.Dataset of serialized records. `files` is code for their paths."""
        return None


WritePayload = Callable[[bytes], object]
# Says, for each of some indices in a file, whether to take that record.
IndexFilter = Callable[[np.ndarray], np.ndarray]
