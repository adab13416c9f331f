"""A few numbers far from the rest.

Why it hurts: They distort scaling and the loss, and are mostly mistakes.

Example: `age` runs from 18 to 90, and is 9,000 in one record.

Remedy: Correct the values, or make them gaps. Look at the records first, since a real extreme may
be what the model must learn. Ids, codes, classes and boxes are exempt.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

import numpy as np

from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.checks.base import Case, Check, Problem, uncounted
from tfx_inspect.checks.common.markers import numeric_markers, without
from tfx_inspect.checks.common.masks import outside
from tfx_inspect.checks.common.spikes import unmeasured_zeros
from tfx_inspect.checks.common.traced import traced
from tfx_inspect.checks.fixes import gap_where
from tfx_inspect.lineage.steps import Fill
from tfx_inspect.measures.classes import ClassCounts
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.names import sql_name, words_in
from tfx_inspect.util.printing import float_text, number_text

_MIN_RECORDS = 30
# Outliers are in up to this share of the records. Past a gap of _WIDE_GAP, any minority is.
_FEW, _WIDE_GAP = 0.01, 100
_MOST = 0.1  # A gap of over ten times allows more in proportion, up to this share.
# A Pareto tail is fitted to this share of the values, within these bounds.
_TAIL_SHARE, _SHORTEST_TAIL, _LONGEST_TAIL = 0.15, 8, 30
# Outliers lie this many times as far from the median as any other value. Codes need more.
_TIMES, _TIMES_FOR_CODES = 4, 10
# A tail of that shape would leave such a gap this seldom, over all the features.
_FALSE_ALARMS = 0.005
# Negative values are odd if this many more lie just as near on the other side of the edge.
_AT_THE_EDGE = 20
# Quantities that are mostly positive, and at times rightly negative.
_SIGNED = re.compile(
    "altitude|balance|change|delta|diff|elevation|growth|income|profit|return|wealth", re.IGNORECASE
)
_CODE_WORDS = frozenset({"code", "nr", "postcode", "zip", "zipcode"})
_QUARTILE_AND_MEDIAN = np.array([0.25, 0.5])

FAR_OUT = Problem(
    "far-out",
    "warning",
    f"Among {_MIN_RECORDS} or more records, some lie past a gap that the feature's own tail does "
    "not explain. Or at most 1% are negative, where the rest stop at zero.",
    "{feature} is {what} in {some}: it reaches {ends}, and otherwise runs from {low} to {high}.",
    "Such values distort scaling and the loss. A wrong unit, a slip or a stand-in for a missing "
    "value is the usual cause: correct them, or make them gaps.",
    fix="make those cells gaps",
)


def find(scan: Scan) -> Iterator[Case]:
    judged = {name for role in scan.config.roles.values() for name in role.judged_features}
    table = scan.features
    numeric = table.has_numbers.any(axis=1) & ~table.is_media & ~table.is_id
    numeric &= table.by_role(lambda role: role.can_be_label) & ~table.by_name(judged.__contains__)
    numeric &= ~(table.is_label & bool(scan.classes))
    numeric &= ~table.by_name(lambda name: words_in(name) & _CODE_WORDS)
    markers = numeric_markers(table)  # They have a finding of their own.
    for feature, _ in list(unmeasured_zeros(table, markers)):
        markers[feature] = [*markers.get(feature, ()), 0]
    for feature, step in traced(scan):  # What Transform fills gaps with is meant.
        if isinstance(step, Fill) and isinstance(step.value, (int, float)):
            markers[feature] = [*markers.get(feature, ()), step.value]
    has_markers = table.by_name({feature.name for feature in markers}.__contains__)
    for feature in table.where(numeric & (_may_have_outliers(table) | has_markers)):
        yield from _of_feature(feature, markers.get(feature, []), _FALSE_ALARMS / numeric.sum())


@np.errstate(over="ignore", invalid="ignore")
def _may_have_outliers(table: FeatureTable) -> np.ndarray:
    """The first tests of `_beyond_the_tail` and `_odd_negatives`, a little more loosely."""
    records = (table.present - table.empty).sum(axis=1)
    picked = records >= _MIN_RECORDS
    points = table.pooled[picked]
    few, total = np.maximum(1, _FEW * records[picked]), np.maximum(points.total, 1)
    tail = (np.maximum(few, np.minimum(10 * few, _MOST * total)) + 0.01) / total
    # Distances from the median in ranks: the steps of a ladder, the start of the tail, the end.
    ladder = np.minimum(np.outer((_SHORTEST_TAIL - 1) / total, 8.0 ** np.arange(8)), 0.5)
    steps = np.c_[ladder, 0.5 - tail, np.full(len(tail), 0.5)]
    negatives = points.find([0])["before"][:, 0]
    found = (negatives > 0) & (negatives <= few + 0.01)
    for side in (1, -1):
        median = points.at([0.5 + side * 1e-9])
        far = side * (points.at(0.5 + side * steps)["number"] - median["number"])
        beside = points.take(points.at([0.5 - side * 1e-9])["position"] + side)["number"]
        far = np.maximum(far, side * (beside - median["number"]))
        found |= far[:, -1] > _TIMES * far[:, -2]
        found |= (far[:, 1:-2] > _WIDE_GAP * far[:, :-3]).any(axis=1)
    picked[picked] = found
    return picked


def _of_feature(feature: ScannedFeature, markers: list[float], chance: float) -> Iterator[Case]:
    records = sum(
        profile.present.count - profile.empty_records for profile in feature.splits.values()
    )
    if records < _MIN_RECORDS or feature.points is None:
        return
    points = without(feature.points, markers)
    values, weights = points.values, points.weights
    few = max(1, _FEW * records)
    # A list's places may well be on different scales.
    wide_gap = math.inf if feature.is_list or feature.sequence else _WIDE_GAP
    above = _beyond_the_tail(values, weights, few, wide_gap, chance)
    below = _beyond_the_tail(-values[::-1], weights[::-1], few, wide_gap, chance)
    negative = 0 if _SIGNED.search(feature.name) else _odd_negatives(values, weights, few)
    below = max(below, negative)
    if not (above or below) or weights[below : len(values) - above].sum() <= weights.sum() / 2:
        return
    rest = values[below : len(values) - above]
    ends = [*values[:below][:1], *values[len(values) - above :][-1:]]
    low = (0 if below == negative else (values[below - 1] + rest[0]) / 2) if below else -math.inf
    high = (values[-above] + rest[-1]) / 2 if above else math.inf
    yield Case(
        FAR_OUT,
        feature.name,
        uncounted(feature.splits),
        outside(feature.name, low, high, markers),
        {"what": "negative" if negative and not above else "far out"},
        {"ends": " and ".join(map(number_text, ends)), "low": rest[0], "high": rest[-1]},
        fix=gap_where(feature, _outside(feature, low, high, rest, markers)),
    )


def _outside(
    feature: ScannedFeature, low: float, high: float, rest: np.ndarray, markers: list[float]
) -> str:
    """The mask in SQL, with bounds as round as the gaps allow."""
    name, tests = sql_name(feature.name), []
    for sign, bound, nearest in (("<", low, rest[0]), (">", high, rest[-1])):
        if math.isfinite(bound):
            texts = (f"{bound:.{digits}g}" for digits in range(1, 18))
            text = next(t for t in texts if abs(float(t) - bound) <= abs(nearest - bound) / 2)
            tests.append(f"{name} {sign} {text}")
    spared = [f"{name} != {m if isinstance(m, int) else float_text(m)}" for m in markers]
    if any(numbers.infinite for numbers in feature.numbers().values()):
        spared.append(f"isfinite({name})")
    far = " or ".join(tests)
    return " and ".join([f"({far})", *spared]) if spared else far


def _beyond_the_tail(
    values: np.ndarray, weights: np.ndarray, few: float, wide_gap: float, chance: float
) -> int:
    """How many of the highest of these rising values lie past a gap that no tail explains.

    In a Pareto tail, the log of the ratio after the j-th highest, times j, is exponential. Its mean
    is the trimmed Hill estimate, which the next values give. Lighter tails leave smaller gaps.
    """
    quartile, median = Points(values, weights).at(_QUARTILE_AND_MEDIAN)
    first = values.searchsorted(median, "right")
    total, values, weights = float(weights.sum()), values[first:][::-1], weights[first:][::-1]
    most, running = max(few, min(10 * few, _MOST * total)), weights.cumsum()
    far = values - median
    if len(far) < 2 or far[0] <= _TIMES * far[-1]:
        return 0
    times = far[:-1] / far[1:]
    # Next to the median any step is a large multiple, so a wide gap is measured from further off.
    is_wide = (times > wide_gap) & (
        values[:-1] - quartile > wide_gap / _TIMES * (values[1:] - quartile)
    )
    allowed = np.where(is_wide, total, np.clip(few * times / 10, few, most))
    gaps = ((times > _TIMES) & (running[: len(times)] <= allowed)).nonzero()[0]
    length = min(max(_TAIL_SHARE * total, _SHORTEST_TAIL), _LONGEST_TAIL)
    # Measured from the median, the short tail of a small set would look heavy.
    logs = np.log(values - quartile)
    for at in gaps[::-1].tolist():
        end = min(int(np.searchsorted(running, running[at] + length)), len(logs) - 1)
        tail, count = slice(at + 1, end + 1), running[end] - running[at]
        if count < _SHORTEST_TAIL or (end - at < 3 and times[at] < _TIMES_FOR_CODES):
            continue
        rank = at + 1  # Equal values are one mistake, and so one draw.
        gap, excess = logs[at] - logs[rank], logs[tail] - logs[end]
        hill = float(excess @ weights[tail] + rank * excess[0]) / count
        # The shares of the ranks add up to the whole chance.
        limit = math.log(chance / rank / (rank + 1))
        if not hill or -length * math.log1p(rank * gap / hill / length) < limit:
            return rank
    return 0


def _odd_negatives(values: np.ndarray, weights: np.ndarray, few: float) -> int:
    """How many of the values are negative, if zero is an edge and not a point in a tail."""
    count = int(values.searchsorted(0))
    if not 0 < count <= len(values) - 2 or (negatives := float(weights[:count].sum())) > few:
        return 0
    total = float(weights.sum())
    typical, edge = float(np.median(values[:count])), values[count]
    if -typical < 1e-4 * values[-1]:  # Rounding.
        return 0
    near = weights[count : np.searchsorted(values, 2 * edge - typical, side="right")].sum()
    return (
        count
        if near >= max(_AT_THE_EDGE * negatives, min(100, total / 5), 20) or near > total / 2
        else 0
    )


CHECK = Check("outlier", __doc__, (FAR_OUT,), find, (ClassCounts,))
