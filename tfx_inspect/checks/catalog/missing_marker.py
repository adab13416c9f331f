"""Stand-ins for a missing value.

Why it hurts: The stand-in is learnt as a real value, and a number such as -999 distorts the
scaling.

Example: `miles` is -999 in 40 records, and otherwise runs from 0 to 30.

Remedy: Make such cells gaps, which is safe unless the value has a meaning. Only a record whose
label has one need go. `NA` among two-letter codes is exempt, and so is 999 among prices such as 9,
49 and 99.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfx_inspect.accumulators.hits import combined
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.markers import TYPE_LIMITS, may_have_markers, numeric_markers
from tfx_inspect.checks.common.masks import among_numbers, among_strings
from tfx_inspect.checks.fixes import gap_among, sql_text
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.printing import float_text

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
    "The lowest or highest number is a run of nines, from 999 to 9999999 with either sign, that "
    "stands well apart. Or it is the limit of float32, int32 or int64.",
    "{feature} is {marker} in {some}, {why}.",
    "That probably stands for a missing value, and will distort scaling and the loss. Leave such "
    "cells empty, or replace them before training.",
    fix="make those cells gaps",
)


def find(scan: Scan) -> Iterator[Case]:
    table = scan.features
    picked = may_have_markers(table)
    for at in np.flatnonzero(table.has_strings.any(axis=1)).tolist():
        picked[at] |= any(each.markers.cases for each in table.strings(at))
    for feature in table.where(picked & ~table.is_media):
        yield from _text_markers(feature)
        yield from (_number_case(feature, marker) for marker in numeric_markers(feature))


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


def _number_case(feature: ScannedFeature, marker: float) -> Case:
    hits = {
        split: extreme.records
        for split, numbers in feature.numbers().items()
        for extreme in (numbers.lowest, numbers.highest)
        if extreme and extreme.value == marker
    }
    text = str(marker) if isinstance(marker, int) else float_text(marker).removesuffix(".0")
    why = "the limit of its type" if marker in TYPE_LIMITS else "far from its other values"
    mask = among_numbers(feature.name, [marker])
    # A query sees a float32 as it is printed, and a double as it is.
    is_exact = isinstance(marker, int) or float(text) == marker
    fix = gap_among(feature, [text] if is_exact else [text, f"{marker:.17e}"])
    return Case(NUMBER, feature.name, hits, mask, {"why": why}, {"marker": text}, fix=fix)


CHECK = Check("missing-marker", __doc__, (TEXT, NUMBER), find)
