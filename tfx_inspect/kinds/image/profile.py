"""Statistics and faults of one image feature, from the header or length of every image."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from tfx_inspect.kinds.image.annotations import Annotations
from tfx_inspect.kinds.image.box_faults import check_boxes
from tfx_inspect.kinds.image.decoding import checked_shape, content_of, frame_sizes, tensor_in
from tfx_inspect.kinds.image.encoded import (
    MAX_PIXELS,
    BadImageError,
    NotDecodedError,
    OversizedError,
    checked_header,
    open_file,
)
from tfx_inspect.kinds.image.faults import FaultLog, ImageFault
from tfx_inspect.kinds.image.headers import NEWER_FORMATS, Header, read_header
from tfx_inspect.kinds.image.jpegs import ordinary_jpeg_sizes
from tfx_inspect.kinds.image.layout import Layout, declared_shape
from tfx_inspect.kinds.image.values import stored_values
from tfx_inspect.profile.features import KindAccumulator
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import Example
from tfx_inspect.sketches.numbers import NumberProfile

_FORMAT_NAMES = {"raw": "raw", "numbers": "list", "tensor": "tensor"}


class _BatchResult:
    """What one batch shows: a line for each readable value, and the first case of each fault."""

    def __init__(self) -> None:
        self.lines: list[tuple[int, ...]] = []  # Row, frames, height, width, channels, bytes.
        self.blocks: list[np.ndarray] = []  # Many lines at once.
        self.faults: dict[ImageFault, dict[int, str]] = {}

    def flag(self, fault: ImageFault, row: int, text: str) -> None:
        self.faults.setdefault(fault, {}).setdefault(row, text)


class ImageProfile(KindAccumulator):
    """The sizes, formats and faults of one feature's images.

    `count` is all images. `decoded` of them were checked in full, and `bad` are unreadable.
    """

    def __init__(
        self, name: str, layout: Layout, annotations: Annotations | None, deep: bool
    ) -> None:
        self.name, self.layout, self.deep = name, layout, deep
        self.annotations = annotations or Annotations()
        self.count = self.decoded = self.bad = 0
        self.formats: Counter[str] = Counter()
        self.channels: Counter[int] = Counter()
        self.widths, self.heights, self.sizes = NumberProfile(), NumberProfile(), NumberProfile()
        self.faults = FaultLog()

    def add(self, batch: Batch) -> None:
        found = _BatchResult()
        before = self.count
        for column in batch.columns_named(self.name):
            # Values of the other kind are the concern of the check for mixed kinds.
            if column.kind and (column.kind == "bytes") != (self.layout.storage == "numbers"):
                add = self._add_files if self.layout.storage == "encoded" else self._add_arrays
                add(batch, column, found)
        if self.deep or self.layout.storage != "encoded":  # Bare pixels cannot fail later.
            self.decoded += self.count - before
        for fault, texts in found.faults.items():
            rows = sorted(texts)
            self.faults.add(fault, batch.ids[rows], texts[rows[0]])
        sides = np.full((len(batch), 2), np.nan)
        lines = np.concatenate([*found.blocks, np.array(found.lines, np.int64).reshape(-1, 6)])
        if len(lines):
            sides[lines[:, 0]] = lines[:, [3, 2]]
            heights, widths, channels, sizes = np.repeat(lines[:, 2:], lines[:, 1], axis=0).T.copy()
            self.heights.add(heights)
            self.widths.add(widths)
            self.sizes.add(sizes)
            self.channels.update(channels.tolist())
        if self.annotations.boxes is not None:
            check_boxes(batch, self.annotations.boxes, sides, self.faults)

    def merge(self, other: ImageProfile) -> None:
        self.count += other.count
        self.decoded += other.decoded
        self.bad += other.bad
        self.formats.update(other.formats)
        self.channels.update(other.channels)
        self.widths.merge(other.widths)
        self.heights.merge(other.heights)
        self.sizes.merge(other.sizes)
        self.faults.merge(other.faults)

    def seal(self) -> None:
        for numbers in (self.widths, self.heights, self.sizes):
            numbers.seal()

    def add_sampled(self, record_id: int, example: Example) -> None:
        """Decodes the image files of one record that `add` has seen. Call it once a record."""
        if self.deep or self.layout.storage != "encoded":
            return
        errors, known_bad = [], False
        for value in stored_values(example, self.name):
            if not isinstance(value, bytes):
                continue
            self.decoded += 1
            try:
                content = content_of(value, self.layout)
                checked_header(content)
            except BadImageError as error:  # `add` has counted this one.
                known_bad |= bool(value) and not isinstance(error, OversizedError)
                continue
            try:
                open_file(content, least_side=1)
            except NotDecodedError:
                self.decoded -= 1
            except BadImageError as error:
                errors.append(str(error))
        self.bad += len(errors)
        if errors and not known_bad:
            self.faults.add(ImageFault.UNREADABLE, np.array([record_id]), errors[0])

    def _add_files(self, batch: Batch, column: Column, found: _BatchResult) -> None:
        data, formats = column.values.data, []
        in_place = self.layout.wrapper is None and not self.deep
        self.count += len(column.values)
        left = np.ones(len(column.values), bool)
        if in_place and column.single and not column.sequence:
            left = ~self._add_ordinary_jpegs(batch, column, found)
        if not left.any():
            return
        declared = list(
            zip(*(_lists(batch, name) for name in self.annotations.size or ()), strict=True)
        )
        for row, place, total, start, end in compress(_values(column), left.tolist()):
            header = read_header(data, start, end) if in_place else None
            if header is None or header.flaw or header.width * header.height > MAX_PIXELS:
                header = self._examine(data[start:end], row, found)
                if header is None:
                    continue
            name, width, height, channels, _, orientation, _ = header
            formats.append(name)
            found.lines.append((row, 1, height, width, channels, end - start))
            if orientation != 1:
                found.flag(ImageFault.ROTATED, row, f"has orientation {orientation}")
            if name in NEWER_FORMATS:
                found.flag(ImageFault.NEWER_FORMAT, row, f"is {name}")
            if declared:
                sizes = declared[row]
                if sizes[0] != [height] or sizes[1] != [width] or sizes[2] not in ([channels], []):
                    _compare_sizes(header, [_own(s, place, total) for s in sizes], row, found)
        self.formats.update(formats)

    def _add_ordinary_jpegs(self, batch: Batch, column: Column, found: _BatchResult) -> np.ndarray:
        """Takes those that plainly have no fault, with no loop, and says which they were."""
        sizes = ordinary_jpeg_sizes(column.values.data, column.values.offsets)
        taken = (sizes[:, 0] > 0) & (sizes[:, 0] * sizes[:, 1] <= MAX_PIXELS)
        for real, name in zip(sizes.T, self.annotations.size or (), strict=False):
            if name is not None:
                declared = _integers(batch, name)
                taken &= declared is not None and declared[column.rows] == real
        if count := int(taken.sum()):
            lines = np.c_[column.rows, np.ones(len(sizes), np.int64), sizes, column.values.lengths]
            found.blocks.append(lines[taken])
            self.formats["JPEG"] += count
        return taken

    def _examine(self, value: bytes, row: int, found: _BatchResult) -> Header | None:
        """The slow path, which names the fault, and decodes if asked to."""
        content = b""
        try:
            content = content_of(value, self.layout)
            return open_file(content, least_side=1)[1] if self.deep else checked_header(content)
        except BadImageError as error:
            if type(error) is NotDecodedError:
                self.decoded -= 1
                return read_header(content)
            fault = ImageFault.UNREADABLE if value else ImageFault.EMPTY
            self._flag_error(error, fault, row, found)
        return read_header(content)

    def _flag_error(
        self, error: BadImageError, fault: ImageFault, row: int, found: _BatchResult
    ) -> None:
        oversized = isinstance(error, OversizedError)
        self.bad += not oversized
        found.flag(ImageFault.OVERSIZED if oversized else fault, row, str(error))

    def _add_arrays(self, batch: Batch, column: Column, found: _BatchResult) -> None:
        layout, before = self.layout, len(found.lines)
        siblings = {name: _lists(batch, name) for name in layout.shape_features}
        by_length = layout.wrapper is None and layout.storage != "tensor"
        value_size = 1 if column.kind == "bytes" else column.values.itemsize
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
                    self._flag_error(error, fault, row, found)
                    continue
            found.lines.append((row, *sizes, (end - start) * value_size // sizes[0]))
            if layout.swapped and sizes[1] != sizes[2]:
                found.flag(ImageFault.SWAPPED_SIDES, row, f"is {sizes[2]} wide and {sizes[1]} high")
        frames = sum(line[1] for line in found.lines[before:])
        self.count += frames
        self.formats += Counter({_FORMAT_NAMES[layout.storage]: frames})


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
    header: Header, declared: list[float | None], row: int, found: _BatchResult
) -> None:
    height, width, channels = declared
    if height is not None and width is not None and (width, height) != header[1:3]:
        text = f"is {header.width} x {header.height}, but is declared as {width:g} x {height:g}"
        found.flag(ImageFault.WRONG_SIZE, row, text)
    if channels not in (None, header.channels) and header.format != "JPEG XL":
        text = f"has {header.channels}, but is declared with {channels:g}"
        found.flag(ImageFault.WRONG_CHANNELS, row, text)
