"""One class that swamps the others.

Why it hurts: Accuracy misleads, and a model can score well by ignoring the rare classes.

Example: `fraud` is 0 in 99.6% of the training records.

Remedy: Use class weights or resampling, and watch the recall of each class. The count is that of
the rarest class.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.accumulators.hits import combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.scopes import combined_scope, unless_filtered, with_classes
from tfx_inspect.measures.classes import FEW_CLASSES, ClassCounts
from tfx_inspect.measures.scan import Scan

_MIN_RECORDS = 50
_SKEWED, _DOMINANT = 0.85, 0.95
_RAREST_TO_COMMONEST = 1 / 100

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


@unless_filtered
def find(scan: Scan) -> Iterator[Case]:
    label, known = scan.label, scan.classes
    assert label and known
    split = scan.training or next(iter(label.splits))
    classes = known.splits.get(split, {})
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


def scope(scan: Scan) -> Scope:
    is_varied = scan.classes and len(scan.classes.totals) > 1
    is_list = scan.label and scan.label.is_list and not scan.label.is_one_hot and is_varied
    return combined_scope(
        with_classes(scan), skipped("The label is a list.") if is_list else Scope()
    )


CHECK = Check(
    "label-imbalance", __doc__, (DOMINANT, ONE_CLASS, SKEWED), find, (ClassCounts,), scope
)
