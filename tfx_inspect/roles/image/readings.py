"""Reads the header or the length of every image in a batch, and decodes none."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.roles.image.annotations import Annotations
from tfx_inspect.roles.image.decoding import checked_shape, content_of, frame_sizes, tensor_in
from tfx_inspect.roles.image.encoded import (
    MAX_PIXELS,
    BadImageError,
    OversizedError,
    checked_header,
)
from tfx_inspect.roles.image.faults import BatchFaults, ImageFault
from tfx_inspect.roles.image.headers import NEWER_FORMATS, Header, read_header
from tfx_inspect.roles.image.jpegs import ordinary_jpeg_sizes
from tfx_inspect.roles.image.layout import Layout, declared_shape

FORMATS = ("JPEG", "PNG", "GIF", "BMP", *NEWER_FORMATS, "raw", "list", "tensor")
_ARRAY_FORMATS = {"raw": "raw", "numbers": "list", "tensor": "tensor"}


class Lines(NamedTuple):
    """For each value whose size is known, in the order of the rows."""

    row: np.ndarray
    frames: np.ndarray
    height: np.ndarray
    width: np.ndarray
    channels: np.ndarray
    format: np.ndarray  # Its place in FORMATS.
    bits: np.ndarray
    sound: np.ndarray  # 1 unless it is known not to decode.
    column: np.ndarray  # Its place in `Readings.columns`, and its bounds there.
    start: np.ndarray
    end: np.ndarray


class Readings:
    """One image feature in one batch. `count` is all its images, and `bad` the unreadable ones."""

    def __init__(self, batch: Batch, name: str, layout: Layout, annotations: Annotations) -> None:
        self.layout, self._batch, self._declared = layout, batch, annotations.size or ()
        self.count = self.bad = 0
        self.faults = BatchFaults()
        self._lines: list[tuple[int, ...]] = []
        self._blocks: list[np.ndarray] = []  # Many lines at once.
        # Values of the other kind are the concern of the check for mixed kinds.
        self.columns = [
            column
            for column in batch.columns_named(name)
            if column.kind and (column.kind == "bytes") != (layout.storage == "numbers")
        ]
        for number in range(len(self.columns)):
            (self._add_files if layout.storage == "encoded" else self._add_arrays)(number)
        single = np.array(self._lines, np.int64).reshape(-1, len(Lines._fields))
        lines = np.concatenate([*self._blocks, single])
        self.lines = Lines(*lines[np.argsort(lines[:, 0], kind="stable")].T.copy())

    def value(self, line: int) -> Any:
        """A line's bytes or numbers, as they are stored."""
        return self.store(int(self.lines.column[line]))[
            self.lines.start[line] : self.lines.end[line]
        ]

    def store(self, number: int) -> Any:
        """All the bytes or numbers of a column."""
        column = self.columns[number]
        return column.values.data if column.kind == "bytes" else column.values

    def frame_bytes(self) -> np.ndarray:
        item_sizes = np.array(
            [1 if c.kind == "bytes" else c.values.itemsize for c in self.columns], int
        )
        lines = self.lines
        return (lines.end - lines.start) * item_sizes[lines.column] // lines.frames

    def sides(self) -> np.ndarray:
        """The width and height of each record's image, or NaN where unknown."""
        sides = np.full((len(self._batch), 2), np.nan)
        sides[self.lines.row] = np.c_[self.lines.width, self.lines.height]
        return sides

    def flag_error(self, error: BadImageError, fault: ImageFault, row: int) -> None:
        oversized = isinstance(error, OversizedError)
        self.bad += not oversized
        self.faults.flag(ImageFault.OVERSIZED if oversized else fault, row, str(error))

    def _add_files(self, number: int) -> None:
        column, in_place = self.columns[number], self.layout.wrapper is None
        data = column.values.data
        self.count += len(column.values)
        left = np.ones(len(column.values), bool)
        if in_place and column.single and not column.sequence:
            left = ~self._add_ordinary_jpegs(number)
        if not left.any():
            return
        declared = list(zip(*(_lists(self._batch, name) for name in self._declared), strict=True))
        for row, place, total, start, end in compress(_values(column), left.tolist()):
            header, sound = read_header(data, start, end) if in_place else None, True
            if header is None or header.flaw or header.width * header.height > MAX_PIXELS:
                header, sound = self._examine(data[start:end], row)
                if header is None:
                    continue
            name, width, height, channels, _, orientation, bits = header
            self._lines.append(
                (
                    row,
                    1,
                    height,
                    width,
                    channels,
                    FORMATS.index(name),
                    bits,
                    sound,
                    number,
                    start,
                    end,
                )
            )
            if orientation != 1:
                self.faults.flag(ImageFault.ROTATED, row, f"has orientation {orientation}")
            if name in NEWER_FORMATS:
                self.faults.flag(ImageFault.NEWER_FORMAT, row, f"is {name}")
            if declared:
                sizes = declared[row]
                if sizes[0] != [height] or sizes[1] != [width] or sizes[2] not in ([channels], []):
                    _compare_sizes(header, [_own(s, place, total) for s in sizes], row, self.faults)

    def _add_ordinary_jpegs(self, number: int) -> np.ndarray:
        """Takes those that plainly have no fault, with no loop, and says which they were."""
        column = self.columns[number]
        bounds = column.values.offsets
        sizes = ordinary_jpeg_sizes(column.values.data, bounds)
        taken = (sizes[:, 0] > 0) & (sizes[:, 0] * sizes[:, 1] <= MAX_PIXELS)
        for real, name in zip(sizes.T, self._declared, strict=False):
            if name is not None:
                declared = _integers(self._batch, name)
                taken &= declared is not None and declared[column.rows] == real
        alike = np.tile([FORMATS.index("JPEG"), 8, 1, number], (len(sizes), 1))
        lines = np.c_[column.rows, np.ones(len(sizes), int), sizes, alike, bounds[:-1], bounds[1:]]
        self._blocks.append(lines[taken])
        return taken

    def _examine(self, value: bytes, row: int) -> tuple[Header | None, bool]:
        """The slow path, which names the fault. It also says whether there was none."""
        content = b""
        try:
            content = content_of(value, self.layout)
            return checked_header(content), True
        except BadImageError as error:
            self.flag_error(error, ImageFault.UNREADABLE if value else ImageFault.EMPTY, row)
        return read_header(content), False

    def _add_arrays(self, number: int) -> None:
        column, layout = self.columns[number], self.layout
        siblings = {name: _lists(self._batch, name) for name in layout.shape_features}
        by_length = layout.wrapper is None and layout.storage != "tensor"
        alike = FORMATS.index(_ARRAY_FORMATS[layout.storage]), 8, 1, number
        previous, sizes = None, (0, 0, 0, 0)
        for row, place, total, start, end in _values(column):
            own = {name: lists[row] for name, lists in siblings.items()}
            # Most sets repeat one shape, which needs checking only once.
            case = (end - start, place, total, own) if by_length else None
            if case is None or case != previous:
                fault = ImageFault.UNREADABLE if end > start else ImageFault.EMPTY
                try:
                    length, shape = end - start, declared_shape(layout, own, place, total)
                    if not by_length:
                        content = content_of(column.values.data[start:end], layout)
                        length = len(content)
                    if layout.storage == "tensor":
                        shape = tensor_in(content, layout).shape
                    else:
                        fault = ImageFault.WRONG_LENGTH if length else fault
                        shape = checked_shape(length, layout, shape)
                    sizes = frame_sizes(shape, layout)
                    previous = case
                except BadImageError as error:
                    self.count += 1
                    self.flag_error(error, fault, row)
                    continue
            self.count += sizes[0]
            self._lines.append((row, *sizes, *alike, start, end))
            if layout.swapped and sizes[1] != sizes[2]:
                text = f"is {sizes[2]} wide and {sizes[1]} high"
                self.faults.flag(ImageFault.SWAPPED_SIDES, row, text)


def _values(column: Column) -> Iterator[tuple[int, int, int, int, int]]:
    """Each value's row, its place among that row's values, their number, and its bounds."""
    if column.kind == "bytes":
        rows, bounds = np.repeat(column.rows, column.lengths), column.values.offsets
        starts, ends = bounds[:-1], bounds[1:]
    else:
        filled = column.lengths > 0
        rows, starts, ends = (
            a[filled] for a in (column.rows, column.offsets[:-1], column.offsets[1:])
        )
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    totals = np.bincount(rows)[rows]
    return zip(*(part.tolist() for part in (rows, places, totals, starts, ends)), strict=True)


def _integers(batch: Batch, name: str) -> np.ndarray | None:
    """A feature's values, if every record has exactly one integer."""
    for only in batch.columns_named(name)[:1]:
        is_dense = only.single and not only.sequence and len(only.rows) == len(batch)
        if only.kind == "int" and is_dense:
            return only.values
    return None


def _lists(batch: Batch, name: str | None) -> list[list[Any]]:
    """The values of a feature in each record."""
    if name is None:
        return [[] for _ in range(len(batch))]
    if (integers := _integers(batch, name)) is not None:
        return integers[:, None].tolist()
    return batch.lists_of(name, with_steps=True)


def _own(items: list[Any], place: int, total: int) -> float | None:
    """The number declared for one image, if any. Writers put -1 for unknown."""
    item = items[place] if len(items) == total else items[0] if len(items) == 1 else None
    return item if isinstance(item, int | float) and item >= 0 else None


def _compare_sizes(
    header: Header, declared: list[float | None], row: int, faults: BatchFaults
) -> None:
    height, width, channels = declared
    if height is not None and width is not None and (width, height) != header[1:3]:
        text = f"is {header.width} x {header.height}, but is declared as {width:g} x {height:g}"
        faults.flag(ImageFault.WRONG_SIZE, row, text)
    if channels not in (None, header.channels) and header.format != "JPEG XL":
        text = f"has {header.channels}, but is declared with {channels:g}"
        faults.flag(ImageFault.WRONG_CHANNELS, row, text)
