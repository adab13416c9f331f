"""Hashes of what records hold, over any choice of their features."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.fingerprints import entry_hashes, scalar_hashes, step_hashes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings, counting_up, offsets_of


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

    @classmethod
    def of(cls, batch: Batch, names: Collection[str]) -> BatchHashes:
        hashes, table = cls(len(batch), names), batch.table
        together = table.scalar & ~table.named(names)
        hashes._whole += scalar_hashes(table.take(together), len(batch))
        for column in batch.columns_where(~together):
            hashes._add_column(column)
        for column in () if batch.serialized else batch.columns:
            if column.nulls is not None:
                hashes._add(column.name, *_null_hashes(column, column.nulls))
        for name in batch.steps:
            hashes._add(name, *step_hashes(batch, name))
        return hashes

    def for_identity(self, identity: Identity) -> tuple[np.ndarray, np.ndarray]:
        """The rows that can be compared, and their hashes."""
        if identity == EVERYTHING:
            return counting_up(len(self._whole)), self._whole
        named = sum((self._hashes[name] for name in identity.names), np.zeros_like(self._whole))
        if identity.inverted:
            return counting_up(len(named)), self._whole - named
        rows = np.flatnonzero(sum(self._sizes[name] for name in identity.names) >= identity.least)
        return rows, named[rows]

    def _add_column(self, column: Column) -> None:
        value_hashes = column.values.hashes() if column.kind == "bytes" else None
        self._add(column.name, *entry_hashes(column, value_hashes))
        if column.name in self._sizes and column.kind is not None:
            self._sizes[column.name] += np.bincount(column.rows, _sizes(column), len(self._whole))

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
    rows, found = BatchHashes.of(batch.project([name]), [name]).for_identity(identity)
    hashes[rows] = found
    return hashes
