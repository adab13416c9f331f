"""Checks every bounding box of a batch, and that its lists are equally long."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.roles.gathering import RoleAccumulator
from tfx_inspect.roles.image.box_sizes import BoxSizes, FoundBoxes, value_counts
from tfx_inspect.roles.image.boxes import Boxes
from tfx_inspect.roles.image.faults import BatchFaults, FaultLog, ImageFault

# Shares of the image's side. Rounding, and pixels counted from 1, explain the first.
ROUNDING = 0.01
# The Object Detection API asserts that no coordinate is above 1.1.
FAR_OUTSIDE = 0.1
# A pixel's share of the side, at most, and where the image's size is unknown.
_LARGEST_PIXEL, _USUAL_PIXEL = 1 / 16, 1 / 224

BOX_FAULTS = {
    ImageFault.BOX_NOT_FINITE: "a box that is NaN or infinite",
    ImageFault.BOX_NORMALISED: "a box from 0 to 1 among boxes in pixels",
    ImageFault.BOX_INVERTED: "a box that ends before it starts",
    ImageFault.BOX_OUTSIDE: "a box far outside the image",
    ImageFault.BOX_OVERHANGS: "a box that passes the image's edge",
    ImageFault.BOX_EMPTY: "a box with no area",
    ImageFault.BOX_IN_CORNER: "a box within the top left pixel",
}


def check_boxes(batch: Batch, boxes: Boxes, sides: np.ndarray, faults: BatchFaults) -> FoundBoxes:
    """`sides` has the width and height of each record's image, or NaN where unknown."""
    per_box = 4 if len(boxes.features) == 1 else 1
    columns = [_numbers(batch, name) for name in boxes.features]
    counts = [value_counts(batch, [column] if column else []) / per_box for column in columns]
    whole = (np.array(counts) == np.floor(counts[0])).all(axis=0)
    labels = [batch.columns_named(name) for name in (*boxes.labels, *boxes.masks)]
    unequal = ~whole
    for own in labels:
        unequal |= value_counts(batch, own) != counts[0]
    if columns[0] is not None and columns[0].sequence:
        for other, each in [(c, per_box) for c in columns[1:]] + [
            (c, 1) for o in labels for c in o
        ]:
            if other is not None and other.sequence:
                unequal[_rows_with_unequal_steps(batch, columns[0], per_box, other, each)] = True
    if unequal.any():
        rows = np.flatnonzero(unequal)
        faults.flag_all(
            ImageFault.UNEQUAL_LISTS, rows.tolist(), _lengths_text(batch, boxes, rows[0])
        )
    present = [column for column in columns if column is not None]
    if len(present) < len(columns):
        return FoundBoxes(np.empty(0, np.int64), np.empty((0, 4)), np.empty(0, bool))
    kept = [column.values[whole[np.repeat(column.rows, column.lengths)]] for column in present]
    numbers = np.stack(kept, axis=1).reshape(-1, 4).astype(float)
    rows = np.repeat(np.flatnonzero(whole), counts[0][whole].astype(int))
    sound = _check_coordinates(rows, numbers, boxes, sides[rows], faults)
    return FoundBoxes(rows, boxes.corners(numbers), sound)


def _numbers(batch: Batch, name: str) -> Column | None:
    columns = [column for column in batch.columns_named(name) if column.kind in ("float", "int")]
    if len(columns) < 2:
        return columns[0] if columns else None
    # A writer that picks the kind from the value stores a coordinate of 0 or 1 as an integer.
    rows = np.concatenate([np.repeat(column.rows, column.lengths) for column in columns])
    values = np.concatenate([column.values.astype(float) for column in columns])
    order = np.argsort(rows, kind="stable")
    return Column(name, "float", False, rows[order], np.arange(len(rows) + 1), values[order])


def _rows_with_unequal_steps(
    batch: Batch, first: Column, first_per_box: int, second: Column, second_per_box: int
) -> np.ndarray:
    """Compares the steps that hold values, since an empty step may lack a kind."""
    rows = [column.rows[column.lengths > 0] for column in (first, second)]
    alike = np.bincount(rows[0], None, len(batch)) == np.bincount(rows[1], None, len(batch))
    ours, theirs = (c.lengths[(c.lengths > 0) & alike[c.rows]] for c in (first, second))
    differing = rows[0][alike[rows[0]]][ours * second_per_box != theirs * first_per_box]
    return np.concatenate([np.flatnonzero(~alike), differing])


def _lengths_text(batch: Batch, boxes: Boxes, row: int) -> str:
    names_by_count: dict[int, str] = {}
    for name in (*boxes.features, *boxes.labels, *boxes.masks):
        names_by_count.setdefault(int(value_counts(batch, batch.columns_named(name))[row]), name)
    if len(names_by_count) == 1 and len(boxes.features) > 1:
        return "the totals agree, but not frame by frame"
    return " and ".join(f"{name!r} has {count:,}" for count, name in names_by_count.items())


def box_faults(
    numbers: np.ndarray, boxes: Boxes, sides: np.ndarray
) -> Iterator[tuple[ImageFault, np.ndarray]]:
    """Each fault that occurs, and the positions of the boxes whose worst fault it is."""
    corners = boxes.corners(numbers)
    with np.errstate(invalid="ignore"):
        extent = (corners[:, 2:] - corners[:, :2]).min(axis=1)
        shares = corners / np.tile(sides, 2) if boxes.in_pixels else corners
        excess = np.maximum(-shares, shares - 1)
        slack = np.fmax(ROUNDING, 1.001 / np.tile(sides, 2)) if boxes.in_pixels else ROUNDING
    pixel = np.nan_to_num(1 / np.maximum(sides, 1 / _LARGEST_PIXEL), nan=_USUAL_PIXEL)
    in_corner = (corners[:, 2:] <= pixel).all(axis=1) & (not boxes.in_pixels)
    unexplained = ~boxes.is_padding(numbers)
    for fault, found in (
        (ImageFault.BOX_NOT_FINITE, ~np.isfinite(numbers).all(axis=1)),
        (ImageFault.BOX_INVERTED, extent < 0),
        (ImageFault.BOX_NORMALISED, (extent > 0) & (corners.max(axis=1) <= 1) & boxes.in_pixels),
        (ImageFault.BOX_OUTSIDE, (excess > np.maximum(FAR_OUTSIDE, slack)).any(axis=1)),
        (ImageFault.BOX_OVERHANGS, (excess > slack).any(axis=1)),
        (ImageFault.BOX_EMPTY, extent == 0),
        (ImageFault.BOX_IN_CORNER, in_corner),
    ):
        if len(places := np.flatnonzero(found & unexplained)):
            yield fault, places
        unexplained &= ~found


def _check_coordinates(
    rows: np.ndarray, numbers: np.ndarray, boxes: Boxes, sides: np.ndarray, faults: BatchFaults
) -> np.ndarray:
    """Says which boxes have a size: those with no fault, or that only pass the edge."""
    sized = ~boxes.is_padding(numbers)
    for fault, places in box_faults(numbers, boxes, sides):
        sized[places] = fault is ImageFault.BOX_OVERHANGS
        xmin, ymin, xmax, ymax = boxes.corners(numbers[places[:1]])[0]
        text = f"x from {xmin:g} to {xmax:g} and y from {ymin:g} to {ymax:g}"
        if boxes.in_pixels and np.isfinite(sides[places[0]]).all():
            text += ", in an image of {:g} x {:g}".format(*sides[places[0]])
        faults.flag_all(fault, rows[places].tolist(), text)
    return sized


class BoxProfile(RoleAccumulator):
    """Boxes whose images are stored elsewhere, or were not asked for."""

    def __init__(self, boxes: Boxes) -> None:
        self.boxes, self.faults, self.box_sizes = boxes, FaultLog(), BoxSizes()

    def add(self, batch: Batch) -> None:
        faults = BatchFaults()
        found = check_boxes(batch, self.boxes, np.full((len(batch), 2), np.nan), faults)
        self.box_sizes.add(batch, self.boxes, found)
        self.faults.add_batch(faults, batch.ids)

    def merge(self, other: BoxProfile) -> None:
        self.faults.merge(other.faults)
        self.box_sizes.merge(other.box_sizes)

    def seal(self) -> None:
        self.box_sizes.seal()
