"""Faults of texts, images and masks."""

from __future__ import annotations

import io
import random

import numpy as np
from PIL import Image

from benchmarks.scorecard.planting import Planted, fault, insert, some
from benchmarks.scorecard.sets import Case, saved

_CHANGES = ("case", "spacing", "a word in 50", "JPEG 90", "JPEG 60", "three quarters", "twice")


def _opened(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data))


def _edited(text: str | bytes, rng: random.Random, how: str) -> str:
    text = text.decode() if isinstance(text, bytes) else text
    words = text.split()
    if how == "a word in 50":
        for at in rng.sample(range(len(words)), max(1, len(words) // 50)):
            words[at] = "thing"
    return text.swapcase() if how == "case" else "  ".join(words)


def _encoded_again(data: bytes, how: str) -> bytes:
    picture = _opened(data)
    if how.startswith("JPEG"):
        return saved(picture.convert("RGB"), "JPEG", quality=int(how[5:]))
    factor = 2 if how == "twice" else 0.75
    return saved(picture.resize([round(side * factor) for side in picture.size]), picture.format)


def _near_copies(case: Case, rng: random.Random, how: str, split: str) -> Planted | None:
    is_text = _CHANGES.index(how) < 3
    if not (name := case.source.text if is_text else case.source.image):
        return None
    originals = some(case.records(), rng, rng.choice([0, 0.03, 0.1]))
    copies = [
        r | {name: _edited(r[name], rng, how) if is_text else _encoded_again(r[name], how)}
        for r in originals
    ]
    insert(case, split, rng, copies)
    return Planted(name, copies, originals)


@fault("near-duplicates", *_CHANGES)
def near_copies(case: Case, rng: random.Random, how: str) -> Planted | None:
    return _near_copies(case, rng, how, "train")


@fault("near-overlap", *_CHANGES)
def leaked_near_copies(case: Case, rng: random.Random, how: str) -> Planted | None:
    return _near_copies(case, rng, how, "eval")


@fault("odd-image", "RGBA", "L", "I;16", "size", "frames")
def odd_images(case: Case, rng: random.Random, how: str) -> Planted | None:
    if not (name := case.source.image) or len(case.everything()) < 20:
        return None
    blamed = some(case.records(), rng, rng.choice([0, 0.03]))
    for record in blamed:
        picture = _opened(record[name])
        if how == "size":
            record[name] = saved(picture.resize((8, 8)), picture.format)
        elif how == "frames":
            record[name] = saved(picture, "GIF", save_all=True, append_images=[picture.rotate(9)])
        elif how == "I;16":
            deep = np.array(picture.convert("L")).astype(np.uint16) * 257
            record[name] = saved(Image.fromarray(deep), "PNG")
        else:
            record[name] = saved(picture.convert(how), "PNG")
    return Planted(name, blamed)


@fault("blank-image", "black", "colour", "dimmed")
def blank_images(case: Case, rng: random.Random, how: str) -> Planted | None:
    if not (name := case.source.image):
        return None
    blamed = some(case.records(), rng, rng.choice([0, 0.05]))
    for record in blamed:
        picture = _opened(record[name])
        colour = tuple(rng.randrange(256) * (how == "colour") for _ in range(3))
        blank = Image.new("RGB", picture.size, colour)
        dimmed = picture.point(lambda level: level // 32)
        record[name] = saved(dimmed if how == "dimmed" else blank, picture.format)
    return Planted(name, blamed)


@fault("malformed-value", 0, 1)
def split_file(case: Case, rng: random.Random, share: float) -> Planted | None:
    if not (name := case.source.image):
        return None
    blamed = some(case.everything(), rng, share)
    for record in blamed:
        record[name] = [bytes([byte]) for byte in record[name]]
    return Planted(name, blamed)


@fault("bad-mask", "stray", "palette", "JPEG", "colour", "bilinear")
def bad_masks(case: Case, rng: random.Random, how: str) -> Planted | None:
    """Only masks that show an object are changed."""
    if not (name := case.source.mask):
        return None
    shown = [record for record in case.records() if len(_opened(record[name]).getcolors()) > 2]
    blamed = some(shown, rng, 0 if how == "stray" else rng.choice([0, 0.2, 1]))
    for record in blamed:
        mask = _opened(record[name])
        if how == "stray":
            mask.paste(rng.randrange(96, 200), (10, 10, 30, 30))
        elif how == "bilinear":
            mask = mask.resize((117, 117), Image.Resampling.BILINEAR)
        elif how != "JPEG":
            mask.putpalette([channel * 37 % 256 for channel in range(768)])
            mask = mask.convert("RGB") if how == "colour" else mask
        record[name] = saved(mask, "JPEG" if how == "JPEG" else "PNG")
    return Planted(name, blamed)
