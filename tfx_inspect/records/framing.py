"""Cuts an uncompressed stream into records, and finds the way back after damage."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.faults import FaultKind
from tfx_inspect.records.limits import FIRST_RECORD_WITHIN
from tfx_inspect.records.printing import counted, size_text
from tfx_inspect.records.signatures import HEAD_BYTES, foreign_message, starts_with_record
from tfx_inspect.records.streams import Break

HEADER, FOOTER = 12, 4

_CUT = "Its writer was probably never closed, or a copy or download was interrupted."
_CHANGED = "Bytes were probably changed on disk or in transfer."

OnFault = Callable[[FaultKind, int, int, str], None]


@dataclass(frozen=True)
class Frames:
    """Consecutive intact records in `data`, which begins at `base` in the stream."""

    data: bytes
    starts: np.ndarray
    sizes: np.ndarray
    first_index: int
    base: int


class NotRecordsError(Exception):
    """The stream is something other than records. The message says what."""


class Framer:
    """A damaged record keeps its index, so that its neighbours' addresses do not move."""

    def __init__(
        self,
        pieces: Iterator[bytes | Break],
        on_fault: OnFault,
        *,
        base: int,
        chunk_bytes: int,
        max_record_bytes: int,
    ) -> None:
        self.index = 0
        self.ended_mid_record = False
        self._pieces, self._on_fault = pieces, on_fault
        self._chunk_bytes, self._max_record_bytes = chunk_bytes, max_record_bytes
        self._data, self._base, self._at = b"", base, 0
        self._ended = False
        self._break: Break | None = None
        self._lost = False  # The last fault's search ran to the end of the stream.
        self._rescanned = 0

    def check_start(self, name: str) -> None:
        """Raises NotRecordsError unless records start here, or soon after a damaged header."""
        self._fill(HEAD_BYTES)
        head = self._data[:HEAD_BYTES]
        if not head or starts_with_record(head):
            return
        if message := foreign_message(head, name):
            raise NotRecordsError(message)
        if self._break or (len(head) < HEADER and not any(head[4:8])):
            return
        self._fill(FIRST_RECORD_WITHIN)
        found = kernels.find_header(self._data, 0, len(self._data))
        if found is None and not self._break and not self._rest_is_a_record():
            what = "nothing but zeros" if not any(self._data[:HEAD_BYTES]) else "no record header"
            raise NotRecordsError(
                f"It is not a TFRecord file: its first {size_text(len(self._data))} hold {what}."
            )

    def __iter__(self) -> Iterator[Frames]:
        while True:
            starts, sizes, self._at, reason = kernels.scan_frames(
                self._data, self._at, self._max_record_bytes
            )
            if len(starts):
                first, self.index = self.index, self.index + len(starts)
                yield Frames(self._data, starts, sizes, first, self._base)
            if reason == kernels.BAD_CRC:
                self._pass_bad_payload()
            elif reason == kernels.BAD_LENGTH:
                self._pass_bad_header()
            elif self._left() >= HEADER and self._claimed() > self._max_record_bytes:
                self._pass_oversized()
            elif not self._ended:
                self._fill(HEADER if self._left() < HEADER else HEADER + self._claimed() + FOOTER)
            elif self._left() >= HEADER and self._pass_cut_record(len(self._data)):
                self.ended_mid_record = True
            elif not self._finish_stream():
                return

    def _left(self) -> int:
        return len(self._data) - self._at

    def _offset(self) -> int:
        return self._base + self._at

    def _claimed(self) -> int:
        return struct.unpack_from("<Q", self._data, self._at)[0]

    def _fill(self, needed: int) -> None:
        """Buffers at least `needed` bytes from the current position, if the stream has them."""
        if self._left() >= needed or self._ended:
            return
        pieces = [self._data[self._at :]] if self._left() else []
        size, wanted = self._left(), max(needed, self._chunk_bytes)
        self._data, self._base, self._at = b"", self._offset(), 0
        while size < wanted and not self._ended:
            piece = next(self._pieces, None)
            if isinstance(piece, bytes):
                pieces.append(piece)
                size += len(piece)
            else:
                self._ended, self._break = True, piece
        self._data = b"".join(pieces)

    def _fault(self, kind: FaultKind, offset: int, message: str, is_record: bool = True) -> None:
        self._on_fault(kind, self.index, offset, message)
        self.index += is_record

    def _pass_bad_payload(self) -> None:
        size = HEADER + self._claimed() + FOOTER
        self._fill(size + HEADER)
        end = self._at + size
        in_place = end == len(self._data) or starts_with_record(self._data[end : end + HEADER])
        if in_place or not self._pass_cut_record(end + HEADER - 1):
            self._fault("bad-crc", self._offset(), f"The record fails its checksum. {_CHANGED}")
            self._at = end

    def _pass_cut_record(self, stop: int) -> bool:
        """Moves to a record that starts inside the space that this one claims, if one does."""
        # Each such move reads the claimed space again, so a budget keeps the work linear.
        if self._rescanned > 8 * self._offset() + (64 << 20):
            return False
        found = kernels.find_header(self._data, self._at + 1, stop)
        if found is None:
            return False
        self._rescanned += stop - found if stop < len(self._data) or self._fits() else 0
        self._fault(
            "truncated-record",
            self._offset(),
            f"The record stops short of its {counted(self._claimed(), 'byte')}, and another "
            "follows. A cut file was probably appended to, or bytes were lost in transfer.",
        )
        self._at = found
        return True

    def _fits(self) -> bool:
        return HEADER + self._claimed() + FOOTER <= self._left()

    def _pass_bad_header(self) -> None:
        offset = self._offset()
        self._fill(HEADER + 1)
        start = self._data, self._at
        found = self._seek_header()
        skipped = self._offset() - offset
        if found and skipped < HEADER + FOOTER:
            message = f"{counted(skipped, 'stray byte')} lie between two records. {_CHANGED}"
            self._fault("bad-length", offset, message, is_record=False)
        elif found or _is_one_record(*start, skipped):
            then = (
                f"Reading went on {counted(skipped, 'byte')} later" if found else "It is the last"
            )
            message = f"The record's length fails its checksum. {then}. {_CHANGED}"
            self._fault("bad-length", offset, message)
        elif self._break:
            self._fault(self._break.kind, offset, self._break.message)
            self._lost = True
        else:
            self._trailing(offset, skipped, start[0][start[1] : start[1] + 64])

    def _rest_is_a_record(self) -> bool:
        return _is_one_record(self._data, self._at, self._left())

    def _pass_oversized(self) -> None:
        message = (
            f"The record claims {size_text(self._claimed())}, over the limit of "
            f"{size_text(self._max_record_bytes)}. If it is real, raise max_record_bytes."
        )
        self._fault("oversized-record", self._offset(), message)
        self._seek_header()

    def _seek_header(self) -> bool:
        """Moves to the next valid header, or else to the end of the stream."""
        self._at += 1
        while (found := kernels.find_header(self._data, self._at, len(self._data))) is None:
            if self._ended:
                self._at, self.ended_mid_record = len(self._data), True
                return False
            self._at = max(self._at, len(self._data) - HEADER + 1)
            self._fill(self._left() + 1)
        self._at = found
        return True

    def _trailing(self, offset: int, size: int, head: bytes) -> None:
        cause = (
            "Something was probably appended to the file."
            if any(head)
            else "They are zeros, as a crash or an unfinished download leaves."
        )
        message = f"The file ends with {counted(size, 'byte')} that hold no record. {cause}"
        self._fault("trailing-bytes", offset, message, is_record=False)

    def _finish_stream(self) -> bool:
        """Reports what the end of the stream cut off, and says whether more may follow."""
        left, offset, rest = self._left(), self._offset(), self._data[self._at : self._at + HEADER]
        self.ended_mid_record |= left > 0
        if self._break:
            if not self._lost:
                self._fault(self._break.kind, offset, self._break.message, is_record=left > 0)
        elif left >= HEADER:
            whole = HEADER + self._claimed() + FOOTER
            message = f"The file ends {left:,} bytes into a record of {whole:,}. {_CUT}"
            self._fault("truncated-record", offset, message)
        elif left and (any(rest[4:8]) or rest in (b"\n", b"\r\n") or not any(rest)):
            self._trailing(offset, left, rest)
        elif left:
            message = f"The file ends {counted(left, 'byte')} into a record's header. {_CUT}"
            self._fault("truncated-header", offset, message)
        more = self._break is not None
        self._at, self._ended, self._break, self._lost = len(self._data), not more, None, False
        return more


def _is_one_record(data: bytes, start: int, size: int) -> bool:
    """Whether these bytes are a record with a damaged header: its payload's CRC holds."""
    end = start + size
    if size < HEADER + FOOTER or end > len(data):
        return False
    crc = kernels.masked_crc(data[start + HEADER : end - FOOTER])
    return crc == struct.unpack_from("<I", data, end - FOOTER)[0]
