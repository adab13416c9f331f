"""The search for near-copies among records, by locality-sensitive hashing."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np

from tfx_inspect.accumulators.keyed import Keyed, KeyedRecords
from tfx_inspect.records import kernels

# With more relatives than this, a record is one of a kind that all look alike, such as the digit 1.
_MAX_RELATIVES = 2
_PAIRS_AT_ONCE = 1 << 14


class Likenesses(KeyedRecords):
    """Records under keys that near-copies share, tagged with a hash of their exact content.

    Here equal keys make a near-copy. A subclass may find candidates by `bands` of their
    signatures, and judge them by `similarity`.
    """

    how: ClassVar[str]  # Follows "is the same", as in "but for case".
    copy_from: ClassVar[float] = 1.0
    relative_from: ClassVar[float] = 1.0  # Alike, though no copy.
    max_copies: ClassVar[float] = np.inf  # More are made from one template.

    def bands(self, table: Keyed) -> Iterator[np.ndarray]:
        """Keys for each record. Two records are compared if they share one."""
        yield table.keys

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Compares rows of signatures. It is 1 for equal ones."""
        return np.ones(len(first))

    def near_copies(self, table: Keyed) -> np.ndarray:
        """Pairs of an earlier and a later row of the table, whose tags must all differ."""
        pairs = self.candidates(table)
        return self.uncrowded(pairs, compared(self.similarity, table, pairs), len(table.ids))

    def candidates(self, table: Keyed) -> np.ndarray:
        """Pairs of an earlier and a later row that share a band."""
        count = max(len(table.ids), 1)
        codes = np.unique(np.concatenate([_candidates(keys) for keys in self.bands(table)]))
        return np.c_[codes // count, codes % count]

    def uncrowded(self, pairs: np.ndarray, similarity: np.ndarray, count: int) -> np.ndarray:
        """The pairs that are copies, and have few other look-alikes among the `count` rows."""
        is_copy = similarity >= self.copy_from
        relatives, copies = (
            np.bincount(pairs[picked].ravel(), minlength=count)
            for picked in (~is_copy & (similarity >= self.relative_from), is_copy)
        )
        crowded = (relatives > _MAX_RELATIVES) | (copies > self.max_copies)
        return pairs[is_copy & ~crowded[pairs].any(axis=1)]


def compared(
    compare: Callable[[np.ndarray, np.ndarray], np.ndarray], table: Keyed, pairs: np.ndarray
) -> np.ndarray:
    """What `compare` makes of the two signatures of each pair, taken a bounded number at once."""
    parts = np.split(pairs, range(_PAIRS_AT_ONCE, len(pairs), _PAIRS_AT_ONCE))
    return np.concatenate([compare(*table.signatures[some.T]) for some in parts])


def _candidates(keys: np.ndarray) -> np.ndarray:
    """Pairs each row with the first and the previous that have its key, each pair as one number."""
    codes, distinct = kernels.group_keys(keys.astype(np.uint64, copy=False))
    rows = np.flatnonzero(kernels.count_codes(codes, len(distinct))[codes] > 1)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    later = np.flatnonzero(keys[rows[1:]] == keys[rows[:-1]]) + 1
    firsts = rows[np.searchsorted(keys[rows], keys[rows[later]])]
    return np.concatenate([firsts, rows[later - 1]]) * len(keys) + np.tile(rows[later], 2)
