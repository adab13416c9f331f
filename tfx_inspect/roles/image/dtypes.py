"""Judges the dtype of raw bytes. Read with the wrong one, numbers are absurd or jump about."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfx_inspect.roles.image.smoothness import difference


def likely_dtype(values: Sequence[bytes], sizes: Sequence[int] = (1, 2, 4, 8)) -> str:
    """The dtype that makes most sense of the bytes, among those of the given element sizes."""
    data = np.frombuffer(b"".join(_middle(value, 4096) for value in values), np.uint8)
    wide = ("int64", "int32", "float16", "float32", "float64")
    if found := plausible_dtype(
        values, [each for each in wide if np.dtype(each).itemsize in sizes]
    ):
        return found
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


def plausible_dtype(values: Sequence[bytes], dtypes: Sequence[str]) -> str | None:
    """The first of the dtypes as which the bytes are sane numbers. Random bytes are none."""
    data = np.frombuffer(b"".join(_middle(value, 4096) for value in values), np.uint8)
    return next((each for each in dtypes if data.any() and _is_plausible(data, each)), None)


def narrow_dtype(values: Sequence[bytes]) -> str | None:
    """For what `plausible_dtype` leaves: small codes, small 16-bit integers, or sparse float16."""
    data = np.frombuffer(b"".join(_middle(value, 4096) for value in values), np.uint8)
    if not data.any():
        return None
    low, high = data[::2], data[1::2]
    if data.max() < 32 and low.any() and high.any():
        return "uint8"
    if len(values[0]) % 2:
        return None
    if np.abs(_view(data, "int16").astype(int)).max() < 1024:
        return "int16"
    halves = _view(data, "float16")
    is_sparse = np.count_nonzero(halves) < len(halves) / 2 and len(np.unique(halves)) > 16
    return "float16" if is_sparse and _has_sane_magnitudes(halves) else None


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
    wide = signed.astype(np.float32)
    if top == 255 and (wide.std() < 16 or (np.abs(wide) <= 8).mean() < 0.01):
        return False  # Two tones, one dark and one light, with no passage between them.
    as_signed, as_unsigned = (
        min(difference(row.astype(np.float32)[None], lag) for lag in (1, 3, 4))
        for row in (signed, unsigned)
    )
    chance = 3 / math.sqrt(len(signed))  # Few values can favour either reading by luck.
    return as_signed < (0.8 - chance) * as_unsigned
