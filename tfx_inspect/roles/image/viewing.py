"""Turns arrays of any dtype and depth into pictures that a screen can show."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL import Image

_USUAL_RANGES = ((0.0, 1.0), (-0.5, 0.5), (-1.0, 1.0), (0.0, 255.0))
_GUTTER = 2
_CLASS_COLOURS = (
    *((230, 25, 75), (60, 180, 75), (255, 225, 25), (0, 130, 200), (245, 130, 48), (145, 30, 180)),
    *((70, 240, 240), (240, 50, 230), (210, 245, 60), (0, 128, 128), (170, 110, 40)),
)
VOID = 255  # Marks unlabelled borders in PASCAL VOC and its followers.
_MOST_CLASSES = 32  # In one mask. More are noise or blur, which a legend would not explain.

Legend = list[tuple[str, str]]  # Names, each with a colour in CSS.


def to_bytes(pixels: np.ndarray) -> np.ndarray:
    """Values as 0 to 255: by a usual range if they fill a fair part of one, else stretched."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype == np.int8:
        return pixels.view(np.uint8) ^ np.uint8(128)
    with np.errstate(invalid="ignore", over="ignore"):
        values = pixels.astype(np.float32)
        finite = np.abs(values) < 1e37
    if not finite.any():
        return np.zeros(pixels.shape, np.uint8)
    low = float(values.min(where=finite, initial=np.inf))
    high = float(values.max(where=finite, initial=-np.inf))
    for start, end in _USUAL_RANGES:
        if start <= low and high <= end and high - start >= (end - start) / 4:
            low, high = start, end
            break
    scaled = (np.where(finite, values, low) - low) / max(high - low, 1e-30) * 255
    return np.rint(scaled).clip(0, 255).astype(np.uint8)


def channel_planes(pixels: np.ndarray) -> list[np.ndarray]:
    """Each channel as bytes, scaled by itself since bands often have different units."""
    return [to_bytes(pixels[:, :, channel]) for channel in range(pixels.shape[2])]


def to_picture(pixels: np.ndarray) -> Image.Image:
    """A picture of height x width x channels. More than four channels go side by side."""
    from PIL import Image

    height, width, channels = pixels.shape
    if channels <= 4:
        shown = to_bytes(pixels)
        return Image.fromarray(np.ascontiguousarray(shown[:, :, 0] if channels == 1 else shown))
    sheet = Image.new("L", (channels * (width + _GUTTER) - _GUTTER, height), 255)
    for place, plane in enumerate(channel_planes(pixels)):
        sheet.paste(Image.fromarray(plane), (place * (width + _GUTTER), 0))
    return sheet


def class_colours(classes: np.ndarray, opacity: int) -> np.ndarray:
    """RGBA for a map of class numbers, in which class 0 is clear."""
    palette = np.array([(*colour, opacity) for colour in _CLASS_COLOURS], np.uint8)
    colours = palette[(classes - 1) % len(palette)]
    colours[classes == 0] = 0
    void = classes == VOID
    if (classes[~void] != 0).any():  # Otherwise it is a mask of 0 and 255.
        colours[void] = (255, 255, 255, opacity)
    return colours


def class_legend(classes: np.ndarray, noun: str) -> Legend:
    """The colours that `class_colours` gives to the classes in a map, but for the clear class 0."""
    values = np.unique(classes[classes != 0])
    if len(values) > _MOST_CLASSES:
        return []
    pairs = zip(values.tolist(), class_colours(values, 255).tolist(), strict=True)
    return [(f"{noun} {value}", f"#{bytes(colour[:3]).hex()}") for value, colour in pairs]
