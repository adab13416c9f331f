"""Zeros that became missing values.

Why it hurts: Filling the gaps with a mean, or dropping them, removes every 0 and every false.

Example: TFX's Parquet ExampleGen writes whatever is false in Python as a feature with no kind, so
`children` is 1, 2, 3 or missing.

Remedy: Fill those gaps with 0. Dropping the records would remove a whole part of the population.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.accumulators.hits import combined
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.masks import lacking
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.statistics.across import total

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
    when="A number is never 0 though its values point to 0, and is at times absent or empty.",
    remedy="keep",
)


def find(scan: Scan) -> Iterator[Case]:
    table = scan.features
    numeric = ~table.is_list & ~table.sequence & table.has_numbers.any(axis=1)
    with_zeros = numeric & table.numbers.zeros.any(axis=1)
    # A column that a whole split lacks is another fault.
    picked = numeric & ~with_zeros & table.gaps[..., 0].any(axis=1) & table.values.all(axis=1)
    picked &= (table.numbers.count.sum(axis=1) >= _MIN_VALUES) & ~table.is_id
    if not picked.any():
        return
    has_ones = table.numbers.distributions.find([1])["number"][..., 0] == 1
    picked &= (has_ones | (table.no_kind > 0)).any(axis=1)
    patterns = Counter(each.tobytes() for each in table.gaps[numeric]) if picked.any() else {}
    for at in np.flatnonzero(picked).tolist():
        feature = table[at]
        gaps = feature.gather(lambda profile: combined((profile.lacking, profile.empty)))
        no_kind = table.no_kind[at].sum() == total(gaps)
        # Features that are missing together were not measured.
        is_hinted = no_kind and patterns[table.gaps[at].tobytes()] == 1 and not with_zeros.any()
        if _expects_zeros(feature, total(gaps), on_a_hint=is_hinted):
            mask = lacking((feature.name, False), or_empty=True)
            yield Case(NO_KIND if no_kind else OTHER_GAPS, feature.name, gaps, mask)


def _expects_zeros(feature: ScannedFeature, gaps: int, on_a_hint: bool) -> bool:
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
