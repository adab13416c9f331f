"""Hashes of what records hold, over any choice of their features."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings, counting_up, offsets_of
from tfx_inspect.sketches.fingerprints import entry_hashes, plain_hashes, step_hashes


class Identity(NamedTuple):
    """What makes two records the same: these features, or if `inverted` all the others.

    A record with fewer than `least` bytes or numbers in the named features equals no other.
    """

    names: tuple[str, ...] = ()
    inverted: bool = False
    least: int = 1

    def covers(self, name: str) -> bool:
        return (name in self.names) != self.inverted

    def without(self, names: Collection[str]) -> Identity:
        if self.inverted:
            return self._replace(names=tuple(dict.fromkeys((*self.names, *names))))
        return self._replace(names=tuple(name for name in self.names if name not in names))


EVERYTHING = Identity(inverted=True)


class BatchHashes:
    """A hash of each record of a batch, and of each of the features `names` in it.

    Hashes of features are summed, so that the order of the keys does not count.
    """

    def __init__(self, records: int, names: Collection[str]) -> None:
        self._whole = np.zeros(records, np.uint64)
        self._hashes = {name: np.zeros(records, np.uint64) for name in names}
        self._sizes = {name: np.zeros(records) for name in names}
        self._plain: list[Column] = []  # They wait, to be hashed in one call.

    @classmethod
    def of(cls, batch: Batch, identity: Identity) -> BatchHashes:
        """Those that one identity needs, for a batch that no profile has hashed."""
        hashes = cls(len(batch), identity.names)
        for column in batch.columns:
            if identity.covers(column.name):
                hashes.add(column)
        hashes.add_steps(batch)
        return hashes

    @classmethod
    def of_all(cls, batch: Batch, names: Collection[str]) -> BatchHashes:
        """Those of whole records, and of these features."""
        hashes = cls(len(batch), names)
        for column in batch.columns:
            hashes.add(column)
        hashes.add_steps(batch)
        return hashes

    def add(self, column: Column, value_hashes: np.ndarray | None = None) -> None:
        """`value_hashes` has that of each string, where they are at hand."""
        if column.nulls is not None:
            self._add(column.name, *_null_hashes(column, column.nulls))
        if column.is_plain(len(self._whole)) and column.name not in self._hashes:
            self._plain.append(column)
            return
        if column.kind == "bytes" and value_hashes is None:
            value_hashes = column.values.hashes()
        self._add(column.name, *entry_hashes(column, value_hashes))
        if column.name in self._sizes and column.kind is not None:
            self._sizes[column.name] += np.bincount(column.rows, _sizes(column), len(self._whole))

    def add_steps(self, batch: Batch) -> None:
        for name in batch.steps:
            self._add(name, *step_hashes(batch, name))

    def for_identity(self, identity: Identity) -> tuple[np.ndarray, np.ndarray]:
        """The rows that can be compared, and their hashes."""
        if self._plain:
            self._whole += plain_hashes(self._plain)
            self._plain = []
        if identity == EVERYTHING:
            return counting_up(len(self._whole)), self._whole
        named = sum((self._hashes[name] for name in identity.names), np.zeros_like(self._whole))
        if identity.inverted:
            return counting_up(len(named)), self._whole - named
        rows = np.flatnonzero(sum(self._sizes[name] for name in identity.names) >= identity.least)
        return rows, named[rows]

    def _add(self, name: str, rows: np.ndarray, hashes: np.ndarray) -> None:
        places = slice(None) if len(rows) == len(self._whole) else rows
        self._whole[places] += hashes
        if name in self._hashes:
            self._hashes[name][places] += hashes


def _null_hashes(column: Column, nulls: Strings) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose list was stored with nulls, and a hash of their places in each."""
    counts = np.diff(offsets_of(np.frombuffer(nulls.data, bool))[nulls.offsets])
    places = replace(column, kind=None, offsets=counting_up(len(nulls) + 1))
    rows, hashes = entry_hashes(places, nulls.hashes())
    return rows[counts > 0], hashes[counts > 0]


def _sizes(column: Column) -> np.ndarray:
    if column.kind == "bytes":
        return np.diff(column.values.offsets[column.offsets])
    return (
        np.isfinite(column.values) if column.kind == "float" and column.single else column.lengths
    )


def content_hashes(batch: Batch, name: str) -> np.ndarray:
    """The hash of one feature in each record, or 0 where it is empty."""
    identity, hashes = Identity((name,)), np.zeros(len(batch), np.uint64)
    rows, found = BatchHashes.of(batch, identity).for_identity(identity)
    hashes[rows] = found
    return hashes
