"""What a file format supplies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, BinaryIO, ClassVar

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.chunks import Chunk
from tfx_inspect.storage.files import DataFile
from tfx_inspect.util.progress import Progress

if TYPE_CHECKING:
    from tfx_inspect.formats.logs import Part, PartLog

# A format is recognised from this many bytes at the start of a file.
HEAD_BYTES = 4096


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

    def reader_code(self, files: str, compression: str | None) -> str | None:
        """Code for a tf.data.Dataset of serialized records. `files` is code for their paths."""
        return None


WritePayload = Callable[[bytes], object]
# Says, for each of some indices in a file, whether to take that record.
IndexFilter = Callable[[np.ndarray], np.ndarray]
