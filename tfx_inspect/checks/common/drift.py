"""Cases of a feature whose distribution has moved, from training's.

They cover values, gaps, NaN, the bytes of strings and the sides of images. New categories count if
training has at most 1,000 and saw each five times. If it has rarer ones, there must be three times
as many new values as those predict, and ten more.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.checks.common.comparison import MIN_DISTANCE, Shift, shifts
from tfx_inspect.checks.common.distributions import (
    COMMON_VALUES,
    MIN_COUNT,
    Distribution,
    Numbers,
    distribution_of,
)
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.util.names import named_like_a_time


class DriftProblems(NamedTuple):
    """The ways in which a distribution can move. The last two are grouped as one."""

    gaps: Problem
    nan: Problem
    numbers: Problem
    categories: Problem


def drift_problems(there: str, advice: str) -> DriftProblems:
    """`there` is the template of the other side's name."""

    def problem(name: str, when: str, says: str) -> Problem:
        return Problem(name, "warning", when, says.replace("THERE", there), advice, "none")

    shares = "{after:%} of {split}, against {before:%} in THERE"
    moved = "A feature's values differ from training's. For one named like a time, that is a note."
    return DriftProblems(
        problem(
            "gaps",
            "The share of gaps differs from training's.",
            f"{{feature}} is {{state}} {shares}.",
        ),
        problem(
            "nan", "The share of NaN differs from training's.", f"{{feature}} is NaN in {shares}."
        ),
        problem(
            "values",
            moved,
            "{feature} has {what} {mean} and deviation {deviation} in {split}, against {old_mean} "
            "and {old_deviation} in THERE (distance {distance:.2f}).",
        ),
        problem(
            "values", moved, f"{{feature}} is {{value}} in {shares} (distance {{distance:.2f}})."
        ),
    )


def drift_from(
    before: Distribution, feature: ScannedFeature, split: str, problems: DriftProblems
) -> Case | None:
    """How a split differs from another distribution, in the first measure that has drifted."""
    profile, after = feature.splits[split], distribution_of(feature, split)
    shift = next((each for each in shifts(before, after, feature.is_id) if each.is_drift), None)
    if shift is None:
        return None
    if shift.measure == "missing":
        return _gaps_case(problems.gaps, feature, split, before, after)
    if shift.measure == "NaN":
        more = profile.main_numbers if shift.after > shift.before else None
        hits = more.non_finite if more else profile.present
        figures = {"before": shift.before, "after": shift.after}
        return Case(problems.nan, feature.name, {split: hits}, figures=figures)
    if isinstance(shift.before, Numbers):
        case = _moved_numbers(problems.numbers, profile, split, shift)
    else:
        case = _moved_categories(problems.categories, profile, split, shift)
    return replace(case, severity="info") if named_like_a_time(feature.name) else case


def _gaps_case(
    problem: Problem,
    feature: ScannedFeature,
    split: str,
    before: Distribution,
    after: Distribution,
) -> Case:
    """CsvExampleGen writes an empty cell as an empty list, so that is told apart from absence."""
    profile = feature.splits[split]
    absent = [side.absent / side.records for side in (before, after)]
    empty = [(side.empty or 0) / side.records for side in (before, after)]
    if before.empty is not None and abs(empty[1] - empty[0]) > abs(absent[1] - absent[0]):
        figures = {"state": "empty in", "before": empty[0], "after": empty[1]}
        hits = RecordHits(profile.empty_records, profile.empty.ids) if empty[1] > empty[0] else None
    else:
        figures = {"state": "in", "before": 1 - absent[0], "after": 1 - absent[1]}
        hits = profile.lacking if absent[1] > absent[0] else None
    hits = hits or RecordHits(profile.present.count)
    return Case(problem, feature.name, {split: hits}, figures=figures)


def _moved_numbers(problem: Problem, profile: FeatureProfile, split: str, shift: Shift) -> Case:
    before, after = shift.before, shift.after
    what = {"values": "mean", "bytes": "mean size"}.get(shift.measure, f"mean {shift.measure}")
    lengths = profile.strings.lengths if profile.strings else None
    numbers = {"values": profile.main_numbers, "bytes": lengths}.get(shift.measure)
    far = numbers and (numbers.highest if after.mean > before.mean else numbers.lowest)
    hits = RecordHits(profile.present.count, far.records.ids if far else profile.present.ids)
    moments = map(float, (after.mean, after.deviation, before.mean, before.deviation))
    values = dict(zip(("mean", "deviation", "old_mean", "old_deviation"), moments, strict=True))
    figures = {"what": what, "distance": shift.distance}
    return Case(problem, profile.name, {split: hits}, None, figures, values)


def _moved_categories(problem: Problem, profile: FeatureProfile, split: str, shift: Shift) -> Case:
    """It names the value that rose most, since that one has records to show."""
    rise = {value: shift.after[value] - share for value, share in shift.before.items()}
    value = max(rise, key=lambda value: (rise[value] > 0, abs(rise[value])))
    top = profile.strings.values.top(COMMON_VALUES) if profile.strings else []
    ids = [row.first_id for row in top if row.value == value.encode()]
    figures = {
        "before": shift.before[value],
        "after": shift.after[value],
        "distance": shift.distance,
    }
    hits = {split: RecordHits(profile.present.count, ids)}
    return Case(problem, profile.name, hits, None, figures, {"value": value.encode()})


def may_have_drifted(table: FeatureTable, train: int) -> np.ndarray:
    """Marks what is worth comparing with training, by feature and split.

    Only plain numbers and categories are ever ruled out.
    """
    numbers = table.numbers
    shares = (
        1 - (table.present - table.empty) / table.records,
        numbers.nan / np.maximum(table.values, 1),
    )
    distances = [np.abs(each - each[:, [train]]) for each in shares]
    distances.append(numbers.distributions.distance(numbers.distributions[:, [train]]))
    picked = np.max(distances, axis=0) > MIN_DISTANCE - 1e-9
    picked |= (table.is_label | table.is_recognised | table.has_role("binary"))[:, None]
    for at in np.flatnonzero(table.has_strings[:, train]).tolist():
        before = table[at].splits[table.splits[train]].strings.values
        picked[at, table.has_strings[at]] |= [
            not table.roles[at].is_categorical or _may_differ(before, each.values)
            for each in table.strings(at)
        ]
    picked[:, train] = False
    return picked


def _may_differ(before: ValueCounter, after: ValueCounter) -> bool:
    """Whether there are new categories, or the common ones may have moved by MIN_DISTANCE."""
    if not (before.exact and after.exact and before.total and after.total):
        return True
    if max(before.counts.max(), after.counts.max()) < MIN_COUNT:
        return False
    theirs = before.counts_in(after)
    new = after.total - theirs.sum()
    if new and (before.counts < MIN_COUNT).sum() <= before.distinct / 2:
        return True
    floor, own_floor = (
        max(MIN_COUNT, np.sort(c.counts)[-COMMON_VALUES:][0]) for c in (before, after)
    )
    is_compared = (before.counts >= floor) | (theirs >= own_floor)
    moves = (theirs / after.total - before.counts / before.total)[is_compared]
    unseen = min(new, after.counts[after.counts >= own_floor].sum()) / after.total
    return max(moves[moves > 0].sum() + unseen, -moves[moves < 0].sum()) > MIN_DISTANCE - 1e-9
