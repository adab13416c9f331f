"""What changed between two reports, judged from the figures that they store."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tfx_inspect.checks.distance import Distance, category_distance, numeric_distance
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.report import Contents, Feature, FeatureStats, Frequencies, Spread
from tfx_inspect.sketches.quantiles import Points
from tfx_inspect.util.printing import number_text, share_text

# Rarer values are left to the remainder, or identifiers would all seem to differ.
_MIN_EACH = 5

Splits = Sequence[FeatureStats]


@dataclass(frozen=True)
class Retyped:
    feature: str
    before: str
    after: str


@dataclass(frozen=True)
class Move:
    """A `distance`, from 0 to 1, that is above what chance would give at these sizes.

    With `drift`, it is also large enough to matter. `before` and `after` are for people to read.
    """

    feature: str
    measure: str
    distance: float
    by_chance: float
    drift: bool
    before: str
    after: str


@dataclass(frozen=True)
class Difference:
    """`records` has "before" and "after", each by split. The largest move comes first."""

    records: dict[str, dict[str, int]]
    added: list[str]
    removed: list[str]
    retyped: list[Retyped]
    moved: list[Move]


def compare(before: Contents, after: Contents) -> Difference:
    """The splits of each report are pooled."""
    old, new = _by_name(before), _by_name(after)
    shared = [(name, old[name], new[name]) for name in old if name in new]
    moves = [move for name, one, other in shared for move in _moves(name, one, other)]
    return Difference(
        {
            side: {split.name: split.records or 0 for split in contents.splits}
            for side, contents in (("before", before), ("after", after))
        },
        [name for name in new if name not in old],
        [name for name in old if name not in new],
        [
            Retyped(name, _type(one), _type(other))
            for name, one, other in shared
            if _type(one) != _type(other) and "none" not in (one.kind, other.kind)
        ],
        sorted(moves, key=lambda move: (not move.drift, -move.distance)),
    )


def _by_name(contents: Contents) -> dict[str, Feature]:
    features: dict[str, Feature] = {}
    for feature in contents.features:
        if any(stats.present or stats.no_kind for stats in feature.splits.values()):
            taken = feature.name in features
            features[f"{feature.name} (steps)" if taken else feature.name] = feature
    return features


def _type(feature: Feature) -> str:
    return feature.kind + (" steps" if feature.sequence else " list" if feature.is_list else "")


def _moves(name: str, one: Feature, other: Feature) -> Iterator[Move]:
    sides = list(one.splits.values()), list(other.splits.values())
    changes = {
        "missing": _share_change(sides, _missing),
        "NaN": _share_change(sides, lambda s: (s.nan, s.values)),
    }
    roles = {one.role, other.role}
    if roles == {"image"}:
        changes["width"] = _spread_change(sides, lambda s: s.images.width if s.images else None)
        changes["height"] = _spread_change(sides, lambda s: s.images.height if s.images else None)
    if roles <= {"category", "identifier"} and "category" in roles:
        changes["values"] = _category_change(sides)
    elif one.kind == other.kind == "bytes":
        changes["bytes"] = _spread_change(sides, lambda s: s.lengths)
    else:
        changes["values"] = _spread_change(sides, lambda s: s.numbers)
    for measure, change in changes.items():
        if change and change[0].value > change[0].by_chance:
            distance, before, after = change
            figures = round(distance.value, 4), round(distance.by_chance, 4)
            yield Move(name, measure, *figures, distance.is_drift, before, after)


Change = tuple[Distance, str, str] | None


def _sizes(sides: tuple[Splits, Splits]) -> tuple[int, int]:
    """Records, since the values of one list are not independent."""
    one, other = (sum(min(s.present - s.empty, s.values - s.nan) for s in side) for side in sides)
    return one, other


def _missing(stats: FeatureStats) -> tuple[int, int]:
    lacking = stats.absent + stats.no_kind
    return lacking + stats.empty, lacking + stats.present


def _share_change(
    sides: tuple[Splits, Splits], part_and_whole: Callable[[FeatureStats], tuple[int, int]]
) -> Change:
    pairs = [[part_and_whole(stats) for stats in side] for side in sides]
    parts, wholes = ([sum(pair[at] for pair in side) for side in pairs] for at in (0, 1))
    if min(wholes) <= 0:
        return None
    one, other = (part / whole for part, whole in zip(parts, wholes, strict=True))
    sizes = [sum(_missing(stats)[1] for stats in side) for side in sides]
    distance = category_distance({"": one}, {"": other}, (sizes[0], sizes[1]))
    return distance, share_text(one, 1), share_text(other, 1)


def _spread_change(
    sides: tuple[Splits, Splits], spread_of: Callable[[FeatureStats], Spread | None]
) -> Change:
    pooled, texts, coarseness = [], [], 0.0
    for side in sides:
        spreads = [(s, spread) for s in side if (spread := spread_of(s)) and spread.quantiles]
        if not spreads:
            return None
        points = [_points(stats, spread) for stats, spread in spreads]
        pooled.append(functools.reduce(Points.joined, points))
        steps = (len(s.quantiles) for (_, s), p in zip(spreads, points, strict=True) if not p.exact)
        coarseness += 1 / min(steps, default=np.inf)
        texts.append(_moments([s for _, s in spreads], [p.total for p in points]))
    distance = numeric_distance(pooled[0], pooled[1], _sizes(sides))
    return Distance(distance.value, distance.by_chance + coarseness), texts[0], texts[1]


def _points(stats: FeatureStats, spread: Spread) -> Points:
    """The values themselves if the report lists them all, or else the quantiles in their place."""
    listed = stats.frequencies
    if spread is stats.numbers and not stats.lengths and listed and _is_whole(listed):
        values = np.array([float(text) for text, _ in listed.top])
        weights, exact = np.array([float(count) for _, count in listed.top]), True
    else:
        values, exact = np.array(spread.quantiles, np.float64), False
        weights = np.full(len(values), max(stats.values - stats.nan, 1) / len(values))
    order = np.argsort(values)
    return Points(values[order], weights[order], exact)


def _moments(spreads: list[Spread], weights: list[float]) -> str:
    means, deviations = np.array([(spread.mean, spread.deviation) for spread in spreads]).T
    with np.errstate(over="ignore", invalid="ignore"):
        mean = np.average(means, weights=weights)
        variance = np.average(deviations**2 + (means - mean) ** 2, weights=weights)
    return f"{number_text(mean)} ± {number_text(variance**0.5)}"


def _is_whole(listed: Frequencies) -> bool:
    return bool(listed.top) and len(listed.top) == listed.distinct and not listed.approximate


def _category_change(sides: tuple[Splits, Splits]) -> Change:
    lists = [[s.frequencies for s in side if s.frequencies and s.frequencies.top] for side in sides]
    if not all(lists):
        return None
    counts = [sum((Counter(dict(each.top)) for each in side), Counter()) for side in lists]
    one, other = {}, {}
    for value in sorted({v for side in counts for v, count in side.items() if count >= _MIN_EACH}):
        (low, high), (other_low, other_high) = (_share_range(side, value) for side in lists)
        # The shares are taken as close as the lists allow, so that a cut list is no change.
        one[value] = min(max(low, other_low), high)
        other[value] = min(max(low, other_low), other_high)
    if not one:
        return None
    moved = max(one, key=lambda value: (round(abs(other[value] - one[value]), 9), other[value]))
    texts = (f"{quoted_list([moved])} {share_text(shares[moved], 1)}" for shares in (one, other))
    return category_distance(one, other, _sizes(sides)), next(texts), next(texts)


def _share_range(splits: list[Frequencies], value: str) -> tuple[float, float]:
    """A value that a cut list lacks may be as common as the list's last."""
    low = high = 0
    for listed in splits:
        count = sum(count for text, count in listed.top if text == value)
        low += count
        high += count or (0 if _is_whole(listed) else listed.top[-1][1])
    total = max(sum(listed.total for listed in splits), 1)
    return low / total, high / total
