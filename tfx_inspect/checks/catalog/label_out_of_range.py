"""Labels far from the class ids.

Why it hurts: A sparse loss fails on such a label on a CPU, and is NaN on a GPU.

Example: 498 labels run from 0 to 9, one is 255, and one is -1.

Remedy: Drop those records, which is safe where the value stands for an unknown class, or give them
the next free id. Classes that start at 1, or are -1 and 1, need only be renumbered, and so
do the model's outputs where it is served.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, uncounted
from tfx_inspect.checks.common.masks import among_numbers
from tfx_inspect.checks.common.scopes import with_classes
from tfx_inspect.checks.common.traits import measured_range, trait_case
from tfx_inspect.checks.fixes import Fix, Rewrite, Stage, is_cell
from tfx_inspect.first_look.one_hot import all_zeros
from tfx_inspect.measures.classes import ClassCounts, Classes
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.results.finding import Severity
from tfx_inspect.roles.tokens.padding import IGNORE_INDEX
from tfx_inspect.sources.split_names import training_split

# Labels outside the run of class ids are a mistake up to this share. More are a class of their own.
_FEW = 0.05
_MARKER_GAP = 50  # But one or two values that lie so far out, as 99 or 255 do, never are.
_MIN_IN_RANGE = 20

_RUN = "The label {feature} runs from {first} to {last}"
STRAY = Problem(
    "stray",
    "warning",
    "A few labels are negative or far from the run of ids, or up to half have a value such as 255.",
    _RUN + ", but is {odd} in {some}.",
    "A sparse loss fails on such a label on a CPU, and is NaN on a GPU. It probably stands for an "
    "unknown class: drop those records, or give them the next free id.",
)
UNLISTED = Problem(
    "unlisted",
    "warning",
    "An id is not among the class names.",
    "{feature} is {odd} in {some}, which {origin} lacks: it has {ids} ids, from {first} to {last}.",
    "A model with an output for each listed class fails on such a label. Correct the list, or drop "
    "those records.",
)
NO_CLASS = Problem(
    "no-class",
    "warning",
    "A one-hot label is all zeros.",
    "The label {feature} is one-hot, but all zeros in {some}.",
    "A softmax loss learns nothing from them. tf.one_hot gives zeros for an id that is negative or "
    "not below its depth, as when ids start at 1. Unless they stand for a class of their own, "
    "correct or drop them.",
)
UNLABELLED = Problem(
    "unlabelled",
    "info",
    "A split is all -1. For training, that is a warning.",
    _RUN + ", but is -1 in all of {split}.",
    "That marks a split with no labels. Compute no metric on it.",
    "none",
)
FROM_ONE = Problem(
    "from-one",
    "info",
    "The classes are 1, 2 and so on, with no 0.",
    "The {classes} classes of the label {feature} start at 1, so a softmax with {classes} outputs "
    "fails on the last one's {records}.",
    "Subtract 1, or give the model one more output. An amount, such as a rating, needs neither.",
    "none",
    fix="count from 0",
)
SIGNED = Problem(
    "signed",
    "info",
    "The classes are -1 and 1.",
    "The label {feature} has two classes, and the first is negative, in {some}.",
    "A hinge loss takes that, but cross-entropy needs 0 and 1.",
    "none",
    fix="make them 0 and 1",
)


def find(scan: Scan) -> Iterator[Case]:
    if _with_class_ids(scan).applies and (label := scan.label) and (classes := scan.classes):
        yield from _no_class(label, classes) if label.is_one_hot else _strays(scan, label, classes)
        yield from _shifted(label, classes)
    yield from (case for feature in _listed(scan) for case in _unlisted(feature))


def _strays(scan: Scan, label: ScannedFeature, classes: Classes) -> Iterator[Case]:
    unlabelled = [split for split, own in classes.splits.items() if set(own) == {-1}]
    labelled = [split for split in classes.splits if split not in unlabelled]
    counts = Counter[int]()
    for split in labelled:
        counts.update({int(value): hits.count for value, hits in classes.splits[split].items()})
    if label.is_list:
        counts.pop(IGNORE_INDEX, None)
    if (run := _run_of_ids(counts, label.is_list)) is None:
        return
    odd = [value for value, _ in counts.most_common() if value not in run]
    if label.role.class_list:  # Then the list says which of the others are ids.
        odd = [value for value in odd if value < 0]
    ends = {"first": run.start, "last": run[-1]}
    hits = {split: label.splits[split].present for split in unlabelled}
    severity: Severity | None = "warning" if scan.training in unlabelled else None
    yield Case(UNLABELLED, label.name, hits, values=ends, severity=severity)
    if odd:
        mask = among_numbers(label.name, odd)
        yield Case(STRAY, label.name, uncounted(labelled), mask, values=ends | {"odd": odd})


def _shifted(label: ScannedFeature, classes: Classes) -> Iterator[Case]:
    """Labels that are sound, but not the ids from 0 that the usual losses take."""
    ids = sorted(map(int, classes.totals))
    is_plain = is_cell(label) and not label.role.class_list
    if not is_plain or len(ids) < 2 or classes.totals.total() < _MIN_IN_RANGE * len(ids) / 2:
        return
    if ids == [-1, 1] and all(1 in own for own in classes.splits.values()):
        problem, odd, rewrite = SIGNED, -1, Rewrite(Stage.VALUE, "(", " + 1) // 2")
    elif ids == list(range(1, len(ids) + 1)):
        problem, odd, rewrite = FROM_ONE, ids[-1], Rewrite(Stage.VALUE, "", " - 1")
    else:
        return
    hits = {split: own[odd] for split, own in classes.splits.items() if odd in own}
    yield Case(problem, label.name, hits, figures={"classes": len(ids)}, fix=Fix((rewrite,)))


def _no_class(label: ScannedFeature, classes: Classes) -> Iterator[Case]:
    """A split that is all zeros has no labels, which only training must not."""
    if classes.totals.total() < sum(profile.present.count for profile in label.splits.values()):
        splits = [
            split for split in label.splits if split in classes.splits or training_split([split])
        ]
        mask = Filter(partial(_has_only_zeros, label.name), features=[label.name])
        yield Case(NO_CLASS, label.name, uncounted(splits), mask)


def _unlisted(feature: ScannedFeature) -> Iterator[Case]:
    if (listed := feature.role.class_list) and (ends := measured_range(feature, "unnamed")):
        odd, ids = ends[0] if ends[0] == ends[1] else f"from {ends[0]} to {ends[1]}", listed.names
        figures = {"origin": listed.origin, "ids": len(ids)}
        values = {"odd": odd, "first": min(ids), "last": max(ids)}
        yield trait_case(UNLISTED, feature, ("unnamed", None), figures=figures, values=values)


def _run_of_ids(counts: dict[int, int], is_list: bool) -> range | None:
    """The class ids, if the values are such a run with a few exceptions at most.

    The tail of a count thins out by degrees. So a gap ends the run only if it is longer than the
    run itself, or if the id before it is as common as the others.
    """
    values = sorted(value for value in counts if value >= 0)
    if len(values) < 2 or values[0] > 1:
        return None
    end, inside = 1, counts[values[0]]
    while end < len(values):
        last, gap = values[end - 1], values[end] - values[end - 1] - 1
        is_common = counts[last] >= max(_MIN_IN_RANGE, inside / end / 4)
        is_far = gap >= 2 if is_common else gap > max(10, 2 * last) and end >= 2
        is_marker = len(values) - end <= 2 <= end and gap > max(_MARKER_GAP, 5 * last)
        beyond = sum(counts[value] for value in values[end:]) if is_far else 0
        if is_far and beyond <= max(1, inside if is_marker else _FEW * inside):
            break
        inside, end = inside + counts[values[end]], end + 1
    if inside < _MIN_IN_RANGE or not 2 <= end >= values[end - 1] / 2:
        return None
    negative = [count for value, count in counts.items() if value < 0]
    is_few = sum(negative) <= max(1, _FEW * inside) and 3 * sum(negative) <= counts[values[0]]
    # Beside three ids or more, one negative value is no class, however common. But it pads lists.
    is_marker = len(negative) == 1 and end >= 3 and not is_list
    if negative and not is_few and not is_marker:
        return None
    return range(values[0], values[end - 1] + 1)


def _has_only_zeros(name: str, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_for((name, False)):
        if column.kind in ("int", "float"):
            mask[column.rows[all_zeros(column)]] = True
    return mask


def _listed(scan: Scan) -> list[ScannedFeature]:
    """The features of ids whose classes a list names."""
    table = scan.features
    return table.where(table.by_role(lambda role: role.class_list and role.name == "number"))


def _with_class_ids(scan: Scan) -> Scope:
    if not (scope := with_classes(scan)).applies or not (label := scan.label):
        return scope
    if not label.is_label:
        return skipped("The label is a weak guess.")
    if label.is_multi_hot:
        return skipped("The label is multi-hot.")
    return skipped("The label is text.") if label.strings() else scope


def scope(scan: Scan) -> Scope:
    return Scope() if _listed(scan) else _with_class_ids(scan)


_PROBLEMS = (STRAY, UNLISTED, NO_CLASS, UNLABELLED, FROM_ONE, SIGNED)
CHECK = Check("label-out-of-range", __doc__, _PROBLEMS, find, (ClassCounts, Extra.ROLES), scope)
