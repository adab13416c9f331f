"""Where a record is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

# The `offsets` of a chunk or batch hold one number for each record, its place in the file: a byte
# offset if it is 0 or more, a line as `line_place` gives it, or `NO_PLACE`.
NO_PLACE = -1


def line_place(lines: Any) -> Any:
    """The place that stands for a line, or an array of them. Lines count from 1."""
    return NO_PLACE - lines


def offset_and_line(place: int) -> tuple[int | None, int | None]:
    return place if place >= 0 else None, NO_PLACE - place if place < NO_PLACE else None


def place_text(offset: int | None, line: int | None, spec: str = "") -> str:
    """Words to follow a record's index: " at byte 812", " on line 7" or none."""
    if offset is not None:
        return f" at byte {offset:{spec}}"
    return "" if line is None else f" on line {line:{spec}}"


@dataclass(frozen=True)
class Location:
    """A record's file and 0-based index in it.

    A TFRecord also has a byte `offset` in the uncompressed stream, and a CSV row the `line` on
    which it starts, counting from 1. Each is None for other records.
    """

    file: str
    index: int
    offset: int | None
    line: int | None = None


@dataclass(frozen=True)
class Address:
    """Where a record is: its `split`, its `file`, and its `index` in that file, from 0.

    A TFRecord also has a byte `offset` in the uncompressed stream, and a CSV row its first `line`.
    """

    split: str
    file: str
    index: int
    offset: int | None
    line: int | None = None

    @classmethod
    def at(cls, split: str, file: str, index: int, place: int) -> Address:
        """An address from an item of a batch's `offsets`."""
        return cls(split, file, index, *offset_and_line(place))

    @property
    def place(self) -> int:
        """The item of a batch's `offsets` that stands for the offset or the line."""
        return line_place(self.line or 0) if self.offset is None else self.offset

    @property
    def location(self) -> Location:
        return Location(self.file, self.index, self.offset, self.line)
