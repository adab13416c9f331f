"""Numbers at the ends of a feature that seem to stand for a missing value."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.names import named_like_an_id
from tfx_inspect.util.printing import float_text

# What np.nan_to_num makes of infinity, and a cast to an integer of NaN.
TYPE_LIMITS = {*(sign * float(np.finfo(np.float32).max) for sign in (1, -1))}
TYPE_LIMITS |= {limit for bits in (31, 63) for limit in (2**bits - 1, -(2**bits))}

# These are markers even in one record, and in a list.
_NINES = {999, 9999, 99999, 999999, 9999999, 999.9, 9999.9}
# The codes of surveys and instruments, such as 99, 998, 77 and 99.9, and the limits of small types.
_CODE = re.compile(r"9+(\.9+)?|9+[678]|77+|88+|255|32767|65535")
_MIN_PILE = 3  # Fewer records are left to `outlier`.
_MAX_CODES = 3  # Side by side at one end, as 97, 98 and 99.
# The gap that sets a pile apart, as a multiple of the range of the other values.
_GAP_OF_A_CODE, _GAP_OF_A_NEGATIVE, _GAP_OF_ANY = 0.3, 1.5, 10
_GAP_IF_SHARED = 0.1  # If it is a marker in another feature, or stands so in this many.
_SHARING = 3
_FEW_LEVELS = 10  # With fewer other values, -1 or 9 may well be one more level.
_SPIKE = 2  # A marker that adjoins the other values is this many times as common as the next.
_MIN_PRICES = 3
_MAX_PRICE_STEP = 25  # How many times dearer than the next the top price may be.

_FOUND = WeakKeyDictionary[FeatureTable, dict[ScannedFeature, list[float]]]()


@dataclass(frozen=True)
class _End:
    """The outermost values on one side, and the others from the nearest on."""

    codes: list[float]
    pile: float
    rest: np.ndarray
    next_weight: float

    @property
    def gap(self) -> float:
        return abs(float(self.codes[-1]) - self.rest[0])

    def is_apart(self, times: float) -> bool:
        return self.gap >= times * abs(self.rest[0] - self.rest[-1])


def numeric_markers(table: FeatureTable) -> dict[ScannedFeature, list[float]]:
    """The features that have markers other than 0, with those. Several checks ask."""
    if table not in _FOUND:
        _FOUND[table] = _numeric_markers(table)
    return dict(_FOUND[table])


def _numeric_markers(table: FeatureTable) -> dict[ScannedFeature, list[float]]:
    piled = table.where(table.is_quantity & _may_have_piles(table))
    found = {feature: _lone_markers(feature) for feature in table.where(_may_have_nines(table))}
    for feature in piled:
        found[feature] = _with_piles(feature, found.get(feature, []), ())
    nearly = Counter(
        end.codes[0]
        for feature in piled
        for end in _ends(feature, [], 1)
        if end.pile >= _MIN_PILE and _is_code(end.codes[0]) and _is_marker(end, end.codes)
    )
    shared = {value for own in found.values() for value in own}
    shared |= {value for value, features in nearly.items() if features >= _SHARING}
    ends = np.isin([table.numbers.minimum, table.numbers.maximum], list(shared))
    for feature in table.where(table.is_quantity & ends.any(axis=(0, 2))):
        found[feature] = _with_piles(feature, found.get(feature, []), shared)
    return {feature: own for feature, own in found.items() if own}


def without(points: Points, values: Collection[float]) -> Points:
    """The distribution of the other values, as doubles."""
    kept = ~np.isin(points.values, list(values))
    return Points(points.values[kept].astype(np.float64), points.weights[kept], points.exact)


def marker_text(marker: float) -> str:
    return str(marker) if isinstance(marker, int) else float_text(marker).removesuffix(".0")


def _may_have_nines(table: FeatureTable) -> np.ndarray:
    ends = np.abs([table.numbers.minimum, table.numbers.maximum])
    is_nines = np.logical_or.reduce([np.abs(ends - marker) < 0.1 for marker in _NINES])
    is_limit = np.isin(ends, [abs(float(each)) for each in TYPE_LIMITS])
    return (is_nines | is_limit).any(axis=(0, 2)) & ~table.is_media


@np.errstate(over="ignore", invalid="ignore")
def _may_have_piles(table: FeatureTable) -> np.ndarray:
    """Marks the features with a repeated value, other than 0, among the outermost."""
    points, places = table.pooled, np.arange(_MAX_CODES)
    ends = points.take(np.c_[np.tile(places, (len(table), 1)), points.size[:, None] - 1 - places])
    return ((ends["weight"] > 1) & (np.abs(ends["number"]) >= 1)).any(axis=1) & (points.size > 2)


def _lone_markers(feature: ScannedFeature) -> list[float]:
    """Its lowest and highest number, if they are long runs of nines or the limits of a type."""
    if feature.points is None or named_like_an_id(feature.name):
        return []
    ends = dict.fromkeys(feature.points.values[[0, -1]].tolist())
    return [
        end
        for end in ends
        if (end in TYPE_LIMITS and len(ends) > 1)
        or (round(abs(end), 1) in _NINES and _stands_apart(end, feature.points))
    ]


def _stands_apart(marker: float, points: Points) -> bool:
    rest = without(points, [marker]).values
    if not len(rest) or _is_top_price(marker, rest):
        return False
    gap = float(np.abs(rest - marker).min())
    if marker < 0:
        return gap >= -marker or gap > np.ptp(rest)
    is_repeated = points.values[-1] == marker and points.weights[-1] > 1
    return gap > (1 if is_repeated else 5) * max(np.ptp(rest), marker / 10)


def _with_piles(
    feature: ScannedFeature, markers: list[float], shared: Collection[float]
) -> list[float]:
    """Adds the piles that stand apart, and then any that those hid."""
    for _ in range(_MAX_CODES):
        ends = _ends(feature, markers, _MAX_CODES)
        if (found := next((end for end in ends if _is_marker(end, shared)), None)) is None:
            break
        markers = [*markers, *found.codes]
    return markers


def _ends(feature: ScannedFeature, markers: list[float], most: int) -> Iterator[_End]:
    assert feature.points
    kept = ~np.isin(feature.points.values, markers)
    for step in (1, -1):
        values, weights = feature.points.values[kept][::step], feature.points.weights[kept][::step]
        for count in range(1, min(most, len(values) - 2) + 1):
            rest = values[count:].astype(np.float64)
            yield _End(values[:count].tolist(), weights[:count].sum(), rest, weights[count])


def _is_marker(end: _End, shared: Collection[float]) -> bool:
    is_top = end.codes[0] > end.rest[0]
    return _looks_like_one(end, shared) and not (
        is_top and _is_top_price(end.codes[0], end.rest[::-1])
    )


def _looks_like_one(end: _End, shared: Collection[float]) -> bool:
    first, is_varied = end.codes[0], len(end.rest) >= _FEW_LEVELS
    is_below = first < end.rest[0]
    if 0 in end.codes or end.gap < 1:
        return False
    # The only negative values of a quantity that has none otherwise.
    is_impossible = is_varied and end.codes[-1] < 0 <= end.rest[0]
    if all(code in shared for code in end.codes) and is_varied and is_below == (first < 0):
        return is_impossible or end.is_apart(_GAP_IF_SHARED)
    if end.pile < _MIN_PILE:
        return False
    if len(end.codes) == 1 and is_varied and end.is_apart(_GAP_OF_ANY):
        return end.pile > end.next_weight and first == round(first)
    if not all(map(_is_code, end.codes)) or is_below != (first < 0):
        return False
    if len(end.codes) > 1 and end.gap < 2 * abs(first - end.codes[-1]) and not is_impossible:
        return False
    if first < 0:
        is_spike = end.pile >= _SPIKE * end.next_weight and len(end.codes) == 1
        is_far = end.is_apart(_GAP_OF_A_NEGATIVE) and (is_varied or first < -1)
        return is_far or (is_impossible and (is_spike or end.gap > _SPIKE))
    is_pile = is_varied and end.pile > end.next_weight
    return first > 9 and end.is_apart(_GAP_OF_A_CODE if is_pile else _GAP_OF_A_NEGATIVE)


def _is_code(value: float) -> bool:
    """Any negative whole number may be one."""
    is_negative = value < 0 and value == round(value)
    return is_negative or bool(_CODE.fullmatch(marker_text(abs(value))))


def _is_top_price(marker: float, rest: np.ndarray) -> bool:
    """Whether it continues a list of prices that all end as it does, such as 0, 9, 49 and 199."""
    prices = np.unique(rest[rest != 0])
    return (
        len(prices) >= _MIN_PRICES
        and 0 < marker <= _MAX_PRICE_STEP * prices[-1]
        and np.allclose(prices % 10, marker % 10, atol=0.01)
    )
