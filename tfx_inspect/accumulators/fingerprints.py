"""Hashes of records' content, for finding duplicates and overlap between splits."""

from __future__ import annotations

import functools
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.records import kernels, summaries
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.column_table import ColumnTable
from tfx_inspect.records.columns import Column, Strings
from tfx_inspect.records.example import KINDS

# Past this many records, copies are counted and dropped. If that is not enough, only hashes under
# a threshold are kept, and counts are scaled up.
EXACT_RECORDS = 12_000_000

# A hash with this many records for each one that it would stand for is kept past the threshold.
# Otherwise one common row would be counted many times over, or not at all.
_HEAVY = 32


class Matches(NamedTuple):
    """The records that equal another."""

    hits: RecordHits
    approximate: bool


@dataclass(frozen=True, eq=False)
class _Run:
    hashes: np.ndarray
    ids: np.ndarray | int  # The first, when they are consecutive.
    weights: np.ndarray | None = None  # The records that each stands for. None means one.

    def ids_at(self, positions: np.ndarray) -> np.ndarray:
        return self.ids + positions if isinstance(self.ids, int) else self.ids[positions]

    def weights_at(self, positions: np.ndarray) -> np.ndarray:
        return (
            np.ones(len(positions), np.int64) if self.weights is None else self.weights[positions]
        )

    def take(self, positions: np.ndarray) -> _Run:
        weights = None if self.weights is None else self.weights[positions]
        return _Run(self.hashes[positions], self.ids_at(positions), weights)


@dataclass
class Fingerprints:
    """A hash for each record, in reading order. Only 1 in `2 ** halvings` is kept."""

    limit: int = EXACT_RECORDS
    total: int = 0
    halvings: int = 0
    _runs: list[_Run] = field(default_factory=list)
    _kept: int = 0
    _folded: RecordHits = field(default_factory=RecordHits)  # Copies that are now only weights.

    def add(self, hashes: np.ndarray, ids: np.ndarray) -> None:
        if len(ids):
            consecutive = ids[-1] - ids[0] == len(ids) - 1
            self.total += len(ids)
            self._extend([_Run(hashes, int(ids[0]) if consecutive else ids)])

    def merge(self, other: Fingerprints) -> None:
        self.total += other.total
        self._note_folded(other._folded)
        if other.halvings > self.halvings:
            self._replace_runs(self._fold(self._runs, self.halvings), other.halvings)
        self._extend(other._runs, other.halvings)

    def duplicates(self) -> Matches:
        """The extra copies. The ids start with a record and its copy, for comparing."""
        repeated = _repeated(self._runs)
        count = self._folded.count + _scaled(repeated, self.halvings)
        ids = self._folded.ids or _first_pairs(self._runs, repeated)
        return Matches(RecordHits(min(count, max(self.total - 1, 0)), ids), self.halvings > 0)

    def all_duplicates(self, but_for: np.ndarray | None = None) -> np.ndarray:
        """The id of every extra copy, as if the records `but_for` were not there.

        There must have been no more than `limit` records.
        """
        hashes, ids = self._having(_repeated(self._runs), but_for)
        return np.delete(ids, kernels.group_keys(hashes)[1])

    def all_also_in(self, other: Fingerprints, but_for: np.ndarray | None = None) -> np.ndarray:
        """The id of every record whose hash `other` has too, outside its records `but_for`."""
        hashes, ids = self._having(_sorted(other._runs))
        return ids[np.isin(hashes, other._having(np.sort(hashes), but_for)[0])]

    def multiplicities(self) -> dict[int, int]:
        """How many of the kept hashes occur once, twice and so on."""
        runs = _folded_runs(self._runs, _repeated(self._runs))
        counts: Counter[int] = Counter()
        for run in runs:
            kept = np.flatnonzero(_is_kept(run.hashes, self.halvings))
            times, rows = np.unique(run.weights_at(kept), return_counts=True)
            counts.update(dict(zip(times.tolist(), rows.tolist(), strict=True)))
        return dict(counts)

    def also_in(self, other: Fingerprints) -> Matches:
        """The records here whose hash `other` has too."""
        halvings = max(self.halvings, other.halvings)
        theirs, found = _sorted(other._runs), RecordHits()
        # Every record of a common row is counted once, where the others are scaled up.
        runs = _folded_runs(self._runs, _repeated(self._runs)) if halvings else self._runs
        for run in runs if len(theirs) else ():
            positions = np.flatnonzero(_among(run.hashes, theirs))
            weights = run.weights_at(positions)
            scaled = np.where(_is_kept(run.hashes[positions], halvings), weights << halvings, 0)
            count = int(np.where(weights >= _HEAVY << halvings, weights, scaled).sum())
            found.merge(RecordHits(count, run.ids_at(positions[:MAX_HIT_IDS]).tolist()))
        found.count = min(found.count, self.total)
        return Matches(found, halvings > 0)

    def twins(self, ids: list[int], other: Fingerprints) -> dict[int, int]:
        """For each of a few ids, that of the first record in `other` with the same hash."""
        hashes: dict[int, int] = {}
        for run in self._runs:
            if isinstance(run.ids, int):
                positions = [id_ - run.ids for id_ in ids if 0 <= id_ - run.ids < len(run.hashes)]
            else:
                positions = np.flatnonzero(np.isin(run.ids, ids)).tolist()
            at = np.array(positions, np.int64)
            hashes |= zip(run.ids_at(at).tolist(), run.hashes[at].tolist(), strict=True)
        wanted = np.array(list(set(hashes.values())), np.uint64)
        firsts: dict[int, int] = {}
        for run in other._runs:
            if len(firsts) == len(wanted):
                break
            at = np.flatnonzero(np.isin(run.hashes, wanted))[::-1]
            firsts = (
                dict(zip(run.hashes[at].tolist(), run.ids_at(at).tolist(), strict=True)) | firsts
            )
        return {id_: firsts[hashes[id_]] for id_ in ids if hashes.get(id_) in firsts}

    def _having(
        self, ordered: np.ndarray, but_for: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The hashes and ids of the records with one of these hashes, in reading order."""
        assert self._kept == self.total
        hashes, ids = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
        for run in self._runs if len(ordered) else ():
            positions = np.flatnonzero(_among(run.hashes, ordered))
            hashes.append(run.hashes[positions])
            ids.append(run.ids_at(positions))
        found = np.concatenate(ids)
        kept = slice(None) if but_for is None else ~np.isin(found, but_for)
        return np.concatenate(hashes)[kept], found[kept]

    def _extend(self, runs: list[_Run], halvings: int = 0) -> None:
        if self.halvings:
            runs = [_thinned(run, self.halvings) for run in self._fold(runs, halvings)]
        self._runs += runs
        self._kept += sum(len(run.hashes) for run in runs)
        if self._kept > self.limit:
            self._replace_runs(self._fold(self._runs, self.halvings), self.halvings)
            # Room is left, so that the next batch does not bring on another sort.
            while self._kept > self.limit * 3 // 4:
                self._replace_runs(self._runs, self.halvings + 1)

    def _fold(self, runs: list[_Run], halvings: int) -> list[_Run]:
        """Runs that were halved so often, with each hash once. Thinning would lose the copies."""
        repeated = _repeated(runs)
        self._note_folded(RecordHits(_scaled(repeated, halvings), _first_pairs(runs, repeated)))
        return _folded_runs(runs, repeated)

    def _note_folded(self, copies: RecordHits) -> None:
        self._folded = RecordHits(self._folded.count + copies.count, self._folded.ids or copies.ids)

    def _replace_runs(self, runs: list[_Run], halvings: int) -> None:
        self.halvings = halvings
        self._runs = [run for run in (_thinned(run, halvings) for run in runs) if len(run.hashes)]
        self._kept = sum(len(run.hashes) for run in self._runs)


def _sorted(runs: list[_Run]) -> np.ndarray:
    ordered = np.concatenate([np.empty(0, np.uint64), *(run.hashes for run in runs)])
    ordered.sort()
    return ordered


def _repeated(runs: list[_Run]) -> np.ndarray:
    """A hash for each extra copy, in order."""
    ordered = _sorted(runs)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def _first_pairs(runs: list[_Run], repeated: np.ndarray) -> list[int]:
    """The ids of two records that have copies, each followed by that of its first copy."""
    groups: dict[int, list[int]] = {}
    for run in runs if len(repeated) else ():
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
    return [identifier for ids in list(groups.values())[:2] for identifier in ids]


def _folded_runs(runs: list[_Run], repeated: np.ndarray) -> list[_Run]:
    """The runs without their repeated hashes, and one more that has each of those with a weight."""
    if not len(repeated):
        return runs
    hashes = np.unique(repeated)
    ids, weights = np.full(len(hashes), np.iinfo(np.int64).max), np.zeros(len(hashes), np.int64)
    kept = []
    for run in runs:
        is_copy = _among(run.hashes, hashes)
        positions = np.flatnonzero(is_copy)
        slots = np.searchsorted(hashes, run.hashes[positions])
        np.add.at(weights, slots, run.weights_at(positions))
        np.minimum.at(ids, slots, run.ids_at(positions))
        kept.append(run.take(np.flatnonzero(~is_copy)) if len(positions) else run)
    return [*kept, _Run(hashes, ids, weights).take(np.argsort(ids))]


def _is_kept(hashes: np.ndarray, halvings: int) -> np.ndarray:
    return hashes <= np.uint64((1 << 64 >> halvings) - 1)


def _scaled(hashes: np.ndarray, halvings: int) -> int:
    """How many hashes these stand for."""
    return int(_is_kept(hashes, halvings).sum()) << halvings


def _thinned(run: _Run, halvings: int) -> _Run:
    if not halvings:
        return run
    is_kept = _is_kept(run.hashes, halvings)
    if run.weights is not None:
        is_kept |= run.weights >= _HEAVY << halvings
    return run.take(np.flatnonzero(is_kept))


def _among(hashes: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return ordered.take(np.searchsorted(ordered, hashes), mode="clip") == hashes


def entry_hashes(column: Column, value_hashes: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have the column, and a hash of its name and content in each."""
    seed = _seed(column.name, column.kind, column.sequence)
    values = column.values if value_hashes is None else value_hashes
    hashes = kernels.hash_runs(values, column.offsets, seed)
    if not column.sequence:
        return column.rows, hashes
    starts = np.flatnonzero(np.diff(column.rows, prepend=-1))
    return column.rows[starts], kernels.hash_runs(hashes, np.append(starts, len(hashes)), seed)


def scalar_hashes(table: ColumnTable, records: int) -> np.ndarray:
    """For each record, the sum of the `entry_hashes` of these `scalar` columns."""
    seeds = _seeds(tuple(table.names.tolist()), tuple(table.kinds.tolist()))
    return summaries.summed_hashes(table, seeds, records)


@functools.lru_cache(maxsize=1)  # The batches of wide data tend to have the same columns.
def _seeds(names: tuple[str, ...], kinds: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(map(_seed, names, map(KINDS.__getitem__, kinds)), np.uint64, len(names))


def _seed(name: str, kind: str | None, sequence: bool = False) -> int:
    return zlib.crc32(f"{name}/{kind}/{sequence}".encode())


def step_hashes(batch: Batch, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Rows, and a hash of what the columns of a feature list do not show in each.

    That is the order of the steps' kinds, if it has several, or else that it has no steps.
    """
    steps = batch.steps[name]
    rows = steps.rows[steps.counts == 0]
    columns = [column for column in batch.columns_named(name) if column.sequence]
    if len(columns) > 1:
        kinds = np.bincount(np.concatenate([np.unique(column.rows) for column in columns]))
        rows = np.concatenate((rows, np.flatnonzero(kinds > 1)))
    lists = (
        example.feature_lists[name] for example in map(batch.example, rows.tolist()) if example
    )
    orders = Strings.of([repr((name, [step.kind for step in each])).encode() for each in lists])
    return rows, orders.hashes()


def payload_hashes(batch: Batch) -> np.ndarray:
    payloads = Strings.of([batch.payload(row) for row in range(len(batch))])
    return payloads.hashes()
