"""A set of records, known by their addresses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import with_first_indices
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import INDEX_BITS, INDEX_MASK, Batch

# A split's name, and the path of one of its files.
FileKey = tuple[str, str]

_NONE = np.empty(0, np.int64)


class RecordSet:
    """The ascending indices of some records in each file. It takes 8 bytes a record."""

    def __init__(self, indices: Mapping[FileKey, np.ndarray] | None = None) -> None:
        self.indices = {key: found for key, found in (indices or {}).items() if len(found)}

    @classmethod
    def of_ids(cls, split: str, logs: Sequence[PartLog], ids: np.ndarray) -> RecordSet:
        """Takes the ascending ids of a pass, with its logs."""
        bounds = np.searchsorted(ids >> INDEX_BITS, np.arange(len(logs) + 1))
        return cls.union(
            cls({(split, log.part.file.path): (ids[start:stop] & INDEX_MASK) + first})
            for (log, first), start, stop in zip(
                with_first_indices(logs), bounds, bounds[1:], strict=False
            )
        )

    @classmethod
    def union(cls, sets: Iterable[RecordSet]) -> RecordSet:
        parts: dict[FileKey, list[np.ndarray]] = {}
        for each in sets:
            for key, found in each.indices.items():
                parts.setdefault(key, []).append(found)
        return cls({k: np.unique(np.concatenate(p)) if p[1:] else p[0] for k, p in parts.items()})

    def __len__(self) -> int:
        return sum(map(len, self.indices.values()))

    def without(self, other: RecordSet) -> RecordSet:
        return RecordSet({key: at[~other.has(key, at)] for key, at in self.indices.items()})

    def in_file(self, key: FileKey) -> np.ndarray:
        return self.indices.get(key, _NONE)

    def by_split(self) -> Counter[str]:
        counts = Counter[str]()
        for (split, _), found in self.indices.items():
            counts[split] += len(found)
        return counts

    def has(self, key: FileKey, indices: np.ndarray) -> np.ndarray:
        """Whether it has each of these records of one file."""
        if not len(found := self.in_file(key)):
            return np.zeros(len(indices), bool)
        return found.take(np.searchsorted(found, indices), mode="clip") == indices

    def only(self, splits: Iterable[str], description: str, features: Iterable[str] = ()) -> Filter:
        """A filter for these records of `splits`, which holds if those are later read as one."""
        keep = partial(_is_among, self, tuple(splits))
        return Filter(keep, description, set(features), by_index=True)

    def others(self) -> Filter:
        """A filter for all the records but these."""
        return Filter(partial(_is_not_among, self), features=(), by_index=True)


def _is_among(records: RecordSet, splits: Sequence[str], batch: Batch) -> np.ndarray:
    mask, (paths, codes) = np.zeros(len(batch), bool), batch.files()
    for code, path in enumerate(paths):
        rows = np.flatnonzero(codes == code)
        for split in [batch.origin.split] if batch.origin.split in splits else splits:
            mask[rows] |= records.has((split, path), batch.ids[rows] & INDEX_MASK)
    return mask


def _is_not_among(records: RecordSet, batch: Batch) -> np.ndarray:
    if not records.indices:
        return np.ones(len(batch), bool)
    return ~_is_among(records, [batch.origin.split], batch)
