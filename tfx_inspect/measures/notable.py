"""Records that a uniform sample would miss: each feature's extremes, thin bars, NaNs and gaps.

They are kept during the pass, since reading a compressed file again would cost as much as the pass.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.accumulators.edges import bulk_of, round_step
from tfx_inspect.accumulators.hits import MAX_HIT_IDS
from tfx_inspect.accumulators.quantiles import Distributions
from tfx_inspect.accumulators.sample import Sampled, sampled
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Measured, Strings
from tfx_inspect.records.example import KINDS

MAX_NOTABLE_FEATURES = 100
# With more pairs of a feature and a split than this, a report shows no records for thin bars.
MAX_CHARTS_WITH_CELLS = 800
_BYTES = 32_000_000  # Of records, shared equally among the features.
_FEW_VALUES = 32
_ONE_CELL = (-np.inf, 1.0)  # A grid in whose last cell every number lies.
_GRID_FROM = 8192  # Values.

_RecordAt = Callable[[int], Sampled]


class NotableRecord(NamedTuple):
    """A value, and a record that holds it."""

    value: Any
    record: Sampled


class NotableOfFeature:
    """A record for the lowest number, for the highest, and for each cell of the range.

    A chart's bins are known only after the pass. So each value is a cell while there are few, and
    then the cells are a grid that is as fine as any likely bins, and shares their edges.
    """

    def __init__(self, room: int, grid: tuple[float, float] | None) -> None:
        self.lowest: NotableRecord | None = None
        self.highest: NotableRecord | None = None
        self.cells: dict[int, NotableRecord] = {}
        self.has_many_strings = False
        self._room = room
        self._grid = grid  # Its first edge, and its step.

    def __iter__(self) -> Iterator[NotableRecord]:
        return filter(None, (self.lowest, self.highest, *self.cells.values()))

    def add(self, values: Any, record_of: Callable[[int], Sampled], hashes: Any = None) -> int:
        """Takes numbers, or strings with their hashes, and returns how many are not finite.

        `record_of` gives the record of the value at a position.
        """
        found = kernels.find_notable(values if hashes is None else hashes, self._grid, self.cells)
        if hashes is None and found.non_finite < len(values):
            if self.lowest is None or values[found.lowest] < self.lowest.value:
                self.lowest = self._fitting(values[found.lowest].item(), record_of(found.lowest))
            if self.highest is None or values[found.highest] > self.highest.value:
                self.highest = self._fitting(values[found.highest].item(), record_of(found.highest))
        if self._grid or len(self.cells) + len(found.firsts) <= _FEW_VALUES:
            self._keep(found.firsts, values, record_of)
        elif hashes is None:
            self._lay_grid(values[np.isfinite(values)])
            self.add(values, record_of)
        else:
            self.has_many_strings = True
        return found.non_finite

    def _keep(
        self, firsts: dict[int, int], values: Any, record_of: Callable[[int], Sampled]
    ) -> None:
        if not firsts:
            return
        room = self._room - sum(len(each.record.payload) for each in self.cells.values())
        for cell, at in firsts.items():
            record = record_of(at)
            if (room := room - len(record.payload)) < 0:
                return
            value = values[at]
            self.cells[cell] = NotableRecord(
                value if isinstance(value, bytes) else value.item(), record
            )

    def merge(self, other: NotableOfFeature) -> None:
        ends = [(self.lowest, other.lowest), (self.highest, other.highest)]
        self.lowest, self.highest = (
            pick(filter(None, pair), key=lambda each: each.value, default=None)
            for pick, pair in zip((min, max), ends, strict=True)
        )
        if other._grid and not self._grid:
            self._regrid(other._grid)
        self._add_again(list(other.cells.values()))

    def _fitting(self, value: Any, record: Sampled) -> NotableRecord:
        return NotableRecord(value, _within(record, self._room))

    def _lay_grid(self, numbers: np.ndarray) -> None:
        some = Distributions.of(numbers[:: len(numbers) // _GRID_FROM + 1])
        low, high = (end.item() for end in bulk_of(some))
        step = round_step(low, high)
        step /= 2 if f"{step:e}"[0] == "2" else 1  # Steps of 1 and 5 divide every larger one.
        first = round((low / 2 + high / 2) / step) - kernels.GRID_CELLS // 2
        self._regrid(((first - 0.001) * step, step))  # A float32 may lie just below its own edge.

    def _regrid(self, grid: tuple[float, float]) -> None:
        earlier, self.cells, self._grid = list(self.cells.values()), {}, grid
        self._add_again(earlier)

    def _add_again(self, notable: list[NotableRecord]) -> None:
        values = [each.value for each in notable]
        if values and isinstance(values[0], bytes):
            strings = Strings.of(values)
            hashes = strings.hashes()
            self.add(strings, lambda at: notable[at].record, hashes)
        elif values:
            self.add(np.array(values), lambda at: notable[at].record)


class NotableRecords:
    """The notable records of a split's first features, by name and by what is measured.

    That is "value" for stored numbers, "category" and "bytes" for strings and their lengths, and
    "own" for the measure of the feature's role.
    """

    def __init__(self, features: int, charts: int) -> None:
        """`charts` counts the pairs of a wanted feature and a split."""
        self._with_cells = charts <= MAX_CHARTS_WITH_CELLS
        self.found: dict[tuple[str, str], NotableOfFeature] = {}
        self._odd: dict[tuple[str, str], list[Sampled]] = {}  # The first with a NaN, or with a gap.
        self._names: set[str] = set()
        self._room = _BYTES // 4 // min(max(features, 1), MAX_NOTABLE_FEATURES)

    def add(self, batch: Batch, own: dict[str, Measured]) -> None:
        """Takes a batch with only the wanted features, and the roles' own measures."""
        record_at = cache(lambda row: sampled(batch, row, 0))
        for name, (rows, numbers) in own.items():
            if self._follows(name) and len(numbers):
                self._of((name, "own")).add(numbers, partial(_record_among, record_at, rows))
        for name in batch.table.names[: 2 * len(KINDS) * MAX_NOTABLE_FEATURES].tolist():
            self._follows(name)
        for column in batch.columns_where(batch.table.named(self._names)):
            self._add_column(column, record_at, column.name in own)
            self._note_gaps(column, len(batch), record_at)

    def merge(self, other: NotableRecords) -> None:
        for key, theirs in other.found.items():
            if self._follows(key[0]):
                self._of(key).merge(theirs)
        for key, records in other._odd.items():
            self._keep_odd(key, records)

    def records(self) -> dict[int, Sampled]:
        """Those that were kept whole, by id."""
        kept = (each.record for feature in self.found.values() for each in feature)
        return {record.id: record for record in chain(kept, *self._odd.values()) if record.payload}

    def _follows(self, name: str) -> bool:
        if len(self._names) < MAX_NOTABLE_FEATURES:
            self._names.add(name)
        return name in self._names

    def _of(self, key: tuple[str, str]) -> NotableOfFeature:
        if key not in self.found:
            self.found[key] = NotableOfFeature(self._room, None if self._with_cells else _ONE_CELL)
        return self.found[key]

    def _add_column(self, column: Column, record_at: _RecordAt, has_own: bool) -> None:
        name, values = column.name, column.values
        if column.kind is None or not len(values) or (has_own and column.kind == "bytes"):
            return

        def record_of(at: int) -> Sampled:
            return record_at(int(column.rows_of(at)))

        if column.kind != "bytes":
            if self._of((name, "value")).add(values, record_of) and self._wants((name, "NaN")):
                rows = np.unique(column.rows_of(np.flatnonzero(~np.isfinite(values))))
                self._keep_odd((name, "NaN"), map(record_at, rows.tolist()))
        elif self._with_cells:
            self._add_strings(name, values, record_of)

    def _add_strings(self, name: str, values: Strings, record_of: _RecordAt) -> None:
        if not (strings := self._of((name, "category"))).has_many_strings:
            strings.add(values, record_of, values.hashes())
        if strings.has_many_strings:
            self._of((name, "bytes")).add(values.lengths, record_of)

    def _note_gaps(self, column: Column, records: int, record_at: _RecordAt) -> None:
        is_full = column.single and len(column.rows) == records
        if column.kind and not is_full and self._wants(key := (column.name, "gap")):
            lacking = np.ones(records, bool)
            lacking[column.rows[column.lengths > 0]] = False
            self._keep_odd(key, map(record_at, np.flatnonzero(lacking).tolist()))

    def _wants(self, key: tuple[str, str]) -> bool:
        return len(self._odd.get(key, ())) < MAX_HIT_IDS

    def _keep_odd(self, key: tuple[str, str], records: Iterable[Sampled]) -> None:
        kept = self._odd.setdefault(key, [])
        for record in islice(records, MAX_HIT_IDS - len(kept)):
            kept.append(_within(record, self._room // MAX_HIT_IDS))


def _record_among(record_at: _RecordAt, rows: np.ndarray, position: int) -> Sampled:
    return record_at(int(rows[position]))


def _within(record: Sampled, size: int) -> Sampled:
    """A record that is too large keeps only its id, by which it may still be fetched."""
    return record if len(record.payload) <= size else record._replace(payload=b"", example=None)
