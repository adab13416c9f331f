"""Zeros that became missing values.

Why it hurts: Filling the gaps with a mean, or dropping them, removes every 0 and every false.

Example: TFX's Parquet ExampleGen writes whatever is false in Python as a feature with no kind, so
`children` is 1, 2, 3 or missing.

Remedy: Fill those gaps with 0. Dropping the records would remove a whole part of the population.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.masks import lacking
from tfx_inspect.profile.across import FeatureAcrossSplits, total
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits, combined

_MIN_VALUES = 20

NO_KIND = Problem(
    "no-kind",
    "warning",
    "A number is never 0 though its values point to 0, and has no kind in some records.",
    "{feature} is never 0, and has no value in {some}.",
    "TFX's Parquet ExampleGen writes 0 and false as missing, and so does any writer that tests a "
    "value for truth. If 0 is a possible value, fill these gaps with it.",
)
OTHER_GAPS = replace(
    NO_KIND,
    name="other-gaps",
    severity="info",
    when="Such a number has gaps of another sort.",
    remedy="keep",
)


def find(scan: Scan) -> Iterator[Case]:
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
        mask = lacking((feature.name, False), or_empty=True)
        yield Case(NO_KIND if no_kind else OTHER_GAPS, feature.name, gaps, mask)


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


CHECK = Check("lost-zeros", __doc__, (NO_KIND, OTHER_GAPS), find)
