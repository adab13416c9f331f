"""The measures of every feature in some records, as one table with a row for each feature."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, repeat
from typing import Any

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.hit_arrays import hits_array, merged_hits
from tfx_inspect.accumulators.hits import RecordHits, Tally
from tfx_inspect.accumulators.number_table import NumberTable, Pieces, run_bounds
from tfx_inspect.first_look.shapes import FeatureKey, Shape
from tfx_inspect.records import summaries
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.column_table import BYTES, FLOAT, INT, NO_KIND, ColumnTable
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import KINDS
from tfx_inspect.statistics.strings import StringProfile
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

# The columns of `hits`. The first four have the records with each kind. SINGLE has those from
# batches in which all lists have one value.
ABSENT, EMPTY, SINGLE = range(INT + 1, INT + 4)
# The columns of `streams`. BYTES has the lengths of strings, and FLOAT and INT the values.
# LENGTHS has the count of values in each list that is not SINGLE. For a feature list, STEPS and
# TOTALS have the count of steps and of values in each record.
LENGTHS, STEPS, TOTALS = NO_KIND, INT + 1, INT + 2
# The columns of `counts`: lists that are SINGLE, lists with no kind, and columns of doubles.
SINGLES, KINDLESS, DOUBLES = range(3)

TALLIED_LENGTHS = 16
_FEW_RECORDS = 4096


class StatisticsTable:
    """What is gathered about all features alike. `capacity` bounds each one's distinct strings.

    Row 0 is a feature that no record has, and stream 0 stays empty, so both stand in for any that
    is missing. Only strings, and lists that differ in length, need work for each feature.
    """

    def __init__(self, capacity: int) -> None:
        self.rows: dict[FeatureKey, int] = {}
        self.hits = np.tile(summaries.NO_HITS, (1, SINGLE + 1, 1))
        self.counts = np.zeros((1, DOUBLES + 1), np.int64)
        self.streams = np.zeros((1, TOTALS + 1), np.int64)  # Rows of `numbers`.
        self.numbers = NumberTable(1)
        self.strings: dict[int, StringProfile] = {}
        self.lengths: dict[int, Tally[int]] = defaultdict(_new_tally)  # Of lists with values.
        self._capacity = capacity

    def add(self, batch: Batch) -> None:
        table, ids = batch.table, np.ascontiguousarray(batch.ids, np.int64)
        rows, kinds, single = self._add_rows(table.keys()), table.kinds, table.single
        step_rows = self._add_rows([(name, True) for name in batch.steps])
        found = summaries.find_records(table, run_bounds(rows), ids)
        self._add_hits(rows, kinds, found[:, 0])
        self._add_hits(rows[single], np.full(single.sum(), SINGLE), found[single, 0])
        counts = single * table.entries, (kinds == NO_KIND) * table.entries, table.letters == b"d"
        for at, amounts in enumerate(counts):
            self.counts[:, at] += np.bincount(rows, amounts, len(self.counts)).astype(np.int64)
        absent = np.tile(hits_array(RecordHits.of(ids, distinct=True)), (len(self.hits), 1))
        absent[rows] = found[:, 1]
        for name, row in zip(batch.steps, step_rows.tolist(), strict=True):
            absent[row] = hits_array(RecordHits.of(np.delete(ids, batch.steps[name].rows)))
            self._add_steps(row, batch, name)
        self.hits[:, ABSENT] = merged_hits(self.hits[:, ABSENT], absent)
        streams = self._streams(rows, kinds, kinds != NO_KIND)
        self._add_numbers(table, streams, ids)
        for at in np.flatnonzero(~single & (kinds != NO_KIND)).tolist():
            self._add_lengths(rows.item(at), batch.columns[at], ids)
        for at in np.flatnonzero(kinds == BYTES).tolist():
            column = batch.columns[at]
            self.numbers.add_one(
                streams.item(at), column.values.lengths, table.offsets[at], table.rows[at], ids
            )
            self._strings(rows.item(at), column.name).add(column.values, value_ids(column, ids))
        self.numbers.flush_full()

    def flush(self) -> None:
        """Frees the batches that wait to be counted."""
        self.numbers.flush()
        for strings in self.strings.values():
            strings.values.flush()

    def seal(self) -> None:
        self.flush()
        self.numbers.seal()

    def merge(self, other: StatisticsTable) -> None:
        rows = np.append(0, self._add_rows(list(other.rows)))
        theirs = np.zeros(len(self.hits), np.int64)
        theirs[rows] = np.arange(len(rows))
        self.hits = merged_hits(self.hits, other.hits[theirs])
        self.counts += other.counts[theirs]
        at, columns = other.streams.nonzero()
        streams = self._streams(rows[at], columns, np.ones(len(at), bool))
        self.numbers.merge(streams, other.numbers, other.streams[at, columns])
        for row, lengths in other.lengths.items():
            self.lengths[rows.item(row)].merge(lengths)
        for row, strings in other.strings.items():
            if self.strings.setdefault(rows.item(row), strings) is not strings:
                self.strings[rows.item(row)].merge(strings)

    def rows_of(self, keys: Sequence[FeatureKey]) -> np.ndarray:
        return np.fromiter(map(self.rows.get, keys, repeat(0)), np.int64, len(keys))

    def kinds(self, rows: np.ndarray) -> np.ndarray:
        """The commonest kind of each of these features, as a position in KINDS."""
        records = self.hits[rows, BYTES : INT + 1, 0]
        return np.where(records.any(axis=-1), records.argmax(axis=-1) + BYTES, NO_KIND)

    def list_lengths(self, rows: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each of these features: its lists that have a kind, the shortest and the longest."""
        figures, singles = self.numbers.figures, self.counts[rows, SINGLES]
        streams = self.streams[rows, LENGTHS]
        low, high = (figures[end]["whole"][streams] for end in ("lowest", "highest"))
        shortest = np.where(singles > 0, np.where(streams > 0, np.minimum(low, 1), 1), low)
        return figures["count"][streams] + singles, shortest, np.maximum(high, singles > 0)

    def shapes(self, rows: Any) -> list[Shape]:
        """The shape of each of these features, but for what only a look at its bytes tells."""
        lists, shortest, longest = self.list_lengths(rows)
        strings, figures = self.streams[rows, BYTES], self.numbers.figures
        has_kinds, count = (self.streams[rows, BYTES : INT + 1] > 0).tolist(), len(lists)
        records = self.hits[0, ABSENT, 0] - self.hits[rows, ABSENT, 0]
        columns = (
            *(lists, self.counts[rows, KINDLESS], shortest, longest, records),
            *np.zeros((2, count), np.int64),
            *(figures["zeros"][strings] > 0, np.zeros(count, bool), self.counts[rows, DOUBLES] > 0),
        )
        kinds = [set(compress(KINDS[BYTES:], each)) for each in has_kinds]
        return list(map(Shape, kinds, *(each.tolist() for each in columns)))

    def _add_rows(self, keys: Sequence[FeatureKey]) -> np.ndarray:
        """The row of each feature. One that is new starts as row 0: absent so far."""
        rows = self.rows_of(keys)
        if rows.all():
            return rows
        new = dict.fromkeys(map(keys.__getitem__, np.flatnonzero(rows == 0).tolist()))
        if len(self.rows) + len(new) > MAX_FEATURES:
            raise too_many_features()
        self.rows.update(zip(new, range(len(self.hits), len(self.hits) + len(new)), strict=True))
        grown = np.append(np.arange(len(self.hits)), np.zeros(len(new), np.int64))
        self.hits, self.counts = self.hits[grown], self.counts[grown]
        self.streams = self.streams[grown]
        return self.rows_of(keys)

    def _streams(self, rows: np.ndarray, columns: np.ndarray, needed: np.ndarray) -> np.ndarray:
        """The streams in these cells. Those that are `needed` are made if they are new."""
        if (new := needed & (self.streams[rows, columns] == 0)).any():
            self.streams[rows[new], columns[new]] = self.numbers.grow(int(new.sum()))
        return self.streams[rows, columns]

    def _stream(self, row: int, column: int) -> int:
        if not self.streams[row, column]:
            self.streams[row, column] = self.numbers.grow(1)[0]
        return self.streams.item(row, column)

    def _strings(self, row: int, name: str) -> StringProfile:
        if row not in self.strings:
            self.strings[row] = StringProfile(name, ValueCounter(self._capacity))
        return self.strings[row]

    def _add_hits(self, rows: np.ndarray, columns: np.ndarray, found: np.ndarray) -> None:
        """A feature with several kinds has a run of equal rows, which take turns."""
        bounds = run_bounds(rows)
        starts, ends = bounds[:-1], bounds[1:]
        while len(starts):
            cells = rows[starts], columns[starts]
            self.hits[cells] = merged_hits(self.hits[cells], found[starts])
            more = starts + 1 < ends
            starts, ends = starts[more] + 1, ends[more]

    def _add_numbers(self, table: ColumnTable, streams: np.ndarray, ids: np.ndarray) -> None:
        chosen = (table.kinds >= FLOAT) & (table.sizes > 0)
        # Wide data has few records in a batch, so its plain columns wait for a flush of all.
        waits = table.scalar & (table.entries == len(ids)) & (len(ids) < _FEW_RECORDS)
        pieces = Pieces(
            streams[chosen], table.letters[chosen], summaries.buffers_of(table, ids)[chosen]
        )
        self.numbers.add(pieces, np.where(waits, 0, table.sizes)[chosen])

    def _add_steps(self, row: int, batch: Batch, name: str) -> None:
        steps, totals = batch.steps[name], np.zeros(len(batch), np.int64)
        for column in batch.columns_for((name, True)):
            totals += np.bincount(column.rows, column.lengths, len(batch)).astype(np.int64)
        self.numbers.add_one(self._stream(row, STEPS), steps.counts)
        self.numbers.add_one(self._stream(row, TOTALS), totals[steps.rows])

    def _add_lengths(self, row: int, column: Column, ids: np.ndarray) -> None:
        lengths, ids, tally = column.lengths, ids[column.rows], self.lengths[row]
        self.numbers.add_one(self._stream(row, LENGTHS), lengths)
        distinct, times = np.unique(lengths, return_counts=True)
        rest = lengths > 0
        # The commonest come first, so that they are sure of a place in the tally.
        for length in distinct[np.argsort(-times, kind="stable")][: tally.limit].tolist():
            if length:
                tally.of(length).add(ids[lengths == length])
                rest &= lengths != length
        tally.rest.add(ids[rest])
        if not distinct[0]:
            empty = hits_array(RecordHits.of(ids[lengths == 0]))
            self._add_hits(np.array([row]), np.array([EMPTY]), empty[None])


def value_ids(column: Column, ids: np.ndarray) -> np.ndarray:
    """The record of each value, given the ids of the batch."""
    entry_ids = ids if len(column.rows) == len(ids) and not column.sequence else ids[column.rows]
    return entry_ids if column.single else np.repeat(entry_ids, column.lengths)


def _new_tally() -> Tally[int]:
    return Tally(limit=TALLIED_LENGTHS)
