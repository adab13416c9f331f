"""TFRecord as a `Format`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO

import numpy as np

from tfx_inspect.formats.base import Format, Part, PartLog, WritePayload
from tfx_inspect.formats.tfrecord.codecs import CODECS, decoded_pieces
from tfx_inspect.formats.tfrecord.frames import HEADER, starts_with_record
from tfx_inspect.formats.tfrecord.framing import Framer, NotRecordsError, check_start
from tfx_inspect.formats.tfrecord.signatures import Compression, holds_records, stream_compression
from tfx_inspect.formats.tfrecord.streams import inflated_pieces, plain_pieces
from tfx_inspect.formats.tfrecord.window import FileWindow, Window
from tfx_inspect.formats.tfrecord.writer import record_writer
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import record_id
from tfx_inspect.records.chunks import Chunk
from tfx_inspect.records.faults import Fault, FaultKind
from tfx_inspect.storage.files import is_uri
from tfx_inspect.util.progress import Progress

COMPRESSION_TYPES = {"none": "", "gzip": "GZIP", "zlib": "ZLIB"}  # As TensorFlow names them.

_MAX_PARTS_IN_FILE = 4096

# Arrays take 32 bytes a record, which is more than an empty record does.
_CHUNK_RECORDS = 1 << 17

_NAMED_AS_GZIP = re.compile(r"\.gz(-\d+-of-\d+)?$")


class TFRecord(Format):
    """TFRecord files, plain or compressed."""

    name = "TFRecord"

    def recognises(self, head: bytes, part: Part) -> bool:
        return holds_records(head)

    def read(
        self, stream: BinaryIO, head: bytes, log: PartLog, progress: Progress, chunk_bytes: int
    ) -> Iterator[Chunk]:
        part = log.part
        compression = stream_compression(head)
        if not head and _NAMED_AS_GZIP.search(part.file.path):
            compression = "gzip"  # Even no records make a gzip header, so this file is cut.
        window = _window(stream, compression, part, chunk_bytes, progress)
        log.compression = compression
        try:
            yield from _framed(window, log)
        except NotRecordsError as error:
            log.format = log.compression = None
            log.framing.add(Fault(part.file.path, None, None, "not-tfrecord", str(error)))

    def cuts(self, stream: BinaryIO, size: int, part_bytes: int) -> list[int]:
        """Record headers at even spaces. One may lie inside a payload, which reading detects."""
        stream.seek(0)
        if not starts_with_record(stream.read(HEADER)):
            return []
        spacing = size // min(size // part_bytes, _MAX_PARTS_IN_FILE)
        cuts = []
        for position in range(spacing, size - spacing // 2, spacing):
            for window in (spacing // 1024, spacing // 32, spacing // 2):
                stream.seek(position)
                data = stream.read(min(window, part_bytes))
                if (found := kernels.find_header(data, 0, len(data))) is not None:
                    cuts.append(position + found)
                    break
        return cuts

    def writer(self, stream: BinaryIO, like: PartLog) -> AbstractContextManager[WritePayload]:
        return record_writer(stream, like.compression)

    def reader_code(self, files: str, compression: str | None) -> str | None:
        if compression not in COMPRESSION_TYPES:
            return None
        kind = COMPRESSION_TYPES[str(compression)]
        return f"tf.data.TFRecordDataset(\n    {files},\n    compression_type={kind!r},\n)"


def _window(
    stream: BinaryIO, compression: Compression, part: Part, step: int, progress: Progress
) -> Window:
    pieces: Iterator
    if compression in CODECS:
        pieces = decoded_pieces(stream, compression, progress)
    elif compression != "none":
        pieces = inflated_pieces(stream, compression, progress)
    elif is_uri(part.file.path):
        pieces = plain_pieces(stream, part.start, part.stop, step, progress)
    else:
        return FileWindow(stream, part.start, part.stop or part.file.size, step, progress)
    return Window(pieces, part.start, step)


def _framed(window: Window, log: PartLog) -> Iterator[Chunk]:
    part = log.part

    def on_fault(kind: FaultKind, index: int, offset: int, message: str) -> None:
        log.framing.add(Fault(part.file.path, index, offset, kind, message))

    if not part.start:
        check_start(window, part.file.name)
    framer = Framer(window, on_fault, part.max_record_bytes)
    for frames in framer:
        first = record_id(part.number, frames.first_index)
        ids = np.arange(first, first + len(frames.starts), dtype=np.int64)
        offsets = frames.starts + (frames.base - HEADER)
        chunk = Chunk(frames.data, frames.starts, frames.sizes, ids, offsets)
        for start in range(0, len(chunk), _CHUNK_RECORDS):
            yield chunk.take(slice(start, start + _CHUNK_RECORDS))
    log.indices = framer.index
    log.cut_badly = framer.ended_mid_record and part.stop is not None
