"""Which class names go with which class ids."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from tfx_inspect.profile.label import ClassFeatures
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings
from tfx_inspect.sketches.sample import mixed

# With more pairs than this, the features are hardly the ids and names of classes.
_MAX_PAIRS = 50_000
_MAX_NAME_BYTES = 200


class Pairs(NamedTuple):
    """Each class id with the name at the same place of the same record."""

    rows: np.ndarray
    ids: np.ndarray
    names: Strings

    def hashes(self) -> np.ndarray:
        names = self.names.hashes()
        return names ^ mixed(self.ids.view(np.uint64))


def pairs_in(batch: Batch, features: ClassFeatures) -> Pairs | None:
    """From the records that have as many names as ids."""
    ids, names = _column(batch, features.ids, "int"), _column(batch, features.names, "bytes")
    if ids is None or names is None:
        return None
    id_rows, name_rows = (np.repeat(column.rows, column.lengths) for column in (ids, names))
    even = np.bincount(id_rows, None, len(batch)) == np.bincount(name_rows, None, len(batch))
    kept = even[id_rows]
    return Pairs(
        id_rows[kept], ids.values[kept], names.values.take(np.flatnonzero(even[name_rows]))
    )


def _column(batch: Batch, name: str, kind: str) -> Column | None:
    return next((column for column in batch.columns_named(name) if column.kind == kind), None)


class ClassNames:
    """How often each id has each name. `counts` is None if they cannot be classes."""

    def __init__(self, features: ClassFeatures) -> None:
        self._features = features
        self.counts: Counter[tuple[int, bytes]] | None = Counter()

    def add(self, batch: Batch) -> None:
        pairs = None if self.counts is None else pairs_in(batch, self._features)
        if pairs is None or not len(pairs.rows):
            return
        if pairs.names.lengths.max() > _MAX_NAME_BYTES:
            self.counts = None
            return
        codes, firsts = kernels.group_keys(pairs.hashes())
        keys = zip(pairs.ids[firsts].tolist(), pairs.names.take(firsts), strict=True)
        self._update(Counter(dict(zip(keys, np.bincount(codes).tolist(), strict=True))))

    def merge(self, other: ClassNames) -> None:
        self._update(other.counts)

    def _update(self, counts: Counter[tuple[int, bytes]] | None) -> None:
        if self.counts is not None and counts is not None:
            self.counts.update(counts)
        if counts is None or len(self.counts or ()) > _MAX_PAIRS:
            self.counts = None
