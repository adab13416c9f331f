"""A sketch that finds images which were re-encoded or resized."""

from __future__ import annotations

import functools
import struct
import zlib
from collections.abc import Iterator

import numpy as np

from tfx_inspect.accumulators.keyed import Keyed
from tfx_inspect.accumulators.likeness import Likenesses, compared
from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.roles.image.viewing import to_bytes

_SIDE = 16
_BANDS, _BITS, _KEY_BITS = 12, 20, 12
# Miniatures that vary less than this, in grey levels, are mostly noise.
_MIN_DEVIATION = 5
_NOISE = 1.5  # The squared error that JPEG leaves in a miniature, whatever its contrast.

# A signature is a miniature's levels, then the picture's size, and then a hash of its encoding.
_CELLS = _SIDE * _SIDE
_SIZE, _FORM, _WIDTH = slice(_CELLS, _CELLS + 8), slice(_CELLS, None), _CELLS + 12
# Encoding again changes a miniature evenly. Something has moved if one cell changes by this many
# levels, and by this many times the root mean square of all.
_LOCAL_LEVELS, _LOCAL_TIMES = 3, 4.5
_LARGE = 128  # From this side on, no encoding moves one cell by so much.
# A picture with more look-alikes of its own size and encoding than this is a frame of a series.
_MAX_ALIKE = 4
_MAX_PRODUCTS = 1 << 24  # Of frames and the pictures that are compared with every one of them.


def signature(frame: np.ndarray, size: tuple[int, int], encoding: str) -> np.ndarray | None:
    """The signature of height x width x channels, if it shows anything. `size` is as stored."""
    from PIL import Image

    if min(frame.shape[:2]) < _SIDE:
        return None
    shown = to_bytes(frame[:, :, :3] if frame.shape[2] >= 3 else frame[:, :, 0])
    grey = Image.fromarray(np.ascontiguousarray(shown)).convert("L")
    levels = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)).ravel()
    form = np.frombuffer(struct.pack("<3I", *size, zlib.crc32(encoding.encode())), np.uint8)
    return np.concatenate([levels, form]) if levels.std() >= _MIN_DEVIATION else None


class SimilarPictures(Likenesses):
    """Images by their miniatures. Similarity is the concordance correlation of the levels."""

    how = "but for its encoding or size"
    copy_from, relative_from = 0.996, 0.97

    def __init__(self) -> None:
        super().__init__(_WIDTH)

    def add_pictures(self, ids: np.ndarray, tags: np.ndarray, signatures: np.ndarray) -> None:
        self.add(ids, mixed(_sides(signatures, _planes()[0, :, :_KEY_BITS])), tags, signatures)

    def bands(self, table: Keyed) -> Iterator[np.ndarray]:
        return (_sides(table.signatures, planes) for planes in _planes())

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        first, second = _levels(first), _levels(second)
        error = np.maximum(np.square(first - second).mean(axis=1) - _NOISE, 0)
        return 1 - error / (first.var(axis=1) + second.var(axis=1))

    def near_copies(self, table: Keyed) -> np.ndarray:
        """As for any likeness, but the frames of a fixed camera are no copies of each other.

        They share a size and an encoding, and either differ in one spot or are many.
        """
        count, pairs = len(table.ids), self.candidates(table)
        similarity = compared(self.similarity, table, pairs)
        copies = self.uncrowded(pairs, similarity, count)
        alike = pairs[similarity >= self.copy_from]
        has_moved, same_form = (compared(test, table, alike) for test in (_has_moved, _same_form))
        series = alike[same_form]
        is_frame = np.bincount(series.ravel(), minlength=count) > _MAX_ALIKE
        is_frame[alike[has_moved & same_form]] = True
        is_frame[series[is_frame[series].any(axis=1)]] = True
        of_scene = np.unique(alike[has_moved | is_frame[alike].any(axis=1)])
        of_frames = self._copies_of_frames(table, of_scene[~is_frame[of_scene]], is_frame)
        return np.concatenate([copies[~np.isin(copies, of_scene).any(axis=1)], of_frames])

    def _copies_of_frames(self, table: Keyed, rows: np.ndarray, is_frame: np.ndarray) -> np.ndarray:
        """Pairs each row with the nearest frame alone, if it is that frame in another form."""
        frames = np.flatnonzero(is_frame)
        if not len(frames) or not len(rows := rows[: _MAX_PRODUCTS // len(frames)]):
            return np.empty((0, 2), np.int64)
        # Sums of products of bytes are exact in float32, at this length.
        own, theirs = _levels(table.signatures[rows]), _levels(table.signatures[frames])
        distances = np.square(theirs).sum(axis=1) / 2 - own @ theirs.T
        pairs = np.sort(np.c_[rows, frames[distances.argmin(axis=1)]], axis=1)
        is_alike = compared(self.similarity, table, pairs) >= self.copy_from
        differ = compared(_same_form, table, pairs) | compared(_has_moved, table, pairs)
        return pairs[is_alike & ~differ]


def _levels(signatures: np.ndarray) -> np.ndarray:
    return signatures[:, :_CELLS].astype(np.float32)


def _same_form(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[:, _FORM] == second[:, _FORM]).all(axis=1)


def _has_moved(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether two pictures differ in one spot, which neither resizing nor encoding explains."""
    changes = _levels(first) - _levels(second)
    changes = np.abs(changes - changes.mean(axis=1, keepdims=True))
    least = np.maximum(_LOCAL_LEVELS, _LOCAL_TIMES * np.sqrt(np.square(changes).mean(axis=1)))
    sizes = [np.ascontiguousarray(each[:, _SIZE]).view("<u4") for each in (first, second)]
    are_large = ((sizes[0] == sizes[1]) & (sizes[0] >= _LARGE)).all(axis=1)
    return (changes.max(axis=1) >= least) & (are_large | _same_form(first, second))


@functools.cache
def _planes() -> np.ndarray:
    """Fixed random directions that ignore brightness, as bands x levels x bits."""
    numbers = mixed(np.arange(_BANDS * _CELLS * _BITS, dtype=np.uint64))
    halves = np.argsort(numbers.reshape(_BANDS, -1, _BITS), axis=1) % 2
    return (halves * 2 - 1).astype(np.float32)


def _sides(signatures: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """On which side of each plane each miniature lies, as the bits of a number."""
    weights = 1 << np.arange(planes.shape[1])
    parts = np.split(signatures[:, :_CELLS], range(1 << 14, len(signatures), 1 << 14))
    return np.concatenate([(part @ planes > 0) @ weights for part in parts]).astype(np.uint64)
