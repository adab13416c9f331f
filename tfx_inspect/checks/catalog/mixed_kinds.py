"""A feature with several kinds.

Why it hurts: No feature spec can parse both kinds, and TFDV and Transform fail on them.

Example: `fare` is a float, but a writer that goes by Python's types stored each 0 as an integer.

Remedy: Write one kind throughout. Dropping loses the records of the rarer kind, which are otherwise
sound, so do that only if they are few.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import combined
from tfx_inspect.accumulators.numbers import FLOAT32_EXACT
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.fixes import Fix, Rewrite, Stage
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import KIND_NAMES

_ADVICE = "No feature spec can parse both. {} Write one kind throughout."
BETWEEN_SPLITS = Problem(
    "between-splits",
    "error",
    "Each split has one kind, and they differ.",
    "{feature} is {others} in {split}, but {usual} elsewhere.",
    _ADVICE.format("Types were probably inferred for each split apart, as CsvExampleGen does."),
    fix="store floats",
)
WITHIN_SPLIT = Problem(
    "within-split",
    "error",
    "The records of one split differ in kind.",
    "{feature} is {usual} in {usual_count:#record}, but {others} in {count}.",
    _ADVICE.format("The writer probably chose the kind from each value's Python type."),
    fix="store floats",
)


def find(scan: Scan) -> Iterator[Case]:
    return map(_case, scan.features.where(scan.features.kinds.sum(axis=1) > 1))


def _case(feature: ScannedFeature) -> Case:
    counts = Counter[str]()
    for profile in feature.splits.values():
        counts.update({kind: hits.count for kind, hits in sorted(profile.kinds.items())})
    [(usual, usual_count)] = counts.most_common(1)
    is_by_split = all(len(profile.kinds) <= 1 for profile in feature.splits.values())
    key = feature.name, feature.sequence
    return Case(
        BETWEEN_SPLITS if is_by_split else WITHIN_SPLIT,
        feature.name,
        feature.gather(lambda p: combined(h for kind, h in p.kinds.items() if kind != usual)),
        Filter(partial(_has_another_kind, key, usual), features=[feature.name]),
        {
            "usual": KIND_NAMES[usual],
            "usual_count": usual_count,
            "others": " or ".join(KIND_NAMES[kind] for kind in sorted(counts) if kind != usual),
        },
        fix=_as_floats(feature) if counts.keys() == {"int", "float"} else None,
    )


def _as_floats(feature: ScannedFeature) -> Fix | None:
    """Not if float32 would round an integer."""
    whole = (each.numbers["int"] for each in feature.splits.values() if "int" in each.numbers)
    if feature.sequence or any(
        max(-n.minimum, n.maximum) > FLOAT32_EXACT for n in whole if n.count
    ):
        return None
    return Fix((Rewrite(Stage.KIND, "cast(", f" as double{'[]' * feature.is_list})"),))


def _has_another_kind(key: FeatureKey, usual: str, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_for(key):
        if column.kind not in (None, usual):
            mask[column.rows] = True
    return mask


CHECK = Check("mixed-kinds", __doc__, (BETWEEN_SPLITS, WITHIN_SPLIT), find)
