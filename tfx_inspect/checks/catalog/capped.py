"""A pile of values at the top of a quantity.

Why it hurts: The true values lie higher, by an unknown amount. A model learns the cap as if it were
real, and its error looks smaller than it is.

Example: `price` rises smoothly to 499,900, and is 500,001 in 965 records.

Remedy: Get the true values, or use a loss for censored data. Dropping those records is seldom
right, since it also takes the whole top of the range. The top of a usual scale, such as 1, 10 or
100, is exempt.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.markers import marker_text, numeric_markers, without
from tfx_inspect.checks.common.masks import among_numbers, records_at
from tfx_inspect.checks.common.spikes import SMOOTH
from tfx_inspect.measures.classes import ClassCounts
from tfx_inspect.measures.scan import Scan

_MIN_PILE, _MIN_SHARE = 5, 0.005
# The pile is this many times as common as any of the next few values.
_TIMES, _NEXT = 5, 5
# Shares, percentages, ratings, grades, hours, weeks, days, degrees and bytes.
_TOPS_OF_SCALES = (1, 4, 5, 10, 24, 100, 255, 360, 365)

IN_LABEL = Problem(
    "in-label",
    "warning",
    f"The label's highest value is {_TIMES} times as common as any of the next {_NEXT}, and has "
    f"{_MIN_SHARE:.1%} of the records.",
    "The label {feature} stops at {cap}, which it is in {some}. None of the next {next} values has "
    "more than {most:#record}.",
    "Higher values were probably cut to that limit, so a model will learn to stop there too. Get "
    "the true values, or use a loss for censored data.",
    "keep",
)
IN_INPUT = replace(
    IN_LABEL,
    name="in-input",
    severity="info",
    when="A feature other than the label has such a pile at its highest value.",
    says=IN_LABEL.says.removeprefix("The label "),
    advice="Unless that is the top of its scale, higher values were cut to it. Cut them in the "
    "same way where the model is served.",
)


def find(scan: Scan) -> Iterator[Case]:
    table = scan.features
    points, markers = table.pooled, numeric_markers(table)
    top = points.take(points.size[:, None] - [1, 2])["weight"]
    picked = top[:, 0] >= np.maximum(_TIMES * top[:, 1], _MIN_PILE)
    for feature in table.where(picked & table.is_quantity & (points.size > SMOOTH)):
        assert feature.points
        cap, rest = (
            feature.points.values.item(-1),
            without(feature.points, markers.get(feature, ())),
        )
        pile, most = rest.weights[-1], rest.weights[-1 - _NEXT : -1].max()
        is_natural = cap in (0, *_TOPS_OF_SCALES) or cap in markers.get(feature, ())
        if not is_natural and pile >= max(_TIMES * most, _MIN_SHARE * rest.total):
            yield Case(
                IN_LABEL if feature.is_label and not scan.classes else IN_INPUT,
                feature.name,
                records_at(feature, cap),
                among_numbers(feature.name, [cap]),
                {"next": _NEXT, "most": round(most)},
                {"cap": marker_text(cap)},
            )


CHECK = Check("capped", __doc__, (IN_LABEL, IN_INPUT), find, (ClassCounts,))
