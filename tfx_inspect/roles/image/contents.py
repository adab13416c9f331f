"""Decodes the images of a batch, and looks at their pixels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tfx_inspect.roles.image.blanks import blankness, plainness
from tfx_inspect.roles.image.decoding import content_of, decode
from tfx_inspect.roles.image.encoded import (
    MAX_PIXELS,
    BadImageError,
    NotDecodedError,
    file_pixels,
    open_file,
)
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.levels import BatchLevels, file_levels
from tfx_inspect.roles.image.likeness import signature
from tfx_inspect.roles.image.mask_values import MaskReading, read_mask
from tfx_inspect.roles.image.readings import FORMATS, Readings

# What a batch may cost unless all is decoded: suspects that prove not blank, and records' masks.
_MISSES, _MASKS = 2, 8
_LEAST_SIDE = 64  # A JPEG need not be decoded any larger.


class _Decoded(NamedTuple):
    frames: np.ndarray
    has_palette: bool = False
    encoding: str = ""  # A file's format, channels and quality.


class PixelContents:
    """What the pixels of one batch show. It adds the faults to those of the `readings`.

    With `thorough` it decodes every image. Otherwise it decodes those that may be blank, or a few
    masks. `skipped` counts the files of formats that are not decoded.
    """

    def __init__(self, readings: Readings, thorough: bool, is_mask: bool) -> None:
        self._readings, self._thorough = readings, thorough
        self.skipped = 0
        self.frames = readings.lines.frames.copy()  # With those of animated files.
        self.signatures: dict[int, np.ndarray] = {}  # By row, as are the masks.
        self.levels: list[BatchLevels] = []  # Of image files, if all are decoded.
        self.shrunk = False  # Some were decoded at a smaller size.
        self.masks: dict[int, list[MaskReading]] = {}
        self._blank: dict[bytes, ImageFault] = {}  # Blank files are often all the same file.
        lines = readings.lines
        rows, starts = np.unique(lines.row, return_index=True)
        bounds = np.append(starts, len(lines.row))
        picked = np.arange(len(rows))
        if is_mask and not thorough:
            picked = picked[:: -(-len(rows) // _MASKS) or 1]
        elif len(rows) and not thorough:
            plain = np.maximum.reduceat(plainness(readings), starts)
            picked = np.argsort(plain, kind="stable")[: np.count_nonzero(plain <= 1)]
        misses = 0
        for at in picked:
            own = [line for line in range(bounds[at], bounds[at + 1]) if lines.sound[line]]
            if is_mask:
                self._look_at_masks(int(rows[at]), own)
            elif not self._look_at_images(int(rows[at]), own):
                misses += 1
                if misses == _MISSES and not thorough:
                    break

    def _look_at_masks(self, row: int, lines: list[int]) -> None:
        for line in lines:
            if decoded := self._decoded(line, None, as_ids=True):
                name = FORMATS[self._readings.lines.format[line]]
                mask = read_mask(decoded.frames, name, decoded.has_palette)
                self.masks.setdefault(row, []).append(mask)
                for fault, text in mask.faults.items():
                    self._readings.faults.flag(fault, row, text)

    def _look_at_images(self, row: int, lines: list[int]) -> bool:
        """Says whether the record is blank. A clip is not, if only some of its frames are."""
        found: set[ImageFault | None] = set()
        for line in lines:
            found.add(self._blankness(row, line, is_shown=line == lines[len(lines) // 2]))
            if None in found and not self._thorough:
                break
        if not found or None in found:
            return False
        fault = ImageFault.DARK if ImageFault.DARK in found else ImageFault.FLAT
        self._readings.faults.flag(fault, row, "")
        return True

    def _blankness(self, row: int, line: int, is_shown: bool) -> ImageFault | None:
        is_file = self._readings.layout.storage == "encoded"
        if is_file and self._blank and (known := self._blank.get(self._readings.value(line))):
            return known
        if (decoded := self._decoded(line, _LEAST_SIDE)) is None:
            return None
        frames = decoded.frames
        fault = blankness(frames)
        if fault and frames.shape[1] < self._readings.lines.height[line]:
            whole = self._decoded(line, None)  # Shrinking dims small bright things, such as stars.
            fault = blankness(whole.frames) if whole else None
        if fault and is_file:
            self._blank[self._readings.value(line)] = fault
        if self._thorough and is_shown and is_file:
            self.levels.append(file_levels(row, frames[0]))
            self.shrunk |= bool(frames.shape[1] < self._readings.lines.height[line])
        if self._thorough and is_shown and not fault:
            size = int(self._readings.lines.height[line]), int(self._readings.lines.width[line])
            if (found := signature(frames[len(frames) // 2], size, decoded.encoding)) is not None:
                self.signatures[row] = found
        return fault

    def _decoded(self, line: int, least_side: int | None, as_ids: bool = False) -> _Decoded | None:
        readings, layout = self._readings, self._readings.layout
        row, frames, height, width, channels = (int(part[line]) for part in readings.lines[:5])
        if layout.storage != "encoded":
            if width * height > MAX_PIXELS:
                return None
            array = decode(readings.value(line), layout, (frames, height, width, channels))
            if layout.channels_first:
                return _Decoded(array.reshape(frames, -1, height, width).transpose(0, 2, 3, 1))
            return _Decoded(array.reshape(frames, height, width, channels))
        try:
            image, header = open_file(content_of(readings.value(line), layout), least_side)
        except BadImageError as error:
            if type(error) is NotDecodedError:
                self.skipped += 1
            elif self._thorough:  # Otherwise only the records that a report shows are judged.
                readings.flag_error(error, ImageFault.UNREADABLE, row)
            return None
        has_palette = as_ids and image.mode == "P" and header.format == "PNG"
        pixels = (
            np.asarray(image)[:, :, None] if has_palette else file_pixels(image, header, "uint16")
        )
        if self._thorough and header.format in ("GIF", "WebP"):
            self.frames[line] = _frame_count(image)
        encoding = f"{header.format} {header.channels} {getattr(image, 'quantization', '')}"
        return _Decoded(pixels[None], has_palette, encoding)


def _frame_count(image: object) -> int:
    try:
        return getattr(image, "n_frames", 1)
    except Exception:  # Pillow's plugins raise many types for damaged files.
        return 1
