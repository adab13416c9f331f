"""Boxes that are inverted, empty or outside.

Why it hurts: Such a box makes the loss NaN, trips an assertion, or teaches the wrong place.

Example: A width was written as a right edge, so the box ends before it starts.

Remedy: Mend the coordinates: a box that only passes the edge needs clipping. Dropping also loses
the image's sound boxes. A finding is filed under the image's feature, or under the first coordinate
if the records only name their images. If the order of the coordinates is a guess, none is an error.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.images import as_value, fault_cases
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.results.finding import Severity
from tfx_inspect.roles.image.box_faults import BOX_FAULTS, BoxProfile
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.profile import ImageProfile


def _problem(name: str, severity: Severity, when: str, fault: ImageFault, advice: str) -> Any:
    says = f"{{feature}} has {BOX_FAULTS[fault]} in {{records}}: the first has {{first}}."
    return fault, Problem(name, severity, when, says, advice)


_PROBLEMS: dict[ImageFault, Problem] = dict(
    [
        _problem(
            "not-finite",
            "error",
            "A coordinate is NaN or infinite.",
            ImageFault.BOX_NOT_FINITE,
            "It makes the loss NaN. A coordinate was probably missing, or divided by a size of 0.",
        ),
        _problem(
            "normalised",
            "error",
            "A box runs from 0 to 1, among boxes in pixels.",
            ImageFault.BOX_NORMALISED,
            "Two sources with different units were probably mixed. Write every box in one unit.",
        ),
        _problem(
            "inverted",
            "error",
            "A box ends before it starts.",
            ImageFault.BOX_INVERTED,
            "A negative size makes the loss NaN. Sort each pair of coordinates, and check that "
            "widths were not written as right edges.",
        ),
        _problem(
            "outside",
            "error",
            "A box is over 10% outside the image.",
            ImageFault.BOX_OUTSIDE,
            "Check that every box has the same unit, and that x was divided by the width and y by "
            "the height, neither being 0.",
        ),
        _problem(
            "overhanging",
            "warning",
            "A box is over 1% and a pixel outside.",
            ImageFault.BOX_OVERHANGS,
            "Clip the coordinates to the image before writing.",
        ),
        _problem(
            "no-area",
            "warning",
            "A box has no area.",
            ImageFault.BOX_EMPTY,
            "Such a box matches no anchor and can make the loss NaN. Drop it with its label.",
        ),
        _problem(
            "in-corner",
            "warning",
            "A box from 0 to 1 lies within the top left pixel.",
            ImageFault.BOX_IN_CORNER,
            "Its coordinates probably ran from 0 to 1 already, and were divided by the size again.",
        ),
    ]
)


def find(scan: Scan) -> Iterator[Case]:
    for case, profile in fault_cases(scan, _PROBLEMS):
        boxes = profile.boxes if isinstance(profile, BoxProfile) else profile.annotations.boxes
        if case.hits:
            case = replace(as_value(scan, case), severity="warning" if boxes.guessed else None)
            yield replace(case, quotes=(*case.quotes, *boxes.features))


def scope(scan: Scan) -> Scope:
    boxed = (images.annotations.boxes for _, _, images in scan.accumulators(ImageProfile))
    if any(boxed) or any(scan.accumulators(BoxProfile)):
        return Scope()
    return combined_scope(with_features(scan), skipped("There are no boxes."))


CHECK = Check("bad-box", __doc__, (*_PROBLEMS.values(),), find, (Extra.ROLES,), scope)
