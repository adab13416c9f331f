"""NaN and infinities.

Why it hurts: One such value turns the loss into NaN, and Transform's mean and variance with it.

Example: `tip_share` is `tip / fare`, and is NaN in the 12 records where both are 0.

Remedy: Make those cells gaps, and fill them in Transform. A record goes only if its label or a list
has one. A feature that is never finite goes whole.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.masks import holding
from tfx_inspect.checks.common.traits import trait_case
from tfx_inspect.checks.fixes import gap_where, without_feature
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.columns import Column
from tfx_inspect.util.names import sql_name

_ADVICE = (
    "One such value turns the loss into NaN. They usually come from missing cells or a division by "
    "zero: make them gaps, and fill those in Transform."
)
IN_INPUT = Problem(
    "in-input",
    "warning",
    "A float is NaN or infinite, in a list, an array or an image.",
    "{feature} {what} in {some}.",
    _ADVICE,
    fix="make those cells gaps",
)
IN_LABEL = replace(
    IN_INPUT,
    name="in-label",
    severity="error",
    advice="One such label turns the loss into NaN. Drop those records.",
    when="The label is NaN or infinite.",
    fix="",
)
THROUGHOUT = replace(
    IN_INPUT,
    name="throughout",
    when="A feature has no finite value at all.",
    advice="Scaling a constant divides by zero. Leave the feature out.",
    fix="drop the feature",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature in scan.features.where(scan.features.non_finite > 0):
        floats = {s: p.numbers["float"] for s, p in feature.splits.items() if "float" in p.numbers}
        if hits := {split: each.non_finite for split, each in floats.items() if each.non_finite}:
            found = ["NaN"] if any(each.nan for each in floats.values()) else []
            found += ["infinite"] if any(each.infinite for each in floats.values()) else []
            mask = holding(feature.name, ("float",), _is_not_finite)
            figures = {"what": f"is {' or '.join(found)}"}
            if feature.is_label or any(each.count for each in feature.numbers().values()):
                fix = gap_where(feature, f"not isfinite({sql_name(feature.name)})")
                yield Case(_problem(feature), feature.name, hits, mask, figures, fix=fix)
            else:
                fix = None if feature.strings() else without_feature(scan, feature)
                yield Case(
                    THROUGHOUT if fix else IN_INPUT, feature.name, hits, mask, figures, fix=fix
                )
    for feature in scan.with_roles("tensor", "embedding", "image"):
        figures = {"what": "holds NaN or an infinity"}
        yield trait_case(_problem(feature), feature, ("non-finite", None), figures=figures)


def _problem(feature: ScannedFeature) -> Problem:
    return IN_LABEL if feature.is_label else IN_INPUT


def _is_not_finite(column: Column) -> np.ndarray:
    return ~np.isfinite(column.values)


CHECK = Check("non-finite", __doc__, (IN_INPUT, IN_LABEL, THROUGHOUT), find, (Extra.ROLES,))
