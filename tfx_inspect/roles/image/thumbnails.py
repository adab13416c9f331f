"""Small pictures of a record's images, with their annotations, for a web page."""

from __future__ import annotations

import base64
import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.records.example import Example
from tfx_inspect.roles.image.annotations import Annotations
from tfx_inspect.roles.image.box_faults import BOX_FAULTS, box_faults
from tfx_inspect.roles.image.boxes import Boxes, box_numbers
from tfx_inspect.roles.image.decoding import content_of, decode, frames_of
from tfx_inspect.roles.image.encoded import BadImageError, file_pixels, open_file
from tfx_inspect.roles.image.layout import Layout
from tfx_inspect.roles.image.values import shape_in, stored_values
from tfx_inspect.roles.image.viewing import (
    Legend,
    channel_planes,
    class_colours,
    class_legend,
    to_bytes,
    to_picture,
)

if TYPE_CHECKING:
    from PIL import Image

_LOSSLESS_PIXELS = 64 * 64
_JPEG_QUALITY = 80
_OVERLAY_OPACITY = 130
_DIMMEST = 32  # Bytes that all lie below this would look black.
_MAX_BOXES = 200
_MAX_TEXT = 120


@dataclass(frozen=True)
class Box:
    """A bounding box on a thumbnail.

    Shares of the width and height. A faulty box may lie outside 0 to 1, or be inverted.
    """

    xmin: float
    ymin: float
    xmax: float
    ymax: float
    label: str | None = None
    is_faulty: bool = False


@dataclass(frozen=True)
class Thumbnail:
    """A small picture of an image, as a data URI.

    `width` and `height` are the true ones. With an `error`, `uri` is empty.

    `mask` goes over the picture. With more than four channels, `channels` has a picture of
    each, and `uri` is the first of them. `note` tells of anything changed or left out.
    """

    uri: str = ""
    width: int = 0
    height: int = 0
    label: str | None = None
    file_name: str | None = None
    boxes: list[Box] = field(default_factory=list)
    mask: str | None = None
    channels: list[str] = field(default_factory=list)
    note: str | None = None
    error: str | None = None
    box_fault: str | None = None
    undrawn_labels: list[str] = field(default_factory=list)
    legend: Legend = field(default_factory=list)


@dataclass(frozen=True)
class _Frame:
    """Image `index` of `count` in a record. `pixels` may be smaller than the true size."""

    index: int
    count: int
    pixels: np.ndarray
    width: int
    height: int
    error: str | None = None


def thumbnails(
    example: Example,
    name: str,
    layout: Layout,
    annotations: Annotations | None,
    max_side: int,
    max_count: int,
) -> list[Thumbnail]:
    """The first `max_count` images of a feature, at most `max_side` pixels high and wide."""
    annotations = annotations or Annotations()
    frames = _frames(example, name, layout, max_side, annotations.is_mask)
    return [
        replace(
            _thumbnail(example, frame, annotations, max_side),
            label=_caption(example, annotations.label, frame),
            file_name=_caption(example, annotations.file_name, frame),
        )
        for frame in itertools.islice(frames, max_count)
    ]


def _frames(
    example: Example, name: str, layout: Layout, max_side: int, is_mask: bool, start: int = 0
) -> Iterator[_Frame]:
    values = stored_values(example, name)
    for index, value in enumerate(values[start:], start):
        try:
            if layout.storage == "encoded":
                image, header = open_file(content_of(value, layout), max_side)
                if is_mask and image.mode == "P":
                    pixels = np.array(image)[:, :, None]  # The palette's indices are the classes.
                else:
                    pixels = file_pixels(image, header, layout.dtype)
                yield _Frame(index, len(values), pixels, header.width, header.height)
                continue
            shape = shape_in(example, layout, index, len(values))
            stack = frames_of(decode(value, layout, shape), layout)
            for place, pixels in enumerate(stack, index * len(stack)):
                yield _Frame(place, len(values) * len(stack), pixels, *pixels.shape[1::-1])
        except BadImageError as error:
            yield _Frame(index, len(values), np.empty(0), 0, 0, f"This value {error}.")


def _thumbnail(
    example: Example, frame: _Frame, annotations: Annotations, max_side: int
) -> Thumbnail:
    from PIL import Image

    boxes, fault, undrawn = _boxes(example, annotations.boxes, frame)
    if frame.error is not None:
        return Thumbnail(error=frame.error, undrawn_labels=undrawn)
    pixels, notes, channels = frame.pixels, [], []
    mask, legend = _overlay(example, annotations, frame, max_side)
    if annotations.is_mask and pixels.shape[2] == 1:
        classes = _classes(_shrunk(pixels, max_side))
        uri = _png_uri(Image.fromarray(class_colours(classes, 255)[:, :, :3].copy()))
        legend = class_legend(classes, "class")
    elif pixels.shape[2] > 4:
        channels = [_uri(Image.fromarray(plane), max_side) for plane in channel_planes(pixels)]
        uri = channels[0]
    else:
        if pixels.dtype == np.uint8 and pixels.shape[2] == 1 and 0 < pixels.max() < _DIMMEST:
            notes.append(f"Brightened: the largest value is {pixels.max()}.")
            pixels = pixels / pixels.max()
        uri = _uri(to_picture(pixels), max_side)
    if len(boxes) > _MAX_BOXES:
        boxes.sort(key=lambda box: not box.is_faulty)
        notes.append(f"The first {_MAX_BOXES} of {len(boxes):,} boxes.")
    return Thumbnail(
        uri,
        frame.width,
        frame.height,
        boxes=boxes[:_MAX_BOXES],
        mask=mask,
        channels=channels,
        note=" ".join(notes) or None,
        box_fault=fault,
        undrawn_labels=undrawn + [box.label for box in boxes[_MAX_BOXES:] if box.label],
        legend=legend,
    )


def _uri(picture: Image.Image, max_side: int) -> str:
    picture.thumbnail((max_side, max_side))
    if picture.width * picture.height <= _LOSSLESS_PIXELS:
        return _png_uri(picture)
    if picture.mode in ("LA", "RGBA"):
        if picture.getchannel("A").getextrema() != (255, 255):
            return _png_uri(picture)
        picture = picture.convert(picture.mode[:-1])
    lossy = _data_uri(picture, "jpeg", quality=_JPEG_QUALITY, optimize=True)
    # Drawings and plots are smaller, and sharper, without loss.
    return min(_png_uri(picture), lossy, key=len) if picture.getcolors(64) else lossy


def _png_uri(picture: Image.Image) -> str:
    return _data_uri(picture, "png")


def _data_uri(picture: Image.Image, kind: str, **options: Any) -> str:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _shrunk(pixels: np.ndarray, max_side: int) -> np.ndarray:
    """Picks pixels, since a blend of two classes would be a third."""
    scale = min(1.0, max_side / max(pixels.shape[:2]))
    rows, columns = (
        np.linspace(0, side - 1, max(1, round(side * scale))).round().astype(int)
        for side in pixels.shape[:2]
    )
    return pixels[np.ix_(rows, columns)]


def _classes(pixels: np.ndarray) -> np.ndarray:
    """The class of each pixel, from a class map, a probability, or a channel for each class."""
    if pixels.shape[2] > 1:
        return pixels.argmax(axis=2)
    with np.errstate(invalid="ignore"):
        classes = np.rint(np.nan_to_num(pixels[:, :, 0].astype(float))).astype(np.int64)
    if classes.max() == 255 and len(np.unique(classes)) > 64:
        return (classes > 127).astype(np.int64)  # A two-class mask, blurred by resizing or JPEG.
    return classes


def _overlay(
    example: Example, annotations: Annotations, frame: _Frame, side: int
) -> tuple[str | None, Legend]:
    from PIL import Image

    if annotations.mask is None or annotations.mask_layout is None:
        return None, []
    stored = len(stored_values(example, annotations.mask))
    start = frame.index if stored == frame.count else 0
    masks = _frames(example, annotations.mask, annotations.mask_layout, side, True, start)
    if frame.count > 1:
        masks = (m for m in masks if (m.index, m.count) == (frame.index, frame.count))
    wanted = itertools.islice(masks, 1 if frame.count > 1 else _MAX_BOXES)
    layers = [_shrunk(mask.pixels, side) for mask in wanted if mask.error is None]
    if not layers:
        return None, []
    if len(layers) > 1:  # A mask for each object.
        classes = np.zeros(layers[0].shape[:2], np.int64)
        for number, layer in enumerate(layers, 1):
            if layer.shape[:2] == classes.shape:
                classes[_classes(layer[:, :, :1]) > 0] = number
        colours, legend = class_colours(classes, _OVERLAY_OPACITY), class_legend(classes, "object")
    elif layers[0].shape[2] in (3, 4) and np.ptp(to_bytes(layers[0][:, :, :3]), axis=2).any():
        painted = to_bytes(layers[0][:, :, :3])
        colours = np.dstack([painted, painted.any(axis=2) * np.uint8(_OVERLAY_OPACITY)])
        legend = []  # It is drawn in its own colours.
    else:
        grey = layers[0][:, :, :1] if layers[0].shape[2] in (3, 4) else layers[0]
        classes = _classes(grey)
        colours, legend = class_colours(classes, _OVERLAY_OPACITY), class_legend(classes, "class")
    return _png_uri(Image.fromarray(colours)), legend


def _boxes(
    example: Example, boxes: Boxes | None, frame: _Frame
) -> tuple[list[Box], str | None, list[str]]:
    """The boxes that can be drawn, the worst fault among all, and the labels of the others."""
    if boxes is None:
        return [], None, []

    def items_of(name: str) -> list[Any]:
        steps = example.feature_lists.get(name)
        if steps is None or frame.count == 1:
            return example.items_of(name)
        return steps[frame.index].items if len(steps) == frame.count else []

    numbers = box_numbers([items_of(name) for name in boxes.features])
    labels = next((items for items in map(items_of, boxes.labels) if items), [])
    places = np.arange(len(numbers))
    if frame.count > 1 and len(numbers) == frame.count and boxes.features[0] in example.features:
        places = places[[frame.index]]  # One box for each frame, as in tracking.
    numbers, sides = numbers[places], np.array([frame.width, frame.height], float)
    texts = [_text(labels[place]) if place < len(labels) else None for place in places]
    is_real = ~boxes.is_padding(numbers)
    if frame.error is not None:
        return [], None, list(filter(None, itertools.compress(texts, is_real)))
    faults = dict(box_faults(numbers, boxes, np.tile(sides, (len(numbers), 1))))
    faulty = {at for own in faults.values() for at in own.tolist()}
    corners = boxes.corners(numbers) / (np.tile(sides, 2) if boxes.in_pixels else 1)
    is_finite = np.isfinite(corners).all(axis=1)
    drawn = np.flatnonzero(is_real & is_finite).tolist()
    found = [Box(*corners[at].round(4).tolist(), texts[at], at in faulty) for at in drawn]  # type: ignore[call-arg]
    undrawn = list(filter(None, itertools.compress(texts, is_real & ~is_finite)))
    return found, next((f"It has {BOX_FAULTS[fault]}." for fault in faults), None), undrawn


def _caption(example: Example, name: str | None, frame: _Frame) -> str | None:
    items = example.items_of(name) if name is not None else []
    if len(items) == frame.count:
        items = [items[frame.index]]
    elif len(items) > 2 and set(items) == {0, 1} and items.count(1) == 1:
        return f"{items.index(1)} (one-hot)"
    return _text(", ".join(map(_text, items[:_MAX_TEXT]))) if items else None


def _text(item: Any) -> str:
    if isinstance(item, bytes):
        text = item[: 8 * _MAX_TEXT].decode(errors="backslashreplace")
    else:
        text = str(np.float32(item) if isinstance(item, float) else item)
    return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"
