"""Hashes of records' content, for finding duplicates and overlap between splits."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings
from tfx_inspect.sketches.hits import MAX_HIT_IDS, RecordHits

# Past this many records, only hashes under a threshold are kept and counts are scaled up.
EXACT_RECORDS = 12_000_000


class Matches(NamedTuple):
    """The records that equal another."""

    hits: RecordHits
    approximate: bool


@dataclass(frozen=True, eq=False)
class _Run:
    hashes: np.ndarray
    ids: np.ndarray | int  # The first, when they are consecutive.

    def ids_at(self, positions: np.ndarray) -> np.ndarray:
        return self.ids + positions if isinstance(self.ids, int) else self.ids[positions]


@dataclass
class Fingerprints:
    """A hash for each record, in reading order. Only 1 in `2 ** halvings` is kept."""

    limit: int = EXACT_RECORDS
    total: int = 0
    halvings: int = 0
    _runs: list[_Run] = field(default_factory=list)
    _kept: int = 0

    def add(self, hashes: np.ndarray, ids: np.ndarray) -> None:
        if len(ids):
            consecutive = ids[-1] - ids[0] == len(ids) - 1
            self.total += len(ids)
            self._extend([_Run(hashes, int(ids[0]) if consecutive else ids)])

    def merge(self, other: Fingerprints) -> None:
        self.total += other.total
        if other.halvings > self.halvings:
            self._halve_to(other.halvings)
        self._extend(other._runs)

    def duplicates(self) -> Matches:
        """The extra copies. The ids start with a record and its copy, for comparing."""
        ordered = self._sorted()
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        del ordered
        found = RecordHits(len(repeated) << self.halvings)
        groups: dict[int, list[int]] = {}
        for run in self._runs if len(repeated) else ():
            positions = np.flatnonzero(_among(run.hashes, repeated))
            if not groups:
                groups = {value: [] for value in run.hashes[positions[:MAX_HIT_IDS]].tolist()}
            elif len(groups) < MAX_HIT_IDS:
                groups |= {v: [] for v in run.hashes[positions[:1]].tolist() if v not in groups}
            for value, ids in groups.items():
                same = positions[run.hashes[positions] == np.uint64(value)]
                ids += run.ids_at(same[: 2 - len(ids)]).tolist()
            if len(groups) >= 2 and all(len(ids) == 2 for ids in groups.values()):
                break
        found.ids = [identifier for ids in list(groups.values())[:2] for identifier in ids]
        return Matches(found, self.halvings > 0)

    def also_in(self, other: Fingerprints) -> Matches:
        """The records here whose hash `other` has too."""
        theirs = other._sorted()
        found = RecordHits()
        for run in self._runs if len(theirs) else ():
            found.add(run.ids_at(np.flatnonzero(_among(run.hashes, theirs))))
        halvings = max(self.halvings, other.halvings)
        found.count = min(found.count << halvings, self.total)
        return Matches(found, halvings > 0)

    def _sorted(self) -> np.ndarray:
        ordered = np.concatenate([np.empty(0, np.uint64), *(run.hashes for run in self._runs)])
        ordered.sort()
        return ordered

    def _extend(self, runs: list[_Run]) -> None:
        runs = [_thinned(run, self.halvings) for run in runs]
        self._runs += runs
        self._kept += sum(len(run.hashes) for run in runs)
        while self._kept > self.limit:
            self._halve_to(self.halvings + 1)

    def _halve_to(self, halvings: int) -> None:
        self.halvings = halvings
        thinned = (_thinned(run, halvings) for run in self._runs)
        self._runs = [run for run in thinned if len(run.hashes)]
        self._kept = sum(len(run.hashes) for run in self._runs)


def _thinned(run: _Run, halvings: int) -> _Run:
    if not halvings:
        return run
    positions = np.flatnonzero(run.hashes < np.uint64(1 << 64 >> halvings))
    return _Run(run.hashes[positions], run.ids_at(positions))


def _among(hashes: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return ordered.take(np.searchsorted(ordered, hashes), mode="clip") == hashes


def entry_hashes(column: Column, value_hashes: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have the column, and a hash of its name and content in each."""
    seed = zlib.crc32(f"{column.name}/{column.kind}/{column.sequence}".encode())
    values = column.values if value_hashes is None else value_hashes
    hashes = kernels.hash_runs(values, column.offsets, seed)
    if not column.sequence:
        return column.rows, hashes
    starts = np.flatnonzero(np.diff(column.rows, prepend=-1))
    return column.rows[starts], kernels.hash_runs(hashes, np.append(starts, len(hashes)), seed)


def payload_hashes(batch: Batch) -> np.ndarray:
    payloads = Strings.of([batch.payload(row) for row in range(len(batch))])
    return kernels.hash_runs(payloads.data, payloads.offsets)
