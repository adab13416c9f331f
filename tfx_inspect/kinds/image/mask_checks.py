"""Checks that segmentation masks hold class numbers, and nothing else."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tfx_inspect.checks.base import Check, Observation
from tfx_inspect.checks.scope import Scope, combined_scope, skipped, with_features
from tfx_inspect.kinds.image.checks import RARE_SHARE
from tfx_inspect.kinds.image.faults import ImageFault
from tfx_inspect.kinds.image.mask_values import Highest, MaskProfile
from tfx_inspect.kinds.image.profile import ImageProfile
from tfx_inspect.kinds.image.row_masks import with_fault, with_form, with_highest
from tfx_inspect.kinds.image.viewing import VOID
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.util.printing import counted

_MIN_RECORDS = 10
_LISTED = 8
# What follows "'mask' is", and the advice.
_RULES = {
    ImageFault.MASK_PALETTE: (
        "a PNG with a palette",
        "TensorFlow decodes the palette's colours, and not the class ids. Save "
        "np.array(Image.open(path)) as a greyscale PNG.",
    ),
    ImageFault.MASK_LOSSY: (
        "a JPEG",
        "JPEG changes the values along every edge into other classes. Write masks as PNG, from "
        "the originals.",
    ),
    ImageFault.MASK_COLOURED: (
        "in colour",
        "Decoding to one channel mixes the colours into numbers that are no class ids. Map each "
        "colour to its id first.",
    ),
    ImageFault.MASK_BLURRED: (
        "blurred at its edges",
        "Unless it is meant to be soft, it was resized with interpolation, which invents classes. "
        "Resize masks by nearest neighbour.",
    ),
}


def _bad_masks(scan: Scan) -> Iterator[Observation]:
    by_name: dict[str, dict[str, ImageProfile]] = {}
    for split, name, images in scan.accumulators(ImageProfile):
        if images.masks.decoded:
            by_name.setdefault(name, {})[split] = images
    for name, splits in by_name.items():
        whole = MaskProfile()
        for images in splits.values():
            whole.merge(images.masks)
        if whole.holds_masks:
            yield from _stored_wrongly(name, splits, whole)
            yield from _wrong_values(name, splits, whole)
            yield from _wrong_sizes(scan, name, splits)


def _how_many(count: int, whole: MaskProfile, thorough: bool) -> str:
    if thorough:
        return counted(count, "record")
    return f"{count:,} of the {counted(whole.records, 'record')} decoded"


def _stored_wrongly(
    name: str, splits: dict[str, ImageProfile], whole: MaskProfile
) -> Iterator[Observation]:
    for fault, (what, advice) in _RULES.items():
        found = {s: p.faults.cases[fault] for s, p in splits.items() if fault in p.faults.cases}
        count = sum(cases.hits.count for cases in found.values())
        for split, cases in found.items():
            reader, first = splits[split].reader, next(iter(found.values())).first
            detail = (
                f"{name!r} is {what} in {_how_many(count, whole, reader.thorough)}: "
                f"the first {first}."
            )
            mask, partly = with_fault(reader, fault), not reader.thorough
            yield Observation(split, name, cases.hits, detail, advice, None, partly, mask=mask)


def _wrong_values(
    name: str, splits: dict[str, ImageProfile], whole: MaskProfile
) -> Iterator[Observation]:
    reader, values = next(iter(splits.values())).reader, sorted(whole.pixels)
    if len(values) == 1 and whole.records >= _MIN_RECORDS:
        detail = f"Every pixel of {name!r} is {values[0]}."
        advice = "There is nothing to learn. Ids were probably scaled or cast before saving."
        for split, images in splits.items():
            yield Observation(split, name, RecordHits(images.records), detail, advice)
        return
    if values == [0, VOID]:
        detail = f"{name!r} holds only 0 and {VOID}."
        advice = (
            f"A loss takes {VOID} for a class id, or ignores it. For two classes, divide by {VOID}."
        )
        for split, images in splits.items():
            yield Observation(split, name, RecordHits(images.records), detail, advice, "info")
        return
    if set(whole.highest.cases) - {Highest(0, False)} == {Highest(0, True), Highest(1, False)}:
        rarer = min(Highest(0, True), Highest(1, False), key=lambda h: whole.highest.cases[h].count)
        strays, usual = ([VOID], [0, 1]) if rarer.void else ([1], [0, VOID])
        wanted = partial(_is_one_of, [rarer])
    elif (least := _highest_class(whole)) is not None:
        strays = [value for value in values if value > least and value != VOID]
        usual = [value for value in values if value not in strays]
        wanted = partial(_is_above, least)
    else:
        return
    found = {
        split: combined(hits for key, hits in images.masks.highest.cases.items() if wanted(key))
        for split, images in splits.items()
    }
    how_many = _how_many(sum(hits.count for hits in found.values()), whole, reader.thorough)
    detail = f"{name!r} has {_listed(strays)} in {how_many}, where the rest have {_listed(usual)}."
    advice = (
        "A value that is no class makes the loss NaN or stops training. Those masks were probably "
        "saved in another way: convert them like the rest."
    )
    mask = with_highest(reader, wanted)
    for split, hits in found.items():
        if hits:
            yield Observation(
                split, name, hits, detail, advice, None, not reader.thorough, mask=mask
            )


def _wrong_sizes(scan: Scan, name: str, splits: dict[str, ImageProfile]) -> Iterator[Observation]:
    """Masks of several sizes, where their images have one."""
    photos = [p for _, _, p in scan.accumulators(ImageProfile) if p.annotations.mask == name]
    sizes = {size for images in photos for size in images.forms["size"].cases}
    if len(sizes) != 1 or not any(sizes <= p.forms["size"].cases.keys() for p in splits.values()):
        return
    [usual], advice = sizes, "Its pixels will not line up. Resize or crop each mask with its image."
    for split, images in splits.items():
        tally = images.forms["size"]
        if hits := combined([*(h for size, h in tally.cases.items() if size != usual), tally.rest]):
            detail = (
                f"{name!r} is not {usual[0]} x {usual[1]}, as the images are, in "
                f"{counted(hits.count, 'record')}."
            )
            mask = with_form(images.reader, "size", sizes, among=False)
            yield Observation(split, name, hits, detail, advice, mask=mask)


def _highest_class(whole: MaskProfile) -> int | None:
    """The highest class id, if a few masks have values far above it."""
    total = whole.highest.total().count
    highest = sorted({key.value for key in whole.highest.cases})
    for last, following in zip(highest, highest[1:], strict=False):
        beyond = sum(hits.count for key, hits in whole.highest.cases.items() if key.value > last)
        is_rare = total >= _MIN_RECORDS and beyond <= max(1, RARE_SHARE * total)
        if following > 2 * last + 8 and is_rare:
            return last
    return None


def _is_above(least: int, highest: Highest) -> bool:
    return highest.value > least


def _is_one_of(wanted: list[Highest], highest: Highest) -> bool:
    return highest in wanted


def _listed(values: list[int]) -> str:
    told = [f"{value}" for value in values[:_LISTED]]
    last = f"{len(values) - _LISTED:,} more" if len(values) > _LISTED else told.pop()
    return f"{', '.join(told)} and {last}" if told else last


def _with_masks(scan: Scan) -> Scope:
    profiles = [p for _, _, p in scan.accumulators(ImageProfile) if p.masks.holds_masks]
    if not profiles:
        return combined_scope(with_features(scan), skipped("There are no masks."))
    decoded, count = sum(p.masks.records for p in profiles), sum(p.records for p in profiles)
    if scan.config.thorough or decoded == count:
        return Scope()
    reason = f"Only {decoded:,} of {count:,} masks were decoded; deep=True or --deep decodes all."
    return Scope(True, reason, notable=True)


CHECKS = (
    Check(
        "bad-mask",
        175,
        "warning",
        "Masks that hold other than class ids",
        _bad_masks,
        scope=_with_masks,
        needs_pixels=True,
    ),
)
