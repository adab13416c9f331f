"""The levels of a picture or an array: a few figures that say where its values lie."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from tfx_inspect.accumulators.record_numbers import RecordNumbers
from tfx_inspect.results.report import PixelStats

# The columns of a row of levels. LEAST and MOST are of all values, and the others of some probes.
# LOW and HIGH leave out the outer 3% at each end. CORNERS is the mean of a grey picture's corners,
# and NaN for anything else. The mean of each band follows from BANDS on, or NaN.
LEAST, MOST, LOW, HIGH, MEAN, CORNERS, BANDS = range(7)
MAX_BANDS = 16

# Multiples of the golden ratio spread evenly, and keep step with no width.
_PROBES = np.sort(np.arange(1, 65) * (math.sqrt(5) - 1) / 2 % 1)
_TAIL = 32
_GREY = 0.02  # The channels of a grey picture differ by this share of its range at most.


def levels_of(pictures: np.ndarray, bands: int = 0, whole: bool = False) -> np.ndarray:
    """A row for each of count x height x width x channels, with room for so many bands.

    With `whole`, the mean is that of all values. NaN is passed over.
    """
    count, height, width, channels = pictures.shape
    is_probed = height * width != len(_PROBES)
    places = _PROBES * height * width if is_probed else np.arange(len(_PROBES))
    ys, xs = np.divmod(places.astype(np.int64), width)
    levels, axes = np.full((count, BANDS + bands), np.nan), (1, 2, 3)
    with np.errstate(all="ignore"):
        lower, upper = (
            (np.fmin, np.fmax) if pictures.dtype.kind == "f" else (np.minimum, np.maximum)
        )
        levels[:, LEAST] = lower.reduce(pictures, axes)
        levels[:, MOST] = upper.reduce(pictures, axes)
        probes = pictures[:, ys, xs].astype(np.float32)
        if (gaps := np.isnan(probes)).any():
            means = np.nansum(probes, axis=1) / (~gaps).sum(axis=1)
            probes = np.where(gaps, means[:, None], probes)
        ordered = np.sort(probes.reshape(count, -1), axis=1)
        tail = ordered.shape[1] // _TAIL
        levels[:, LOW], levels[:, HIGH] = ordered[:, tail], ordered[:, -1 - tail]
        levels[:, MEAN] = ordered.mean(axis=1)
        if whole:
            means = pictures.mean(axis=axes, dtype=np.float64)
            levels[:, MEAN] = np.where(np.isnan(means), levels[:, MEAN], means)
        if min(height, width) > 1:
            corners = pictures[:, :: height - 1, :: width - 1].mean(axis=axes, dtype=np.float64)
            tint = np.abs(probes[:, :, 0] - probes[:, :, -1]).max(axis=1)
            is_grey = tint <= _GREY * (levels[:, MOST] - levels[:, LEAST])
            levels[:, CORNERS] = np.where(is_grey, corners, np.nan)
        if kept := min(bands, channels) * (channels > 1):
            levels[:, BANDS : BANDS + kept] = np.einsum("ijk->ik", probes)[:, :kept] / len(_PROBES)
    return levels


def list_levels(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A row for each of some lists of floats, of any lengths, that lie in order in `values`."""
    places = starts[:, None] + np.outer(ends - starts, _PROBES).astype(np.int64)
    levels = levels_of(values[places][:, None, :, None])
    bounds, values = np.c_[starts, ends].ravel()[:-1], values[: ends[-1]]
    levels[:, LEAST] = np.fmin.reduceat(values, bounds)[::2]
    levels[:, MOST] = np.fmax.reduceat(values, bounds)[::2]
    return levels


def file_levels(row: int, pixels: np.ndarray) -> BatchLevels:
    """The levels of one decoded file, without its alpha channel."""
    colours = pixels[None, :, :, : 3 if pixels.shape[2] >= 3 else 1]
    return BatchLevels(np.array([row]), levels_of(colours, whole=True), np.array([colours.size]))


@dataclass
class BatchLevels:
    """The levels of some rows of a batch, and how many values each stands for."""

    rows: np.ndarray
    levels: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(
        cls, blocks: Iterable[tuple[np.ndarray, np.ndarray]], bands: int = 0, whole: bool = False
    ) -> BatchLevels:
        """Takes rows with their pictures, as `levels_of` does."""
        parts = [
            cls(rows, levels_of(block, bands, whole), np.full(len(rows), block[0].size))
            for rows, block in blocks
            if block.size
        ]
        return cls.joined(parts, bands)

    @classmethod
    def joined(cls, parts: Iterable[BatchLevels], bands: int = 0) -> BatchLevels:
        """Each row's first levels, in the order of the rows. Those not finite are left out."""
        every = [cls(np.empty(0, np.int64), np.empty((0, BANDS + bands)), np.empty(0)), *parts]
        rows = np.concatenate([each.rows for each in every])
        levels = np.concatenate([each.levels for each in every])
        kept = np.unique(rows, return_index=True)[1]
        kept = kept[(np.abs(levels[kept, :CORNERS]) < 1e37).all(axis=1)]
        return cls(rows[kept], levels[kept], np.concatenate([each.sizes for each in every])[kept])


@dataclass
class PixelLevels:
    """The levels of one image feature's records, and the range and the mean of them all."""

    records: RecordNumbers
    count: int = 0
    values: float = 0
    total: float = 0
    ends: list[float] = field(default_factory=lambda: [math.inf, -math.inf])

    def add(self, found: BatchLevels, ids: np.ndarray) -> None:
        if len(found.rows):
            levels = found.levels
            self.records.add_rows(ids[found.rows], levels)
            self.count += len(levels)
            self.values += float(found.sizes.sum())
            self.total += float((levels[:, MEAN] * found.sizes).sum())
            self._widen(float(levels[:, LEAST].min()), float(levels[:, MOST].max()))

    def merge(self, other: PixelLevels) -> None:
        self.records.merge(other.records)
        self.count += other.count
        self.values += other.values
        self.total += other.total
        self._widen(*other.ends)

    def statistics(self, rough_range: bool, rough_mean: bool) -> PixelStats | None:
        if not self.count:
            return None
        low, high = self.ends
        return PixelStats(low, high, self.total / self.values, rough_range, rough_mean)

    def _widen(self, low: float, high: float) -> None:
        self.ends = [min(self.ends[0], low), max(self.ends[1], high)]
