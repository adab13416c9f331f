"""Class labels that Transform scales, or leaves as strings.

Why it hurts: A loss for classes takes the ids 0, 1 and so on. With -0.98 and 1.02 it fails, or
falls without end.

Example: `preprocessing_fn` scales every number, and the label is among them.

Remedy: Pass the label on as it is. If it is a string, make ids of it with a vocabulary.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Problem, Scope
from tfx_inspect.checks.common.scopes import resting_on_label, with_label
from tfx_inspect.checks.common.traced import raw_behind, traced_case, transform_check, with_lineage
from tfx_inspect.lineage.steps import Lookup, Scale, Step
from tfx_inspect.measures.classes import FEW_CLASSES
from tfx_inspect.measures.scan import Scan

_MAX_CLASSES = 100

SCALED = Problem(
    "scaled",
    "warning",
    "The raw label has two values, is a string or counts from 0, and is now no whole number.",
    "The label {feature} is scaled, so the {classes} classes of {raw:q} have become {values}.",
    "A loss for classes takes 0, 1 and so on, and will fail on these or learn nonsense. In "
    "preprocessing_fn, leave the label out of the scaling.",
    "none",
)
SCALED_AMOUNT = replace(
    SCALED,
    name="scaled-levels",
    severity="info",
    when="The raw label has a few whole values, as a rating has, and is now no whole number.",
    advice="That is right for an amount. If they are classes, their loss will not take them: leave "
    "the label out of the scaling in preprocessing_fn.",
)
STRING = Problem(
    "string",
    "info",
    "The label is still a string.",
    "The label {feature} is still a string, as {raw:q} is.",
    "A loss will not take it, unless the model looks it up itself. In preprocessing_fn, make ids "
    "of it with tft.compute_and_apply_vocabulary.",
    "none",
)


@resting_on_label
def find(scan: Scan) -> Iterator[Case]:
    assert scan.label and scan.lineage
    label, step = scan.label, scan.lineage.graph.step_of(scan.label.name)
    if step and label.strings() and label.role.is_categorical:
        yield traced_case(scan, STRING, label, step)
    elif step and (points := label.points) and 2 <= len(points.values) <= _MAX_CLASSES:
        is_whole = bool((points.values % 1 == 0).all() and points.values[0] >= 0)
        if not is_whole and (problem := _of_scaling(scan, step, len(points.values))):
            yield traced_case(
                scan,
                problem,
                label,
                step,
                figures={"classes": len(points.values)},
                values={"values": points.values.tolist()},
                explains=("label-out-of-range",),
            )


def _of_scaling(scan: Scan, last: Step, classes: int) -> Problem | None:
    for step in last.every(Scale)[:1]:
        if isinstance(step.inputs[0], Lookup):
            return SCALED if step.learnt else None
        raw = raw_behind(scan, step.inputs[0])
        if not (raw and raw.points and step.learnt) or (raw.points.values % 1).any():
            return None
        if classes == 2 or (
            classes <= FEW_CLASSES and raw.points.values[[0, -1]].tolist() == [0, classes - 1]
        ):
            return SCALED
        return SCALED_AMOUNT if classes <= FEW_CLASSES else None
    return None


def scope(scan: Scan) -> Scope:
    return with_label(scan) if (found := with_lineage(scan)).applies else found


CHECK = transform_check("transform-label", __doc__, (SCALED, SCALED_AMOUNT, STRING), find, scope)
