"""Finds the records with equal hashes, within a split and between it and training."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.records import kernels

_PAIRS = 2


@dataclass(frozen=True, eq=False)
class HashRun:
    """The hashes and ids of some records, in reading order."""

    hashes: np.ndarray
    ids: np.ndarray | int  # The first, when they are consecutive.
    others: np.ndarray | None = None  # How many later copies each also stands for.

    @classmethod
    def of(cls, hashes: np.ndarray, ids: np.ndarray) -> HashRun:
        return cls(hashes, int(ids[0]) if ids[-1] - ids[0] == len(ids) - 1 else ids)

    def take(self, positions: np.ndarray) -> HashRun:
        ids = self.ids + positions if isinstance(self.ids, int) else self.ids[positions]
        others = None if self.others is None else self.others[positions]
        return HashRun(self.hashes[positions], ids, others)

    def folded(self) -> HashRun:
        """With only the first few records of each hash, so that no common one floods a group."""
        ordered = np.sort(self.hashes)
        common = np.unique(ordered[MAX_HIT_IDS:][ordered[MAX_HIT_IDS:] == ordered[:-MAX_HIT_IDS]])
        if not len(common):
            return self
        rows = np.flatnonzero(_among(self.hashes, common))
        rows = rows[np.argsort(self.hashes[rows], kind="stable")]
        starts = np.searchsorted(self.hashes[rows], common)
        others = np.zeros(len(ordered), np.int64)
        others[rows] = -1
        others[rows[starts[:, None] + np.arange(MAX_HIT_IDS)]] = 0
        others[rows[starts]] = np.diff(starts, append=len(rows)) - MAX_HIT_IDS
        return HashRun(self.hashes, self.ids, others).take(np.flatnonzero(others >= 0))


class Listing(NamedTuple):
    """Which records must be known one by one, and not only counted."""

    copies: bool = False
    shared: bool = False


@dataclass
class Repeats:
    """What recurs among one split's hashes. Those of separate sets of hashes merge."""

    multiplicities: Counter[int] = field(default_factory=Counter)  # Hashes, by their records.
    pairs: list[list[int]] = field(default_factory=list)  # First records, with their first copies.
    shared: RecordHits = field(default_factory=RecordHits)  # Those that training has too.
    twins: dict[int, int] = field(default_factory=dict)  # For their ids, the first in training.
    listed: list[HashRun] = field(default_factory=list)  # All that a `Listing` asked for.

    @property
    def total(self) -> int:
        return sum(times * hashes for times, hashes in self.multiplicities.items())

    @property
    def copies(self) -> RecordHits:
        """The extra copies. The ids start with a record and its copy, for comparing."""
        ids = [identifier for pair in self.pairs for identifier in pair]
        return RecordHits(self.total - self.multiplicities.total(), ids)

    def merge(self, other: Repeats) -> None:
        self.multiplicities.update(other.multiplicities)
        self.pairs = sorted(self.pairs + other.pairs)[:_PAIRS]
        self.shared.merge(other.shared)
        twins = self.twins | other.twins
        self.twins = {identifier: twins[identifier] for identifier in self.shared.ids}
        self.listed += other.listed

    def all_copies(self, but_for: np.ndarray | None = None) -> np.ndarray:
        """The id of every extra copy, as if the records `but_for` were not there."""
        hashes, ids = self._table(but_for)
        return np.delete(ids, kernels.group_keys(hashes)[1])

    def all_shared(self, training: Repeats, but_for: np.ndarray | None = None) -> np.ndarray:
        """The id of every record whose hash `training` has too, outside its records `but_for`."""
        hashes, ids = self._table()
        return ids[np.isin(hashes, training._table(but_for)[0])]

    def _table(self, but_for: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        hashes, ids = joined(self.listed)
        order = np.argsort(ids, kind="stable")
        order = order if but_for is None else order[~np.isin(ids[order], but_for)]
        return hashes[order], ids[order]


def repeats_in(
    splits: Mapping[str, Sequence[HashRun]], training: str, listing: Listing
) -> dict[str, Repeats]:
    """It takes the hashes alone, and looks for the records only of those that recur."""
    none, found = np.empty(0, np.uint64), {}
    theirs = _sorted(splits[training]) if len(splits) > 1 else none
    lent = [none]  # The hashes of training that other splits have too.
    for name in sorted(splits, key=training.__eq__):
        runs = splits[name]
        if name == training:
            theirs, shared = none, np.concatenate(lent)
        else:
            shared = _sorted(runs)
            shared = shared[_among(shared, theirs)]
            lent += [shared] if listing.shared else []
        repeated, multiplicities = _multiplicities(runs)
        own = found[name] = Repeats(multiplicities, _first_pairs(runs, repeated))
        if name != training and len(shared):
            own.shared, own.twins = _shared(runs, shared, splits[training])
        listed = [each for each, wanted in zip((repeated, shared), listing, strict=True) if wanted]
        own.listed = list(_having(runs, np.unique(np.concatenate([none, *listed]))))
    return {name: found[name] for name in splits}


def joined(runs: Sequence[HashRun]) -> tuple[np.ndarray, np.ndarray]:
    """The hashes and ids of runs, each as one array."""
    ids = (np.arange(len(r.hashes)) + r.ids if isinstance(r.ids, int) else r.ids for r in runs)
    return _hashes(runs), np.concatenate([np.empty(0, np.int64), *ids])


def _multiplicities(runs: Sequence[HashRun]) -> tuple[np.ndarray, Counter[int]]:
    """The hashes that recur, in order, and how many hashes occur once, twice and so on."""
    extra = kernels.repeated_hashes(*(run.hashes for run in runs))
    repeated, copies = np.unique(extra, return_counts=True)
    for run in runs:
        if run.others is not None:
            rows = np.flatnonzero(run.others)
            np.add.at(copies, np.searchsorted(repeated, run.hashes[rows]), run.others[rows])
    times, hashes = np.unique(copies + 1, return_counts=True)
    once = Counter({1: sum(len(run.hashes) for run in runs) - len(extra) - len(repeated)})
    return repeated, once + Counter(dict(zip(times.tolist(), hashes.tolist(), strict=True)))


def _first_pairs(runs: Sequence[HashRun], repeated: np.ndarray) -> list[list[int]]:
    firsts: dict[int, None] = {}
    for run in _having(runs, repeated):
        firsts |= dict.fromkeys(run.hashes.tolist())
        if len(firsts) >= min(_PAIRS, len(repeated)):
            break
    return [_first_ids(runs, value, 2) for value in list(firsts)[:_PAIRS]]


def _shared(
    runs: Sequence[HashRun], shared: np.ndarray, training: Sequence[HashRun]
) -> tuple[RecordHits, dict[int, int]]:
    """`shared` has a hash for each record that training has too, in order."""
    folded = _having([run for run in runs if run.others is not None], shared)
    count = len(shared) + sum(int(run.others.sum()) for run in folded if run.others is not None)
    twins: dict[int, int] = {}
    for run in _having(runs, shared):
        hashes, ids = (each[: MAX_HIT_IDS - len(twins)].tolist() for each in joined([run]))
        twins |= {
            i: _first_ids(training, value, 1)[0] for i, value in zip(ids, hashes, strict=True)
        }
        if len(twins) == min(MAX_HIT_IDS, len(shared)):
            break
    return RecordHits(count, list(twins)), twins


def _first_ids(runs: Sequence[HashRun], value: int, count: int) -> list[int]:
    ids: list[int] = []
    for run in runs:
        rows = np.flatnonzero(run.hashes == np.uint64(value))[: count - len(ids)]
        if len(rows) and len(ids := ids + joined([run.take(rows)])[1].tolist()) == count:
            break
    return ids


def _having(runs: Sequence[HashRun], ordered: np.ndarray) -> Iterator[HashRun]:
    """The records with one of these hashes."""
    for run in runs if len(ordered) else ():
        if len(rows := np.flatnonzero(_among(run.hashes, ordered))):
            yield run.take(rows)


def _hashes(runs: Sequence[HashRun]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.uint64), *(run.hashes for run in runs)])


def _sorted(runs: Sequence[HashRun]) -> np.ndarray:
    ordered = _hashes(runs)
    ordered.sort()
    return ordered


def _among(hashes: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    if not len(ordered):
        return np.zeros(len(hashes), bool)
    return ordered.take(np.searchsorted(ordered, hashes), mode="clip") == hashes
