"""Statistics and faults of one image feature."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hashes import content_hashes
from tfx_inspect.accumulators.hits import Tally
from tfx_inspect.accumulators.likeness import Likenesses
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.accumulators.record_numbers import RecordNumbers
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Measured
from tfx_inspect.records.example import Example
from tfx_inspect.results.report import PixelStats
from tfx_inspect.roles.examined import ExaminedProfile
from tfx_inspect.roles.gathering import RoleAccumulator
from tfx_inspect.roles.image.annotations import Annotations
from tfx_inspect.roles.image.bare_pixels import bare_pictures
from tfx_inspect.roles.image.box_faults import check_boxes
from tfx_inspect.roles.image.box_sizes import BoxSizes
from tfx_inspect.roles.image.contents import PixelContents
from tfx_inspect.roles.image.decoding import content_of
from tfx_inspect.roles.image.encoded import (
    BadImageError,
    NotDecodedError,
    OversizedError,
    checked_header,
    file_pixels,
    open_file,
)
from tfx_inspect.roles.image.faults import FaultLog, ImageFault
from tfx_inspect.roles.image.layout import Layout
from tfx_inspect.roles.image.levels import BANDS, MAX_BANDS, BatchLevels, PixelLevels, file_levels
from tfx_inspect.roles.image.likeness import SimilarPictures
from tfx_inspect.roles.image.mask_values import MaskProfile
from tfx_inspect.roles.image.readings import FORMATS, Readings
from tfx_inspect.roles.image.traits import TRAITS, Form, ImageTrait, commonest_forms, forms_of
from tfx_inspect.roles.image.values import stored_values

_FORMS_IN_BATCH = 12


@dataclass(frozen=True)
class ImageReader:
    """How one feature's images are read. With `thorough`, every one is decoded."""

    name: str
    layout: Layout
    annotations: Annotations
    thorough: bool

    @property
    def sees_all(self) -> bool:
        """Whether every record's pixels are looked at. Bare ones need no decoding."""
        return self.thorough or (self.layout.storage != "encoded" and not self.layout.wrapper)

    @property
    def bands(self) -> int:
        """How many channels may need levels of their own."""
        shape = self.layout.shape
        is_grey = bool(shape) and shape[0 if self.layout.channels_first else -1] == 1
        return 0 if self.layout.storage == "encoded" or is_grey else MAX_BANDS

    def levels(self, readings: Readings, contents: PixelContents) -> BatchLevels:
        """Those of each record's middle picture, as far as it is looked at. Masks have none."""
        if self.layout.storage == "encoded" or self.annotations.is_mask or not self.sees_all:
            return BatchLevels.joined(contents.levels, self.bands)
        return BatchLevels.of(bare_pictures(readings), self.bands, self.thorough)

    def read(self, batch: Batch) -> tuple[Readings, PixelContents]:
        readings = Readings(batch, self.name, self.layout, self.annotations)
        return readings, PixelContents(readings, self.thorough, self.annotations.is_mask)


def widths_of(readings: Readings) -> Measured:
    lines = readings.lines
    return Measured(np.repeat(lines.row, lines.frames), np.repeat(lines.width, lines.frames))


class ImageProfile(RoleAccumulator):
    """The sizes, formats and faults of one feature's images.

    `count` is all images. `decoded` of them were checked in full, and `bad` are unreadable.
    """

    def __init__(
        self, reader: ImageReader, compared: bool = False, floats: ExaminedProfile | None = None
    ) -> None:
        """Near-copies are looked for if the feature is `compared`.

        `floats` looks for NaN among pixels that are floats in bytes.
        """
        self._floats = floats
        self.reader, self.layout, self.annotations = reader, reader.layout, reader.annotations
        self.count = self.decoded = self.bad = self.records = 0
        self.formats: Counter[str] = Counter()
        self.channels: Counter[int] = Counter()
        self.widths, self.heights, self.sizes = NumberProfile(), NumberProfile(), NumberProfile()
        self.forms: dict[ImageTrait, Tally[Form]] = {trait: Tally() for trait in TRAITS}
        self.faults, self.masks, self.box_sizes = FaultLog(), MaskProfile(), BoxSizes()
        self.levels, self._shrunk = PixelLevels(RecordNumbers(BANDS + reader.bands)), False
        is_compared = compared and not reader.annotations.is_mask
        self._similar = SimilarPictures() if is_compared else None

    @property
    def traits(self) -> dict[str, Tally[Any]]:
        return self._floats.traits if self._floats else defaultdict(Tally)

    def add(self, batch: Batch) -> None:
        if self._floats:
            self._floats.add(batch)
        readings, contents = self.reader.read(batch)
        self.latest = widths_of(readings)
        self.count += readings.count
        self.bad += readings.bad
        if self.reader.thorough or self.layout.storage != "encoded":  # Bare pixels cannot fail.
            self.decoded += readings.count - contents.skipped
        if len(readings.lines.row):
            self._add_sizes(readings)
            self._add_forms(readings, contents, batch.ids)
        self.levels.add(self.reader.levels(readings, contents), batch.ids)
        self._shrunk |= contents.shrunk
        self.masks.add(contents.masks, batch.ids)
        if self._similar and contents.signatures:
            rows, signatures = list(contents.signatures), np.stack([*contents.signatures.values()])
            tags = content_hashes(batch, self.reader.name)
            self._similar.add_pictures(batch.ids[rows], tags[rows], signatures)
        if (boxes := self.annotations.boxes) is not None:
            self.box_sizes.add(
                batch, boxes, check_boxes(batch, boxes, readings.sides(), readings.faults)
            )
        self.faults.add_batch(readings.faults, batch.ids)

    def merge(self, other: ImageProfile) -> None:
        if self._floats and other._floats:
            self._floats.merge(other._floats)
        self.count += other.count
        self.decoded += other.decoded
        self.bad += other.bad
        self.records += other.records
        self.formats.update(other.formats)
        self.channels.update(other.channels)
        self.widths.merge(other.widths)
        self.heights.merge(other.heights)
        self.sizes.merge(other.sizes)
        self.faults.merge(other.faults)
        self.levels.merge(other.levels)
        self._shrunk |= other._shrunk
        self.masks.merge(other.masks)
        self.box_sizes.merge(other.box_sizes)
        for trait, tally in self.forms.items():
            tally.merge(other.forms[trait])
        if self._similar and other._similar:
            self._similar.merge(other._similar)

    def seal(self) -> None:
        for numbers in (self.widths, self.heights, self.sizes, self.box_sizes):
            numbers.seal()

    def pixel_statistics(self) -> PixelStats | None:
        is_rough = self._shrunk or self.levels.count < self.count - self.bad
        return self.levels.statistics(is_rough, is_rough or not self.reader.thorough)

    def likenesses(self) -> list[Likenesses]:
        return [self._similar] if self._similar else []

    def add_sampled(self, record_id: int, example: Example) -> None:
        """Decodes the image files of one record that `add` has seen. Call it once a record."""
        if self.reader.thorough or self.layout.storage != "encoded":
            return
        errors, known_bad, values = [], False, stored_values(example, self.reader.name)
        for place, value in enumerate(values):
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
                image, header = open_file(content, least_side=1)
            except NotDecodedError:
                self.decoded -= 1
            except BadImageError as error:
                errors.append(str(error))
            else:
                if place == len(values) // 2 and not self.annotations.is_mask:
                    pixels = file_pixels(image, header, "uint16")
                    self.levels.add(file_levels(0, pixels), np.array([record_id]))
                    self._shrunk |= image.height < header.height
        self.bad += len(errors)
        if errors and not known_bad:
            self.faults.add(ImageFault.UNREADABLE, np.array([record_id]), errors[0])

    def _add_sizes(self, readings: Readings) -> None:
        lines = readings.lines
        self.heights.add(np.repeat(lines.height, lines.frames))
        self.widths.add(np.repeat(lines.width, lines.frames))
        self.sizes.add(np.repeat(readings.frame_bytes(), lines.frames))
        self.channels.update(np.repeat(lines.channels, lines.frames).tolist())
        counts = np.bincount(lines.format, lines.frames).astype(int).tolist()
        self.formats += Counter(dict(zip(FORMATS, counts, strict=False)))

    def _add_forms(self, readings: Readings, contents: PixelContents, ids: np.ndarray) -> None:
        rows = readings.lines.row
        self.records += 1 + int(np.count_nonzero(np.diff(rows)))
        for trait, tally in self.forms.items():
            forms = forms_of(trait, readings.lines, contents.frames)
            for form, picked in commonest_forms(forms, _FORMS_IN_BATCH):
                (tally.rest if form is None else tally.of(form)).add(ids[rows[picked]])
