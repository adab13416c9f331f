"""Finds the features that describe each image: its label, file name, size, boxes and mask."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from tfx_inspect.records.example import Example
from tfx_inspect.roles.image.boxes import Boxes, find_boxes, with_instance_masks
from tfx_inspect.roles.image.headers import read_header
from tfx_inspect.roles.image.layout import Layout
from tfx_inspect.roles.image.names import SizeNames, image_words, siblings, size_names
from tfx_inspect.roles.image.values import stored_values
from tfx_inspect.roles.image.wrappers import unwrap

_RECORDS = 100
_MASK_WORDS = frozenset({"mask", "label", "annotation", "annotations", "trimap"})
_LABEL_ROLES = (
    *(("class", "text"), ("label", "text"), ("class", "name"), ("label", "name")),
    *(("clip", "label", "string"), ("clip", "label", "text"), ("class", "label"), ("label",)),
    *(("class",), ("class", "id"), ("label", "id"), ("clip", "label", "index"), ("category",)),
    ("target",),
)
_FILE_ROLES = (
    *(("filename",), ("file", "name"), ("image", "name"), ("file", "path"), ("filepath",)),
    *(("path",), ("uri",), ("source", "id"), ("name",), ("id",)),
)


@dataclass(frozen=True)
class Annotations:
    """The features that describe an image, such as its label and boxes.

    Feature names. `size` is set only for image files, since raw pixels have it in the layout.
    """

    label: str | None = None
    file_name: str | None = None
    size: SizeNames | None = None
    boxes: Boxes | None = None
    mask: str | None = None
    mask_layout: Layout | None = None
    is_mask: bool = False


def find_annotations(
    examples: Sequence[Example], layouts: Mapping[str, Layout]
) -> dict[str, Annotations]:
    """The annotations of every image feature."""
    images = sorted(name for name, layout in layouts.items() if layout.is_image)
    if not images:
        return {}
    names = set().union(*(e.features for e in examples), *(e.feature_lists for e in examples))
    names -= set(layouts)
    spread = examples[:: -(-len(examples) // _RECORDS) or 1]
    masks = [name for name in images if image_words(name) & _MASK_WORDS]
    photos = [name for name in images if name not in masks]
    boxes = find_boxes(spread, names) if photos else None
    boxes = boxes and with_instance_masks(boxes, spread, masks)
    boxed = _nearest(boxes.features[0], photos) if boxes else None
    names -= set(boxes.labels if boxes else ())
    masked: dict[str | None, str] = {}
    for name in masks:
        masked.setdefault(_nearest(name, photos), name)
    annotations = {}
    for name in images:
        mask = masked.get(name)
        annotations[name] = Annotations(
            label=_first(name, names, _LABEL_ROLES),
            file_name=_first(name, names, _FILE_ROLES),
            size=_size(name, layouts[name], spread, names, is_main=photos == [name]),
            boxes=boxes if name == boxed else None,
            mask=mask,
            mask_layout=layouts[mask] if mask else None,
            is_mask=name in masks,
        )
    return annotations


def _nearest(name: str, photos: list[str]) -> str | None:
    """The photo whose name shares most with `name`, and adds least."""
    own = image_words(name)

    def distance(photo: str) -> tuple[int, int]:
        words = image_words(photo)
        return -len(words & own), len(words - own - {"image", "encoded", "raw"})

    return min(photos, key=distance, default=None)


def _first(name: str, names: Collection[str], roles: Sequence[tuple[str, ...]]) -> str | None:
    return next((found for role in roles for found in siblings(name, names, *role)), None)


def _size(
    name: str, layout: Layout, examples: Sequence[Example], names: Collection[str], is_main: bool
) -> SizeNames | None:
    """A bare `height` may be that of a product or another image, so it has to match at times."""
    if layout.storage != "encoded":
        return None
    for size in size_names(name, names):
        if is_main and "image" in image_words(size.height):
            return size
        if not is_main:  # A mask shares its photo's size, but not its channels.
            size = size._replace(channels=None)
        matches = [_matches(example, name, layout, size) for example in examples[:16]]
        if sum(matches) >= len(matches) / (4 if is_main else 2):
            return size
    return None


def _matches(example: Example, name: str, layout: Layout, size: SizeNames) -> bool:
    values = stored_values(example, name)
    if not values or not isinstance(values[0], bytes):
        return False
    header = read_header(unwrap(values[0], layout.wrapper) or b"")
    declared = {*example.items_of(size.height)[:1], *example.items_of(size.width)[:1]}
    return header is not None and declared == {header.height, header.width}
