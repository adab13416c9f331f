"""A bounded table of records by key, in which records with equal keys stay together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_BYTES = 48_000_000


class Keyed(NamedTuple):
    """For each record, in reading order: its id, a key, a tag, and a row of further bytes."""

    ids: np.ndarray
    keys: np.ndarray
    tags: np.ndarray
    signatures: np.ndarray

    def take(self, picked: np.ndarray) -> Keyed:
        return Keyed(*(part[picked] for part in self))

    def thinned(self, halvings: int) -> Keyed:
        """Those whose keys start with this many zero bits."""
        return self.take(self.keys < np.uint64(1 << 64 >> halvings)) if halvings else self


class KeyedRecords:
    """Past MAX_BYTES it keeps only the lower half of the keys, and then the half of that.

    A share p of the records would hold only p squared of the pairs. A share of the keys holds p.
    """

    def __init__(self, width: int = 0) -> None:
        self.halvings = 0
        self.is_bounded = True
        self._parts: list[Keyed] = []
        self._width, self._count = width, 0

    def add(
        self,
        ids: np.ndarray,
        keys: np.ndarray,
        tags: np.ndarray,
        signatures: np.ndarray | None = None,
    ) -> None:
        signatures = np.empty((len(ids), 0), np.uint8) if signatures is None else signatures
        self._extend([Keyed(ids, keys, tags, signatures)], 0)

    def merge(self, other: KeyedRecords) -> None:
        self._extend(other._parts, other.halvings)

    def table(self, halvings: int) -> Keyed:
        """The records, halved this often. That must be as often as they have been, or more."""
        hashes = np.empty(0, np.uint64)
        empty = Keyed(np.empty(0, np.int64), hashes, hashes, np.empty((0, self._width), np.uint8))
        parts = (part.thinned(halvings) for part in (empty, *self._parts))
        return Keyed(*map(np.concatenate, zip(*parts, strict=True)))

    def _extend(self, parts: Sequence[Keyed], halvings: int) -> None:
        if halvings > self.halvings:
            self._thin(halvings)
        parts = [part.thinned(self.halvings) for part in parts]
        self._parts += parts
        self._count += sum(len(part.ids) for part in parts)
        while self.is_bounded and self._count * (24 + self._width) > MAX_BYTES:
            self._thin(self.halvings + 1)

    def _thin(self, halvings: int) -> None:
        self.halvings = halvings
        self._parts = [part.thinned(halvings) for part in self._parts]
        self._count = sum(len(part.ids) for part in self._parts)


def pooled(splits: Sequence[KeyedRecords]) -> tuple[Keyed, np.ndarray, int]:
    """The records of all splits thinned alike, the number of each one's split, and the halvings."""
    halvings = max(split.halvings for split in splits)
    tables = [split.table(halvings) for split in splits]
    numbers = np.repeat(np.arange(len(tables)), [len(table.ids) for table in tables])
    return Keyed(*map(np.concatenate, zip(*tables, strict=True))), numbers, halvings
