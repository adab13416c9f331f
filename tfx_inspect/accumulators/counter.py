"""Counts of byte strings: exact while they fit, and then a bounded sketch."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Strings

# The table also holds no more than this many bytes for each value that it has room for.
_BYTES_PER_SLOT = 64
_MIN_BYTES = 1 << 18

# Distinct values are estimated from the smallest hashes; 16,384 give an error near 0.8%.
_SMALLEST_HASHES = 1 << 14

# A value this common would sway an estimate from a sample, by being in it or not.
_COMMON_COUNT, _COMMON_SHARE = 10, 1e-4


class Counted(NamedTuple):
    """A value, its count, and the first record that has it."""

    value: bytes
    times: int
    first_id: int


@dataclass(frozen=True, eq=False)
class _Table:
    hashes: np.ndarray
    values: Strings
    counts: np.ndarray | None  # None means once each.
    first_ids: np.ndarray

    def weights(self) -> np.ndarray:
        return np.ones(len(self.hashes), np.int64) if self.counts is None else self.counts


def _empty_table() -> _Table:
    return _Table(np.empty(0, np.uint64), Strings.of([]), None, np.empty(0, np.int64))


@dataclass
class ValueCounter:
    """A table of frequent values, with a k-minimum-values sketch of the distinct count.

    Past `capacity` distinct values the rarest are dropped, and counts become lower bounds.

    Values are told apart by a 64-bit hash. Call `flush` before reading.
    """

    capacity: int
    total: int = 0
    exact: bool = True
    _table: _Table = field(default_factory=_empty_table)
    _pending: list[_Table] = field(default_factory=list)
    _smallest: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))

    def add(
        self,
        values: Strings,
        ids: np.ndarray | None = None,
        hashes: np.ndarray | None = None,
        counts: np.ndarray | None = None,
    ) -> None:
        if hashes is None:
            hashes = values.hashes()
        ids = np.zeros(len(values), np.int64) if ids is None else ids
        self.total += len(values) if counts is None else int(counts.sum())
        self._pending.append(_Table(hashes, values, counts, ids))

    def merge(self, other: ValueCounter) -> None:
        """`other` must cover later records, so that first ids stay first."""
        self.total += other.total
        self.exact &= other.exact
        self._remember(other._smallest)
        self._pending += [other._table, *other._pending]
        self.flush()

    def flush(self) -> None:
        tables = [table for table in (self._table, *self._pending) if len(table.hashes)]
        had_pending, self._pending = bool(self._pending), []
        if not had_pending or not tables:
            return
        hashes = np.concatenate([table.hashes for table in tables])
        codes, firsts = kernels.group_keys(hashes)
        counts = np.zeros(len(firsts), np.int64)
        bounds = np.cumsum([0, *(len(table.hashes) for table in tables)])
        if any(table.counts is not None for table in tables[1:]):
            counts += np.bincount(codes, np.concatenate([t.weights() for t in tables])).astype(
                np.int64
            )
        else:  # The usual case, with no weights to build for the new values.
            counts += kernels.count_codes(codes[bounds[1] :], len(firsts))
            counts += np.bincount(codes[: bounds[1]], tables[0].counts, len(firsts)).astype(
                np.int64
            )
        picks = _by_table(firsts, bounds)
        sizes = np.concatenate([t.values.lengths[at] for t, at in zip(tables, picks, strict=True)])
        if len(firsts) > self.capacity or sizes.sum() > self._byte_limit():
            kept = self._commonest(hashes[firsts], counts, sizes)
            self._drop(hashes[firsts], counts, kept)
            firsts, counts = firsts[kept], counts[kept]
            picks = _by_table(firsts, bounds)
        pairs = list(zip(tables, picks, strict=True))
        self._table = _Table(
            hashes[firsts],
            Strings.joined([_taken(table.values, at) for table, at in pairs]),
            counts,
            np.concatenate([table.first_ids[at] for table, at in pairs]),
        )

    @property
    def counts(self) -> np.ndarray:
        """The count of each kept value, in no useful order."""
        return self._table.weights()

    @property
    def values(self) -> Strings:
        """The kept values, in the order of `counts` and `first_ids`."""
        return self._table.values

    @property
    def first_ids(self) -> np.ndarray:
        return self._table.first_ids

    @property
    def distinct(self) -> int:
        if self.exact:
            return len(self._table.hashes)
        smallest = self._with_smallest(self._table.hashes)
        if len(smallest) < self._kept_hashes():
            return len(smallest)
        return min(self.total, round((len(smallest) - 1) * 2.0**64 / float(smallest[-1])))

    @property
    def chance_of_a_tie(self) -> float:
        counts = self.counts.astype(np.float64)
        return float((counts * (counts - 1)).sum()) / max(self.total * (self.total - 1.0), 1.0)

    def top(self, limit: int) -> list[Counted]:
        """The commonest values. Ties go to the larger value, as in TFDV."""
        counts = self.counts
        rows = np.arange(len(counts))
        if len(counts) > limit:
            floor = np.partition(counts, -limit)[-limit]
            above, tied = np.flatnonzero(counts > floor), np.flatnonzero(counts == floor)
            rows = np.concatenate((above, self._largest(tied, limit - len(above))))
        return sorted(self._rows(rows), key=lambda row: (row.times, row.value), reverse=True)[
            :limit
        ]

    def counts_of(self, values: list[bytes]) -> list[int]:
        strings = Strings.of(values)
        return self._counts_at(strings.hashes()).tolist()

    def counts_in(self, other: ValueCounter) -> np.ndarray:
        """How often `other` has each of this counter's values."""
        return other._counts_at(self._table.hashes)

    def lacking_from(self, other: ValueCounter, limit: int = 5) -> tuple[int, list[Counted]]:
        """How many of this counter's values `other` does not have, and the commonest of them."""
        rows = np.flatnonzero(other._counts_at(self._table.hashes) == 0)
        commonest = rows[np.argsort(-self.counts[rows], kind="stable")[:limit]]
        return int(self.counts[rows].sum()), self._rows(commonest)

    def _counts_at(self, hashes: np.ndarray) -> np.ndarray:
        return _looked_up(hashes, self._table.hashes, self.counts)

    def _drop(self, hashes: np.ndarray, counts: np.ndarray, kept: np.ndarray) -> None:
        """Is told of the values of a full table, of which only the rows `kept` will stay."""

    def _rows(self, rows: np.ndarray) -> list[Counted]:
        table = self._table
        columns = (
            table.values.take(rows),
            self.counts[rows].tolist(),
            table.first_ids[rows].tolist(),
        )
        return list(map(Counted, *columns))

    def _largest(self, rows: np.ndarray, limit: int) -> np.ndarray:
        """A few rows among which are the `limit` with the largest values."""
        values = self._table.values
        data = np.frombuffer(values.data, np.uint8)
        starts, lengths = values.offsets[rows], values.lengths[rows]
        sure = []
        for depth in range(int(lengths.max(initial=0))):
            if len(rows) <= limit + 64 or depth == 256:
                break
            bytes_here = np.where(lengths > depth, data.take(starts + depth, mode="clip") + 1.0, 0)
            floor = np.partition(bytes_here, -limit)[-limit]
            sure.append(rows[bytes_here > floor])
            limit -= len(sure[-1])
            tied = bytes_here == floor
            rows, starts, lengths = rows[tied], starts[tied], lengths[tied]
        return np.concatenate((*sure, rows))

    def _byte_limit(self) -> int:
        return max(self.capacity * _BYTES_PER_SLOT, _MIN_BYTES)

    def _commonest(self, hashes: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The rows that fill half the table, in their present order."""
        self.exact = False
        self._remember(hashes)
        # Ties go by hash, so that every worker keeps the same values.
        rank = (hashes >> np.uint64(40)).astype(np.int64) - (np.minimum(counts, 1 << 38) << 24)
        kept = np.arange(len(rank))
        if len(kept) > self.capacity // 2:
            kept = np.argpartition(rank, self.capacity // 2)[: self.capacity // 2]
        if sizes[kept].sum() > self._byte_limit() // 2:
            kept = kept[np.argsort(rank[kept], kind="stable")]
            kept = kept[np.cumsum(sizes[kept]) <= self._byte_limit() // 2]
        mask = np.zeros(len(rank), bool)
        mask[kept] = True
        return np.flatnonzero(mask)

    def _kept_hashes(self) -> int:
        return min(_SMALLEST_HASHES, self.capacity)

    def _with_smallest(self, hashes: np.ndarray) -> np.ndarray:
        kept = self._kept_hashes()
        if len(self._smallest) == kept:
            hashes = hashes[hashes < self._smallest[-1]]
        if len(hashes) > kept:
            hashes = np.partition(hashes, kept)[:kept]
        return np.unique(np.concatenate((self._smallest, hashes)))[:kept]

    def _remember(self, hashes: np.ndarray) -> None:
        if len(hashes):
            self._smallest = self._with_smallest(hashes)


@dataclass
class TailCounter(ValueCounter):
    """A ValueCounter that goes on counting the values that it drops, by their hashes alone.

    That tail has room for twice `capacity` values. Past that it is a sample: it has the values
    whose hashes start with `_level` zero bits. Every counter picks by the same hashes, so two
    samples can be compared value by value.
    """

    _tail: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)  # Hashes and counts.
    _level: int = 0

    def merge(self, other: ValueCounter) -> None:
        assert isinstance(other, TailCounter)
        self._level = max(self._level, other._level)
        self._tail = [*self._tail, *other._tail]
        super().merge(other)
        self._limit_tail()

    def full_counts(self, of: TailCounter) -> np.ndarray:
        """How often this counter met each value that `of` keeps, with the tail's counts added."""
        hashes = of._table.hashes
        return self._counts_at(hashes) + _looked_up(hashes, *self._summed_tail())

    def share_lacking_from(self, other: TailCounter) -> float:
        """The share of this counter's total that is of values which `other` never met.

        It is exact until a tail becomes a sample. From then on each common value is judged alone,
        and the sample stands for the rest.
        """
        hashes, counts = _summed([(self._table.hashes, self.counts), self._summed_tail()])
        is_met = (other._counts_at(hashes) + _looked_up(hashes, *other._summed_tail())) > 0
        level = max(self._level, other._level)
        is_common = counts >= max(_COMMON_COUNT, self.total * _COMMON_SHARE)
        common = int(counts[is_common & ~is_met].sum())
        sampled = int(counts[~is_common & ~is_met & _in_sample(hashes, level)].sum())
        return min(common + (sampled << level), self.total - int(counts[is_met].sum())) / self.total

    def _drop(self, hashes: np.ndarray, counts: np.ndarray, kept: np.ndarray) -> None:
        rows = _in_sample(hashes, self._level)
        rows[kept] = False
        self._tail.append((hashes[rows], counts[rows]))
        self._limit_tail()

    def _limit_tail(self) -> None:
        """Adding up is slow, so it waits until the tail has half as many entries again as fit."""
        if sum(len(hashes) for hashes, _ in self._tail) <= 3 * self.capacity:
            return
        hashes, counts = self._summed_tail()
        while np.count_nonzero(rows := _in_sample(hashes, self._level)) > 2 * self.capacity:
            self._level += 1
        self._tail = [(hashes[rows], counts[rows])]

    def _summed_tail(self) -> tuple[np.ndarray, np.ndarray]:
        return _summed(self._tail or [(np.empty(0, np.uint64), np.empty(0, np.int64))])


def _in_sample(hashes: np.ndarray, level: int) -> np.ndarray:
    return hashes <= np.uint64((2**64 - 1) >> level)


def _summed(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct hash of some pairs of hashes and counts, with its total."""
    hashes, counts = map(np.concatenate, zip(*parts, strict=True))
    codes, firsts = kernels.group_keys(hashes)
    return hashes[firsts], np.bincount(codes, counts, len(firsts)).astype(np.int64)


def _looked_up(wanted: np.ndarray, hashes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The count of each wanted hash among distinct `hashes`, or 0."""
    codes, _ = kernels.group_keys(np.concatenate((hashes, wanted)))
    return np.append(counts, 0)[np.minimum(codes[len(hashes) :], len(hashes))]


def _by_table(positions: np.ndarray, bounds: np.ndarray) -> list[np.ndarray]:
    """Ascending positions in tables laid end to end, as positions in each table."""
    cuts = np.searchsorted(positions, bounds)
    return [positions[cuts[i] : cuts[i + 1]] - bounds[i] for i in range(len(bounds) - 1)]


def _taken(values: Strings, rows: np.ndarray) -> Strings:
    return values if len(rows) == len(values) else values.take(rows)
