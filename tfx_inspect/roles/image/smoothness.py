"""Judges the shape of pixels. Read with the right one, neighbouring pixels are alike."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfx_inspect.roles.image.layout import picture_shape

_MIN_SIDE = 8
_MAX_ASPECT = 4
_PAIRS = 8192  # Enough pairs of pixels to measure a mean difference to a few percent.
_ALIKE = 0.7  # Neighbours in a picture differ by less than this share of what far pixels do.


def comparable(numbers: np.ndarray) -> np.ndarray:
    """Finite float32 values, whose differences neither wrap nor overflow."""
    with np.errstate(invalid="ignore", over="ignore"):
        floats = numbers.real.astype(np.float32)
        if numbers.dtype.kind in "fc":
            floats[~((floats > -1e30) & (floats < 1e30))] = 0
    return floats


def difference(rows: np.ndarray, lag: int) -> float:
    """The mean difference between values that lie `lag` apart."""
    if not 0 < lag < rows.shape[1]:
        return math.inf
    step = rows.size // _PAIRS // 6 * 6 + 1  # Coprime with the usual channel counts.
    return float(np.abs(rows[:, lag::step] - rows[:, :-lag:step]).mean())


def roughness(flat: np.ndarray, shape: Sequence[int], channels_first: bool) -> float:
    """How much pixels differ from those beside and below them, if the array has this shape."""
    sizes = picture_shape(shape, channels_first)
    if sizes is None:
        return math.inf
    beside = 1 if channels_first else sizes[3]
    return difference(flat[None], beside) + difference(flat[None], beside * sizes[2])


def is_interleaved(flat: np.ndarray, channels: int) -> bool:
    """Whether the step to the next value depends on the place within a pixel."""
    steps = np.abs(np.diff(flat[len(flat) // 3 :][: 16 * _PAIRS]))
    if channels < 2 or len(steps) < channels:
        return False
    by_place = steps[: len(steps) // channels * channels].reshape(-1, channels).mean(axis=0)
    return bool(by_place.min() < by_place.max() / 2)


def looks_like_picture(flat: np.ndarray, shape: Sequence[int], channels_first: bool) -> bool:
    sizes = picture_shape(shape, channels_first)
    if sizes is None or min(sizes[1:3]) < _MIN_SIDE:
        return False
    return _grid_score(flat[None], sizes[2], 1 if channels_first else sizes[3]) < _ALIKE


def _grid_score(rows: np.ndarray, width: int, beside: int) -> float:
    """Below 1 when pixels resemble their neighbours more than pixels part of a row away.

    A smooth signal fails, since its values only grow more different with distance.
    """
    far = np.mean([difference(rows, beside * (width * eighths // 8)) for eighths in (3, 4, 5)])
    near = max(difference(rows, beside), difference(rows, beside * width))
    return float(near / far) if 0 < far < math.inf else math.inf


def likely_shape(rows: np.ndarray, square_only: bool) -> tuple[tuple[int, ...], bool] | None:
    """The shape that makes pictures of equally long arrays, and whether channels come first."""
    length = rows.shape[1]
    some = rows.ravel()[:: rows.size // (128 * _PAIRS) // 6 * 6 + 1]
    spread = float(np.abs(some - some.mean()).mean())
    beside = {step: difference(rows, step) for step in (1, 3, 4) if length % step == 0}
    if min(beside.values()) >= spread * 1.1:
        return None
    if 3 in beside and is_interleaved(rows.ravel(), 3):
        del beside[1]  # Grey stored as RGB is also a smooth picture three times as wide.
    found = []
    for step, across in beside.items():
        for width in _widths(length // step, square_only, planes=step == 1):
            found.append((across + difference(rows, step * width), width, step))
    if not found:
        return None
    _, width, step = min(found)
    height = length // step // width
    shape, stacked = (height, width, step), step == 1 and _has_three_planes(rows, height)
    if stacked:
        height //= 3
        shape, rows = (3, height, width), rows.reshape(-1, height * width)
    if height > _MAX_ASPECT * width or (square_only and height != width):
        return None
    if _grid_score(rows, width, step) >= _ALIKE or _is_periodic(rows, width, step):
        return None
    return shape, stacked


def _widths(pixels: int, square_only: bool, planes: bool) -> list[int]:
    heights = (1, 3) if planes else (1,)
    least = max(_MIN_SIDE, math.isqrt(pixels // (_MAX_ASPECT * heights[-1])))
    return [
        width
        for width in range(least, min(math.isqrt(pixels * _MAX_ASPECT), pixels // _MIN_SIDE) + 1)
        if pixels % width == 0
        and (not square_only or any(width * width * stack == pixels for stack in heights))
    ]


def _is_periodic(rows: np.ndarray, width: int, step: int) -> bool:
    """Waves and tables line up in rows too, but their values come back where a picture's drift."""
    stride = step * width
    height = rows.shape[1] // stride
    lower = np.mean([difference(rows, stride * (height * eighths // 8)) for eighths in (2, 3)])
    if difference(rows, stride) > 0.9 * lower:
        return True
    return _comes_back(rows, step, width) or _comes_back(rows, stride, height)


def _comes_back(rows: np.ndarray, stride: int, side: int) -> bool:
    distances = {*range(1, min(side // 2, 16) + 1), *(side // part for part in (2, 3, 4, 5, 7))}
    along = np.array([difference(rows, stride * distance) for distance in sorted(distances)])
    return bool((along < 0.6 * np.maximum.accumulate(along)).any())


def _has_three_planes(rows: np.ndarray, height: int) -> bool:
    """Whether the thirds of a tall grey picture have the same edges, as colour planes do."""
    if height % 3 or height < 3 * _MIN_SIDE:
        return False
    edges = np.diff(rows.reshape(len(rows), 3, -1)[:, :, : 16 * _PAIRS], axis=2).astype(float)
    first, second = edges[:, :2], edges[:, 1:]
    scale = math.sqrt((first**2).sum() * (second**2).sum())
    return bool((first * second).sum() > 0.6 * scale > 0)
