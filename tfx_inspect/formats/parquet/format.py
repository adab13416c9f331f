"""Parquet as a `Format`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import BinaryIO

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.base import Format, IndexFilter, Part, PartLog
from tfx_inspect.formats.stored import Run
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.chunks import Chunk
from tfx_inspect.records.faults import Fault
from tfx_inspect.storage.files import DataFile
from tfx_inspect.util.progress import Progress


class Parquet(Format):
    name = "Parquet"
    tfx_payload_format = "FORMAT_PARQUET"
    tfx_file_name = "data_parquet-{}.parquet"

    def recognises(self, head: bytes, part: Part) -> bool:
        return part.any_format and head.startswith(b"PAR1")

    def read(
        self, stream: BinaryIO, head: bytes, log: PartLog, progress: Progress, chunk_bytes: int
    ) -> Iterator[Batch | Chunk]:
        import pyarrow as pa

        from tfx_inspect.formats.parquet.reading import parquet_batches

        log.payload = self.name
        try:
            yield from parquet_batches(stream, log, chunk_bytes)
        except (InspectError, MemoryError):
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            message = f"The Parquet file is cut or damaged: {error}"
            log.framing.add(Fault(log.part.file.path, None, None, "unreadable-file", message))
        progress(log.part.size)

    def sample_files(self, indices: Mapping[DataFile, list[int]]) -> dict[str, bytes]:
        from tfx_inspect.formats.parquet.writing import copied_rows

        return copied_rows(indices)

    def runs(self, file: DataFile, part_number: int) -> Iterator[Run]:
        from tfx_inspect.formats.parquet.editing import parquet_runs

        return parquet_runs(file, part_number)

    def copy_rows(self, file: DataFile, output: BinaryIO, wanted: IndexFilter) -> None:
        from tfx_inspect.formats.parquet.writing import write_some_rows

        write_some_rows(file, output, wanted)
