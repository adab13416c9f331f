"""Records that a uniform sample would miss: each feature's extremes, and one for each thin bar.

They are kept during the pass, since reading a compressed file again would cost as much as the pass.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.profile.features import HashedColumns
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Measured, Strings
from tfx_inspect.sketches.edges import bulk_of, round_step
from tfx_inspect.sketches.quantiles import Points
from tfx_inspect.sketches.sample import Sampled, sampled

MAX_FEATURES = 100
_BYTES = 32_000_000  # Of records, shared equally among the features.
_FEW_VALUES = 32
_CELLS = 256
_HASHED_CELLS = 1 << 16


class Landmark(NamedTuple):
    """A value, and a record that holds it."""

    value: Any
    record: Sampled


class FeatureLandmarks:
    """A record for the lowest number, for the highest, and for each cell of the range.

    A chart's bins are known only after the pass. So each value is a cell while there are few, and
    then the cells are a grid that is as fine as any likely bins, and shares their edges.
    """

    def __init__(self, room: int) -> None:
        self.lowest: Landmark | None = None
        self.highest: Landmark | None = None
        self.cells: dict[int, Landmark] = {}
        self.has_many_strings = False
        self._room = room
        self._grid: tuple[float, float] | None = None  # Its first edge, and its step.
        self._seen: np.ndarray | None = None

    def __iter__(self) -> Iterator[Landmark]:
        return filter(None, (self.lowest, self.highest, *self.cells.values()))

    def add_extremes(self, numbers: np.ndarray, record_of: Callable[[int], Sampled]) -> None:
        """Takes finite numbers. `record_of` gives the record of the one at a position."""
        low, high = int(numbers.argmin()), int(numbers.argmax())
        if self.lowest is None or numbers[low] < self.lowest.value:
            self.lowest = self._fitting(numbers[low].item(), record_of(low))
        if self.highest is None or numbers[high] > self.highest.value:
            self.highest = self._fitting(numbers[high].item(), record_of(high))

    def add_cells(
        self, values: Any, record_of: Callable[[int], Sampled], hashes: np.ndarray | None = None
    ) -> None:
        """Takes finite numbers, or strings with their hashes."""
        if self._seen is None:
            self._seen = np.zeros(_CELLS if self._grid else _HASHED_CELLS, bool)
            self._seen[list(self.cells)] = True
        cells = self._cells_of(values, hashes)
        if (known := self._seen.take(cells)).all():
            return
        fresh = np.flatnonzero(~known)
        new_cells, firsts = np.unique(cells[fresh], return_index=True)
        if not self._grid and len(self.cells) + len(new_cells) > _FEW_VALUES:
            self.has_many_strings = hashes is not None
            if not self.has_many_strings:
                self._lay_grid(values)
                self.add_cells(values, record_of)
            return
        self._seen[new_cells] = True
        room = self._room - sum(len(each.record.payload) for each in self.cells.values())
        for cell, at in zip(new_cells.tolist(), fresh[firsts].tolist(), strict=True):
            if (room := room - len((record := record_of(at)).payload)) < 0:
                break
            self.cells[cell] = Landmark(
                values[at] if hashes is not None else values[at].item(), record
            )

    def merge(self, other: FeatureLandmarks) -> None:
        ends = [(self.lowest, other.lowest), (self.highest, other.highest)]
        self.lowest, self.highest = (
            pick(filter(None, pair), key=lambda each: each.value, default=None)
            for pick, pair in zip((min, max), ends, strict=True)
        )
        if other._grid and not self._grid:
            self._regrid(other._grid)
        self._add_again(list(other.cells.values()))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_seen": None}

    def _fitting(self, value: Any, record: Sampled) -> Landmark:
        """A record that is too large keeps only its id, by which it may still be fetched."""
        fits = len(record.payload) <= self._room
        return Landmark(value, record if fits else record._replace(payload=b"", example=None))

    def _cells_of(self, values: Any, hashes: np.ndarray | None) -> np.ndarray:
        if self._grid:
            start, step = self._grid
            with np.errstate(over="ignore"):  # A float32 may lie just below the edge it prints as.
                places = np.subtract(values, start - step / 1000, dtype=np.float64) / step
            return places.clip(0, _CELLS - 1, out=places).astype(np.intp)
        if hashes is None:
            bits = values.astype(np.float64).view(np.uint64)
            hashes = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        return (hashes >> np.uint64(48)).view(np.intp)

    def _lay_grid(self, numbers: np.ndarray) -> None:
        low, high = bulk_of(Points.of(numbers))
        step = round_step(low, high)
        step /= 2 if f"{step:e}"[0] == "2" else 1  # Steps of 1 and 5 divide every larger one.
        self._regrid(((round((low / 2 + high / 2) / step) - _CELLS // 2) * step, step))

    def _regrid(self, grid: tuple[float, float]) -> None:
        earlier, self.cells, self._grid, self._seen = list(self.cells.values()), {}, grid, None
        self._add_again(earlier)

    def _add_again(self, landmarks: list[Landmark]) -> None:
        values = [each.value for each in landmarks]
        if values and isinstance(values[0], bytes):
            strings = Strings.of(values)
            hashes = kernels.hash_runs(strings.data, strings.offsets)
            self.add_cells(strings, lambda at: landmarks[at].record, hashes)
        elif values:
            self.add_cells(np.array(values), lambda at: landmarks[at].record)


class Landmarks:
    """The landmarks of a split's first features, by name and by what is measured.

    That is "value" for stored numbers, "category" and "bytes" for strings and their lengths, and
    "own" for the measure of the feature's kind.
    """

    def __init__(self, features: int) -> None:
        self.found: dict[tuple[str, str], FeatureLandmarks] = {}
        self._names: set[str] = set()
        self._room = _BYTES // 4 // min(max(features, 1), MAX_FEATURES)

    def add(
        self,
        batch: Batch,
        columns: HashedColumns,
        own: dict[str, Measured],
    ) -> None:
        """Takes the batch's columns, each with its strings' hashes, and the kinds' own measures."""
        record_at = functools.cache(lambda row: sampled(batch, row, 0))
        for name, measured in own.items():
            if self._follows(name):
                self._add_numbers((name, "own"), measured.values, measured.rows.take, record_at)
        for column, hashes in columns:
            name = column.name
            if column.kind is None or not self._follows(name):
                continue
            if column.kind != "bytes":
                self._add_numbers(
                    (name, "value"), column.values, column.rows_of, record_at, name in own
                )
            elif name not in own:
                self._add_strings(column, hashes, record_at)

    def merge(self, other: Landmarks) -> None:
        for key, theirs in other.found.items():
            if self._follows(key[0]):
                self._of(key).merge(theirs)

    def records(self) -> dict[int, Sampled]:
        """Those that were kept whole, by id."""
        kept = (each.record for feature in self.found.values() for each in feature)
        return {record.id: record for record in kept if record.payload}

    def _follows(self, name: str) -> bool:
        if len(self._names) < MAX_FEATURES:
            self._names.add(name)
        return name in self._names

    def _of(self, key: tuple[str, str]) -> FeatureLandmarks:
        if key not in self.found:
            self.found[key] = FeatureLandmarks(self._room)
        return self.found[key]

    def _add_strings(
        self, column: Column, hashes: np.ndarray | None, record_at: Callable[[int], Sampled]
    ) -> None:
        strings = self._of((column.name, "category"))
        if not strings.has_many_strings:
            strings.add_cells(column.values, lambda at: record_at(int(column.rows_of(at))), hashes)
        if strings.has_many_strings:
            self._add_numbers(
                (column.name, "bytes"), column.values.lengths, column.rows_of, record_at
            )

    def _add_numbers(
        self,
        key: tuple[str, str],
        numbers: np.ndarray,
        row_of: Callable[[Any], Any],
        record_at: Callable[[int], Sampled],
        only_extremes: bool = False,
    ) -> None:
        places: np.ndarray | range = range(len(numbers))
        if numbers.dtype.kind == "f" and not (finite := np.isfinite(numbers)).all():
            numbers, places = numbers[finite], np.flatnonzero(finite)
        if not len(numbers):
            return

        def record_of(at: int) -> Sampled:
            return record_at(int(row_of(places[at])))

        self._of(key).add_extremes(numbers, record_of)
        if not only_extremes:
            self._of(key).add_cells(numbers, record_of)
