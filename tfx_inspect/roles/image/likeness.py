"""A sketch that finds images which were re-encoded or resized."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import numpy as np

from tfx_inspect.accumulators.keyed import Keyed
from tfx_inspect.accumulators.likeness import Likenesses
from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.roles.image.viewing import to_bytes

_SIDE = 16
_BANDS, _BITS, _KEY_BITS = 12, 20, 12
# Miniatures that vary less than this, in grey levels, are mostly noise.
_MIN_DEVIATION = 5
_NOISE = 1.5  # The squared error that JPEG leaves in a miniature, whatever its contrast.


def miniature(frame: np.ndarray) -> np.ndarray | None:
    """The grey levels of a tiny copy of height x width x channels, if it shows anything."""
    from PIL import Image

    if min(frame.shape[:2]) < _SIDE:
        return None
    shown = to_bytes(frame[:, :, :3] if frame.shape[2] >= 3 else frame[:, :, 0])
    grey = Image.fromarray(np.ascontiguousarray(shown)).convert("L")
    levels = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)).ravel()
    return levels if levels.std() >= _MIN_DEVIATION else None


class SimilarPictures(Likenesses):
    """Images by their miniatures. Similarity is the concordance correlation of the levels."""

    how = "but for its encoding or size"
    copy_from, relative_from = 0.996, 0.97

    def __init__(self) -> None:
        super().__init__(_SIDE * _SIDE)

    def add_miniatures(self, ids: np.ndarray, tags: np.ndarray, miniatures: np.ndarray) -> None:
        self.add(ids, mixed(_sides(miniatures, _planes()[0, :, :_KEY_BITS])), tags, miniatures)

    def bands(self, table: Keyed) -> Iterator[np.ndarray]:
        return (_sides(table.signatures, planes) for planes in _planes())

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        first, second = first.astype(np.float32), second.astype(np.float32)
        error = np.maximum(np.square(first - second).mean(axis=1) - _NOISE, 0)
        return 1 - error / (first.var(axis=1) + second.var(axis=1))


@functools.cache
def _planes() -> np.ndarray:
    """Fixed random directions that ignore brightness, as bands x levels x bits."""
    numbers = mixed(np.arange(_BANDS * _SIDE * _SIDE * _BITS, dtype=np.uint64))
    halves = np.argsort(numbers.reshape(_BANDS, -1, _BITS), axis=1) % 2
    return (halves * 2 - 1).astype(np.float32)


def _sides(miniatures: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """On which side of each plane each miniature lies, as the bits of a number."""
    weights = 1 << np.arange(planes.shape[1])
    parts = np.split(miniatures, range(1 << 14, len(miniatures), 1 << 14))
    return np.concatenate([(part @ planes > 0) @ weights for part in parts]).astype(np.uint64)
