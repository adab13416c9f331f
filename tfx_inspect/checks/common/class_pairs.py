"""Which class names go with which class ids."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.first_look.label import ClassFeatures
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings

# With more pairs than this, the features are hardly the ids and names of classes.
_MAX_PAIRS = 50_000
_MAX_NAME_BYTES = 2000

IdAndName = tuple[int, bytes]


class ClassPairs(Measure):
    """For each pair of features, how often each id has each name. None if they are too many."""

    def __init__(self, pairs: Sequence[ClassFeatures]) -> None:
        self.counts: dict[ClassFeatures, Counter[IdAndName] | None] = {p: Counter() for p in pairs}

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        return partial(cls, look.config.class_features) if look.config.class_features else None

    def add(self, batch: Batch) -> None:
        for features, counts in self.counts.items():
            if counts is not None and (pairs := _pairs_in(batch, features)) and len(pairs.rows):
                self._update(features, pairs.counted())

    def merge(self, other: ClassPairs) -> None:
        for features, counts in other.counts.items():
            self._update(features, counts)

    def _update(self, features: ClassFeatures, new: Counter[IdAndName] | None) -> None:
        if (counts := self.counts[features]) is not None and new is not None:
            counts.update(new)
        if new is None or len(counts or ()) > _MAX_PAIRS:
            self.counts[features] = None


def with_pairs(features: ClassFeatures, pairs: Collection[IdAndName]) -> Filter:
    """The records that have one of these ids with its name."""
    ids, names = np.array([id_ for id_, _ in pairs]), Strings.of([name for _, name in pairs])
    return Filter(partial(_has_pair, features, _Pairs(ids, ids, names).hashes()), features=features)


class _Pairs(NamedTuple):
    """Each class id with the name at the same place of the same record."""

    rows: np.ndarray
    ids: np.ndarray
    names: Strings

    def hashes(self) -> np.ndarray:
        return self.names.hashes() ^ mixed(self.ids.view(np.uint64))

    def counted(self) -> Counter[IdAndName] | None:
        if self.names.lengths.max() > _MAX_NAME_BYTES:
            return None
        codes, firsts = kernels.group_keys(self.hashes())
        keys = zip(self.ids[firsts].tolist(), self.names.take(firsts), strict=True)
        return Counter(dict(zip(keys, np.bincount(codes).tolist(), strict=True)))


def _pairs_in(batch: Batch, features: ClassFeatures) -> _Pairs | None:
    """From the records that have as many names as ids."""
    ids, names = _column(batch, features.ids, "int"), _column(batch, features.names, "bytes")
    if ids is None or names is None:
        return None
    id_rows, name_rows = (np.repeat(column.rows, column.lengths) for column in (ids, names))
    even = np.bincount(id_rows, None, len(batch)) == np.bincount(name_rows, None, len(batch))
    kept = even[id_rows]
    return _Pairs(
        id_rows[kept], ids.values[kept], names.values.take(np.flatnonzero(even[name_rows]))
    )


def _column(batch: Batch, name: str, kind: str) -> Column | None:
    return next((column for column in batch.columns_named(name) if column.kind == kind), None)


def _has_pair(features: ClassFeatures, hashes: np.ndarray, batch: Batch) -> np.ndarray:
    pairs = _pairs_in(batch, features)
    mask = np.zeros(len(batch), bool)
    if pairs:
        mask[pairs.rows[np.isin(pairs.hashes(), hashes)]] = True
    return mask
