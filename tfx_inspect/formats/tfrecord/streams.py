"""A file's uncompressed bytes, in bounded pieces, with all that damage leaves readable."""

from __future__ import annotations

import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from tfx_inspect.formats.tfrecord.frames import HEADER
from tfx_inspect.formats.tfrecord.signatures import (
    GZIP_MAGIC,
    Compression,
    inflated_start,
    starts_zlib,
)
from tfx_inspect.records.faults import FaultKind
from tfx_inspect.util.progress import Progress

try:
    from isal import igzip_lib
    from isal import isal_zlib as fast_zlib
except ImportError:  # No wheel for this platform.
    igzip_lib, fast_zlib = None, zlib  # type: ignore[assignment, misc]

WINDOW_BITS = {"gzip": 31, "zlib": 15}
_FIRST_READ = 1 << 12  # Reads double from here, which keeps many tiny gzip members cheap.
_LAST_READ = 1 << 20
_PIECE = 4 << 20
_USUAL_RATIO = 16  # A piece is allocated whole, which for a small file costs more than inflating.
_FIRST_SALVAGE_READ, _SALVAGE_READ = 16, 1 << 12  # So that a tiny member is not overshot far.
_OPENING = 64  # So many bytes tell one compressed stream from another.
_RESERVED_FLAGS = b"\x20"  # isal ignores these bits of a gzip header, and TensorFlow does not.


@dataclass(frozen=True)
class Break:
    """The compressed stream is damaged here. What follows does not continue what came before."""

    kind: FaultKind
    message: str


def broken_stream(compression: str, problem: str | None) -> Break:
    """The break for a stream with this problem. With none, the stream just stops."""
    if problem is None:
        return Break(
            "truncated-stream",
            f"The {compression} stream is cut short. Its writer was probably never closed, or a "
            "copy or download was interrupted.",
        )
    return Break(
        "bad-compression",
        f"The {compression} stream is damaged ({problem}). Bytes were probably changed on disk "
        "or in transfer.",
    )


def plain_pieces(
    file: BinaryIO, start: int, stop: int | None, piece: int, progress: Progress
) -> Iterator[bytes]:
    file.seek(start)
    while data := file.read(piece if stop is None else min(piece, stop - start)):
        start += len(data)
        progress(len(data))
        yield data


def inflated_pieces(
    file: BinaryIO, compression: Compression, progress: Progress
) -> Iterator[bytes | Break]:
    start: int | None = 0
    reread = 0
    while start is not None:
        end, produced = yield from _inflate_member(file, start, compression, progress)
        if end is None:
            reached = yield from _salvage_member(file, start, compression, produced)
            # A cut member runs on into the next, so the search goes back. A budget for that
            # keeps the work linear.
            back = min(reached - start - 1, _LAST_READ) if reread < 4 * reached + _PIECE else 0
            start = _next_gzip_member(file, reached - back) if compression == "gzip" else None
            reread += max(reached - (start or reached), 0)
            continue
        file.seek(end)
        head = file.read(64)
        start = end if head else None
        if compression == "zlib" and starts_zlib(head):
            yield Break(
                "bad-compression",
                "A second zlib stream starts here, and TensorFlow stops without a word after the "
                "first. Two files were probably joined.",
            )
        elif head and not (compression == "gzip" and head.startswith(GZIP_MAGIC)):
            yield Break(
                "trailing-bytes",
                f"Bytes that are not {compression} data follow the compressed stream. Something "
                "was probably appended to the file.",
            )
            start = _next_gzip_member(file, end) if compression == "gzip" else None


def _inflate_member(
    file: BinaryIO, position: int, compression: Compression, progress: Progress
) -> Generator[bytes, None, tuple[int | None, int]]:
    """Returns where the member ends, or None if it is damaged, and the count of bytes given."""
    inflater = _inflater(compression)
    produced = 0
    file.seek(position + len(GZIP_MAGIC))
    if compression == "gzip" and file.read(1) >= _RESERVED_FLAGS:
        return None, 0
    for data in _member_reads(file, position, _FIRST_READ, _LAST_READ):
        position, read = position + len(data), len(data)
        limit = min(_PIECE, _USUAL_RATIO * max(read, _FIRST_READ))
        while True:
            try:
                piece = inflater.decompress(data, limit)
            except fast_zlib.error:  # type: ignore[misc]
                return None, produced
            produced += len(piece)
            yield piece
            if inflater.eof:
                progress(read - len(inflater.unused_data))
                return position - len(inflater.unused_data), produced
            data = getattr(inflater, "unconsumed_tail", b"")  # isal holds on to it itself.
            if not data and len(piece) < limit:
                break
        progress(read)
    return None, produced


def _member_reads(file: BinaryIO, position: int, size: int, largest: int) -> Iterator[bytes]:
    """Ever larger reads of a member. They end where its own opening comes again.

    A download that starts over appends the file to a cut copy of itself. The cut stream would fall
    into step with the new one, since their codes are equal, and give its records a second time.
    """
    file.seek(position)
    opening, skip = file.read(_OPENING), 1
    while True:
        file.seek(position)
        data = file.read(size + _OPENING)
        again = data.find(opening, skip)
        if not (data := data[: size if again < 0 else again]):
            return
        yield data
        position, size, skip = position + len(data), min(size * 2, largest), 0


def _inflater(compression: Compression) -> Any:
    if fast_zlib is zlib:
        return zlib.decompressobj(WINDOW_BITS[compression])
    # Unlike `decompressobj`, this takes its buffer at once, and does not copy it as it grows.
    is_gzip = compression == "gzip"
    return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP if is_gzip else igzip_lib.DECOMP_ZLIB)


def _salvage_member(
    file: BinaryIO, start: int, compression: Compression, given: int
) -> Generator[bytes | Break, None, int]:
    """Replays a damaged member with zlib, for the bytes that the failing call held back."""
    inflater = zlib.decompressobj(WINDOW_BITS[compression])
    problem, reached = None, start
    for data in _member_reads(file, start, _FIRST_SALVAGE_READ, _SALVAGE_READ):
        before, reached = inflater.copy(), reached + len(data)
        try:
            piece = inflater.decompress(data)
        except zlib.error as error:
            piece, problem = _inflate_until_error(before, data), str(error).rpartition(": ")[2]
        yield piece[max(given, 0) :]
        given -= len(piece)
        if problem is not None or inflater.eof:
            break
    yield broken_stream(compression, problem or ("it does not inflate" if inflater.eof else None))
    return reached


def _inflate_until_error(inflater: Any, data: bytes) -> bytes:
    pieces = []
    for at in range(len(data)):
        try:
            pieces.append(inflater.decompress(data[at : at + 1]))
        except zlib.error:
            break
    return b"".join(pieces)


def _next_gzip_member(file: BinaryIO, position: int) -> int | None:
    while True:
        file.seek(position)
        data = file.read(1 << 16)
        at = -1
        while (at := data.find(GZIP_MAGIC, at + 1)) >= 0:
            file.seek(position + at)
            if len(inflated_start(file.read(1024))) >= HEADER:
                return position + at
        if len(data) < 1 << 16:
            return None
        position += len(data) - len(GZIP_MAGIC) + 1
