"""Statistics of a stream of numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.floats import as_printed, printed_number
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.sketches.quantiles import Points, QuantileSketch

# Past this, float32 cannot hold every whole number.
FLOAT32_EXACT = 1 << 24

_FLUSH_AT = 1 << 16
_SORTED, _TAIL = 1 << 16, 64


class _Piece(NamedTuple):
    values: np.ndarray
    ids: np.ndarray | None
    lengths: np.ndarray | None

    def records(self, mask: np.ndarray) -> RecordHits:
        """The records that hold any of the marked values."""
        if self.ids is None:
            return RecordHits()
        if self.lengths is None:
            return RecordHits.of(self.ids[mask.nonzero()[0]])
        if np.count_nonzero(mask) < len(self.ids):
            return RecordHits.of(
                self.ids[np.searchsorted(np.cumsum(self.lengths), mask.nonzero()[0], "right")]
            )
        filled = self.lengths > 0
        starts = (np.cumsum(self.lengths) - self.lengths)[filled]
        return RecordHits.of(self.ids[filled][np.logical_or.reduceat(mask, starts)])


@dataclass
class Extreme:
    """The lowest or highest finite value, and the records that hold it."""

    value: int | float
    records: RecordHits


@dataclass
class NumberProfile:
    """The statistics of a stream of numbers.

    `count` and the figures cover finite values. Call `flush` or `seal` before reading them.
    """

    count: int = 0
    squares: float = 0.0  # The sum of squared distances from the mean.
    zeros: int = 0
    nan: int = 0
    positive_infinity: int = 0
    negative_infinity: int = 0
    lowest: Extreme | None = None
    highest: Extreme | None = None
    non_finite: RecordHits = field(default_factory=RecordHits)
    past_float32: RecordHits = field(default_factory=RecordHits)
    # The mean is kept as a distance from one of the values, since doubles would round
    # nanosecond times before subtracting them.
    _origin: int | float = 0
    _mean: float = 0.0
    _pairs: float = 0.0
    _equal_pairs: float = 0.0
    _sketch: QuantileSketch = field(default_factory=QuantileSketch)
    _pending: list[_Piece] = field(default_factory=list)
    _pending_count: int = 0

    def add(
        self, values: np.ndarray, ids: np.ndarray | None = None, lengths: np.ndarray | None = None
    ) -> None:
        """`ids` has the record of each value, or with `lengths` of each run of values."""
        if len(values):
            # Small batches wait, since NumPy's cost for each call would outweigh the work.
            self._pending.append(_Piece(values, ids, lengths))
            self._pending_count += len(values)
            if self._pending_count >= _FLUSH_AT:
                self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        piece, self._pending, self._pending_count = _joined(self._pending), [], 0
        values = finite = piece.values
        if values.dtype.kind == "f" and not (mask := np.isfinite(values)).all():
            finite, others = values[mask], values[~mask]
            self.nan += int(np.count_nonzero(np.isnan(others)))
            self.positive_infinity += int(np.count_nonzero(others == np.inf))
            self.negative_infinity += int(np.count_nonzero(others == -np.inf))
            self.non_finite.merge(piece.records(~mask))
            if not len(finite):
                return
        points = _estimated(finite) or Points.of(finite)
        low, high = points.values[0].item(), points.values[-1].item()
        if self.lowest is None or low <= self.lowest.value:
            self.lowest = _further(self.lowest, Extreme(low, piece.records(values == low)), -1)
        if self.highest is None or high >= self.highest.value:
            self.highest = _further(self.highest, Extreme(high, piece.records(values == high)), 1)
        if values.dtype == np.float32 and max(-low, high) > FLOAT32_EXACT:
            self.past_float32.merge(piece.records((np.abs(values) > FLOAT32_EXACT) & mask))
        self._add_points(points, len(finite), None if points.exact else finite)

    def add_repeated(self, value: int, times: int) -> None:
        if times:
            self.lowest = _further(self.lowest, Extreme(value, RecordHits()), -1)
            self.highest = _further(self.highest, Extreme(value, RecordHits()), 1)
            self._add_points(Points(np.array([value]), np.array([float(times)])), times)

    def _add_points(self, points: Points, count: int, values: np.ndarray | None = None) -> None:
        """Points that are only an estimate come with the `values`, whose figures stay exact."""
        origin = points.values[len(points.values) // 2].item()
        moments = kernels.weighted_moments(points.values, points.weights, count)
        equal_pairs = moments.squared_weights - count
        if values is not None:
            origin = values[len(values) // 2].item()
            moments = kernels.weighted_moments(values, None, count)
            equal_pairs = max(0, equal_pairs - count * (count / _SORTED - 1))
        self._add_moments(count, origin, moments.mean, moments.squares)
        self.zeros += int(moments.zeros)
        self._pairs += count * (count - 1.0)
        self._equal_pairs += equal_pairs
        self._sketch.add(points)

    def seal(self) -> None:
        self.flush()
        self._sketch.compact()

    def merge(self, other: NumberProfile) -> None:
        self.flush()
        other.flush()
        self._add_moments(other.count, other._origin, other._mean, other.squares)
        self.zeros += other.zeros
        self.nan += other.nan
        self.positive_infinity += other.positive_infinity
        self.negative_infinity += other.negative_infinity
        self.lowest = _further(self.lowest, other.lowest, -1)
        self.highest = _further(self.highest, other.highest, 1)
        self.non_finite.merge(other.non_finite)
        self.past_float32.merge(other.past_float32)
        self._pairs += other._pairs
        self._equal_pairs += other._equal_pairs
        self._sketch.merge(other._sketch)

    @property
    def mean(self) -> float:
        return self._origin + self._mean

    @property
    def minimum(self) -> int | float:
        return self.lowest.value if self.lowest else 0

    @property
    def maximum(self) -> int | float:
        return self.highest.value if self.highest else 0

    @property
    def infinite(self) -> int:
        return self.positive_infinity + self.negative_infinity

    @property
    def deviation(self) -> float:
        """The population form, as in TFDV."""
        return math.sqrt(self.squares / self.count) if self.count else 0.0

    @property
    def chance_of_a_tie(self) -> float:
        """How often two of the values, drawn at random, are equal. NaN counts as a value."""
        finite = self.count / max(self.count + self.nan, 1)
        return (
            finite**2 * (self._equal_pairs / self._pairs if self._pairs else 1) + (1 - finite) ** 2
        )

    def points(self) -> Points:
        """The distribution. There must be a finite value."""
        self.flush()
        return self._sketch.points()

    def quantiles(self, intervals: int) -> list[int | float]:
        """Each is one of the values as it prints, but for the median. `intervals` must be even."""
        points, half = self.points(), intervals // 2
        middle = [(self.count / 2 + side) / self.count for side in (-0.5, 0.5)]
        found = points.at(np.array([*(n / intervals for n in range(1, intervals)), *middle]))
        *inner, low, high = as_printed(found).tolist()
        if points.exact and self.count % 2 == 0:
            inner[half - 1] = _halfway(low, high)
        return [printed_number(self.minimum), *inner, printed_number(self.maximum)]

    def _add_moments(self, count: int, origin: int | float, mean: float, squares: float) -> None:
        if count:
            self._origin = self._origin if self.count else origin
            total, shift = self.count + count, (origin - self._origin) + (mean - self._mean)
            self.squares += squares + shift * shift * self.count * count / total
            self._mean += shift * (count / total)
            self.count = total


def _estimated(values: np.ndarray) -> Points | None:
    """Very many distinct floats, as embeddings have, from a sample and their true tails.

    Sorting them all would take most of a scan, and they are thinned to fewer points anyway.
    """
    if values.dtype.kind != "f" or len(values) < 8 * _SORTED:
        return None
    # Multiples of the golden ratio spread evenly, and keep step with no pattern in the data.
    shares = np.arange(_SORTED) * ((5**0.5 - 1) / 2) % 1
    sample = Points.of(values[(shares * len(values)).astype(np.int64)])
    if len(sample.values) < _SORTED // 2:
        return None
    # Each sampled value stands for at least 8, so far more than TAIL_POINTS lie beyond these.
    low, high = sample.values[[_TAIL, -1 - _TAIL]]
    tails = values[(values <= low) | (values >= high)]
    inner = slice(_TAIL + 1, -1 - _TAIL)
    weights = sample.weights[inner] * ((len(values) - len(tails)) / sample.weights[inner].sum())
    return Points(sample.values[inner], weights, exact=False).joined(Points.of(tails))


def _halfway(low: int | float, high: int | float) -> int | float:
    if isinstance(low, int) and ((low + high) % 2 == 0 or abs(low) >= 1 << 52):
        return (low + high) // 2  # A double cannot hold the half of so large a number.
    return low if low == high else min(max(float(f"{low / 2 + high / 2:.15g}"), low), high)


def _joined(pieces: list[_Piece]) -> _Piece:
    if len(pieces) == 1:
        return pieces[0]
    values = np.concatenate([piece.values for piece in pieces])
    ids = [piece.ids for piece in pieces if piece.ids is not None]
    if len(ids) < len(pieces):
        return _Piece(values, None, None)
    if all(piece.lengths is None for piece in pieces):
        return _Piece(values, np.concatenate(ids), None)
    lengths = [np.ones(len(p.values), np.int64) if p.lengths is None else p.lengths for p in pieces]
    return _Piece(values, np.concatenate(ids), np.concatenate(lengths))


def _further(one: Extreme | None, other: Extreme | None, direction: int) -> Extreme | None:
    if one is None or other is None:
        return one or other
    if one.value == other.value:
        return Extreme(one.value, combined((one.records, other.records)))
    return one if (one.value - other.value) * direction > 0 else other
