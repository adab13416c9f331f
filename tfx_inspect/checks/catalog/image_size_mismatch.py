"""Images of another size than declared.

Why it hurts: `tf.reshape` fails, the picture is scrambled, or its boxes land in the wrong place.

Example: `height` and `width` were taken before the images were resized.

Remedy: Take the sizes from the stored image. Dropping is safe for pixels that do not fit their
shape, unless that shape is a wrong guess.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.images import as_value, fault_cases, with_images
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.image.faults import ImageFault

WRONG_LENGTH = Problem(
    "wrong-length",
    "error",
    "Raw bytes do not fit their shape. If that is a guess, it is a warning.",
    "{feature} has pixels that do not fit their shape in {records}: the first {first}.",
    "tf.reshape will fail there. Such an image often has another size, dtype or number of channels "
    "than the rest: convert it before writing. If the layout is wrong, set it with images= or "
    "--image.",
    stops_reading=True,
)
_PROBLEMS = {
    ImageFault.WRONG_LENGTH: WRONG_LENGTH,
    ImageFault.WRONG_SIZE: Problem(
        "wrong-size",
        "warning",
        "A file's size differs from the declared one.",
        "{feature} has an image of another size than declared in {records}: the first {first}.",
        "Boxes or masks scaled by the declared size will be misplaced. Take width and height from "
        "the stored image, after any resizing or rotation.",
    ),
    ImageFault.WRONG_CHANNELS: Problem(
        "wrong-channels",
        "info",
        "A file's count of channels differs from the declared one.",
        "{feature} has an image with other channels than declared in {records}: the first {first}.",
        "Pass channels= when decoding, so that every image gets the same number.",
        "keep",
    ),
    ImageFault.SWAPPED_SIDES: Problem(
        "swapped-sides",
        "warning",
        "Height and width are swapped.",
        "{feature} has its height and width swapped in {records}: the first image {first}.",
        "Reshaping to the declared size succeeds, but scrambles the picture. Pillow's size is "
        "(width, height) and NumPy's shape is (height, width): swap the two when writing.",
    ),
}


def find(scan: Scan) -> Iterator[Case]:
    for case, profile in fault_cases(scan, _PROBLEMS):
        is_guess = (
            case.hits and case.problem == WRONG_LENGTH and profile.layout.certainty == "guess"
        )
        yield replace(as_value(scan, case), severity="warning" if is_guess else None)


CHECK = Check(
    "image-size-mismatch", __doc__, (*_PROBLEMS.values(),), find, (Extra.ROLES,), with_images
)
