"""A label's classes, and their counts in each split."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.first_look.one_hot import all_hot_places, hot_places
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column

# More values than this are classes only if they are numbered from 0 or 1, or are names that recur.
FEW_CLASSES = 50
# A label with more values than this, or with more bytes in them, is an amount or free text.
_MAX_CLASSES, _MAX_BYTES = 4096, 16 << 20

ClassValue = int | bytes


class ClassCounts(Measure):
    """How often the label has each value, with the first record. NaN and "" are gaps."""

    def __init__(self, label: str, places: Callable[[Column], Column] | None) -> None:
        self._label, self._places = label, places
        # By whether they are strings. None once they prove to be no classes.
        self._counts: dict[bool, dict[ClassValue, RecordHits] | None] = {False: {}, True: {}}

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        config = look.config
        places = hot_places if config.one_hot else all_hot_places if config.multi_hot else None
        return None if config.label is None else partial(cls, config.label, places)

    def add(self, batch: Batch) -> None:
        for column in batch.columns_named(self._label):
            is_text = column.kind == "bytes"
            if column.kind and self._counts[is_text] is not None:
                column = self._places(column) if self._places and not is_text else column
                self._update(is_text, _counted(column, batch.ids))

    def merge(self, other: ClassCounts) -> None:
        for is_text, counts in other._counts.items():
            self._update(is_text, counts)

    def classes(self, is_text: bool) -> dict[ClassValue, RecordHits] | None:
        """The strings or the whole numbers, commonest first. None if they are no classes."""
        if (counts := self._counts[is_text]) is None:
            return None
        return dict(sorted(counts.items(), key=lambda each: (each[1].count, each[0]), reverse=True))

    def _update(self, is_text: bool, new: dict[ClassValue, RecordHits] | None) -> None:
        if (counts := self._counts[is_text]) is None or new is None:
            self._counts[is_text] = None
            return
        for value, hits in new.items():
            counts.setdefault(value, RecordHits(0, hits.ids)).count += hits.count
        size = sum(len(value) for value in counts if isinstance(value, bytes)) if is_text else 0
        if len(counts) > _MAX_CLASSES or size > _MAX_BYTES:
            self._counts[is_text] = None


def _counted(column: Column, ids: np.ndarray) -> dict[ClassValue, RecordHits] | None:
    rows, values = column.measured()
    if column.kind == "float":
        rows, values = rows[known := ~np.isnan(values)], values[known]
        if not ((values == np.floor(values)) & (np.abs(values) < 2.0**63)).all():
            return None
    is_text = column.kind == "bytes"
    values = values if is_text else values.astype(np.int64)
    codes, firsts = kernels.group_keys(values.hashes() if is_text else values.view(np.uint64))
    if len(firsts) > _MAX_CLASSES:
        return None
    distinct = values.take(firsts) if is_text else values[firsts].tolist()
    found = zip(distinct, np.bincount(codes).tolist(), ids[rows[firsts]].tolist(), strict=True)
    return {value: RecordHits(count, [first]) for value, count, first in found if value != b""}


@dataclass(frozen=True)
class Classes:
    """Each split's classes, commonest first. An unlabelled split has no entry."""

    splits: dict[str, dict[ClassValue, RecordHits]]
    totals: Counter[ClassValue]


def classes_of(label: ScannedFeature, counts: Mapping[str, ClassCounts]) -> Classes | None:
    """None if the label is an amount or free text."""
    splits, totals, is_text = {}, Counter[ClassValue](), bool(label.strings())
    for name in label.splits:
        if (classes := counts[name].classes(is_text)) is None:
            return None
        if classes:
            splits[name] = classes
            totals.update({value: hits.count for value, hits in classes.items()})
    if is_text:
        are_classes = label.role.is_categorical and len(totals) <= totals.total() / 2
    else:
        numbered = sum(count for each, count in totals.items() if 0 <= int(each) < 2 * len(totals))
        are_classes = len(totals) <= FEW_CLASSES or numbered >= 0.9 * totals.total()
        are_classes |= label.is_multi_hot
    return Classes(splits, totals) if totals and are_classes else None
