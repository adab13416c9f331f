"""The levels of each record's images, arrays and long lists of floats, for checks to compare."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.record_numbers import RecordNumbers
from tfx_inspect.checks.base import Scope
from tfx_inspect.checks.common.images import photos
from tfx_inspect.checks.common.tabulation import labels_of
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.image.levels import BANDS, BatchLevels, list_levels
from tfx_inspect.roles.image.row_masks import image_levels
from tfx_inspect.roles.image.tensors import Tensors

LONG = 64  # An array of fewer numbers is judged value by value, by other checks.
_MAX_ARRAYS = 32

# Works out one feature's levels in a batch. It must pickle.
Reader = Callable[[Batch], BatchLevels]


class ArrayLevels(Measure):
    """The levels of the arrays that are no images, and the labels of the same records."""

    def __init__(
        self, readers: Mapping[str, Reader], label: str | None, one_hot: bool, untried: int
    ) -> None:
        self.readers, self.untried = readers, untried
        self._label, self._one_hot = label, one_hot
        self.tables = {name: RecordNumbers(BANDS) for name in readers}
        self.labels = RecordNumbers(1)

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        config = look.config
        readers: dict[str, Reader] = {}
        for (name, sequence), shape in look.presample.shapes.features.items():
            role = config.roles.get(name)
            if not config.options.wants(name) or name == config.label or sequence:
                continue
            if isinstance(role, Tensors) and role.name != "image" and role.has_numbers_in_bytes:
                readers[name] = partial(_of_tensors, role, name)
            elif (
                shape.kinds == {"float"} and shape.longest >= LONG and not (role and role.is_media)
            ):
                readers[name] = partial(_of_lists, name)
        if not readers and all(role.name != "image" for role in config.roles.values()):
            return None
        kept = {name: readers[name] for name in sorted(readers)[:_MAX_ARRAYS]}
        return partial(cls, kept, config.label, config.one_hot, len(readers) - len(kept))

    def add(self, batch: Batch) -> None:
        for name, read in self.readers.items():
            found = read(batch)
            self.tables[name].add_rows(batch.ids[found.rows], found.levels)
        if self._label is not None:
            self.labels.add_rows(batch.ids, labels_of(batch, self._label, self._one_hot)[:, None])

    def merge(self, other: ArrayLevels) -> None:
        for name, table in self.tables.items():
            table.merge(other.tables[name])
        self.labels.merge(other.labels)


class SplitLevels(NamedTuple):
    """The measured records of a split: their ids, rows of levels, and labels or NaN."""

    ids: np.ndarray
    levels: np.ndarray
    labels: np.ndarray


class FeatureLevels(NamedTuple):
    name: str
    splits: dict[str, SplitLevels]
    read: Reader
    dtype: str | None  # That of the pixels, if it holds images.
    is_sampled: bool  # Only the report's sample was decoded.
    halvings: int  # How often the records were halved, to fit in memory.


def feature_levels(scan: Scan) -> Iterator[FeatureLevels]:
    """Each feature's levels. It needs `Extra.ROLES` and `ArrayLevels`."""
    measured = scan.measured(ArrayLevels)
    labels = {split: each.labels.rows() for split, each in measured.items()}

    def with_labels(tables: Mapping[str, RecordNumbers]) -> dict[str, SplitLevels]:
        return {split: _labelled(table, *labels[split]) for split, table in tables.items()}

    for name, profiles in photos(scan).items() if measured else ():
        tables = {split: each.levels.records for split, each in profiles.items()}
        reader = next(iter(profiles.values())).reader
        read, dtype = partial(image_levels, reader), reader.layout.dtype
        halvings = max(table.halvings for table in tables.values())
        yield FeatureLevels(name, with_labels(tables), read, dtype, not reader.sees_all, halvings)
    for name, read_array in next(iter(measured.values())).readers.items() if measured else ():
        tables = {split: each.tables[name] for split, each in measured.items()}
        halvings = max(table.halvings for table in tables.values())
        yield FeatureLevels(name, with_labels(tables), read_array, None, False, halvings)


def levels_scope(scan: Scan, if_sampled: str) -> Scope:
    """What the levels do not cover. `if_sampled` is a template of the features' `{names}`."""
    features, reasons = list(feature_levels(scan)), []
    if names := [each.name for each in features if each.is_sampled]:
        reasons.append(if_sampled.format(names=quoted_list(names, 3)))
    if halvings := max((each.halvings for each in features), default=0):
        reasons.append(
            f"Values in images and arrays were compared in 1 in {1 << halvings:,} records."
        )
    if any(each.untried for each in scan.measured(ArrayLevels).values()):
        reasons.append(f"Values were compared in only the first {_MAX_ARRAYS} arrays.")
    return Scope(True, " ".join(reasons))


def _labelled(table: RecordNumbers, label_ids: np.ndarray, label_rows: np.ndarray) -> SplitLevels:
    ids, levels = table.rows()
    labels = np.full(len(ids), np.nan)
    _, own, theirs = np.intersect1d(ids, label_ids, return_indices=True)
    labels[own] = label_rows[theirs, 0]
    return SplitLevels(ids, levels.astype(np.float64), labels)


def _of_tensors(role: Tensors, name: str, batch: Batch) -> BatchLevels:
    blocks = role.blocks(name, batch).arrays
    return BatchLevels.of(
        (rows, block.reshape(len(rows), 1, -1, 1))
        for rows, block in blocks
        if block[0].size >= LONG
    )


def _of_lists(name: str, batch: Batch) -> BatchLevels:
    parts = []
    for column in batch.columns_for((name, False)):
        long = np.flatnonzero(column.lengths >= LONG)
        if column.kind == "float" and len(long):
            starts, ends = column.offsets[long], column.offsets[long + 1]
            levels = list_levels(column.values, starts, ends)
            parts.append(BatchLevels(column.rows[long], levels, ends - starts))
    return BatchLevels.joined(parts)
