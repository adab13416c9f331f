"""Statistics of one stream of numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hit_arrays import record_hits
from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.accumulators.number_table import NumberColumns, NumberTable
from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.records import summaries
from tfx_inspect.records.column_table import objects
from tfx_inspect.records.summaries import FLOAT32_EXACT as FLOAT32_EXACT


@dataclass
class Extreme:
    """The lowest or highest finite value, and the records that hold it."""

    value: int | float
    records: RecordHits


class NumberProfile:
    """The statistics of one stream of numbers: a row of a `NumberTable`, by default its own.

    `count` and the figures cover finite values. Call `flush` or `seal` before reading them.
    """

    def __init__(self, table: NumberTable | None = None, row: int = 0) -> None:
        self._table, self._row = table or NumberTable(1), row

    def add(self, values: np.ndarray, ids: np.ndarray | None = None) -> None:
        """`ids` has the record of each value."""
        ids = None if ids is None else np.ascontiguousarray(ids, np.int64)
        self._table.add_one(self._row, values, ids=ids)
        self._table.flush_full()

    def add_repeated(self, value: int, times: int) -> None:
        if times:
            figures, pairs = np.zeros(1, summaries.FIGURES), times * (times - 1.0)
            counts, ends = (times, 0 if value else times, 0, 0, 0), [(value, value, True)] * 3
            figures[0] = *counts, 0, 0, pairs, pairs, *ends, summaries.NO_HITS
            packed = summaries.pack(np.array([value]), np.array([times]), exact=True)
            self._table.add_figures(np.array([self._row]), figures, objects([packed]))

    def flush(self) -> None:
        self._table.flush()

    def seal(self) -> None:
        self._table.seal()

    def merge(self, other: NumberProfile) -> None:
        self._table.merge(np.array([self._row]), other._table, np.array([other._row]))

    @property
    def count(self) -> int:
        return self._figure("count")

    @property
    def zeros(self) -> int:
        return self._figure("zeros")

    @property
    def nan(self) -> int:
        return self._figure("nan")

    @property
    def positive_infinity(self) -> int:
        return self._figure("positive_infinity")

    @property
    def negative_infinity(self) -> int:
        return self._figure("negative_infinity")

    @property
    def infinite(self) -> int:
        return self.positive_infinity + self.negative_infinity

    @property
    def minimum(self) -> int | float:
        return self._value("lowest")

    @property
    def maximum(self) -> int | float:
        return self._value("highest")

    @property
    def lowest(self) -> Extreme | None:
        return Extreme(self.minimum, self._hits(summaries.AT_LOWEST)) if self.count else None

    @property
    def highest(self) -> Extreme | None:
        return Extreme(self.maximum, self._hits(summaries.AT_HIGHEST)) if self.count else None

    @property
    def non_finite(self) -> RecordHits:
        return self._hits(summaries.NON_FINITE)

    @property
    def past_float32(self) -> RecordHits:
        return self._hits(summaries.PAST_FLOAT32)

    @property
    def mean(self) -> float:
        return self._value("origin") + self._figure("mean")

    @property
    def deviation(self) -> float:
        """The population form, as in TFDV."""
        return math.sqrt(self._figure("squares") / self.count) if self.count else 0.0

    @property
    def chance_of_a_tie(self) -> float:
        """How often two of the values, drawn at random, are equal. NaN counts as a value."""
        finite, pairs = self.count / max(self.count + self.nan, 1), self._figure("pairs")
        return finite**2 * (self._figure("equal_pairs") / pairs if pairs else 1) + (1 - finite) ** 2

    def columns(self) -> NumberColumns:
        """The stream as a table of one row."""
        return self._table.read(np.array([self._row]))

    def points(self) -> Points:
        """The distribution. There must be a finite value."""
        return self.columns().distributions.points(0)

    def quantiles(self, intervals: int) -> list[int | float]:
        return self.columns().quantiles(intervals)[0]

    def _figure(self, name: str) -> Any:
        return self._table.figures[name].item(self._row)

    def _value(self, name: str) -> int | float:
        number, whole, is_whole = self._figure(name)
        return whole if is_whole or not self.count else number

    def _hits(self, which: int) -> RecordHits:
        return record_hits(self._table.figures["hits"][self._row, which])
