"""Checks of the label's classes."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Observation, each_unfiltered_feature, observe
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.printing import counted, quoted_value, share_text

_MIN_RECORDS = 50
_MAX_CLASSES = 50  # Whole numbers with more values than this are a count or an amount.
_SKEWED, _DOMINANT = 0.85, 0.95
_RAREST_TO_COMMONEST = 1 / 100


def _imbalance(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    if not feature.is_label or feature.is_list or feature.role.is_media:
        return
    split = training_split(feature.splits) or next(iter(feature.splits))
    profile = feature.splits[split]
    classes = label_classes(profile) or {}
    count = sum(hits.count for hits in classes.values())
    if count < _MIN_RECORDS or (profile.kind != "bytes" and len(classes) > _MAX_CLASSES):
        return
    (commonest, most), (rarest, least) = (
        next(iter(classes.items())),
        next(reversed(classes.items())),
    )
    share = most.count / count
    if share < _SKEWED and least.count > most.count * _RAREST_TO_COMMONEST:
        return
    severity: Severity = "warning" if share >= _DOMINANT else "info"
    if len(classes) == 1:
        detail = f"The label {feature.quoted} is always {commonest}."
        advice = "A model cannot learn from one class. Check how it is written, and the split."
    else:
        detail = (
            f"The label {feature.quoted} is {commonest} in {share_text(most.count, count)} of the "
            f"records, and {rarest} in only {counted(least.count, 'record')}."
        )
        advice = (
            "Accuracy will mislead, and a model may ignore rare classes. Use class weights or "
            "resampling, and watch the recall of each class."
        )
    yield from observe(feature, {split: least}, detail, advice, severity)


def label_classes(profile: FeatureProfile, limit: int = 1000) -> dict[str, RecordHits] | None:
    """Each class of a label, as it reads in a message. None if the label is not categorical."""
    counter = (
        profile.strings.values if profile.main_strings and profile.strings else profile.classes
    )
    if counter is None or not counter.exact or counter.distinct > limit:
        return None
    classes = {}
    for value, times, first_id in counter.top(limit):
        if profile.kind == "bytes":
            name = quoted_value(value)
        elif (number := struct.unpack("<d", value)[0]).is_integer():
            name = f"{number:.0f}"
        elif number == number:
            return None
        else:
            continue
        classes[name] = RecordHits(times, [first_id])
    return classes


CHECKS = (Check("label-imbalance", 260, "warning", each_unfiltered_feature(_imbalance)),)
