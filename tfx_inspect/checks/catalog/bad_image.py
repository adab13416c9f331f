"""Images that do not decode.

Why it hurts: Training stops at the first of them.

Example: A download failed, and an HTML error page was saved as `cat_0413.jpg`.

Remedy: Write those records again from the source images. Dropping is safe for images that cannot be
decoded. `flagged` and `clean` decode every image, and so may find more than a report of large data.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Check, Problem, Scope
from tfx_inspect.checks.common.images import fault_case, profiles_by_name, with_images
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.headers import NEWER_FORMATS
from tfx_inspect.roles.image.profile import ImageProfile

UNREADABLE = Problem(
    "unreadable",
    "error",
    "An image is cut short, or TensorFlow would not decode it.",
    "{feature} has an image that cannot be decoded in {at_least}{records}: the first {first}.",
    "Decoding will stop training there. A failed download or a file of another type is the usual "
    "cause: write these records again from the source images, or drop them.",
    stops_reading=True,
)
EMPTY = Problem(
    "empty",
    "error",
    "An image is an empty string.",
    "{feature} has an empty string for an image in {records}.",
    "An empty string does not decode. Drop these records, or test the length before decoding.",
)
OVERSIZED = Problem(
    "oversized",
    "warning",
    "An image is over the limit on pixels.",
    "{feature} has an image too large to decode in {records}: the first {first}.",
    "One such image can exhaust a worker's memory. Resize or tile it before writing.",
)
NEWER_FORMAT = Problem(
    "newer-format",
    "warning",
    "Some images are WebP or JPEG XL.",
    "{feature} has an image that only a newer TensorFlow decodes in {records}: the first {first}.",
    "TensorFlow 2.21 decodes WebP and JPEG XL, and 2.16 neither. Such files often arrive under a "
    ".jpg name. Convert them, unless all that reads the data is new enough.",
)
OTHER_DECODER = replace(
    NEWER_FORMAT,
    name="other-decoder",
    severity="info",
    when="All images are WebP or JPEG XL, so the data is meant for another decoder.",
    remedy="keep",
)


def find(scan: Scan) -> Iterator[Case]:
    for name, profiles in profiles_by_name(scan).items():
        count = sum(each.count for each in profiles.values())
        is_partial = sum(each.decoded for each in profiles.values()) < count
        is_partial &= not scan.config.decodes_all
        case = fault_case(UNREADABLE, name, profiles, ImageFault.UNREADABLE)
        figures = {**case.figures, "at_least": "at least " if is_partial else ""}
        yield replace(case, figures=figures, approximate=is_partial)
        yield fault_case(EMPTY, name, profiles, ImageFault.EMPTY)
        yield fault_case(OVERSIZED, name, profiles, ImageFault.OVERSIZED)
        newer = sum(each.formats[form] for each in profiles.values() for form in NEWER_FORMATS)
        problem = OTHER_DECODER if newer == count else NEWER_FORMAT
        yield fault_case(problem, name, profiles, ImageFault.NEWER_FORMAT)


def scope(scan: Scan) -> Scope:
    profiles = [images for _, _, images in scan.accumulators(ImageProfile)]
    decoded, count = sum(p.decoded for p in profiles), sum(p.count for p in profiles)
    if decoded == count:
        return with_images(scan)
    rest = "" if scan.config.decodes_all else "; deep=True or --deep decodes all"
    return Scope(True, f"Only {decoded:,} of {count:,} images were decoded{rest}.", notable=True)


_PROBLEMS = (UNREADABLE, EMPTY, OVERSIZED, NEWER_FORMAT, OTHER_DECODER)
CHECK = Check("bad-image", __doc__, _PROBLEMS, find, (Extra.ROLES, Extra.PIXELS), scope)
