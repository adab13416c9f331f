"""The number and the sizes of the boxes of each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.results.report import BoxClass, BoxStats
from tfx_inspect.roles.charts import category_text
from tfx_inspect.roles.figures import spread_of
from tfx_inspect.roles.image.boxes import Boxes

_MAX_CLASSES = 20_000
_LISTED = 100
_NO_CLASS = ""


class FoundBoxes(NamedTuple):
    """The boxes of a batch: each one's row and corners, and whether its size means anything."""

    rows: np.ndarray
    corners: np.ndarray
    sound: np.ndarray


class BoxSizes:
    """For each class, the count of its boxes and the sums of their widths and heights."""

    def __init__(self) -> None:
        self._widths, self._heights = NumberProfile(), NumberProfile()
        self._classes: dict[str, np.ndarray] = {}

    def add(self, batch: Batch, boxes: Boxes, found: FoundBoxes) -> None:
        if not found.sound.any():
            return
        corners = found.corners[found.sound]
        widths, heights = (corners[:, 2:] - corners[:, :2]).T
        self._widths.add(widths.astype(np.float32))
        self._heights.add(heights.astype(np.float32))
        codes, names = _classes(batch, boxes, found.rows)
        sums = [np.bincount(codes[found.sound], w, len(names)) for w in (None, widths, heights)]
        for name, own in zip(names, np.transpose(sums), strict=True):
            self._count(name, own)

    def merge(self, other: BoxSizes) -> None:
        self._widths.merge(other._widths)
        self._heights.merge(other._heights)
        for name, sums in other._classes.items():
            self._count(name, sums)

    def seal(self) -> None:
        self._widths.seal()
        self._heights.seal()

    def statistics(self, boxes: Boxes) -> BoxStats | None:
        widths, heights = spread_of(self._widths), spread_of(self._heights)
        if not widths or not heights:
            return None
        commonest = sorted(self._classes.items(), key=lambda item: (-item[1][0], item[0]))
        classes = [
            BoxClass(
                name, int(count), float(f"{width / count:.4g}"), float(f"{height / count:.4g}")
            )
            for name, (count, width, height) in commonest[:_LISTED]
        ]
        return BoxStats(self._widths.count, boxes.in_pixels, widths, heights, classes)

    def _count(self, name: str, sums: np.ndarray) -> None:
        if sums[0] and (name in self._classes or len(self._classes) < _MAX_CLASSES):
            self._classes[name] = self._classes.get(name, 0) + sums


def value_counts(batch: Batch, columns: Sequence[Column]) -> np.ndarray:
    """How many values each record has in these columns."""
    counts = np.zeros(len(batch))
    for column in columns:
        counts += np.bincount(column.rows, column.lengths, len(batch))
    return counts


def _classes(batch: Batch, boxes: Boxes, rows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each box's place among the names. It has none where labels and boxes differ in number."""
    codes, names = np.zeros(len(rows), np.int64), [_NO_CLASS]
    for column in batch.columns_named(boxes.labels[0]) if boxes.labels else ():
        if column.kind is None:
            continue
        agree = value_counts(batch, [column]) == np.bincount(rows, minlength=len(batch))
        values = column.values.take(np.flatnonzero(np.repeat(agree[column.rows], column.lengths)))
        is_text = column.kind == "bytes"
        keys = values.hashes() if is_text else values
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        codes[agree[rows]] = groups + len(names)
        names += [category_text(values[i]) if is_text else f"{values[i]:.12g}" for i in firsts]
    return codes, names
