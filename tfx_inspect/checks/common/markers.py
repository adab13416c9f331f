"""Numbers that seem to stand for a missing value."""

from __future__ import annotations

import numpy as np

from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.names import named_like_an_id

# What np.nan_to_num makes of infinity, and a cast to an integer of NaN.
TYPE_LIMITS = {*(sign * float(np.finfo(np.float32).max) for sign in (1, -1))}
TYPE_LIMITS |= {limit for bits in (31, 63) for limit in (2**bits - 1, -(2**bits))}

_NINES = {999, 9999, 99999, 999999, 9999999, 999.9, 9999.9}
_MIN_PRICES = 3
_MAX_PRICE_STEP = 25  # How many times dearer than the next the top price may be.


def may_have_markers(table: FeatureTable) -> np.ndarray:
    """Marks the features whose lowest or highest number is that of a marker."""
    ends = np.abs([table.numbers.minimum, table.numbers.maximum])
    is_nines = np.logical_or.reduce([np.abs(ends - marker) < 0.1 for marker in _NINES])
    return (is_nines | np.isin(ends, [abs(float(each)) for each in TYPE_LIMITS])).any(axis=(0, 2))


def numeric_markers(feature: ScannedFeature) -> list[float]:
    """Its lowest and highest number, where they seem to stand for a missing value."""
    numbers = {split: n for split, n in feature.numbers().items() if n.count}
    if not numbers or named_like_an_id(feature.name):
        return []
    ends = {min(n.minimum for n in numbers.values()), max(n.maximum for n in numbers.values())}
    return [
        end
        for end in ends
        if (end in TYPE_LIMITS and len(ends) > 1)
        or (round(abs(end), 1) in _NINES and _stands_apart(end, numbers))
    ]


def _stands_apart(marker: float, numbers: dict[str, NumberProfile]) -> bool:
    points = [n.points() for n in numbers.values()]
    rest = np.concatenate([p.values[p.values != marker] for p in points]).astype(np.float64)
    if not len(rest) or _is_top_price(marker, rest):
        return False
    gap = float(np.abs(rest - marker).min())
    if marker < 0:
        return gap >= -marker or gap > np.ptp(rest)
    # A sketch drops the far tail, so a lone high value may only seem to stand apart.
    times = sum(
        n.highest.records.count for n in numbers.values() if n.highest and n.maximum == marker
    )
    return gap > (1 if times > 1 else 5) * max(np.ptp(rest), marker / 10)


def _is_top_price(marker: float, rest: np.ndarray) -> bool:
    """Whether it continues a list of prices that all end as it does, such as 0, 9, 49 and 199."""
    prices = np.unique(rest[rest != 0])
    return (
        len(prices) >= _MIN_PRICES
        and 0 < marker <= _MAX_PRICE_STEP * prices[-1]
        and np.allclose(prices % 10, marker % 10, atol=0.01)
    )
