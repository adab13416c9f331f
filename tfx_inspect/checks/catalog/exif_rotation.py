"""Images that EXIF turns.

Why it hurts: Viewers and labelling tools apply the tag and TensorFlow does not, so the model sees
another picture than the one that was labelled.

Example: A phone saved an upright photo on its side, with the orientation 6.

Remedy: Apply `PIL.ImageOps.exif_transpose` before writing. The images are sound, so dropping them
is a loss.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.images import fault_cases, with_images
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.image.faults import ImageFault

TURNED = Problem(
    "turned",
    "warning",
    "An image's EXIF orientation tag is 2 to 8.",
    "{feature} has an image that EXIF turns or mirrors in {records}: the first {first}.",
    "Viewers and labelling tools apply that tag and TensorFlow does not, so the model sees another "
    "picture. Apply PIL.ImageOps.exif_transpose before writing.",
)


def find(scan: Scan) -> Iterator[Case]:
    return (case for case, _ in fault_cases(scan, {ImageFault.ROTATED: TURNED}))


CHECK = Check("exif-rotation", __doc__, (TURNED,), find, (Extra.ROLES,), with_images)
