"""Reads parts of files into batches, and logs whatever else it meets."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import Any, BinaryIO

import numpy as np

from tfx_inspect.engine.units import Part
from tfx_inspect.formats.logs import EXAMPLE, PARQUET, SEQUENCE_EXAMPLE, PartLog
from tfx_inspect.formats.tfrecord.frames import HEADER
from tfx_inspect.formats.tfrecord.framing import Framer, NotRecordsError, check_start
from tfx_inspect.formats.tfrecord.signatures import HEAD_BYTES, container_of
from tfx_inspect.formats.tfrecord.streams import Progress, inflated_pieces, plain_pieces
from tfx_inspect.formats.tfrecord.window import Window
from tfx_inspect.records.batch import INDEX_BITS, Batch, part_and_index, record_id
from tfx_inspect.records.chunks import Chunk, Mode, decode_chunk, gathered, probe
from tfx_inspect.records.faults import Fault, FaultKind
from tfx_inspect.records.outline import payload_name
from tfx_inspect.storage.files import DataFile, open_binary
from tfx_inspect.util.limits import out_of_memory
from tfx_inspect.util.threads import prefetch

CHUNK_BYTES = 8 << 20

# Arrays take 32 bytes a record, which is more than an empty record does.
_CHUNK_RECORDS = 1 << 17

_NAMED_AS_GZIP = re.compile(r"\.gz(-\d+-of-\d+)?$")


def no_progress(size: int) -> None:
    pass


def read_batches(
    logs: Sequence[PartLog],
    progress: Progress = no_progress,
    chunk_bytes: int = CHUNK_BYTES,
    threads: bool = False,
) -> Iterator[Batch]:
    """The readable records of the logs' parts. With `threads`, inflating and decoding run ahead."""
    by_number = {log.part.number: log for log in logs}
    chunks = _gathered_parts(logs, progress, chunk_bytes)
    batches = (_decoded(chunk, by_number) for chunk in (prefetch(chunks) if threads else chunks))
    return (batch for batch in (prefetch(batches) if threads else batches) if len(batch))


def read_part(
    log: PartLog, progress: Progress = no_progress, chunk_bytes: int = CHUNK_BYTES
) -> Iterator[Chunk | Batch]:
    """A part's records with their CRCs checked. Only Parquet rows come already decoded."""
    path = log.part.file.path
    try:
        with open_binary(path) as stream:
            head = stream.read(HEAD_BYTES)
            container = "none" if log.part.start else container_of(head)
            if not head and _NAMED_AS_GZIP.search(path):  # Even no records make a gzip header.
                container = "gzip"
            if container == "parquet" and log.part.in_artifact:
                yield from _read_parquet(stream, log, chunk_bytes)
                progress(log.part.size)
                return
            if container in ("gzip", "zlib"):
                pieces = inflated_pieces(stream, container, progress)
            else:
                pieces = plain_pieces(stream, log.part.start, log.part.stop, chunk_bytes, progress)
            log.compression = container
            yield from _with_mode(gathered(_framed(pieces, log, chunk_bytes), chunk_bytes), log)
    except NotRecordsError as error:
        log.compression = None
        log.framing.add(Fault(path, None, None, "not-tfrecord", str(error)))
    except OSError as error:
        message = f"It cannot be read: {error.strerror or error}."
        log.framing.add(Fault(path, None, None, "unreadable-file", message))
    except MemoryError:
        raise out_of_memory(path) from None


def foreign_fault(file: DataFile, in_artifact: bool = False) -> Fault | None:
    """What the file is, if it is not a record file."""
    log = PartLog.of(Part(0, file, opaque=True, in_artifact=in_artifact))
    next(read_part(log, chunk_bytes=HEAD_BYTES), None)
    return next((fault for fault in log.faults if fault.index is None), None)


def _framed(pieces: Iterator, log: PartLog, chunk_bytes: int) -> Iterator[Chunk]:
    part = log.part

    def on_fault(kind: FaultKind, index: int, offset: int, message: str) -> None:
        log.framing.add(Fault(part.file.path, index, offset, kind, message))

    window = Window(pieces, part.start, chunk_bytes)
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


def _with_mode(chunks: Iterator[Chunk], log: PartLog) -> Iterator[Chunk]:
    mode: Mode | None = None
    for chunk in chunks:
        if mode is None:
            mode = "opaque" if log.part.opaque else probe(chunk)
            first = next((row for row in range(len(chunk)) if chunk.sizes[row]), 0)
            log.payload = payload_name(chunk.payload(first)) if mode == "opaque" else EXAMPLE
        yield replace(chunk, mode=mode)


def _read_parquet(stream: BinaryIO, log: PartLog, chunk_bytes: int) -> Iterator[Batch]:
    import pyarrow as pa

    from tfx_inspect.formats.parquet import parquet_batches

    log.payload = PARQUET
    try:
        for batch in parquet_batches(stream, log.part.number, chunk_bytes):
            log.indices += len(batch)
            yield batch
    except (pa.ArrowException, OSError, ValueError) as error:
        message = f"The Parquet file is cut or damaged: {error}"
        log.framing.add(Fault(log.part.file.path, None, None, "unreadable-file", message))


def _gathered_parts(
    logs: Sequence[PartLog], progress: Progress, chunk_bytes: int
) -> Iterator[Chunk | Batch]:
    items: Iterator[Any] = (item for log in logs for item in read_part(log, progress, chunk_bytes))
    return chain.from_iterable(
        gathered(run, chunk_bytes) if kind is Chunk else run  # noqa: B031
        for kind, run in groupby(items, type)
    )


def _decoded(item: Chunk | Batch, logs: dict[int, PartLog]) -> Batch:
    batch = item
    if isinstance(batch, Chunk):
        try:
            batch, rejected = decode_chunk(batch)
        except MemoryError:
            number, _ = part_and_index(int(item.ids[item.sizes.argmax()]))
            raise out_of_memory(logs[number].part.file.path) from None
        for row in range(len(rejected)):
            number, index = part_and_index(int(rejected.ids[row]))
            logs[number].decoding.add(_bad_payload(logs[number], index, rejected, row))
    numbers = batch.ids >> INDEX_BITS
    if len(batch):
        for step, count in enumerate(np.bincount(numbers - numbers[0]).tolist()):
            if count:
                logs[int(numbers[0]) + step].records += count
    for steps in batch.steps.values():
        for number in np.unique(numbers[steps.rows]).tolist():
            logs[number].payload = SEQUENCE_EXAMPLE
    return batch


def _bad_payload(log: PartLog, index: int, rejected: Chunk, row: int) -> Fault:
    wanted = len(log.decoding.kept) < log.decoding.limit
    seems = payload_name(rejected.payload(row)) if wanted else "opaque bytes"
    message = (
        f"The record is intact, but unlike its neighbours is no Example: it looks like {seems}. "
        "Its writer probably wrote something other than example.SerializeToString()."
    )
    return Fault(log.part.file.path, index, int(rejected.offsets[row]), "bad-payload", message)
