"""What the values say about their dtype and arrangement.

Two facts do the work. Numbers read with the wrong dtype have absurd magnitudes, and in a
picture read with the right shape, neighbouring pixels are alike.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfx_inspect.media.layout import picture_shape

_MIN_SIDE = 8
_MAX_ASPECT = 4
_PAIRS = 8192  # Enough pairs of pixels to measure a mean difference to a few percent.
_ALIKE = 0.7  # Neighbours in a picture differ by less than this share of what far pixels do.


def likely_dtype(values: Sequence[bytes], sizes: Sequence[int] = (1, 2, 4, 8)) -> str:
    """The dtype that makes most sense of the bytes, among those of the given element sizes."""
    data = np.frombuffer(b"".join(_middle(value, 4096) for value in values), np.uint8)
    if data.any():
        for dtype in ("int64", "int32", "float16", "float32", "float64"):
            if np.dtype(dtype).itemsize in sizes and _is_plausible(data, dtype):
                return dtype
    size = min(sizes)
    if size == 1 and 2 in sizes and _has_noisy_low_bytes(data):
        size = 2
    if size == 1:
        return "int8" if _is_signed(data) else "uint8"
    if size == 2:
        if _has_sane_magnitudes(_view(data, "float16")):
            return "float16"
        return "int16" if _is_signed(_view(data, "uint16")) else "uint16"
    floats = not data.any() or _has_sane_magnitudes(_view(data, f"float{8 * size}"))
    return f"{'float' if floats else 'int'}{8 * size}"


def _middle(value: bytes, length: int) -> bytes:
    """Borders are often blank, so a few stretches from within stand for a long value."""
    if len(value) <= 4 * length:
        return value + bytes(-len(value) % 8)
    starts = (len(value) * fifth // 40 * 8 for fifth in range(1, 5))
    return b"".join(value[start : start + length // 2] for start in starts)


def _view(data: np.ndarray, dtype: str) -> np.ndarray:
    return data[: len(data) - len(data) % np.dtype(dtype).itemsize].view(dtype)


def _is_plausible(data: np.ndarray, dtype: str) -> bool:
    numbers = _view(data, dtype)
    if dtype.startswith("int"):
        # Black and white bytes read as runs of 0 and -1, with a few other values at the edges.
        small = numbers.min() >= -(2**15) and numbers.max() < 2**16
        return bool(small and not np.isin(data, (0, 255)).all()) or bool(
            numbers.min() >= 0 and numbers.max() < 256
        )
    if dtype != "float64" and _are_pieces(_view(data, f"uint{8 * numbers.itemsize}")):
        return False
    # Bytes that happen to lie in the range of exponents look as sane when read out of step.
    return _has_sane_magnitudes(numbers) and not _has_sane_magnitudes(_view(data[1:], dtype))


def _are_pieces(words: np.ndarray) -> bool:
    """Whether the words are parts of wider numbers, whose low parts are empty or random."""
    per_wide = 8 // words.itemsize
    lanes = words[: len(words) // per_wide * per_wide].reshape(-1, per_wide)
    filled = np.count_nonzero(lanes, axis=0)
    if filled.min() < filled.max() / 2:
        return True
    exponents = (lanes >> 10 & 31).sum(axis=0) / np.maximum(filled, 1)
    return words.itemsize == 2 and np.ptp(exponents) > 3


def _has_sane_magnitudes(numbers: np.ndarray) -> bool:
    low, high = 1e-12, 1e9
    if numbers.itemsize == 2:  # Half of all patterns are sane, so a background must count once.
        low, high, numbers = 1e-3, 300, np.unique(numbers.view(np.uint16)).view(np.float16)
    with np.errstate(invalid="ignore"):
        sizes = np.abs(numbers[numbers != 0].astype(np.float64))
        if numbers.itemsize > 2:  # NaN marks missing pixels, but white bytes read as NaN too.
            sizes = sizes[sizes == sizes] if np.isnan(sizes).mean() < 0.5 else sizes
        return len(sizes) > 0 and ((sizes > low) & (sizes < high)).mean() > 0.95


def _has_noisy_low_bytes(data: np.ndarray) -> bool:
    """In 16-bit pixels, the low byte changes far more than the high one, in every channel."""
    changes = np.abs(np.diff(data[: len(data) // 12 * 12].reshape(-1, 12).astype(int), axis=0))
    if not len(changes):
        return False
    by_place = changes.mean(axis=0)
    return bool(by_place[::2].min() > 2 * by_place[1::2].max())


def _is_signed(unsigned: np.ndarray) -> bool:
    """Signed pixels pass smoothly from -1 to 0, which read as the two extremes."""
    top = np.iinfo(unsigned.dtype).max
    if (unsigned == top // 2 + 1).mean() > 0.5:
        return True  # A background of the darkest signed value.
    if ((unsigned == 0) | (unsigned == top)).mean() > 0.25:
        return False  # Ink on black or white, whose sharp edges would look like that passage.
    signed = unsigned.view(f"int{8 * unsigned.itemsize}")
    as_signed, as_unsigned = (
        min(_difference(row.astype(np.float32)[None], lag) for lag in (1, 3, 4))
        for row in (signed, unsigned)
    )
    return as_signed < 0.8 * as_unsigned


def comparable(numbers: np.ndarray) -> np.ndarray:
    """Finite float32 values, whose differences neither wrap nor overflow."""
    with np.errstate(invalid="ignore", over="ignore"):
        floats = numbers.real.astype(np.float32)
        return np.where(np.abs(floats) < 1e30, floats, np.float32(0))


def _difference(rows: np.ndarray, lag: int) -> float:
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
    return _difference(flat[None], beside) + _difference(flat[None], beside * sizes[2])


def looks_like_picture(flat: np.ndarray, shape: Sequence[int], channels_first: bool) -> bool:
    sizes = picture_shape(shape, channels_first)
    if sizes is None or min(sizes[1:3]) < _MIN_SIDE:
        return False
    return _grid_score(flat[None], sizes[2], 1 if channels_first else sizes[3]) < _ALIKE


def _grid_score(rows: np.ndarray, width: int, beside: int) -> float:
    """Below 1 when pixels resemble their neighbours more than pixels part of a row away.

    A smooth signal fails, since its values only grow more different with distance.
    """
    far = np.mean([_difference(rows, beside * (width * eighths // 8)) for eighths in (3, 4, 5)])
    near = max(_difference(rows, beside), _difference(rows, beside * width))
    return float(near / far) if 0 < far < math.inf else math.inf


def likely_shape(rows: np.ndarray, square_only: bool) -> tuple[tuple[int, ...], bool] | None:
    """The shape that makes pictures of equally long arrays, and whether channels come first."""
    length = rows.shape[1]
    spread = float(np.abs(rows - rows.mean()).mean())
    beside = {step: _difference(rows, step) for step in (1, 3, 4) if length % step == 0}
    if min(beside.values()) >= spread * 1.1:
        return None
    found = []
    for step, across in beside.items():
        # A grey picture also passes for one a third as wide in colour, but a rougher one.
        for width in _widths(length // step, square_only, planes=step == 1):
            found.append((across + _difference(rows, step * width), width, step))
    if not found:
        return None
    _, width, step = min(found)
    height = length // step // width
    shape, stacked = (height, width, step), step == 1 and _has_three_planes(rows, height, width)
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
    lower = np.mean([_difference(rows, stride * (height * eighths // 8)) for eighths in (2, 3)])
    if _difference(rows, stride) > 0.9 * lower:
        return True
    return _comes_back(rows, step, width) or _comes_back(rows, stride, height)


def _comes_back(rows: np.ndarray, stride: int, side: int) -> bool:
    distances = {*range(1, min(side // 2, 16) + 1), *(side // part for part in (2, 3, 4, 5, 7))}
    along = np.array([_difference(rows, stride * distance) for distance in sorted(distances)])
    return bool((along < 0.6 * np.maximum.accumulate(along)).any())


def _has_three_planes(rows: np.ndarray, height: int, width: int) -> bool:
    """Whether the thirds of a tall grey picture have the same edges, as colour planes do."""
    if height % 3 or height < 3 * _MIN_SIDE:
        return False
    edges = np.diff(rows.reshape(len(rows), 3, -1)[:, :, : 16 * _PAIRS], axis=2).astype(float)
    first, second = edges[:, :2], edges[:, 1:]
    scale = math.sqrt((first**2).sum() * (second**2).sum())
    return bool((first * second).sum() > 0.6 * scale > 0)
