"""Reads parts of files, in any format, into batches, and logs whatever else it meets."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

import numpy as np

from tfx_inspect.formats.base import HEAD_BYTES, Part, PartLog
from tfx_inspect.formats.logs import EXAMPLE, SEQUENCE_EXAMPLE
from tfx_inspect.formats.registry import format_of
from tfx_inspect.records.address import offset_and_line
from tfx_inspect.records.batch import INDEX_BITS, INDEX_MASK, Batch, part_and_index
from tfx_inspect.records.chunks import Chunk, decode_chunk, gathered, probe
from tfx_inspect.records.faults import Fault, FaultKind
from tfx_inspect.records.outline import payload_name
from tfx_inspect.records.payloads import Mode
from tfx_inspect.storage.files import DataFile
from tfx_inspect.storage.reading import open_data
from tfx_inspect.util.limits import out_of_memory
from tfx_inspect.util.progress import Progress, no_progress
from tfx_inspect.util.threads import prefetch

CHUNK_BYTES = 8 << 20

_SPECIAL_FILES: dict[str, tuple[FaultKind, str]] = {
    "pipe": ("not-tfrecord", "It is a pipe or a device, and was not read. Save it to a file."),
    "broken link": ("unreadable-file", "It is a link to a file that does not exist."),
}


def read_batches(
    logs: Sequence[PartLog],
    progress: Progress = no_progress,
    chunk_bytes: int = CHUNK_BYTES,
    threads: bool = False,
    wanted: Collection[str] | None = None,
) -> Iterator[Batch]:
    """The readable records of the logs' parts, with at least the `wanted` columns.

    With `threads`, inflating and decoding run ahead.
    """
    by_number = {log.part.number: log for log in logs}
    chunks = _gathered_parts(logs, progress, chunk_bytes)
    chunks = prefetch(chunks) if threads else chunks
    batches = (_decoded(chunk, by_number, wanted) for chunk in chunks)
    return (batch for batch in (prefetch(batches) if threads else batches) if len(batch))


def read_part(
    log: PartLog, progress: Progress = no_progress, chunk_bytes: int = CHUNK_BYTES
) -> Generator[Chunk | Batch, None, None]:
    """A part's records as its format gives them: checked, and still serialized if stored so."""
    for kind, run in groupby(_items_of(log, progress, chunk_bytes), type):
        items: Iterator[Any] = run
        try:
            yield from _with_mode(gathered(items, chunk_bytes), log) if kind is Chunk else items
        except MemoryError:
            raise out_of_memory(log.part.file.path) from None
    log.finished = True


def _items_of(log: PartLog, progress: Progress, chunk_bytes: int) -> Iterator[Chunk | Batch]:
    file = log.part.file
    if file.special:
        log.framing.add(Fault(file.path, None, None, *_SPECIAL_FILES[file.special]))
        return
    try:
        with open_data(file) as stream:
            head = stream.read(HEAD_BYTES)
            log.format = found = format_of(head, log.part)
            items = found.read(stream, head, log, progress, chunk_bytes)
            yield from _up_to(items, log.part.last_index)
    except MemoryError:
        raise out_of_memory(file.path) from None


def foreign_fault(file: DataFile, any_format: bool = False) -> Fault | None:
    """What the file is, if it is not a record file."""
    log = PartLog.of(Part(0, file, opaque=True, any_format=any_format))
    next(_items_of(log, no_progress, HEAD_BYTES), None)
    return next((fault for fault in log.faults if fault.index is None), None)


def holds_examples(file: DataFile) -> bool:
    """Whether it is a record file whose first records are Examples, or rows."""
    log = PartLog.of(Part(0, file, any_format=True))
    return next(read_part(log, chunk_bytes=HEAD_BYTES), None) is not None and not log.opaque


def _up_to(items: Iterator[Any], last_index: int | None) -> Iterator[Any]:
    for item in items:
        yield item
        if last_index is not None and len(item) and item.ids[-1] & INDEX_MASK >= last_index:
            return


def _with_mode(chunks: Iterator[Chunk], log: PartLog) -> Iterator[Chunk]:
    mode: Mode | None = None
    for chunk in chunks:
        if mode is None:
            mode = log.mode = probe(chunk, log.part.opaque)
            log.payload = payload_name(chunk.first_payload()) if log.opaque else EXAMPLE
        yield replace(chunk, mode=mode)


def _gathered_parts(
    logs: Sequence[PartLog], progress: Progress, chunk_bytes: int
) -> Iterator[Chunk | Batch]:
    items: Iterator[Any] = (item for log in logs for item in read_part(log, progress, chunk_bytes))
    return chain.from_iterable(
        gathered(run, chunk_bytes) if kind is Chunk else run  # noqa: B031
        for kind, run in groupby(items, type)
    )


def _decoded(
    item: Chunk | Batch, logs: dict[int, PartLog], wanted: Collection[str] | None
) -> Batch:
    batch = item
    if isinstance(batch, Chunk):
        try:
            batch, rejected = decode_chunk(batch, wanted)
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
    for steps in () if batch.converted else batch.steps.values():
        for number in np.unique(numbers[steps.rows]).tolist():
            logs[number].payload = SEQUENCE_EXAMPLE
    return batch


def _bad_payload(log: PartLog, index: int, rejected: Chunk, row: int) -> Fault:
    wanted = len(log.decoding.kept) < log.decoding.limit
    seems = payload_name(rejected.payload(row)) if wanted else "opaque bytes"
    message = (
        f"The record is intact, but its neighbours are {log.payload}, and it looks like {seems}."
        if log.opaque
        else "The record is intact, but unlike its neighbours is no Example: it looks like "
        f"{seems}. Its writer probably wrote something other than example.SerializeToString()."
    )
    offset, line = offset_and_line(int(rejected.offsets[row]))
    return Fault(log.part.file.path, index, offset, "bad-payload", message, line)
