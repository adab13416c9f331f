"""ArrayRecord as a `Format`, read through its own library."""

from __future__ import annotations

import contextlib
import importlib.util
import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from tfx_inspect.formats.base import Format, Part, PartLog, WritePayload
from tfx_inspect.formats.tfrecord.signatures import ARRAY_RECORD_MAGIC
from tfx_inspect.records.address import NO_PLACE
from tfx_inspect.records.batch import record_id
from tfx_inspect.records.chunks import Chunk
from tfx_inspect.records.faults import Fault, FaultKind
from tfx_inspect.storage.files import DataFile, is_uri
from tfx_inspect.util.progress import Progress

_FIRST_READ, _LARGEST_READ = 16, 1 << 16  # In records.
_DAMAGE = (RuntimeError, ValueError, IndexError)


class ArrayRecord(Format):
    name = "ArrayRecord"

    def recognises(self, head: bytes, part: Part) -> bool:
        is_one = part.any_format and head.startswith(ARRAY_RECORD_MAGIC)
        return is_one and importlib.util.find_spec("array_record") is not None

    def read(
        self, stream: BinaryIO, head: bytes, log: PartLog, progress: Progress, chunk_bytes: int
    ) -> Iterator[Chunk]:
        from array_record.python.array_record_module import ArrayRecordReader

        with _local_path(log.part.file, stream) as path:
            reader = ArrayRecordReader(path)
            try:
                if not reader.ok():
                    reader.close()  # It raises the reason.
                yield from _chunks(reader, log, chunk_bytes)
            except _DAMAGE as error:
                message = f"The ArrayRecord file is cut or damaged: {error}"
                log.framing.add(Fault(log.part.file.path, None, None, "unreadable-file", message))
            finally:
                with contextlib.suppress(RuntimeError):
                    reader.close()
        progress(log.part.size)

    @contextlib.contextmanager
    def writer(self, stream: BinaryIO, like: PartLog) -> Iterator[WritePayload]:
        from array_record.python.array_record_module import ArrayRecordWriter

        with tempfile.NamedTemporaryFile() as made:
            writer = ArrayRecordWriter(made.name, like.writer_options)
            yield writer.write
            writer.close()
            shutil.copyfileobj(made, stream)

    def reader_code(self, files: str, compression: str | None) -> str:
        return (
            f"tf.data.Dataset.from_generator(\n    lambda: array_records({files}),\n"
            "    output_signature=tf.TensorSpec([], tf.string),\n)"
        )

    reader_helper = '''
def array_records(paths):
    """The serialized records of ArrayRecord files."""
    from array_record.python.array_record_module import ArrayRecordReader

    for path in paths:
        reader = ArrayRecordReader(path)
        yield from (reader.read() for _ in range(reader.num_records()))
        reader.close()
'''


def _chunks(reader: Any, log: PartLog, chunk_bytes: int) -> Iterator[Chunk]:
    total, count = reader.num_records(), _FIRST_READ
    log.writer_options = reader.writer_options_string() or ""
    stated = re.search(r"group_size:(\d+)", log.writer_options)
    group = max(int(stated[1]), 1) if stated else 1
    suspect = 0  # A read up to here has failed, so it is done again a group at a time.
    while (start := log.indices) < total:
        group_end = min(start - start % group + group, total)
        stop = min(start + count, group_end if start < suspect else total)
        try:
            payloads = reader.read(start, stop)
        except _DAMAGE as error:
            if stop <= group_end:
                log.lose(range(start, group_end), "chunk", str(error).partition(";")[0])
            suspect = max(suspect, stop)
            continue
        sizes = list(map(len, payloads))
        if max(sizes) > log.part.max_record_bytes:
            yield from _without_oversized(payloads, log)
        else:
            yield Chunk.of(payloads, record_id(log.part.number, start), [NO_PLACE] * len(sizes))
        log.indices = stop
        count = max(1, min(chunk_bytes * len(sizes) // (sum(sizes) + 1), _LARGEST_READ))


def _without_oversized(payloads: list[bytes], log: PartLog) -> Iterator[Chunk]:
    kind: FaultKind = "oversized-record"
    message = "The record is over the size limit. If it is real, raise max_record_bytes."
    for index, payload in enumerate(payloads, log.indices):
        if len(payload) > log.part.max_record_bytes:
            log.framing.add(Fault(log.part.file.path, index, None, kind, message))
        else:
            yield Chunk.of([payload], record_id(log.part.number, index), [NO_PLACE])


@contextlib.contextmanager
def _local_path(file: DataFile, stream: BinaryIO) -> Iterator[str]:
    """The library opens files by name."""
    if not is_uri(file.path):
        yield file.location
        return
    with tempfile.NamedTemporaryFile() as copy:
        stream.seek(0)
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield copy.name
