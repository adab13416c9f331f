"""The stretch of an uncompressed stream that is in memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

from tfx_inspect.formats.tfrecord.streams import Break
from tfx_inspect.util.progress import Progress


class Window:
    """A buffer over a stream.

    `data` begins at `base` in the stream, and reading has got as far as `data[at]`.

    Once it has `ended`, nothing continues `data`: the file is over, or is `broken` there.
    """

    def __init__(self, pieces: Iterator[bytes | Break], base: int, step: int) -> None:
        self._pieces, self._step = pieces, step
        self.data, self.base, self.at = b"", base, 0
        self.ended = False
        self.broken: Break | None = None

    @property
    def left(self) -> int:
        return len(self.data) - self.at

    @property
    def offset(self) -> int:
        return self.base + self.at

    def peek(self, size: int) -> bytes:
        return self.data[self.at : self.at + size]

    def fill(self, needed: int) -> None:
        """Holds at least `needed` bytes from the current position, if the stream has them."""
        if self.left < needed and not self.ended:
            # What is left gets copied, so a whole step is read to pay for that.
            self._read(max(needed, self.left + self._step))

    def _read(self, wanted: int) -> None:
        size = self.left
        pieces = [self.data[self.at :]] if size else []
        self.data, self.base, self.at = b"", self.offset, 0
        while size < wanted and not self.ended:
            piece = next(self._pieces, None)
            if isinstance(piece, bytes):
                if piece:
                    pieces.append(piece)
                size += len(piece)
            else:
                self.ended, self.broken = True, piece
        self.data = b"".join(pieces)

    def resume(self) -> bool:
        """Drops what is left, and says whether the stream may go on after a break."""
        self.at, self.ended, self.broken = len(self.data), self.broken is None, None
        return not self.ended


class FileWindow(Window):
    """A window on an uncompressed local file, up to `stop`.

    What is left of one stretch is read again with the next, which saves copying all of that.
    """

    def __init__(self, file: BinaryIO, base: int, stop: int, step: int, progress: Progress) -> None:
        super().__init__(iter(()), base, step)
        self._file, self._stop, self._progress = file, stop, progress

    def _read(self, wanted: int) -> None:
        known = self.left
        self.data, self.base, self.at = b"", self.offset, 0
        self._file.seek(self.base)
        self.data = self._file.read(max(0, min(wanted, self._stop - self.base)))
        self.ended = len(self.data) < wanted
        self._progress(max(0, len(self.data) - known))
