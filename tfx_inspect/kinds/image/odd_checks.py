"""Checks for images that differ from the rest, or that show nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tfx_inspect.checks.base import HARMLESS_SHARE, Check, Grouping, Observation
from tfx_inspect.checks.scope import Scope
from tfx_inspect.kinds.image.blanks import DARK
from tfx_inspect.kinds.image.checks import RARE_SHARE, with_images
from tfx_inspect.kinds.image.faults import ImageFault
from tfx_inspect.kinds.image.headers import NEWER_FORMATS
from tfx_inspect.kinds.image.profile import ImageProfile
from tfx_inspect.kinds.image.readings import FORMATS
from tfx_inspect.kinds.image.row_masks import with_fault, with_form
from tfx_inspect.kinds.image.traits import TRAITS, Form, ImageTrait
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import Tally, combined
from tfx_inspect.util.printing import counted, share_text

_MIN_RECORDS = 20
_FORMS_TOLD = 3
# Where sizes vary, an image is tiny if it is this many halvings below the commonest scale.
_TINY = 4
_ADVICE: dict[ImageTrait, str] = {
    "encoding": "A batch needs images of one depth. Convert them, or decode with "
    "tf.io.decode_image(channels=..., expand_animations=False).",
    "frames": "They will not stack with the rest. Convert them, or pick a fixed number of frames.",
    "size": "They will not stack with the rest unless they are resized. Resize or drop them.",
    "scale": "They may be icons or placeholders. Look at them, and drop those that are.",
}
_SAME_DECODER = "TensorFlow decodes JPEG and PNG alike, though other readers may not."


class _Odd(NamedTuple):
    """The forms of one trait that stand out. With `rest`, so do all that were not tallied."""

    usual: list[Form]
    forms: list[Form]
    rest: bool = False


def _photos(scan: Scan) -> dict[str, dict[str, ImageProfile]]:
    """The profiles of each feature that is no mask, by split."""
    found: dict[str, dict[str, ImageProfile]] = {}
    for split, name, images in scan.accumulators(ImageProfile):
        if not images.annotations.is_mask:
            found.setdefault(name, {})[split] = images
    return found


def _odd_images(scan: Scan) -> Iterator[Observation]:
    for name, splits in _photos(scan).items():
        told: list[list[object]] = []
        for trait in TRAITS:
            seen = list(_odd_in(name, splits, trait))
            if (hits := [each.hits for each in seen]) not in told:
                told.append([*hits])
                yield from seen


def _odd_in(name: str, splits: dict[str, ImageProfile], trait: ImageTrait) -> Iterator[Observation]:
    whole: Tally[Form] = Tally(limit=1 << 10)
    for images in splits.values():
        whole.merge(images.forms[trait])
    records = sum(images.records for images in splits.values())
    counts = Counter({form: hits.count for form, hits in whole.commonest()})
    if records < _MIN_RECORDS or not counts:
        return
    odd = _odd_forms(trait, counts, records)
    count = sum(counts[form] for form in odd.forms) + odd.rest * whole.rest.count
    if not count or (trait != "encoding" and count > RARE_SHARE * records):
        return
    others = [f"{_form_text(trait, form)} in {counts[form]:,}" for form in odd.forms[:_FORMS_TOLD]]
    if more := count - sum(counts[form] for form in odd.forms[:_FORMS_TOLD]):
        others.append(f"other in {more:,}")
    usual = odd.usual[0]
    detail = (
        f"{name!r} is {_form_text(trait, usual)} in {counted(counts[usual], 'record')}, "
        f"but {' and '.join(others)}."
    )
    severity: Severity = "warning"
    advice = _ADVICE[trait]
    if trait == "encoding" and all(_decodes_alike(form, odd.usual) for form in odd.forms):
        severity, advice = "info", _SAME_DECODER
    for split, images in splits.items():
        tally = images.forms[trait]
        parts = [hits for form, hits in tally.cases.items() if form in odd.forms]
        if hits := combined([*parts, *([tally.rest] if odd.rest else [])]):
            forms = odd.usual if odd.rest else odd.forms
            mask = with_form(images.reader, trait, forms, among=not odd.rest)
            yield Observation(split, name, hits, detail, advice, severity, mask=mask)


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
        if part or sum(counts[form] for form in differing) <= RARE_SHARE * records:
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


def _blank_images(scan: Scan) -> Iterator[Observation]:
    for name, splits in _photos(scan).items():
        records = sum(images.records for images in splits.values())
        for fault in (ImageFault.FLAT, ImageFault.DARK):
            found = {
                s: p.faults.cases[fault].hits for s, p in splits.items() if fault in p.faults.cases
            }
            count = sum(hits.count for hits in found.values())
            if not count:
                continue
            partly = not scan.config.thorough and count < records
            what = "all one colour" if fault is ImageFault.FLAT else "nearly black"
            detail = (
                f"{name!r} is {what} in {'at least ' if partly else ''}{counted(count, 'record')} "
                f"({share_text(count, records)})."
            )
            severity, advice = _blank_verdict(fault, count / records)
            for split, hits in found.items():
                mask = with_fault(splits[split].reader, fault)
                yield Observation(split, name, hits, detail, advice, severity, partly, mask=mask)


def _blank_verdict(fault: ImageFault, share: float) -> tuple[Severity, str]:
    if share > 0.5 and fault is ImageFault.DARK:
        return "info", (
            f"No value is above {DARK} of 255. If they are photos, they were scaled to 0 to 1 "
            "before they were stored as bytes, or scaled twice."
        )
    if share > 0.5:
        return "warning", (
            "A camera was missing, or a placeholder was written. Leave the feature out of the "
            "model, or mask it where it is blank."
        )
    return "warning" if share >= HARMLESS_SHARE else "info", (
        "A model learns only noise from them. A failed capture or download is the usual cause: "
        "drop these records."
    )


def _with_blanks(scan: Scan) -> Scope:
    if (scope := with_images(scan)).applies and not scan.config.thorough:
        return Scope(
            True, "Only the plainest images were decoded; deep=True or --deep decodes all."
        )
    return scope


CHECKS = (
    Check(
        "blank-image",
        212,
        "warning",
        "Images of one colour, or nearly black",
        _blank_images,
        Grouping(merge_from=2, add_features=False),
        _with_blanks,
        needs_pixels=True,
    ),
    Check(
        "odd-image",
        214,
        "warning",
        "A few images of another format, depth or size",
        _odd_images,
        scope=with_images,
    ),
)
