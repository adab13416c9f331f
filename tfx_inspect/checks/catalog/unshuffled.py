"""Training data in order of its label.

Why it hurts: A shuffle buffer mixes only nearby records, so each batch has few classes and the
model forgets the others.

Example: Each class's folder became one shard, so the label changes 3 times in 400 records.

Remedy: Shuffle across all files, unless it is a time series whose order the model needs.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.label_order import CLUMPED, LabelOrder
from tfx_inspect.checks.common.scopes import (
    combined_scope,
    resting_on_label,
    unless_filtered,
    with_label,
)
from tfx_inspect.checks.fixes import Fix
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.classes import FEW_CLASSES, ClassCounts
from tfx_inspect.measures.scan import Scan
from tfx_inspect.sources.split_names import is_split_word
from tfx_inspect.util.printing import counted

# Clumping runs from 0, as after a shuffle, to 1, where the label never changes.
_SORTED, _LONG_CLUMPS = 0.8, 0.15
# With many classes clumping stays low, but neighbours agree this many times too often.
_TIMES_CHANCE = 3
_MIN_CHANGES = 20
_MONOTONIC = 0.98
# An amount is all but sorted if its steps are this share of what a shuffle gives.
_SMALL_STEPS = 0.2

ORDERED = Problem(
    "ordered",
    "warning",
    "Training data is sorted or clumped by its label, within files or by file.",
    "{subject} {how} by the label {feature}: {evidence}.",
    "A shuffle buffer mixes only nearby records, so batches will not be fair samples. Shuffle "
    "before writing, across all files.",
    "none",
    fix="shuffle",
)
SHORT_CLUMPS = replace(
    ORDERED,
    name="short-clumps",
    severity="info",
    when="Clumps of one label are short, or the label is an amount that is not sorted.",
)


@unless_filtered
@resting_on_label
def find(scan: Scan) -> Iterator[Case]:
    split = scan.main_split
    order = scan.measured(LabelOrder)[split]
    if found := _amounts_in_order(scan, order) or _clumps(scan, order):
        problem, how, evidence = found
        subject = f"{quoted_list([split])} is" if len(scan.splits) > 1 else "The records are"
        hits = RecordHits(order.neighbours.count, order.neighbours.changes.ids)
        figures = {"subject": subject, "how": how, "evidence": evidence}
        fix = Fix(arguments={"shuffle": True})
        yield Case(problem, scan.config.label, {split: hits}, figures=figures, fix=fix)


def _amounts_in_order(scan: Scan, order: LabelOrder) -> tuple[Problem, str, str] | None:
    """Whole numbers from near 0 may be class ids or an amount. Steps tell the order of both."""
    neighbours = order.neighbours
    changes = neighbours.count - 1 - neighbours.repeats
    is_varied = not scan.classes or len(scan.classes.totals) > FEW_CLASSES
    if not is_varied or (scan.label and scan.label.strings()) or changes < _MIN_CHANGES:
        return None
    if abs(neighbours.rises / changes - 0.5) >= _MONOTONIC - 0.5:
        direction = "rises" if 2 * neighbours.rises > changes else "falls"
        return ORDERED, "sorted", f"it all but always {direction}"
    if (step := neighbours.relative_step()) <= _SMALL_STEPS:
        return (
            ORDERED,
            "ordered",
            f"neighbours differ {1 / step:,.0f} times less than after a shuffle",
        )
    return None


def _clumps(scan: Scan, order: LabelOrder) -> tuple[Problem, str, str] | None:
    (near, near_times), (far, far_times) = order.clumping(), order.clumping(far=True)
    is_wide = min(near, far) >= _LONG_CLUMPS or min(near_times, far_times) >= _TIMES_CHANCE
    if near < CLUMPED and not is_wide:
        return None
    neighbours = order.neighbours
    changes = neighbours.count - 1 - neighbours.repeats
    is_sorted = changes < 2 * len(neighbours.values.points().values) and near >= _SORTED
    evidence = (
        f"it changes {counted(changes, 'time')} in {counted(neighbours.count, 'record')}, where "
        f"shuffled data would change about {round(changes / (1 - near)) if near < 1 else 0:,} times"
    )
    # Any shuffle buffer breaks up short clumps, and neighbouring amounts are often alike.
    is_long = near >= _SORTED or far >= _LONG_CLUMPS or far_times >= _TIMES_CHANCE
    problem = ORDERED if is_long and scan.classes else SHORT_CLUMPS
    return problem, "sorted" if is_sorted else "clumped", evidence


def scope(scan: Scan) -> Scope:
    is_held_out = scan.splits and not scan.training and is_split_word(scan.main_split)
    return combined_scope(
        with_label(scan), skipped("No split is for training.") if is_held_out else Scope()
    )


CHECK = Check(
    "unshuffled", __doc__, (ORDERED, SHORT_CLUMPS), find, (LabelOrder, ClassCounts), scope
)
