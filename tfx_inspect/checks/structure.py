"""Checks that records agree on each feature's kind and presence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.checks.base import Check, Observation, Recount, each_feature, has_role, observe
from tfx_inspect.checks.masks import among_strings, lacking
from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits, total
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.names import PER_OBJECT_WORDS
from tfx_inspect.util.printing import counted

# A case is a surprise, and not the nature of the feature, up to this share of the records.
_RARE = 0.01
_ENOUGH_RECORDS = 10


def _kind_counts(feature: FeatureAcrossSplits) -> Counter[str]:
    counts: Counter[str] = Counter()
    for profile in feature.splits.values():
        counts.update({kind: hits.count for kind, hits in sorted(profile.kinds.items())})
    return counts


def _has_another_kind(key: FeatureKey, usual: str, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_for(key):
        if column.kind not in (None, usual):
            mask[column.rows] = True
    return mask


def _mixed_kinds(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    if len({kind for profile in feature.splits.values() for kind in profile.kinds}) < 2:
        return
    counts = _kind_counts(feature)
    usual = counts.most_common(1)[0][0]
    cases = feature.gather(lambda p: combined(w for kind, w in p.kinds.items() if kind != usual))
    others = " or ".join(KIND_NAMES[kind] for kind in sorted(counts) if kind != usual)
    if all(len(profile.kinds) <= 1 for profile in feature.splits.values()):
        detail = (
            f"{feature.quoted} is {others} in {quoted_list(cases)}, "
            f"but {KIND_NAMES[usual]} elsewhere."
        )
        cause = "Types were probably inferred for each split apart, as CsvExampleGen does."
    else:
        detail = (
            f"{feature.quoted} is {KIND_NAMES[usual]} in {counted(counts[usual], 'record')}, "
            f"but {others} in {total(cases):,}."
        )
        cause = "The writer probably chose the kind from each value's Python type."
    advice = f"No feature spec can parse both. {cause} Write one kind throughout."
    key = feature.name, feature.sequence
    mask = Filter(partial(_has_another_kind, key, usual), features=[feature.name])
    yield from observe(feature, cases, detail, advice, mask=mask)


def _gaps(scan: Scan) -> Iterator[Observation | Recount]:
    for name, profile in scan.splits.items():
        if profile.examples and not profile.features and not profile.other_names:
            detail = f"The records of {quoted_list([name])} have no features."
            advice = "Their writer probably serialized each Example before filling it."
            yield Observation(name, None, profile.examples, detail, advice, "error")
    yield from each_feature(_missing_values)(scan)
    inputs = [each for each in scan.features if not each.is_label and not each.is_id]
    for feature in scan.features:
        if feature.is_label or has_role("text")(feature):
            yield from _empty_strings(feature, is_vital=feature.is_label or len(inputs) == 1)


def _empty_strings(feature: FeatureAcrossSplits, is_vital: bool) -> Iterator[Observation]:
    """A split in which every label is empty is unlabelled, which only training must not be."""
    cases = {
        split: shortest.records
        for split, strings in feature.strings().items()
        if (shortest := strings.lengths.lowest) and shortest.value == 0
        if strings.lengths.maximum or not feature.is_label or training_split([split])
    }
    if not cases or feature.is_list or feature.sequence:
        return
    detail = f"{feature.quoted} is an empty string in {feature.how_many(cases)}."
    severity: Severity = "warning" if is_vital else "info"
    advice = "Such a text has no tokens. Unless it is optional, fill it in or drop the records."
    if feature.is_label:
        detail = f"The label {detail}"
        advice = "It will be learnt as a class. Filter those records out, or fill in the label."
    yield from observe(feature, cases, detail, advice, severity, among_strings(feature.name, [b""]))


def _missing_values(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    def missing_in(profile: FeatureProfile) -> RecordHits:
        if feature.sequence:
            return profile.absent
        return profile.lacking if feature.is_list else combined([profile.lacking, profile.empty])

    cases = feature.gather(missing_in)
    if not cases:
        return
    unfilled = [split for split, profile in feature.splits.items() if not profile.value_count]
    severity: Severity = "warning"
    detail = f"{feature.quoted} has no value in {feature.how_many(cases)}."
    mask: Filter | None = lacking((feature.name, feature.sequence), or_empty=not feature.is_list)
    if len(unfilled) == len(feature.splits):
        detail, mask = f"{feature.quoted} never has a value.", None
        advice = "A feature that is never filled has nothing to learn from. Fill it, or drop it."
        if feature.words & PER_OBJECT_WORDS:
            severity, advice = "info", "Optional annotations are often left so."
        elif feature.records < _ENOUGH_RECORDS and _kind_counts(feature) and not feature.is_label:
            severity, advice = "info", "With so few records, that may be chance."
    elif any(feature.name in kind.optional_features for kind in feature.config.kinds.values()):
        severity, advice = "info", "Where it is missing, the size that the others have is used."
    elif bare := [split for split in unfilled if _is_surprising_in(feature, split, cases)]:
        cases, mask = {split: cases[split] for split in bare}, None
        detail = f"{feature.quoted} has no value in all of {quoted_list(bare)}."
        advice = "One feature spec will not fit all splits. Write the same features to each."
        if feature.is_label and training_split(bare) is None:
            severity, advice = "info", "That is as it should be only if the split is unlabelled."
    elif feature.is_label:
        detail = f"The label {detail}"
        advice = "Those records cannot be trained on. Filter them out, or fill in the label."
    elif total(cases) <= _RARE * feature.records:
        advice = (
            "Rare gaps are easy to overlook, and a FixedLenFeature fails on them. Parse with "
            "VarLenFeature and fill the gaps, or drop those records."
        )
    else:
        severity, advice = "info", "Parse with VarLenFeature, and fill the gaps before training."
    yield from observe(feature, cases, detail, advice, severity, mask)


def _is_surprising_in(
    feature: FeatureAcrossSplits, split: str, cases: dict[str, RecordHits]
) -> bool:
    """Whether the split would have had values, at the rate that the others have them."""
    if split not in cases:
        return False
    elsewhere = feature.records - cases[split].count
    return cases[split].count * (feature.records - total(cases)) >= 10 * elsewhere > 0


CHECKS = (
    Check("mixed-kinds", 100, "error", "A feature with several kinds", each_feature(_mixed_kinds)),
    Check("missing-values", 250, "warning", "Features with gaps", _gaps),
)
