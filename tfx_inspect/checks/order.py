"""Checks that training data is shuffled, going by how often neighbours share their label."""

from __future__ import annotations

import math
from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Observation, observe, unless_filtered
from tfx_inspect.checks.scope import Scope, combined_scope, skipped, with_label
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.classes import FEW_CLASSES
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.adjacent import FAR, Adjacency
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.split_names import is_split_word
from tfx_inspect.util.printing import counted

# Clumping runs from 0, as after a shuffle, to 1, where the label never changes.
SORTED, CLUMPED, _LONG_CLUMPS = 0.8, 0.5, 0.15
# With many classes clumping stays low, but neighbours agree this many times too often.
_TIMES_CHANCE = 3
_DEVIATIONS = 5
_MIN_CHANGES = 12
_MONOTONIC = 0.98
# An amount is all but sorted if its steps are this share of what a shuffle gives.
_SMALL_STEPS = 0.2


def clumping(order: Adjacency, far: bool = False) -> tuple[float, float]:
    """Cohen's kappa for neighbours, and their agreement over chance's. Both 0 if it may be chance.

    The variance is that of the runs test, for any number of classes.
    """
    pairs, repeats = (
        (order.count - FAR, order.far_repeats) if far else (order.count - 1, order.repeats)
    )
    if pairs <= 0:
        return 0, 0
    shares = order.values.points().weights / order.count
    squares, cubes = float((shares**2).sum()), float((shares**3).sum())
    chance = max((squares * order.count - 1) / (order.count - 1), 1 / pairs)
    deviation = math.sqrt(pairs * max(squares - 2 * cubes + squares**2, 0))
    if (
        pairs * (1 - chance) < _MIN_CHANGES
        or repeats - pairs * chance <= _DEVIATIONS * deviation + 2
    ):
        return 0, 0
    return (repeats / pairs - chance) / (1 - chance), repeats / pairs / chance


def _unshuffled(scan: Scan) -> Iterator[Observation]:
    label, split = scan.label, scan.main_split
    profile = scan.splits[split].label
    assert label and profile
    order = profile.order
    changes = order.count - 1 - order.repeats
    (near, near_times), (far, far_times) = clumping(order), clumping(order, far=True)
    severity: Severity = "warning"
    # Many whole numbers from near 0 may be class ids or an amount. Steps tell the order of both.
    is_varied = not scan.classes or len(scan.classes.totals) > FEW_CLASSES
    is_amount = is_varied and not label.strings() and changes >= 20
    if is_amount and abs(order.rises / changes - 0.5) >= _MONOTONIC - 0.5:
        how = "sorted"
        figures = f"it all but always {'rises' if 2 * order.rises > changes else 'falls'}"
    elif is_amount and (step := order.relative_step()) <= _SMALL_STEPS:
        how, figures = (
            "ordered",
            f"neighbours differ {1 / step:,.0f} times less than after a shuffle",
        )
    elif (
        near >= CLUMPED
        or min(near, far) >= _LONG_CLUMPS
        or min(near_times, far_times) >= _TIMES_CHANCE
    ):
        is_sorted = changes < 2 * len(order.values.points().values) and near >= SORTED
        how = "sorted" if is_sorted else "clumped"
        expected = round(changes / (1 - near)) if near < 1 else 0
        figures = (
            f"it changes {counted(changes, 'time')} in {counted(order.count, 'record')}, where "
            f"shuffled data would change about {expected:,} times"
        )
        # Any shuffle buffer breaks up short clumps, and neighbouring amounts are often alike.
        is_long = near >= SORTED or far >= _LONG_CLUMPS or far_times >= _TIMES_CHANCE
        severity = "warning" if is_long and scan.classes else "info"
    else:
        return
    where = f"{quoted_list([split])} is" if len(scan.splits) > 1 else "The records are"
    advice = (
        "A shuffle buffer mixes only nearby records, so batches will not be fair samples. Shuffle "
        "before writing, across all files."
    )
    cases = {split: RecordHits(order.count, order.changes.ids)}
    detail = f"{where} {how} by the label {label.quoted}: {figures}."
    yield from observe(label, cases, detail, advice, severity)


def _with_training_data(scan: Scan) -> Scope:
    is_held_out = scan.splits and not scan.training and is_split_word(scan.main_split)
    return combined_scope(
        with_label(scan), skipped("No split is for training.") if is_held_out else Scope()
    )


CHECKS = (
    Check(
        "unshuffled",
        194,
        "warning",
        "Training data in order of its label",
        unless_filtered(_unshuffled),
        scope=_with_training_data,
        blames=False,
    ),
)
