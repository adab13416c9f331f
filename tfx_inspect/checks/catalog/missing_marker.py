"""Stand-ins for a missing value.

Why it hurts: The stand-in is learnt as a real value, and a number such as -999 distorts the
scaling.

Example: `miles` is -999 in 40 records, and otherwise runs from 0 to 30.

Remedy: Make such cells gaps, which is safe unless the value has a meaning. Only a record whose
label has one need go. `NA` among two-letter codes is exempt, and so are 999 among prices such as 9,
49 and 99, and 0 in a feature that is named as a balance, a count, a fee or the like.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.accumulators.hits import combined
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.markers import TYPE_LIMITS, marker_text, numeric_markers
from tfx_inspect.checks.common.masks import among_numbers, among_strings, records_at
from tfx_inspect.checks.common.spikes import filled_gaps, unmeasured_zeros
from tfx_inspect.checks.common.traced import traced
from tfx_inspect.checks.fixes import Fix, gap_among, sql_text
from tfx_inspect.lineage.steps import Fill
from tfx_inspect.measures.classes import ClassCounts
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature

# A smaller marker among class ids is left to `label-out-of-range`.
_STRAY_CLASS = 999

TEXT = Problem(
    "text",
    "warning",
    "A single string is `?`, `NA`, `N/A`, `n/a`, `#N/A`, `NaN`, `nan`, `null`, `NULL`, `\\N`, "
    "`<NA>`, `-999` or `-9999`.",
    "{feature} is {markers} in {some}.",
    "That probably stands for a missing value, but will be learnt as a real one. Leave such cells "
    "empty, or handle them on purpose.",
    fix="make those cells gaps",
)
NUMBER = Problem(
    "number",
    "warning",
    "A code such as -1, -200, 99 or 9999 stands apart from the other values, or does so in another "
    "feature. Or any whole number piles up very far out, or is the limit of its type.",
    "{feature} is {marker} in {some}, {why}.",
    "That probably stands for a missing value, and will distort scaling and the loss. Leave such "
    "cells empty, or replace them before training.",
    fix="make those cells gaps",
)
ZERO = Problem(
    "zero",
    "warning",
    "A smooth quantity thins out well before 0, and is 0 all the same. If the gap is not wide, the "
    "feature must be named as a weight, a price or the like, or two others must have such zeros.",
    "{feature} is 0 in {some}, and otherwise no nearer to it than {nearest}.",
    "If that cannot be, the 0 stands for a value that was not measured, and will be learnt as a "
    "real one. Leave such cells empty.",
    fix="make those cells gaps",
)
FILLED = Problem(
    "filled",
    "warning",
    "The commonest value of a smooth quantity, by far, is the mean of the others.",
    "{feature} is {marker}, the {figure} of its other values, in {some}.",
    "Gaps were probably filled with it, so a model cannot tell them from real values. Keep the "
    "gaps, and fill them in Transform, where serving gets the same and a flag can mark them.",
    fix="make those cells gaps",
)
FILLED_ROUNDLY = replace(
    FILLED,
    name="filled-roundly",
    when="The commonest value is the median or the rounded mean of the others, which some "
    "records have by right.",
    remedy="keep",
    fix="",
)


def find(scan: Scan) -> Iterator[Case]:
    """What Transform fills gaps with is meant, and `transform-gaps` judges it."""
    filled = {feature.name for feature, step in traced(scan) if step.every(Fill)}
    return (case for case in _cases(scan) if case.feature not in filled)


def _cases(scan: Scan) -> Iterator[Case]:
    table = scan.features
    for at in np.flatnonzero(table.has_strings.any(axis=1) & ~table.is_media).tolist():
        if any(each.markers.cases for each in table.strings(at)):
            yield from _text_markers(table[at])
    markers = numeric_markers(table)
    for feature, own in markers.items():
        for marker in own:
            why = (
                "the limit of its type" if marker in TYPE_LIMITS else "apart from its other values"
            )
            if not (feature.is_label and scan.classes and abs(marker) < _STRAY_CLASS):
                yield _number_case(NUMBER, feature, marker, why=why)
    for feature, nearest in unmeasured_zeros(table, markers):
        yield replace(_number_case(ZERO, feature, 0), values={"nearest": nearest})
    for feature, (value, figure) in filled_gaps(table, markers):
        case = _number_case(FILLED, feature, value, figure=figure)
        yield case if figure == "mean" else replace(case, problem=FILLED_ROUNDLY, fix=None)


def _text_markers(feature: ScannedFeature) -> Iterator[Case]:
    strings = feature.strings()
    found = {value for profile in strings.values() for value in profile.markers.cases}
    if all(profile.lengths.maximum == 2 for profile in strings.values()):
        found.discard(b"NA")  # Among two-letter codes it is Namibia, or North America.
    if not found or feature.is_list or feature.sequence:  # In a list of tokens, "?" is a token.
        return
    hits = {
        split: own
        for split, profile in strings.items()
        if (own := combined(h for value, h in profile.markers.cases.items() if value in found))
    }
    mask = among_strings(feature.name, sorted(found))
    fix = gap_among(feature, map(sql_text, sorted(found)))
    yield Case(TEXT, feature.name, hits, mask, values={"markers": sorted(found)}, fix=fix)


def _number_case(problem: Problem, feature: ScannedFeature, marker: float, **figures: str) -> Case:
    hits, mask = records_at(feature, marker), among_numbers(feature.name, [marker])
    values = {"marker": marker_text(marker)}
    return Case(problem, feature.name, hits, mask, figures, values, fix=_as_gaps(feature, marker))


def _as_gaps(feature: ScannedFeature, marker: float) -> Fix | None:
    """A query sees a float32 as it is printed, and a double as it is."""
    text = marker_text(marker)
    is_exact = isinstance(marker, int) or float(text) == marker
    return gap_among(feature, [text] if is_exact else [text, f"{marker:.17e}"])


_PROBLEMS = (TEXT, NUMBER, ZERO, FILLED, FILLED_ROUNDLY)
CHECK = Check("missing-marker", __doc__, _PROBLEMS, find, (ClassCounts,))
