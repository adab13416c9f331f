"""Checks of images and their boxes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tfx_inspect.checks.base import Check, Observation
from tfx_inspect.checks.lengths import unequal_lists
from tfx_inspect.checks.scope import Scope, combined_scope, skipped, with_features
from tfx_inspect.engine.selection import Filter
from tfx_inspect.kinds.image.box_faults import BOX_FAULTS, BoxProfile
from tfx_inspect.kinds.image.boxes import Boxes
from tfx_inspect.kinds.image.faults import FaultLog, ImageFault
from tfx_inspect.kinds.image.headers import NEWER_FORMATS
from tfx_inspect.kinds.image.profile import ImageProfile
from tfx_inspect.kinds.image.row_masks import with_box_fault, with_fault
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.scan import Scan
from tfx_inspect.util.printing import counted

# A rare case is an accident. Above this share of the images, the writer meant it.
RARE_SHARE = 0.05


class _Rule(NamedTuple):
    """How one fault is reported.

    `what` follows "'image' has", and `case` introduces the description of the first case.
    """

    code: str
    severity: Severity
    what: str
    case: str
    advice: str


_BOX_CASE = "the first has"
_RULES = {
    ImageFault.UNREADABLE: _Rule(
        "bad-image", "error", "an image that cannot be decoded", "the first",
        "Decoding will stop training there. A failed download or a file of another type is the "
        "usual cause: write these records again from the source images, or drop them.",
    ),
    ImageFault.EMPTY: _Rule(
        "bad-image", "error", "an empty string for an image", "",
        "An empty string does not decode. Drop these records, or test the length before decoding.",
    ),
    ImageFault.OVERSIZED: _Rule(
        "bad-image", "warning", "an image too large to decode", "the first",
        "One such image can exhaust a worker's memory. Resize or tile it before writing.",
    ),
    ImageFault.NEWER_FORMAT: _Rule(
        "bad-image", "warning", "an image that only a newer TensorFlow decodes", "the first",
        "TensorFlow 2.21 decodes WebP and JPEG XL, and 2.16 neither. Such files often arrive "
        "under a .jpg name. Convert them, unless all that reads the data is new enough.",
    ),
    ImageFault.WRONG_LENGTH: _Rule(
        "image-size-mismatch", "error", "pixels that do not fit their shape", "the first",
        "tf.reshape will fail there. Such an image often has another size, dtype or number of "
        "channels than the rest: convert it before writing. If the layout is wrong, set it "
        "with images= or --image.",
    ),
    ImageFault.WRONG_SIZE: _Rule(
        "image-size-mismatch", "warning", "an image of another size than declared", "the first",
        "Boxes or masks scaled by the declared size will be misplaced. Take width and height "
        "from the stored image, after any resizing or rotation.",
    ),
    ImageFault.WRONG_CHANNELS: _Rule(
        "image-size-mismatch", "info", "an image with other channels than declared", "the first",
        "Pass channels= when decoding, so that every image gets the same number.",
    ),
    ImageFault.SWAPPED_SIDES: _Rule(
        "image-size-mismatch", "warning", "its height and width swapped", "the first image",
        "Reshaping to the declared size succeeds, but scrambles the picture. Pillow's size is "
        "(width, height) and NumPy's shape is (height, width): swap the two when writing.",
    ),
    ImageFault.ROTATED: _Rule(
        "exif-rotation", "warning", "an image that EXIF turns or mirrors", "the first",
        "Viewers and labelling tools apply that tag and TensorFlow does not, so the model sees "
        "another picture. Apply PIL.ImageOps.exif_transpose before writing.",
    ),
    ImageFault.BOX_NOT_FINITE: _Rule(
        "bad-box", "error", BOX_FAULTS[ImageFault.BOX_NOT_FINITE], _BOX_CASE,
        "It makes the loss NaN. A coordinate was probably missing, or divided by a size of 0.",
    ),
    ImageFault.BOX_NORMALISED: _Rule(
        "bad-box", "error", BOX_FAULTS[ImageFault.BOX_NORMALISED], _BOX_CASE,
        "Two sources with different units were probably mixed. Write every box in one unit.",
    ),
    ImageFault.BOX_INVERTED: _Rule(
        "bad-box", "error", BOX_FAULTS[ImageFault.BOX_INVERTED], _BOX_CASE,
        "A negative size makes the loss NaN. Sort each pair of coordinates, and check that "
        "widths were not written as right edges.",
    ),
    ImageFault.BOX_OUTSIDE: _Rule(
        "bad-box", "error", BOX_FAULTS[ImageFault.BOX_OUTSIDE], _BOX_CASE,
        "Check that every box has the same unit, and that x was divided by the width and y by "
        "the height, neither being 0.",
    ),
    ImageFault.BOX_OVERHANGS: _Rule(
        "bad-box", "warning", BOX_FAULTS[ImageFault.BOX_OVERHANGS], _BOX_CASE,
        "Clip the coordinates to the image before writing.",
    ),
    ImageFault.BOX_EMPTY: _Rule(
        "bad-box", "warning", BOX_FAULTS[ImageFault.BOX_EMPTY], _BOX_CASE,
        "Such a box matches no anchor and can make the loss NaN. Drop it with its label.",
    ),
    ImageFault.BOX_IN_CORNER: _Rule(
        "bad-box", "warning", BOX_FAULTS[ImageFault.BOX_IN_CORNER], _BOX_CASE,
        "Its coordinates probably ran from 0 to 1 already, and were divided by the size again.",
    ),
    ImageFault.UNEQUAL_LISTS: _Rule(
        "list-mismatch", "error", "box and label lists of unequal length", "in the first,",
        "Boxes will fail to stack, or get the wrong labels. When a box is skipped, skip it in "
        "every list.",
    ),
}  # fmt: skip


_STOP_DECODING = (ImageFault.UNREADABLE, ImageFault.WRONG_LENGTH)


def _faults(scan: Scan, code: str) -> Iterator[Observation]:
    for split, name, images in scan.accumulators(ImageProfile):
        severity_of, mask_of = partial(_severity, images), partial(with_fault, images.reader)
        yield from _observations(code, split, name, images.faults, severity_of, mask_of)
    for split, _, profile in scan.accumulators(BoxProfile):
        boxes = profile.boxes
        severity_of, mask_of = partial(_box_severity, boxes), partial(with_box_fault, boxes)
        yield from _observations(
            code, split, boxes.features[0], profile.faults, severity_of, mask_of
        )


def _observations(
    code: str,
    split: str,
    name: str,
    faults: FaultLog,
    severity_of: Callable[[ImageFault, int], Severity | None],
    mask_of: Callable[[ImageFault], Filter],
) -> Iterator[Observation]:
    for fault, rule in _RULES.items():
        cases = faults.cases.get(fault) if rule.code == code else None
        if cases and (severity := severity_of(fault, cases.hits.count)):
            case = f": {rule.case} {cases.first}" if rule.case else ""
            detail = f"{name!r} has {rule.what} in {counted(cases.hits.count, 'record')}{case}."
            stops = fault in _STOP_DECODING
            yield Observation(
                split,
                name,
                cases.hits,
                detail,
                rule.advice,
                severity,
                stops_reading=stops,
                mask=mask_of(fault),
            )


def _box_severity(boxes: Boxes, fault: ImageFault, count: int) -> Severity | None:
    return "warning" if boxes.guessed else _RULES[fault].severity


def _severity(profile: ImageProfile, fault: ImageFault, count: int) -> Severity | None:
    rule, boxes = _RULES[fault], profile.annotations.boxes
    newer = sum(profile.formats[name] for name in NEWER_FORMATS)
    if fault is ImageFault.NEWER_FORMAT and newer > RARE_SHARE * profile.count:
        return "info"
    if fault is ImageFault.EMPTY and count > max(1, RARE_SHARE * profile.count):
        return "warning"
    rests_on_guess = (fault is ImageFault.WRONG_LENGTH and profile.layout.certainty == "guess") or (
        rule.code == "bad-box" and boxes is not None and boxes.guessed
    )
    return "warning" if rests_on_guess else rule.severity


def _unequal(scan: Scan) -> Iterator[Observation]:
    """Lists that go with boxes are judged with them, and all others among themselves."""
    of_boxes = list(_faults(scan, "list-mismatch"))
    told = {(seen.split, *seen.hits.ids) for seen in of_boxes}
    yield from of_boxes
    yield from (seen for seen in unequal_lists(scan) if (seen.split, *seen.hits.ids) not in told)


def with_images(scan: Scan) -> Scope:
    if any(scan.accumulators(ImageProfile)):
        return Scope()
    return combined_scope(with_features(scan), skipped("There are no images."))


def _with_decoded(scan: Scan) -> Scope:
    profiles = [images for _, _, images in scan.accumulators(ImageProfile)]
    decoded, count = sum(p.decoded for p in profiles), sum(p.count for p in profiles)
    if decoded == count:
        return with_images(scan)
    rest = "" if scan.config.thorough else "; deep=True or --deep decodes all"
    return Scope(True, f"Only {decoded:,} of {count:,} images were decoded{rest}.", notable=True)


def _with_boxes(scan: Scan) -> Scope:
    boxed = (images.annotations.boxes for _, _, images in scan.accumulators(ImageProfile))
    if any(boxed) or any(scan.accumulators(BoxProfile)):
        return Scope()
    return combined_scope(with_features(scan), skipped("There are no boxes."))


def _check(
    code: str, rank: int, severity: Severity, about: str, scope: Callable[[Scan], Scope]
) -> Check:
    find = partial(_faults, code=code)
    return Check(code, rank, severity, about, find, scope=scope, needs_pixels=code == "bad-image")


CHECKS = (
    _check("bad-image", 140, "error", "Images that do not decode", _with_decoded),
    _check(
        "image-size-mismatch", 150, "error", "Images of another size than declared", with_images
    ),
    _check("bad-box", 160, "error", "Boxes that are inverted, empty or outside", _with_boxes),
    Check("list-mismatch", 170, "error", "Lists that go together but differ in length", _unequal),
    _check("exif-rotation", 180, "warning", "Images that EXIF turns", with_images),
)
