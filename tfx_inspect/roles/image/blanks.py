"""Tells blank images, and which images are worth decoding in the search for them.

Without `deep`, the images of a batch are decoded from the plainest up, until two are not blank.
"""

from __future__ import annotations

import numpy as np

from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.readings import Readings

DARK = 16  # Of 255.
_NOISE = 2  # What JPEG makes of one colour.
# A blank file is its header and few bytes for each pixel. A photo has 0.1 or more.
_HEADER_BYTES, _BYTES_PER_PIXEL = 700, 0.08
_PROBES = np.linspace(0.1, 0.95, 64)


def blankness(frames: np.ndarray) -> ImageFault | None:
    """FLAT or DARK, if all of frames x height x width x channels is."""
    channels = frames.shape[3]
    if frames.size < 2 * channels:
        return None
    # Nearly all pictures show it along one row.
    for part in (frames[0, frames.shape[1] // 2], frames):
        planes = np.ascontiguousarray(part.reshape(-1, channels).T)
        low, high = planes.min(axis=1).astype(float), planes.max(axis=1).astype(float)
        fault = _by_range(low, high, frames.dtype)
        if fault is None:
            break
    return fault


def _by_range(low: np.ndarray, high: np.ndarray, dtype: np.dtype) -> ImageFault | None:
    if (low == high).all():
        return ImageFault.FLAT
    if len(low) in (2, 4) and low[-1] == high[-1]:  # An opaque alpha channel.
        low, high = low[:-1], high[:-1]
    dark = DARK if dtype == np.uint8 else DARK / 255 if dtype.kind == "f" else 0
    if low.min() >= 0 and high.max() <= dark:
        return ImageFault.DARK
    return ImageFault.FLAT if dtype == np.uint8 and (high - low).max() <= _NOISE else None


def plainness(readings: Readings) -> np.ndarray:
    """For each line a figure that is lowest for blank images, and above 1 for hardly any."""
    lines = readings.lines
    if readings.layout.storage == "encoded":
        pixels = np.maximum(lines.width * lines.height, 1)
        return (lines.end - lines.start) / (_HEADER_BYTES + _BYTES_PER_PIXEL * pixels)
    distinct = np.zeros(len(lines.row))
    for number in range(len(readings.columns)):
        own, store = lines.column == number, readings.store(number)
        values = np.frombuffer(store, np.uint8) if isinstance(store, bytes) else store
        places = lines.start[own, None] + np.outer((lines.end - lines.start)[own], _PROBES)
        probed = np.sort(values[places.astype(np.int64)].astype(np.float32), axis=1)
        distinct[own] = (probed[:, 1:] != probed[:, :-1]).sum(axis=1)
    return distinct / DARK
