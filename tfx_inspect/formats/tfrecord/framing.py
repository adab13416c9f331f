"""Cuts an uncompressed stream into records, and finds the way back after damage.

The format has no count and no markers, so some damage cannot be told apart:

- If a payload holds a plain TFRecord file, and the record around it is cut, oversized, or has lost
  its header or the next one, the inner records may be taken for records of the file.
- A cut record whose claimed size ends just where a later record starts can hide the records between
  them, if the last of those has lost its header too.
- Up to 7 appended bytes can look like a cut header.
- A file that was built to use up the `_Budget` is still reported as damaged, but may yield fewer
  records.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tfx_inspect.formats.base import HEAD_BYTES
from tfx_inspect.formats.tfrecord.frames import (
    FOOTER,
    HEADER,
    claimed_size,
    only_holds_records,
    payload_holds,
    possible_sizes,
    starts_with_record,
)
from tfx_inspect.formats.tfrecord.signatures import foreign_message, holds_records, text_of
from tfx_inspect.formats.tfrecord.window import Window
from tfx_inspect.records import kernels
from tfx_inspect.records.faults import FaultKind
from tfx_inspect.util.limits import FIRST_RECORD_WITHIN
from tfx_inspect.util.printing import counted, size_text

_CUT = "Its writer was probably never closed, or a copy or download was interrupted."
_CHANGED = "Bytes were probably changed on disk or in transfer."

# A damaged header may claim any size, so no more than this is held on its word.
_UNTRUSTED_BYTES = 16 << 20
_OVERWRITTEN_BYTES = 1 << 20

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


def check_start(window: Window, name: str) -> None:
    """Raises NotRecordsError unless records start here, or soon after a damaged header."""
    window.fill(HEAD_BYTES)
    head = window.peek(HEAD_BYTES)
    if not head or holds_records(head):
        return
    if message := foreign_message(head, name):
        window.fill(_OVERWRITTEN_BYTES)
        # Text holds no header, so what comes before one was written over the first records.
        if text_of(head) is None or kernels.find_header(window.data, 0, _OVERWRITTEN_BYTES) is None:
            raise NotRecordsError(message)
    if len(head) < HEADER and not any(head[4:8]):
        return
    while kernels.find_header(window.data, 0, len(window.data)) is None:
        if window.ended or window.left >= FIRST_RECORD_WITHIN:
            break
        window.fill(2 * window.left)
    else:
        return
    sizes = [window.left, *possible_sizes(head)] if len(head) >= HEADER else []
    if not window.broken and not any(payload_holds(window.data, 0, size) for size in sizes):
        what = "no record header" if any(head) else "nothing but zeros"
        raise NotRecordsError(
            f"It is not a TFRecord file: its first {size_text(window.left)} hold {what}."
        )


class _Budget:
    """Testing a guess about damage reads the same bytes again. This keeps that work linear."""

    def __init__(self, window: Window) -> None:
        self._window, self._start, self._spent = window, window.offset, 0

    def allows(self, size: int) -> bool:
        allowed = self._spent <= 8 * (self._window.offset - self._start + size) + _UNTRUSTED_BYTES
        self._spent += size * allowed
        return allowed


class Framer:
    """An iterator over a stream's intact records, which reports the damage between them.

    A damaged record keeps its index, so that its neighbours' addresses do not move.
    """

    def __init__(self, window: Window, on_fault: OnFault, max_record_bytes: int) -> None:
        self.index = 0
        self.ended_mid_record = False
        self._window, self._on_fault = window, on_fault
        self._max_record_bytes = max_record_bytes
        self._cuts, self._sizes = _Budget(window), _Budget(window)

    def __iter__(self) -> Iterator[Frames]:
        window = self._window
        while True:
            starts, sizes, window.at, reason = kernels.scan_frames(
                window.data, window.at, self._max_record_bytes
            )
            if len(starts):
                first, self.index = self.index, self.index + len(starts)
                yield Frames(window.data, starts, sizes, first, window.base)
            size = claimed_size(window.data, window.at) if window.left >= HEADER else None
            if size is None:
                if window.ended and not self._finish_stream():
                    return
                window.fill(HEADER)
            elif reason == kernels.BAD_LENGTH:
                if not self._pass_bad_header() and not window.resume():
                    return
            elif reason == kernels.BAD_CRC:
                self._pass_bad_payload(size)
            elif size - HEADER - FOOTER > self._max_record_bytes:
                self._pass_oversized(size)
            elif not window.ended:
                window.fill(size)
            elif (found := self._header_before(len(window.data))) is not None:
                self.ended_mid_record = True
                self._pass_cut_record(size, found)
            elif not self._finish_stream():
                return

    def _fault(self, kind: FaultKind, offset: int, message: str, is_record: bool = True) -> None:
        self._on_fault(kind, self.index, offset, message)
        self.index += is_record

    def _header_before(self, stop: int) -> int | None:
        return kernels.find_header(self._window.data, self._window.at + 1, stop)

    def _pass_bad_payload(self, size: int) -> None:
        window = self._window
        window.fill(size + HEADER)
        data, end = window.data, window.at + size
        found = self._header_before(end + HEADER - 1) if self._cuts.allows(size) else None
        in_place = end == len(data) or starts_with_record(data, end)
        if found is not None and not (in_place and only_holds_records(data, found, end)):
            self._pass_cut_record(size, found)
        else:
            self._fault("bad-crc", window.offset, f"The record fails its checksum. {_CHANGED}")
            window.at = end

    def _pass_cut_record(self, size: int, following: int) -> None:
        self._fault(
            "truncated-record",
            self._window.offset,
            f"The record stops short of its {counted(size, 'byte')}, and another follows. "
            "A cut file was probably appended to, or bytes were lost in transfer.",
        )
        self._window.at = following

    def _pass_bad_header(self) -> bool:
        """False if the damage runs on into a break in the stream, which it is then put down to."""
        window, offset = self._window, self._window.offset
        message = f"The record's length fails its checksum. {_CHANGED}"
        if size := self._size_despite_header():
            self._fault("bad-length", offset, message)
            window.at += size
            return True
        while not window.ended and window.left < _UNTRUSTED_BYTES:
            if self._header_before(len(window.data)) is not None:
                break
            window.fill(2 * window.left)
        data, at = window.data, window.at
        found = self._seek_header()
        skipped = window.offset - offset
        if found and skipped < HEADER + FOOTER:
            message = f"{counted(skipped, 'stray byte')} before the next record. {_CHANGED}"
            self._fault("bad-length", offset, f"The file has {message}", is_record=False)
        elif found:
            self._fault("bad-length", offset, f"{message} The next is {skipped:,} bytes on.")
        elif payload_holds(data, at, skipped):
            self._fault("bad-length", offset, message)
        elif window.broken and window.broken.kind != "trailing-bytes":
            self._fault(window.broken.kind, offset, window.broken.message)
            return False
        else:
            self._trailing(offset, skipped, data[at : at + 64])
        return True

    def _size_despite_header(self) -> int | None:
        """Knowing it spares a search, which would miss a damaged neighbour or enter the payload."""
        window = self._window
        for size in sorted(possible_sizes(window.peek(HEADER))):
            if size <= _UNTRUSTED_BYTES and self._sizes.allows(size):
                window.fill(size)
                self.ended_mid_record |= window.left < size
                if payload_holds(window.data, window.at, size):
                    return size
        return None

    def _pass_oversized(self, size: int) -> None:
        message = (
            f"The record claims {size_text(size - HEADER - FOOTER)}, over the limit of "
            f"{size_text(self._max_record_bytes)}. If it is real, raise max_record_bytes."
        )
        self._fault("oversized-record", self._window.offset, message)
        self._seek_header()

    def _seek_header(self) -> bool:
        """Moves to the next valid header, or else to the end of the stream."""
        window = self._window
        while (found := self._header_before(len(window.data))) is None:
            if window.ended:
                window.at, self.ended_mid_record = len(window.data), True
                return False
            window.at = max(window.at, len(window.data) - HEADER)
            window.fill(window.left + 1)
        window.at = found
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
        window = self._window
        left, offset, rest, broken = window.left, window.offset, window.peek(HEADER), window.broken
        self.ended_mid_record |= left > 0
        if broken and broken.kind != "trailing-bytes":
            self._fault(broken.kind, offset, broken.message, is_record=left > 0)
            return window.resume()
        if left >= HEADER:
            whole = claimed_size(rest, 0)
            message = f"The file ends {left:,} bytes into a record of {whole:,}. {_CUT}"
            self._fault("truncated-record", offset, message)
        elif left and (any(rest[4:8]) or rest in (b"\n", b"\r\n") or not any(rest)):
            self._trailing(offset, left, rest)
        elif left:
            message = f"The file ends {counted(left, 'byte')} into a record's header. {_CUT}"
            self._fault("truncated-header", offset, message)
        if broken:
            self._fault(broken.kind, offset + left, broken.message, is_record=False)
        return window.resume()
