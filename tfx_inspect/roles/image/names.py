"""What feature names suggest: which features describe which image."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

_SYNONYMS = {
    **dict.fromkeys(("img", "im", "imgs", "images"), "image"),
    **dict.fromkeys(("h", "rows"), "height"),
    **dict.fromkeys(("w", "cols", "columns"), "width"),
    **dict.fromkeys(("c", "d", "depth", "channel", "nchannels", "bands"), "channels"),
    **dict.fromkeys(("dims", "size", "dimensions"), "shape"),
    **dict.fromkeys(("box", "boxes", "bboxes", "bndbox"), "bbox"),
    **dict.fromkeys(("masks", "seg", "segmentation", "segmentations"), "mask"),
    "labels": "label", "classes": "class", "objects": "object", "frames": "frame",
    "xmins": "xmin", "xmaxs": "xmax", "ymins": "ymin", "ymaxs": "ymax",
}  # fmt: skip
_FILLERS = frozenset({"n", "num", "nb"})
_IMAGE_WORDS = frozenset(
    {"image", "pixel", "pixels", "photo", "picture", "frame", "rgb", "mask", "thumbnail", "video"}
)
_DERIVED_WORDS = frozenset(
    {"embedding", "embeddings", "emb", "feature", "features", "hash", "logits", "vector", "bbox"}
)


class SizeNames(NamedTuple):
    """The features that hold an image's size."""

    height: str
    width: str
    channels: str | None


@functools.lru_cache(maxsize=8192)
def image_words(name: str) -> frozenset[str]:
    """The words of `image/numChannels` are image and channels."""
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_a-zA-Z]+", name))
    return frozenset(_SYNONYMS.get(word, word) for word in words) - _FILLERS


def suggests_image(name: str) -> bool:
    return bool(image_words(name) & _IMAGE_WORDS) and not suggests_derived(name)


def suggests_derived(name: str) -> bool:
    """Whether the name speaks of numbers computed from something, such as an embedding."""
    return bool(image_words(name) & _DERIVED_WORDS)


def siblings(name: str, names: Iterable[str], *role: str) -> list[str]:
    """Features named by the `role` words and else only by words of `name`, nearest first."""
    wanted, own = frozenset(role), image_words(name)
    allowed = own | wanted | {"image"}
    found = [other for other in names if other != name and wanted <= image_words(other) <= allowed]
    return sorted(found, key=lambda other: (-len(image_words(other) & own), len(other), other))


def may_declare_size(name: str) -> bool:
    return not image_words(name).isdisjoint(("height", "width", "channels", "shape"))


def size_names(name: str, names: Collection[str]) -> list[SizeNames]:
    """The sets of features that may declare the size of `name`, nearest first."""
    widths = siblings(name, names, "width")
    channels = siblings(name, names, "channels") if widths else []
    return [
        SizeNames(height, width, channels[0] if channels else None)
        for height in (siblings(name, names, "height") if widths else ())
        for width in widths
        if image_words(height) - {"height"} == image_words(width) - {"width"}
    ]
