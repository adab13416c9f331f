"""Images of another format, size or range of values than the rest.

Why it hurts: They do not stack into a batch, or are not pictures of the same sort. Values on
another scale swamp the loss, or look black to the model.

Example: 58 images are RGB JPEGs, one is an RGBA PNG, and one is grey.

Remedy: Convert or resize them, or decode with `channels=`. Most are sound pictures, so look before
you drop them. The values of other arrays, and of lists of 64 floats or more, are compared too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits, Tally, combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, uncounted
from tfx_inspect.checks.common.images import Profiles, photos, with_images
from tfx_inspect.checks.common.label_order import LabelOrder
from tfx_inspect.checks.common.levels import (
    ArrayLevels,
    FeatureLevels,
    Reader,
    SplitLevels,
    feature_levels,
    levels_scope,
)
from tfx_inspect.checks.common.odd_files import files_with_odd_levels
from tfx_inspect.checks.common.odd_levels import Apart, records_apart
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.image.headers import NEWER_FORMATS
from tfx_inspect.roles.image.levels import LEAST, MEAN, MOST
from tfx_inspect.roles.image.readings import FORMATS
from tfx_inspect.roles.image.row_masks import with_form
from tfx_inspect.roles.image.traits import TRAITS, Form, ImageTrait
from tfx_inspect.util.printing import between_text, counted

_MIN_RECORDS = 20
_FORMS_TOLD = 3
# Sizes and counts of frames are meant to agree if most do, and theirs is this many times as common
# as any other, or if there are only two. Another format is odd up to the same ratio.
_SPIKE = 19
# Where sizes vary, an image is tiny if it is this many halvings below the commonest scale.
_TINY = 4

_SAYS = "{feature} is {usual} in {usual_count:#record}, but {others}."
_PROBLEMS: dict[ImageTrait, Problem] = {
    "encoding": Problem(
        "encoding",
        "warning",
        f"Among {_MIN_RECORDS} or more images, some have other channels, another bit depth, or a "
        "rare format.",
        _SAYS,
        "A batch needs images of one depth. Convert them, or decode with "
        "tf.io.decode_image(channels=..., expand_animations=False).",
    ),
    "frames": Problem(
        "frames",
        "warning",
        "Some images have another count of frames, where one count stands out or there are only "
        "two.",
        _SAYS,
        "They will not stack with the rest. Convert them, or pick a fixed number of frames.",
    ),
    "size": Problem(
        "size",
        "warning",
        "Some images have another size, where one size stands out or there are only two.",
        _SAYS,
        "They will not stack with the rest unless they are resized. Resize or drop them.",
    ),
    "scale": Problem(
        "tiny",
        "warning",
        "Some images are tiny, where sizes vary.",
        _SAYS,
        "They may be icons or placeholders. Look at them, and drop those that are.",
    ),
}
SAME_DECODER = Problem(
    "same-decoder",
    "info",
    "A PNG lies among JPEGs of the same depth.",
    _SAYS,
    "TensorFlow decodes JPEG and PNG alike, though other readers may not.",
    "keep",
)
MANY_SIZES = Problem(
    "many-sizes",
    "info",
    "The images' sizes vary, and none stands out.",
    "{feature} has images of many sizes: {widths} wide, and {heights} high.",
    "They cannot be batched as they are. Resize or pad them as they are read: `tfx-inspect spec` "
    "shows where.",
    "none",
)
_RANGES = "typically from {least} to {most}, against {usual_least} to {usual_most} in the rest."
_LEVELS = {
    "scaled": Problem(
        "scaled",
        "warning",
        "Some images have their values on a very different scale, such as 0 to 1 among 0 to 255.",
        "{feature} has values on another scale in {some}: " + _RANGES,
        "They were probably scaled once more or less than the rest. Write them as the rest are.",
        "keep",
    ),
    "shifted": Problem(
        "shifted",
        "warning",
        "Some images have all their values far above or below the rest, and are no class of their "
        "own.",
        "{feature} has shifted values in {some}: " + _RANGES,
        "An offset may have been added or left out. Write them as the rest are.",
        "keep",
    ),
    "inverted": Problem(
        "inverted",
        "warning",
        "Some grey pictures are on white and the rest on black, or the reverse.",
        "{feature} looks inverted in {some}: its mean is {mean} there, against {usual_mean} in the "
        "rest.",
        "Their background is at the other end of the range. Look at them, and invert those that "
        "are negatives.",
        "keep",
    ),
}
_SAMPLED = "The values in {names} are compared only with deep=True or --deep."


class _Odd(NamedTuple):
    """The forms of one trait that stand out. With `rest`, so do all that were not tallied."""

    usual: list[Form]
    forms: list[Form]
    rest: bool = False


def find(scan: Scan) -> Iterator[Case]:
    told_of: dict[str, list[Mapping[str, RecordHits]]] = defaultdict(list)
    for name, profiles in photos(scan).items():
        told = told_of[name]
        for case in (case for trait in TRAITS for case in _odd_in(name, profiles, trait)):
            if case.hits not in told:
                told.append(case.hits)
                yield case
        yield from _many_sizes(name, profiles)
    for feature in feature_levels(scan):
        if not feature.is_sampled:
            yield from (
                c for c in _odd_values(scan, feature) if c.hits not in told_of[feature.name]
            )


def scope(scan: Scan) -> Scope:
    found = Scope() if any(feature_levels(scan)) else with_images(scan)
    return combined_scope(found, levels_scope(scan, _SAMPLED))


def _many_sizes(name: str, profiles: Profiles) -> Iterator[Case]:
    """Nothing if the images have one size, or if a few odd ones are told instead."""
    filled = {split: images for split, images in profiles.items() if images.records}
    sizes = {size for images in filled.values() for size in images.forms["size"].cases}
    records = sum(images.records for images in filled.values())
    if len(sizes) > 1 and records >= _MIN_RECORDS and not any(_odd_in(name, profiles, "size")):
        figures = {}
        for side in ("widths", "heights"):
            own = [getattr(images, side) for images in filled.values()]
            ends = min(each.minimum for each in own), max(each.maximum for each in own)
            figures[side] = between_text(*(f"{end:,.0f}" for end in ends))
        hits = {split: RecordHits(images.records) for split, images in filled.items()}
        yield Case(MANY_SIZES, name, hits, figures=figures)


def _odd_values(scan: Scan, feature: FeatureLevels) -> Iterator[Case]:
    """A case for each group of records that stands apart, but for `shard-outlier`'s files."""
    splits = feature.splits
    _, levels, labels = map(np.concatenate, zip(*splits.values(), strict=True))
    for rule in records_apart(levels, labels, feature.dtype):
        ids = {split: own.ids[rule.picks(own.levels)] for split, own in splits.items()}
        ids = {split: own for split, own in ids.items() if len(own)}
        if all(_fill_odd_files(scan, split, splits[split], own) for split, own in ids.items()):
            continue
        picked, values = rule.picks(levels), {}
        for key, column in (("least", LEAST), ("most", MOST), ("mean", MEAN)):
            values[key] = float(np.median(levels[picked, column]))
            values[f"usual_{key}"] = float(np.median(levels[~picked, column]))
        hits = {split: RecordHits.of(own) for split, own in ids.items()}
        mask = Filter(partial(_is_apart, feature.read, rule), features=None)
        hits = uncounted(splits) if feature.halvings else hits
        yield Case(_LEVELS[rule.change], feature.name, hits, mask, values=values)


def _fill_odd_files(scan: Scan, split: str, levels: SplitLevels, ids: np.ndarray) -> bool:
    files = [each.ids for each in files_with_odd_levels(scan, split, levels)]
    return bool(files) and bool(np.isin(ids, np.concatenate(files)).all())


def _is_apart(read: Reader, rule: Apart, batch: Batch) -> np.ndarray:
    found, mask = read(batch), np.zeros(len(batch), bool)
    # The scan kept the levels as float32.
    mask[found.rows] = rule.picks(found.levels.astype(np.float32).astype(np.float64))
    return mask


def _odd_in(name: str, profiles: Profiles, trait: ImageTrait) -> Iterator[Case]:
    whole: Tally[Form] = Tally(limit=1 << 10)
    for images in profiles.values():
        whole.merge(images.forms[trait])
    records = sum(images.records for images in profiles.values())
    counts = Counter({form: hits.count for form, hits in whole.commonest()})
    if records < _MIN_RECORDS or not counts:
        return
    odd = _odd_forms(trait, counts, records)
    count = sum(counts[form] for form in odd.forms) + odd.rest * whole.rest.count
    if not count or (odd.rest and not _are_meant_to_agree(counts, count)):
        return
    others = [f"{_form_text(trait, form)} in {counts[form]:,}" for form in odd.forms[:_FORMS_TOLD]]
    if more := count - sum(counts[form] for form in odd.forms[:_FORMS_TOLD]):
        others.append(f"other in {more:,}")
    figures = {
        "usual": _form_text(trait, odd.usual[0]),
        "usual_count": counts[odd.usual[0]],
        "others": " and ".join(others),
    }
    hits = {split: own for split, p in profiles.items() if (own := _odd_hits(p.forms[trait], odd))}
    reader = next(iter(profiles.values())).reader
    mask = with_form(reader, trait, odd.usual if odd.rest else odd.forms, among=not odd.rest)
    is_alike = trait == "encoding" and all(_decodes_alike(form, odd.usual) for form in odd.forms)
    yield Case(SAME_DECODER if is_alike else _PROBLEMS[trait], name, hits, mask, figures)


def _odd_hits(tally: Tally[Form], odd: _Odd) -> RecordHits:
    own = [hits for form, hits in tally.cases.items() if form in odd.forms]
    return combined([*own, tally.rest] if odd.rest else own)


def _are_meant_to_agree(counts: Counter[Form], odd: int) -> bool:
    usual, *others = counts.values()
    return odd < usual and (others == [odd] or usual >= _SPIKE * max(others, default=0))


def _odd_forms(trait: ImageTrait, counts: Counter[Form], records: int) -> _Odd:
    usual = next(iter(counts))
    if trait == "scale":
        return _Odd([usual], [form for form in counts if form[0] <= usual[0] - _TINY])
    if trait != "encoding":
        return _Odd([usual], list(counts)[1:], rest=True)
    # A set may well mix two formats, which is the first part. Other depths never stack.
    odd: set[Form] = set()
    for part in range(len(usual)):
        differing = [form for form in counts if form[part] != usual[part]]
        if part or sum(counts[form] for form in differing) * (_SPIKE + 1) <= records:
            odd.update(form for form in differing if FORMATS[form[0]] not in NEWER_FORMATS)
    return _Odd([f for f in counts if f not in odd], [f for f in counts if f in odd])


def _decodes_alike(form: Form, usual: list[Form]) -> bool:
    return FORMATS[form[0]] in ("JPEG", "PNG") and any(form[1:] == other[1:] for other in usual)


def _form_text(trait: ImageTrait, form: Form) -> str:
    if trait == "encoding":
        bits = "" if form[2] == 8 else f"{form[2]}-bit "
        return f"{bits}{FORMATS[form[0]]} with {counted(form[1], 'channel')}"
    if trait == "scale":
        return f"{1 << form[0] >> 1:,} to {(1 << form[0]) - 1:,} pixels across"
    return counted(form[0], "frame") if trait == "frames" else f"{form[0]} x {form[1]}"


_ALL = (*_PROBLEMS.values(), SAME_DECODER, MANY_SIZES, *_LEVELS.values())
CHECK = Check("odd-image", __doc__, _ALL, find, (Extra.ROLES, ArrayLevels, LabelOrder), scope)
