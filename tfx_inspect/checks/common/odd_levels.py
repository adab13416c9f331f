"""Finds the records whose values lie far from all the others': scaled, shifted or inverted.

Each rule asks for a gap between those records and the rest, which ordinary variety does not leave.

A record is summed up by its range, and by the mean of 64 probes in each band. That goes for images,
arrays, and lists of 64 floats or more.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.common.odd_files import Change
from tfx_inspect.roles.image.levels import CORNERS, HIGH, LEAST, LOW, MEAN, MOST

_MIN_RECORDS = 20
# Another scale is off by this factor, which is more than lies between clouds and land.
_FACTOR = 32
# The others' scales agree within this factor, but for the outer tenths, and end this far off.
_AGREEMENT = 4
_STRAYS = 0.1  # Records that may lie in the gap, for each odd one.
# Shifted means lie beyond a gap of this many times the others' reach from their median.
_REACHES = 2
_SKEW = 3  # A longer reach than this many times that on the other side is a heavy tail.
_SAME_SPAN = 2
# A background lies this near one end of the picture's range, in all but this share of the records.
_NEAR_END, _NO_BACKGROUND = 0.15, 0.05
_BELOW_ZERO = -0.2
_MIN_CLASS = 3


class Apart(NamedTuple):
    """The records in which a figure of the levels lies between two bounds. It pickles."""

    change: Change
    figure: Callable[[np.ndarray], np.ndarray]
    low: float = -np.inf
    high: float = np.inf

    def picks(self, levels: np.ndarray) -> np.ndarray:
        """A picture of one colour is never picked."""
        with np.errstate(all="ignore"):
            figures = self.figure(levels)
        return (figures > self.low) & (figures < self.high) & (_span(levels) > 0)


def records_apart(levels: np.ndarray, labels: np.ndarray, dtype: str | None) -> Iterator[Apart]:
    """A rule for each group that stands apart. Only images have a `dtype`."""
    is_varied = _span(levels) > 0
    levels, labels = levels[is_varied], labels[is_varied]
    if len(levels) < _MIN_RECORDS:
        return
    # Bytes on a far smaller scale are nearly black, which `blank-image` tells.
    rules = [] if dtype == "uint8" else [*_scaled(levels)]
    rules += _shifted(levels)
    rules += [*_below_zero(levels), *_inverted(levels)] if dtype else []
    taken = np.zeros(len(levels), bool)
    for rule in rules:
        picked = rule.picks(levels)
        # No class of pictures differs by a factor so large, though one of signals may.
        may_be_a_class = not dtype or rule.change != "scaled"
        if (picked & ~taken).any() and not (may_be_a_class and _are_classes(labels, picked)):
            taken |= picked
            yield rule


def _span(levels: np.ndarray) -> np.ndarray:
    return levels[:, MOST] - levels[:, LEAST]


def _size(columns: tuple[int, ...], levels: np.ndarray) -> np.ndarray:
    return np.abs(levels[:, columns]).max(axis=1)


def _column(column: int, levels: np.ndarray) -> np.ndarray:
    return levels[:, column]


def _background(levels: np.ndarray) -> np.ndarray:
    """Where the corners lie in the picture's range, from 0 to 1."""
    return (levels[:, CORNERS] - levels[:, LEAST]) / _span(levels)


_peak, _body = partial(_size, (LEAST, MOST)), partial(_size, (LOW, HIGH))


def _scaled(levels: np.ndarray) -> Iterator[Apart]:
    """Small records go by their peak, and large ones by their body, which no spike moves."""
    peaks = _peak(levels)
    usual = np.sort(peaks)[len(peaks) // 2]
    for rule in (
        Apart("scaled", _peak, high=usual / _FACTOR),
        Apart("scaled", _body, low=usual * _FACTOR),
    ):
        if (odd := rule.picks(levels)).any():
            rest = peaks[~odd]
            near = (rest > peaks[odd].min() / _AGREEMENT) & (rest < peaks[odd].max() * _AGREEMENT)
            low, high = np.quantile(rest, [0.1, 0.9])
            if near.sum() <= _STRAYS * odd.sum() and high <= _AGREEMENT * low:
                yield rule


def _shifted(levels: np.ndarray) -> Iterator[Apart]:
    """Records with the usual range of values, whose means lie beyond a gap wider than that."""
    span = np.median(_span(levels))
    for sign in (1, -1):
        means = np.sort(sign * levels[:, MEAN])
        half = (len(means) - 1) // 2
        if (gaps := np.diff(means[half:])).max() <= span:
            continue
        last = half + int(gaps.argmax())
        reach, back = means[last] - means[last // 2], means[last // 2] - means[0]
        if gaps.max() <= _REACHES * reach or reach > _SKEW * back + span:
            continue
        bound, mean = sign * (means[last] + gaps.max() / 2), partial(_column, MEAN)
        rule = Apart("shifted", mean, low=bound) if sign > 0 else Apart("shifted", mean, high=bound)
        if span / _SAME_SPAN <= np.median(_span(levels[rule.picks(levels)])) <= span * _SAME_SPAN:
            yield rule


def _below_zero(levels: np.ndarray) -> Iterator[Apart]:
    """Pictures that were centred or standardised, among those that fill the range from 0 to 1."""
    rule = Apart("scaled", partial(_column, LEAST), high=_BELOW_ZERO)
    odd, within = rule.picks(levels), (levels[:, LEAST] >= 0) & (levels[:, MOST] <= 1)
    is_gap = odd.any() and 2 * (~odd & ~within).sum() <= odd.sum()
    if is_gap and 2 * within.sum() >= len(levels) and np.median(_span(levels[within])) > 0.5:
        yield rule


def _inverted(levels: np.ndarray) -> Iterator[Apart]:
    """Grey pictures on white among those on black, as of digits or scans, or the reverse."""
    rules = (
        Apart("inverted", _background, low=1 - _NEAR_END),
        Apart("inverted", _background, high=_NEAR_END),
    )
    counts = [int(rule.picks(levels).sum()) for rule in rules]
    if sum(counts) >= (1 - _NO_BACKGROUND) * len(levels):
        yield rules[int(np.argmin(counts))]


def _are_classes(labels: np.ndarray, picked: np.ndarray) -> bool:
    """Whether most of the picked records are of classes whose records are mostly picked."""
    known = np.isfinite(labels)
    _, classes, sizes = np.unique(labels[known], return_inverse=True, return_counts=True)
    odd = np.bincount(classes, picked[known], len(sizes))
    return bool(2 * odd[(2 * odd > sizes) & (sizes >= _MIN_CLASS)].sum() > picked.sum())
