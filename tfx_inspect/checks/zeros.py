"""Checks for zeros that were written as missing values.

TFX's Parquet ExampleGen does that: whatever is false in Python becomes a feature with no kind.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from tfx_inspect.checks.base import Check, Observation, observe
from tfx_inspect.checks.masks import lacking
from tfx_inspect.profile.across import FeatureAcrossSplits, total
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits, combined

_MIN_VALUES = 20


def _lost_zeros(scan: Scan) -> Iterator[Observation]:
    numeric = [f for f in scan.features if not f.is_list and not f.sequence and f.numbers()]
    with_zeros = {f.name for f in numeric if any(n.zeros for n in f.numbers().values())}
    all_gaps = {f.name: f.gather(lambda p: combined((p.lacking, p.empty))) for f in numeric}
    patterns = Counter(map(_pattern, all_gaps.values()))
    for feature in numeric:
        gaps = all_gaps[feature.name]
        if not gaps or feature.name in with_zeros or feature.is_id:
            continue
        # A column that a whole split lacks is another fault.
        if any(not profile.value_count for profile in feature.splits.values()):
            continue
        no_kind = total(feature.gather(lambda profile: profile.no_kind)) == total(gaps)
        # Features that are missing together were not measured.
        alone = patterns[_pattern(gaps)] == 1
        if not _expects_zeros(feature, total(gaps), on_a_hint=no_kind and alone and not with_zeros):
            continue
        detail = f"{feature.quoted} is never 0, and has no value in {feature.how_many(gaps)}."
        advice = (
            "TFX's Parquet ExampleGen writes 0 and false as missing, and so does any writer that "
            "tests a value for truth. If 0 is a possible value, fill these gaps with it."
        )
        mask = lacking((feature.name, False), or_empty=True)
        yield from observe(feature, gaps, detail, advice, "warning" if no_kind else "info", mask)


def _pattern(gaps: dict[str, RecordHits]) -> Hashable:
    return tuple((split, hits.count, *hits.ids) for split, hits in gaps.items())


def _expects_zeros(feature: FeatureAcrossSplits, gaps: int, on_a_hint: bool) -> bool:
    """Whether the values leave a hole at zero. With a hint of that writer, nearing zero will do."""
    points = feature.points
    if not points or points.total < _MIN_VALUES:
        return False
    values, weights = points.values.astype(np.float64), points.weights
    ones, minus_ones = (weights[values == value].sum() for value in (1, -1))
    if ones == points.total or (min(ones, minus_ones) >= 5 and len(values) > 2):
        return True
    if on_a_hint:
        sizes = np.abs(values)
        return bool(ones) or sizes.min() < np.average(sizes, weights=weights) / 4
    # A count that is commonest at 1 and falls from there has still more zeros.
    is_count = values[0] == 1 and len(values) > 3 and (np.diff(weights[:4]) < 0).all()
    return bool(is_count and gaps > ones and any(p.no_kind for p in feature.splits.values()))


CHECKS = (Check("lost-zeros", 188, "warning", "Zeros that became missing values", _lost_zeros),)
