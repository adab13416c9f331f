"""Row masks for the findings about images: each reads a batch again, as the scan did."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np

from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.image.box_faults import check_boxes
from tfx_inspect.roles.image.boxes import Boxes
from tfx_inspect.roles.image.contents import PixelContents
from tfx_inspect.roles.image.faults import NEEDS_PIXELS, BatchFaults, ImageFault
from tfx_inspect.roles.image.levels import BatchLevels
from tfx_inspect.roles.image.mask_values import Highest, highest_of
from tfx_inspect.roles.image.profile import ImageReader
from tfx_inspect.roles.image.readings import Readings
from tfx_inspect.roles.image.traits import Form, ImageTrait, forms_of


def with_fault(reader: ImageReader, fault: ImageFault) -> Filter:
    """It decodes all that it must, and so may pick more than a scan that was not thorough found."""
    return _filter(partial(_faulty, replace(reader, thorough=fault in NEEDS_PIXELS), fault))


def with_box_fault(boxes: Boxes, fault: ImageFault) -> Filter:
    return _filter(partial(_with_faulty_boxes, boxes, fault))


def with_form(
    reader: ImageReader, trait: ImageTrait, forms: Collection[Form], among: bool
) -> Filter:
    """The records with an image whose form is `among` these, or else is not."""
    reader = replace(reader, thorough=reader.thorough and trait == "frames")
    return _filter(partial(_of_form, reader, trait, frozenset(forms), among))


def with_highest(reader: ImageReader, wanted: Callable[[Highest], bool]) -> Filter:
    return _filter(partial(_by_highest, replace(reader, thorough=True), wanted))


def image_levels(reader: ImageReader, batch: Batch) -> BatchLevels:
    return reader.levels(*_read(reader, batch))


def _filter(rows: Callable[[Batch], np.ndarray]) -> Filter:
    return Filter(partial(_marked, rows), features=None)


def _marked(rows: Callable[[Batch], np.ndarray], batch: Batch) -> np.ndarray:
    return np.bincount(rows(batch), minlength=len(batch)) > 0


def _read(reader: ImageReader, batch: Batch) -> tuple[Readings, PixelContents]:
    """The masks of one feature share the work."""
    return batch.shared(("images", reader.name, reader.thorough), lambda: reader.read(batch))


def _faulty(reader: ImageReader, fault: ImageFault, batch: Batch) -> np.ndarray:
    readings, _ = _read(reader, batch)
    if reader.annotations.boxes is not None:
        check_boxes(batch, reader.annotations.boxes, readings.sides(), readings.faults)
    return readings.faults.rows(fault)


def _with_faulty_boxes(boxes: Boxes, fault: ImageFault, batch: Batch) -> np.ndarray:
    faults = BatchFaults()
    check_boxes(batch, boxes, np.full((len(batch), 2), np.nan), faults)
    return faults.rows(fault)


def _of_form(
    reader: ImageReader, trait: ImageTrait, forms: Collection[Form], among: bool, batch: Batch
) -> np.ndarray:
    readings, contents = _read(reader, batch)
    own = forms_of(trait, readings.lines, contents.frames).tolist()
    return readings.lines.row[np.array([(tuple(form) in forms) == among for form in own], bool)]


def _by_highest(reader: ImageReader, wanted: Callable[[Highest], bool], batch: Batch) -> np.ndarray:
    highest = {row: highest_of(masks) for row, masks in _read(reader, batch)[1].masks.items()}
    return np.array([row for row, found in highest.items() if found and wanted(found)], np.int64)
