"""Masks that hold other than class ids.

Why it hurts: A value that is no class makes the loss NaN, or teaches classes that do not exist.

Example: Masks were resized with interpolation, so their edges have every value between two ids.

Remedy: Write the masks again as greyscale PNGs, resized by nearest neighbour. Dropping suits a few
strays. `flagged` and `clean` decode every mask, and so may find more than a report of large data.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tfx_inspect.accumulators.hits import RecordHits, combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.images import Profiles, as_value, fault_case, profiles_by_name
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.mask_values import Highest, MaskProfile
from tfx_inspect.roles.image.profile import ImageProfile
from tfx_inspect.roles.image.row_masks import with_form, with_highest
from tfx_inspect.roles.image.viewing import VOID
from tfx_inspect.util.printing import counted

_MIN_RECORDS = 10
_LISTED = 8

_STORED = {
    ImageFault.MASK_PALETTE: Problem(
        "palette",
        "warning",
        "A mask is a PNG with a palette.",
        "{feature} is a PNG with a palette in {many}: the first {first}.",
        "TensorFlow decodes the palette's colours, and not the class ids. Save "
        "np.array(Image.open(path)) as a greyscale PNG.",
    ),
    ImageFault.MASK_LOSSY: Problem(
        "jpeg",
        "warning",
        "A mask is a JPEG.",
        "{feature} is a JPEG in {many}: the first {first}.",
        "JPEG changes the values along every edge into other classes. Write masks as PNG, from the "
        "originals.",
    ),
    ImageFault.MASK_COLOURED: Problem(
        "coloured",
        "warning",
        "A mask is in colour.",
        "{feature} is in colour in {many}: the first {first}.",
        "Decoding to one channel mixes the colours into numbers that are no class ids. Map each "
        "colour to its id first.",
    ),
    ImageFault.MASK_BLURRED: Problem(
        "blurred",
        "warning",
        "A mask was blurred by resizing.",
        "{feature} is blurred at its edges in {many}: the first {first}.",
        "Unless it is meant to be soft, it was resized with interpolation, which invents classes. "
        "Resize masks by nearest neighbour.",
    ),
}
STRAY_VALUES = Problem(
    "stray-values",
    "warning",
    "A minority of the masks have values far above the classes, or 255 for 1.",
    "{feature} has {strays} in {many}, where the rest have {usual}.",
    "A value that is no class makes the loss NaN or stops training. Those masks were probably "
    "saved in another way: convert them like the rest.",
)
OTHER_SIZE = Problem(
    "other-size",
    "warning",
    "Some masks differ in size from images that are all of one size.",
    "{feature} is not {size}, as the images are, in {records}.",
    "Its pixels will not line up. Resize or crop each mask with its image.",
)
ONE_VALUE = Problem(
    "one-value",
    "warning",
    "All masks have one value.",
    "Every pixel of {feature} is {value}.",
    "There is nothing to learn. Ids were probably scaled or cast before saving.",
    "none",
)
BLACK_AND_WHITE = Problem(
    "0-and-255",
    "info",
    f"The masks hold only 0 and {VOID}.",
    "{feature} holds only {usual}.",
    f"A loss takes {VOID} for a class id, or ignores it. For two classes, divide by {VOID}.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for name, every in profiles_by_name(scan).items():
        profiles = {split: images for split, images in every.items() if images.masks.decoded}
        whole = MaskProfile()
        for images in profiles.values():
            whole.merge(images.masks)
        if not profiles or not whole.holds_masks:
            continue
        stored = (fault_case(problem, name, profiles, fault) for fault, problem in _STORED.items())
        for case in (*(as_value(scan, each) for each in stored), *_values(name, profiles, whole)):
            is_partial = case.blames and not scan.config.decodes_all
            decoded = f"{case.count:,} of the {counted(whole.records, 'record')} decoded"
            many = decoded if is_partial else counted(case.count, "record")
            yield replace(case, figures={"many": many}, approximate=is_partial)
        yield from _other_sizes(scan, name, profiles)


def _values(name: str, profiles: Profiles, whole: MaskProfile) -> Iterator[Case]:
    values, unspoilt = sorted(whole.pixels), sorted(whole.unspoilt)
    every = {split: RecordHits(images.records) for split, images in profiles.items()}
    if len(values) == 1 and whole.records >= _MIN_RECORDS:
        yield Case(ONE_VALUE, name, every, values={"value": values[0]})
    elif values == [0, VOID]:
        yield Case(BLACK_AND_WHITE, name, every, values={"usual": _listed(values)})
    elif set(whole.highest.cases) - {Highest(0, False)} == {Highest(0, True), Highest(1, False)}:
        rarer = min(Highest(0, True), Highest(1, False), key=lambda h: whole.highest.cases[h].count)
        yield _strays(name, profiles, unspoilt, [VOID] if rarer.void else [1], partial(_is, rarer))
    elif (last := _highest_class(whole)) is not None:
        strays = [value for value in unspoilt if value > last and value != VOID]
        yield _strays(name, profiles, unspoilt, strays, partial(_is_above, last))


def _strays(
    name: str,
    profiles: Profiles,
    values: list[int],
    strays: list[int],
    is_odd: Callable[[Highest], bool],
) -> Case:
    hits = {
        split: own
        for split, images in profiles.items()
        if (own := combined(h for key, h in images.masks.highest.cases.items() if is_odd(key)))
    }
    told = {"strays": _listed(strays), "usual": _listed([v for v in values if v not in strays])}
    mask = with_highest(next(iter(profiles.values())).reader, is_odd)
    return Case(STRAY_VALUES, name, hits, mask, values=told)


def _other_sizes(scan: Scan, name: str, profiles: Profiles) -> Iterator[Case]:
    """Masks of several sizes, where their images have one."""
    pictures = [p for _, _, p in scan.accumulators(ImageProfile) if p.annotations.mask == name]
    sizes = {size for images in pictures for size in images.forms["size"].cases}
    tallies = {split: images.forms["size"] for split, images in profiles.items()}
    if len(sizes) == 1 and any(sizes <= tally.cases.keys() for tally in tallies.values()):
        hits = {
            split: own
            for split, t in tallies.items()
            if (own := combined([*(h for size, h in t.cases.items() if size not in sizes), t.rest]))
        }
        mask = with_form(next(iter(profiles.values())).reader, "size", sizes, among=False)
        yield Case(OTHER_SIZE, name, hits, mask, {"size": "{} x {}".format(*sizes.pop())})


def _highest_class(whole: MaskProfile) -> int | None:
    """The highest class id, if a minority of the masks have values far above it."""
    masks = whole.highest.total().count
    highest = sorted({key.value for key in whole.highest.cases})
    for last, following in zip(highest, highest[1:], strict=False):
        beyond = sum(hits.count for key, hits in whole.highest.cases.items() if key.value > last)
        # Classes that are only numbered sparsely would each be in few masks, and not in one block.
        is_apart = beyond <= max(1, masks / 20) or (last and beyond < masks / 2)
        if following > 2 * last + 8 and masks >= _MIN_RECORDS and is_apart:
            return last
    return None


def _is_above(last: int, highest: Highest) -> bool:
    return highest.value > last


def _is(wanted: Highest, highest: Highest) -> bool:
    return highest == wanted


def _listed(values: list[int]) -> str:
    told = [f"{value}" for value in values[:_LISTED]]
    last = f"{len(values) - _LISTED:,} more" if len(values) > _LISTED else told.pop()
    return f"{', '.join(told)} and {last}" if told else last


def scope(scan: Scan) -> Scope:
    profiles = [p for _, _, p in scan.accumulators(ImageProfile) if p.masks.holds_masks]
    if not profiles:
        return combined_scope(with_features(scan), skipped("There are no masks."))
    decoded, count = sum(p.masks.records for p in profiles), sum(p.records for p in profiles)
    if scan.config.decodes_all or decoded == count:
        return Scope()
    reason = f"Only {decoded:,} of {count:,} masks were decoded; deep=True or --deep decodes all."
    return Scope(True, reason, notable=True)


_PROBLEMS = (*_STORED.values(), STRAY_VALUES, OTHER_SIZE, ONE_VALUE, BLACK_AND_WHITE)
CHECK = Check("bad-mask", __doc__, _PROBLEMS, find, (Extra.ROLES, Extra.PIXELS), scope)
