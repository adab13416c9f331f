"""Statistics of a stream of numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tfx_inspect.profile.quantiles import Points, QuantileSketch
from tfx_inspect.profile.witnesses import Witnesses, combined

# Past this, float32 cannot hold every whole number.
FLOAT32_EXACT = 1 << 24

_FLUSH_AT = 1 << 16

IdsOf = Callable[[np.ndarray], np.ndarray]


@dataclass
class Extreme:
    """The lowest or highest finite value, and the records that hold it."""

    value: int | float
    records: Witnesses


@dataclass
class NumberProfile:
    """`count` and the figures cover finite values. Call `flush` or `seal` before reading them."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0  # The sum of squared distances from the mean.
    zeros: int = 0
    nan: int = 0
    positive_infinity: int = 0
    negative_infinity: int = 0
    lowest: Extreme | None = None
    highest: Extreme | None = None
    non_finite: Witnesses = field(default_factory=Witnesses)
    past_float32: Witnesses = field(default_factory=Witnesses)
    _pairs: float = 0.0
    _equal_pairs: float = 0.0
    _sketch: QuantileSketch = field(default_factory=QuantileSketch)
    _pending: list[np.ndarray] = field(default_factory=list)
    _pending_count: int = 0

    def add(self, values: np.ndarray, ids_of: IdsOf | None = None) -> None:
        """`ids_of` gives the record id at each of some positions in `values`."""
        if not len(values):
            return
        low, high = values.min().item(), values.max().item()
        finite = values
        if not (math.isfinite(low) and math.isfinite(high)):
            finite = self._drop_non_finite(values, ids_of)
            if not len(finite):
                return
            low, high = finite.min().item(), finite.max().item()
        if self.lowest is None or low <= self.lowest.value:
            self.lowest = _further(self.lowest, Extreme(low, _where(values == low, ids_of)), -1)
        if self.highest is None or high >= self.highest.value:
            self.highest = _further(self.highest, Extreme(high, _where(values == high, ids_of)), 1)
        if values.dtype == np.float32 and max(-low, high) > FLOAT32_EXACT:
            large = (np.abs(values) > FLOAT32_EXACT) & np.isfinite(values)
            self.past_float32.merge(_where(large, ids_of))
        # Small batches wait, since NumPy's cost for each call would outweigh the work.
        self._pending.append(finite)
        self._pending_count += len(finite)
        if self._pending_count >= _FLUSH_AT:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        points = Points.of(np.concatenate(self._pending))
        count, self._pending, self._pending_count = self._pending_count, [], 0
        self._add_points(points, count)

    def add_repeated(self, value: int, times: int) -> None:
        if times:
            self.lowest = _further(self.lowest, Extreme(value, Witnesses()), -1)
            self.highest = _further(self.highest, Extreme(value, Witnesses()), 1)
            self._add_points(Points(np.array([value]), np.array([float(times)])), times)

    def _add_points(self, points: Points, count: int) -> None:
        values = points.values.astype(np.float64)
        with np.errstate(over="ignore", invalid="ignore"):  # Parquet holds doubles.
            mean = float((values * points.weights).sum()) / count
            self._add_moments(count, mean, float((np.square(values - mean) * points.weights).sum()))
        zero = int(np.searchsorted(values, 0.0))
        self.zeros += int(points.weights[zero]) if zero < len(values) and not values[zero] else 0
        self._pairs += count * (count - 1.0)
        self._equal_pairs += float(np.square(points.weights).sum()) - count
        self._sketch.add(points)

    def seal(self) -> None:
        self.flush()
        self._sketch.compact()

    def merge(self, other: NumberProfile) -> None:
        self.flush()
        other.flush()
        self._add_moments(other.count, other.mean, other.squares)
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
        inner = self.points().at(np.arange(1, intervals) / intervals).tolist()
        return [self.minimum, *inner, self.maximum]

    def _drop_non_finite(self, values: np.ndarray, ids_of: IdsOf | None) -> np.ndarray:
        finite = np.isfinite(values)
        others = values[~finite]
        self.nan += int(np.count_nonzero(np.isnan(others)))
        self.positive_infinity += int(np.count_nonzero(others == np.inf))
        self.negative_infinity += int(np.count_nonzero(others == -np.inf))
        self.non_finite.merge(_where(~finite, ids_of))
        return values[finite]

    def _add_moments(self, count: int, mean: float, squares: float) -> None:
        if count:
            total, shift = self.count + count, mean - self.mean
            self.squares += squares + shift * shift * self.count * count / total
            self.mean += shift * (count / total)
            self.count = total


def _where(mask: np.ndarray, ids_of: IdsOf | None) -> Witnesses:
    return Witnesses() if ids_of is None else Witnesses.of(ids_of(mask.nonzero()[0]))


def _further(one: Extreme | None, other: Extreme | None, direction: int) -> Extreme | None:
    if one is None or other is None:
        return one or other
    if one.value == other.value:
        return Extreme(one.value, combined((one.records, other.records)))
    return one if (one.value - other.value) * direction > 0 else other
