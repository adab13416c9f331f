"""One class that swamps the others.

Why it hurts: Accuracy misleads, and a model can score well by ignoring the rare classes.

Example: `fraud` is 0 in 99.6% of the training records.

Remedy: Use class weights or resampling, and watch the recall of each class. The count is that of
the rarest class.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.accumulators.hits import RecordHits, combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.scopes import (
    combined_scope,
    resting_on_label,
    unless_filtered,
    with_classes,
)
from tfx_inspect.measures.classes import FEW_CLASSES, ClassCounts, ClassValue
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature

_MIN_RECORDS = 50
_SKEWED, _DOMINANT = 0.85, 0.95
_RAREST_TO_COMMONEST = 1 / 100
_FEW_POSITIVES, _NAMED = 5, 5

DOMINANT = Problem(
    "dominant",
    "warning",
    f"One class has 95% of at least {_MIN_RECORDS} training records.",
    "The label {feature} is {commonest} in {share:%} of the records, and {rarest} in only "
    "{records}.",
    "Accuracy will mislead, and a model may ignore rare classes. Use class weights or resampling, "
    "and watch the recall of each class.",
    "none",
)
SKEWED = replace(
    DOMINANT,
    name="skewed",
    severity="info",
    when="One class has 85%, or the rarest has 1% of the commonest's count.",
)
ONE_CLASS = Problem(
    "one-class",
    "warning",
    "Training has only one class.",
    "The label {feature} is always {commonest}.",
    "A model cannot learn from one class. Check how it is written, and the split.",
    "none",
)
_OF_CLASSES = "Of the {classes} classes of the multi-hot label {feature}, {some_classes} "
CONSTANT_CLASS = Problem(
    "constant-class",
    "info",
    "A class of a multi-hot label is 0 in every training record, or 1.",
    _OF_CLASSES + "{some_classes:is|are} the same in all {records} of training: {names}.",
    "A model learns nothing about such a class. Unless its place is spare, check how the label is "
    "written.",
    "none",
)
RARE_CLASS = Problem(
    "rare-class",
    "info",
    f"A class of a multi-hot label is 1 in fewer than {_FEW_POSITIVES} training records.",
    _OF_CLASSES
    + f"{{some_classes:is|are}} 1 in fewer than {_FEW_POSITIVES} training records: {{names}}.",
    "That is too few to learn from. Get more such records, or merge the class with another.",
    "none",
)


@unless_filtered
@resting_on_label
def find(scan: Scan) -> Iterator[Case]:
    label, known = scan.label, scan.classes
    assert label and known
    split = scan.training or next(iter(label.splits))
    classes = known.splits.get(split, {})
    if label.is_multi_hot:
        yield from _of_each_class(label, split, classes)
        return
    count = combined(classes.values()).count
    if count < _MIN_RECORDS or (label.numbers() and len(classes) > FEW_CLASSES):
        return
    commonest, rarest = next(iter(classes)), next(reversed(classes))
    most, least = classes[commonest].count, classes[rarest].count
    if most >= _SKEWED * count or least <= most * _RAREST_TO_COMMONEST:
        problem = ONE_CLASS if most == count else DOMINANT if most >= _DOMINANT * count else SKEWED
        values = {"commonest": label.named(commonest), "rarest": label.named(rarest)}
        yield Case(
            problem, label.name, {split: classes[rarest]}, None, {"share": most / count}, values
        )


def _of_each_class(
    label: ScannedFeature, split: str, classes: dict[ClassValue, RecordHits]
) -> Iterator[Case]:
    profile = label.splits[split]
    counts = [classes.get(at, RecordHits()).count for at in range(profile.shape.longest)]
    records, hits = profile.present.count, {split: profile.present}
    if records < _MIN_RECORDS:
        return
    constant = [at for at, count in enumerate(counts) if count in (0, records)]
    rare = [at for at, count in enumerate(counts) if 0 < count < _FEW_POSITIVES]
    for problem, places in ((CONSTANT_CLASS, constant), (RARE_CLASS, rare)):
        if places:
            names = ", ".join(map(label.named, places[:_NAMED])) + " and more" * (
                len(places) > _NAMED
            )
            figures = {"some_classes": len(places), "classes": len(counts)}
            yield Case(problem, label.name, hits, None, figures, {"names": names})


def scope(scan: Scan) -> Scope:
    is_varied = scan.classes and len(scan.classes.totals) > 1
    is_list = scan.label and scan.label.is_list and is_varied
    is_list = is_list and not (scan.config.one_hot or scan.config.multi_hot)
    return combined_scope(
        with_classes(scan), skipped("The label is a list.") if is_list else Scope()
    )


_PROBLEMS = (DOMINANT, ONE_CLASS, SKEWED, CONSTANT_CLASS, RARE_CLASS)
CHECK = Check("label-imbalance", __doc__, _PROBLEMS, find, (ClassCounts,), scope)
