"""Statistics of many streams of numbers, gathered in one table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.accumulators.hit_arrays import merged_hits
from tfx_inspect.accumulators.quantiles import Distributions, QuantileSketches
from tfx_inspect.records import kernels, summaries
from tfx_inspect.records.column_table import objects
from tfx_inspect.records.summaries import AT_HIGHEST, AT_LOWEST, COUNTS, FIGURES, NO_HITS

_FLUSH_AT = 1 << 16  # Values in one stream.
_BLOCK = 2048  # So many streams are taken at once, and what they replace is freed before the next.

_NO_FIGURES = np.zeros(1, FIGURES)
_NO_FIGURES["hits"] = NO_HITS


class Pieces(NamedTuple):
    """Numbers that wait to be counted: for each piece its stream, type and `summaries` buffers."""

    streams: np.ndarray
    letters: np.ndarray
    buffers: np.ndarray


class NumberTable:
    """A row of `summaries.FIGURES` and a quantile sketch for each stream of numbers.

    Numbers wait until many can be counted in one call, so `flush` or `seal` it before reading.
    """

    def __init__(self, streams: int) -> None:
        self.figures = _NO_FIGURES.repeat(streams)
        self._sketches = QuantileSketches(streams)
        self._pending: list[Pieces] = []
        self._waiting = np.zeros(streams, np.int64)

    def grow(self, streams: int) -> np.ndarray:
        """Makes so many new streams, and gives their rows."""
        first = len(self.figures)
        self.figures = _concatenated([self.figures, _NO_FIGURES.repeat(streams)])
        self._waiting = np.append(self._waiting, np.zeros(streams, np.int64))
        self._sketches.grow(streams)
        return np.arange(first, first + streams)

    def add(self, pieces: Pieces, sizes: Any) -> None:
        """Takes pieces of distinct streams. Their `sizes` count towards `flush_full`."""
        self._pending.append(pieces)
        self._waiting[pieces.streams] += sizes

    def add_one(
        self,
        stream: int,
        values: np.ndarray,
        offsets: Any = None,
        rows: Any = None,
        ids: Any = None,
    ) -> None:
        """Takes one piece, with the buffers of a `ColumnTable` and its batch's record ids."""
        if len(values):
            values, letter = kernels.typed(values)
            buffers = objects([values, offsets, rows, ids])[None]
            self.add(Pieces(np.array([stream]), np.array([letter], "S1"), buffers), len(values))

    def add_figures(self, streams: np.ndarray, figures: np.ndarray, packed: np.ndarray) -> None:
        """Takes numbers that are already counted."""
        self._merge_figures(streams, figures)
        self._sketches.add(streams, packed)

    def flush_full(self) -> None:
        """Counts the streams in which enough numbers wait."""
        if (full := self._waiting >= _FLUSH_AT).any():
            self.flush(full)

    def flush(self, chosen: np.ndarray | None = None) -> None:
        """Counts the numbers that wait, in all streams or in those that a mask marks."""
        if not self._pending:
            return
        pieces, self._pending = Pieces(*map(np.concatenate, zip(*self._pending, strict=True))), []
        order = pieces.streams.argsort(kind="stable")
        if chosen is not None and not (due := chosen[pieces.streams]).all():
            self._pending, order = [Pieces(*(each[~due] for each in pieces))], order[due[order]]
        bounds = run_bounds(pieces.streams[order])
        for first in range(0, len(bounds) - 1, _BLOCK):
            own = bounds[first : first + _BLOCK + 1]
            block = order[own[0] : own[-1]]
            found = summaries.summarise(pieces.buffers[block], pieces.letters[block], own - own[0])
            pieces.buffers[block] = None
            self._waiting[streams := pieces.streams[order[own[:-1]]]] = 0
            self.add_figures(streams, *found)

    def seal(self) -> None:
        self.flush()
        self._sketches.compact()

    def merge(self, streams: np.ndarray, other: NumberTable, theirs: np.ndarray) -> None:
        """Adds each of the streams `theirs` to one of these distinct `streams`."""
        self.flush()
        other.flush()
        self._merge_figures(streams, other.figures.take(theirs))
        for block in (slice(at, at + _BLOCK) for at in range(0, len(streams), _BLOCK)):
            self._sketches.merge(streams[block], other._sketches, theirs[block])

    def read(self, streams: np.ndarray) -> NumberColumns:
        self.flush()
        return NumberColumns(self.figures.take(streams), self._sketches.distributions(streams))

    def _merge_figures(self, streams: np.ndarray, new: np.ndarray) -> None:
        old = self.figures.take(streams)
        is_blank = not any(old[name].any() for name in COUNTS)
        self.figures.put(streams, new if is_blank else _merged(old, new))


@dataclass(frozen=True, eq=False)
class NumberColumns:
    """The statistics of an array of streams, of any shape. A figure that one lacks is 0."""

    figures: np.ndarray
    distributions: Distributions

    @classmethod
    def stacked(cls, parts: list[NumberColumns], rows: int) -> NumberColumns:
        """Columns of so many rows each, side by side."""
        figures = _concatenated([_NO_FIGURES[:0], *(part.figures for part in parts)])
        packed = np.concatenate([objects([]), *(part.distributions.packed for part in parts)])
        shape = len(parts), rows
        return cls(figures.reshape(shape).T, Distributions(packed.reshape(shape).T))

    def __getitem__(self, index: Any) -> NumberColumns:
        return NumberColumns(self.figures[index], self.distributions[index])

    def flattened(self) -> NumberColumns:
        """All the streams in one row."""
        return NumberColumns(self.figures.ravel(), Distributions(self.distributions.packed.ravel()))

    @property
    def count(self) -> np.ndarray:
        """Of finite values, which are those that the other figures cover."""
        return self.figures["count"]

    @property
    def zeros(self) -> np.ndarray:
        return self.figures["zeros"]

    @property
    def nan(self) -> np.ndarray:
        return self.figures["nan"]

    @property
    def infinite(self) -> np.ndarray:
        return self.figures["positive_infinity"] + self.figures["negative_infinity"]

    @property
    def past_float32(self) -> np.ndarray:
        """The count of records with a float32 too large to hold every whole number."""
        return self.figures["hits"][..., summaries.PAST_FLOAT32, 0]

    @property
    def minimum(self) -> np.ndarray:
        return self.figures["lowest"]["number"]

    @property
    def maximum(self) -> np.ndarray:
        return self.figures["highest"]["number"]

    @property
    def mean(self) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.figures["origin"]["number"] + self.figures["mean"]

    @property
    def deviation(self) -> np.ndarray:
        """The population form, as in TFDV."""
        return np.sqrt(self.figures["squares"] / np.maximum(self.count, 1))

    def quantiles(self, intervals: int) -> list[list[int | float]]:
        """For each of a row of streams. Each is one of the values as it prints, but for the median.

        `intervals` must be even.
        """
        counts = np.maximum(self.count, 1)[:, None]
        shares = np.tile(np.arange(intervals + 3) / intervals, (len(counts), 1))
        shares[:, -2:] = (counts / 2 + [-0.5, 0.5]) / counts
        found = self.distributions.at(shares).copy()
        found["number"] += 0.0  # The sum turns -0.0 into 0.0.
        numbers = self.distributions.printed_exactly(found)
        even = self.distributions.exact & (self.count % 2 == 0)
        numbers[even, intervals // 2] = objects([*map(_halfway, *numbers[even, -2:].T)])
        return numbers[:, :-2].tolist()


def run_bounds(items: np.ndarray) -> np.ndarray:
    """Where each run of equal items starts, and then where the last one ends."""
    changes = np.ones(len(items) + 1, bool)
    np.not_equal(items[1:], items[:-1], out=changes[1:-1])
    return changes.nonzero()[0]


def _halfway(low: int | float, high: int | float) -> int | float:
    if isinstance(low, int) and ((low + high) % 2 == 0 or abs(low) >= 1 << 52):
        return (low + high) // 2  # A double cannot hold the half of so large a number.
    return low if low == high else min(max(float(f"{low / 2 + high / 2:.15g}"), low), high)


def _concatenated(parts: list[np.ndarray]) -> np.ndarray:
    """NumPy would copy them field by field."""
    return np.concatenate([part.view(np.int64) for part in parts]).view(FIGURES)


@np.errstate(over="ignore", invalid="ignore")  # Sums of doubles can overflow.
def _merged(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    merged = old.take(np.arange(len(old)))
    for name in (*COUNTS, "pairs", "equal_pairs"):
        merged[name] += new[name]
    is_first, has_new = old["count"] == 0, new["count"] > 0
    merged["origin"][is_first] = new["origin"][is_first]
    shift = _difference(new["origin"], merged["origin"]) + (new["mean"] - old["mean"])
    shift, total = np.where(has_new, shift, 0), np.maximum(merged["count"], 1)
    merged["squares"] += new["squares"] + shift * shift * old["count"] * new["count"] / total
    merged["mean"] += shift * (new["count"] / total)
    hits = merged_hits(old["hits"], new["hits"])
    for name, at, direction in (("lowest", AT_LOWEST, -1), ("highest", AT_HIGHEST, 1)):
        beyond = _difference(new[name], old[name]) * direction
        takes, keeps = has_new & (is_first | (beyond > 0)), ~is_first & (beyond < 0)
        merged[name][takes] = new[name][takes]
        hits[keeps, at], hits[takes, at] = old["hits"][keeps, at], new["hits"][takes, at]
    merged["hits"] = hits
    return merged


def _difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of two arrays of VALUE. Integers are subtracted before they are rounded, where that fits."""
    rough = one["number"] - other["number"]
    exactly = (one["is_whole"] & other["is_whole"] > 0) & (np.abs(rough) < 2.0**62)
    return np.where(exactly, one["whole"] - other["whole"], rough)
