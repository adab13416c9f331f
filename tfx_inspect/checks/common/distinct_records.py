"""A sample of a table's distinct records, with how often each occurs."""

from __future__ import annotations

from functools import partial

import numpy as np

from tfx_inspect.accumulators.hashes import EVERYTHING, Identity
from tfx_inspect.checks.common.identities import Identities, choose_identities
from tfx_inspect.checks.common.tabulation import table_of
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch

_MAX_FEATURES = 128
_CELLS, _MOST = 250_000, 8192
_WAITING = 2  # Times the size of the sample.


class DistinctRecords(Measure):
    """The records with the lowest hashes, so that all copies of one are in or out together.

    `values` has a line for each of `names`. Only tables of single values are sampled.
    """

    def __init__(self, identities: Identities, names: list[str]) -> None:
        self._identities, self.names = identities, names
        self._size = min(_MOST, _CELLS // len(names))
        self._hashes = np.empty(0, np.uint64)
        self.counts = np.empty(0, np.int64)
        # Copying the table for each batch is slow. So it waits in parts, laid end to end.
        self._parts = [np.empty((len(names), 0))]
        self._places = np.empty(0, np.int64)

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        identities = look.shared(choose_identities)
        identity, shapes = identities.records or EVERYTHING, look.presample.shapes.features
        keys = sorted(key for key in shapes if identity.covers(key[0]))
        is_table = not any(key[1] or shapes[key].is_list for key in keys)
        has_media = any(role.is_media for role in look.config.roles.values())
        if not is_table or has_media or not 0 < len(keys) <= _MAX_FEATURES:
            return None
        return partial(cls, identities, [name for name, _ in keys])

    @property
    def identity(self) -> Identity:
        return self._identities.records or EVERYTHING

    @property
    def values(self) -> np.ndarray:
        self.seal()
        return self._parts[0]

    @property
    def share(self) -> float:
        """Of all the distinct records, which is that of the hashes below the last one kept."""
        return 1.0 if len(self._hashes) < self._size else (int(self._hashes[-1]) + 1) / 2**64

    def add(self, batch: Batch) -> None:
        rows, hashes = self._identities.hashes(batch).for_identity(self.identity)
        if len(self._hashes) == self._size:
            rows, hashes = rows[wanted := hashes <= self._hashes[-1]], hashes[wanted]
        codes, firsts = kernels.group_keys(hashes)
        if not len(firsts):
            return
        counts = kernels.count_codes(codes, len(firsts))
        if len(firsts) > self._size:
            lowest = hashes[firsts] < np.partition(hashes[firsts], self._size)[self._size]
            firsts, counts = firsts[lowest], counts[lowest]
        table = table_of(batch, rows[firsts], self.names, lambda name: True)
        lines = dict(zip(table.keys, table.values, strict=True))
        gaps = np.full(len(firsts), np.nan)
        values = np.array([lines.get((name, False), gaps) for name in self.names])
        self._extend(hashes[firsts], counts, values)

    def seal(self) -> None:
        if len(self._parts) > 1:
            self._parts = [np.hstack(self._parts).take(self._places, axis=1)]
            self._places = np.arange(len(self._places))

    def merge(self, other: DistinctRecords) -> None:
        self._extend(other._hashes, other.counts, other.values)

    def _extend(self, hashes: np.ndarray, counts: np.ndarray, values: np.ndarray) -> None:
        every = np.append(self._hashes, hashes)
        hashes, firsts, places = np.unique(every, return_index=True, return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, counts)).astype(np.int64)
        self._hashes, self.counts = hashes[: self._size], counts[: self._size]
        held = sum(part.shape[1] for part in self._parts)
        self._places = np.append(self._places, held + np.arange(values.shape[1]))
        self._places = self._places[firsts[: self._size]]
        self._parts.append(values)
        if held > _WAITING * self._size:
            self.seal()
