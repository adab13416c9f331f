"""Images of one colour, or nearly black.

Why it hurts: A model learns only noise from them.

Example: A camera failed to start, and the first 12 frames of a run are black.

Remedy: Drop those records, which is safe unless a blank picture is a class. If most are blank,
leave the feature out or mend its scale instead. `flagged` and `clean` decode every image, and so
may find more than a report of large data.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Check, Problem, Scope
from tfx_inspect.checks.common.copies import HARMLESS_SHARE
from tfx_inspect.checks.common.images import fault_case, photos, with_images
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.image.blanks import DARK
from tfx_inspect.roles.image.faults import ImageFault

_MOST = 0.5

_FAILED = (
    "A model learns only noise from them. A failed capture or download is the usual cause: drop "
    "these records."
)
FLAT = Problem(
    "flat",
    "warning",
    "All of a record's images are one colour. Under 0.1% of the records is a note.",
    "{feature} is all one colour in {at_least}{some}.",
    _FAILED,
)
NEARLY_BLACK = Problem(
    "dark",
    "warning",
    f"A record's images have no value above {DARK} of 255. Under 0.1% of the records is a note.",
    "{feature} is nearly black in {at_least}{some}.",
    _FAILED,
)
_IF_MOST = {
    FLAT: "A camera was missing, or a placeholder was written. Leave the feature out of the model, "
    "or mask it where it is blank.",
    NEARLY_BLACK: f"No value is above {DARK} of 255. If they are photos, they were scaled to 0 to "
    "1 before they were stored as bytes, or scaled twice.",
}


def find(scan: Scan) -> Iterator[Case]:
    for name, profiles in photos(scan).items():
        records = sum(images.records for images in profiles.values())
        for fault, problem in ((ImageFault.FLAT, FLAT), (ImageFault.DARK, NEARLY_BLACK)):
            case = fault_case(problem, name, profiles, fault)
            is_most = case.count > _MOST * records
            is_partial = not scan.config.decodes_all and case.count < records
            yield replace(
                case,
                problem=replace(problem, advice=_IF_MOST[problem]) if is_most else problem,
                figures={"at_least": "at least " if is_partial else ""},
                severity="info" if case.count < HARMLESS_SHARE * records else None,
                approximate=is_partial,
                cause=is_most,
            )


def scope(scan: Scan) -> Scope:
    if (found := with_images(scan)).applies and not scan.config.decodes_all:
        return Scope(
            True, "Only the plainest images were decoded; deep=True or --deep decodes all."
        )
    return found


_PROBLEMS, _NEEDS = (FLAT, NEARLY_BLACK), (Extra.ROLES, Extra.PIXELS)
CHECK = Check(
    "blank-image", __doc__, _PROBLEMS, find, _NEEDS, scope, merge_from=2, adds_counts=False
)
