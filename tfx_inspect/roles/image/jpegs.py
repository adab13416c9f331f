"""The sizes of a whole batch of ordinary JPEG files at once. Any other needs `read_header`."""

from __future__ import annotations

import numpy as np

_START, _END = 0xFFD8, 0xFFD9
_BASELINE, _PROGRESSIVE = 0xFFC0, 0xFFC2
_MAX_SEGMENTS = 16

# Tables, comments, and every application's block but the one that can hold an EXIF orientation.
_IS_PASSED = np.zeros(1 << 16, bool)
_IS_PASSED[[0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, 0xFFE0, *range(0xFFE2, 0xFFF0)]] = True


def ordinary_jpeg_sizes(data: bytes, bounds: np.ndarray) -> np.ndarray:
    """Height, width and channels of each value that is a whole, upright JPEG, or else zeros."""
    octets = np.frombuffer(data, np.uint8)

    def word(at: np.ndarray) -> np.ndarray:
        return octets[at].astype(np.int64) << 8 | octets[at + 1]

    starts, ends = bounds[:-1], bounds[1:]
    sizes = np.zeros((len(starts), 3), np.int64)
    files = np.flatnonzero(ends - starts >= 4)
    files = files[(word(starts[files]) == _START) & (word(ends[files] - 2) == _END)]
    at = starts[files] + 2
    for _ in range(_MAX_SEGMENTS):
        inside = at + 10 <= ends[files]
        files, at = files[inside], at[inside]
        if not len(files):
            break
        markers = word(at)
        is_frame, passed = (markers == _BASELINE) | (markers == _PROGRESSIVE), _IS_PASSED[markers]
        if len(frames := at[is_frame]):
            sizes[files[is_frame]] = np.c_[word(frames + 5), word(frames + 7), octets[frames + 9]]
        files, at = files[passed], (at + 2 + word(at + 2))[passed]
    sizes[~sizes.all(axis=1) | ((sizes[:, 2] != 1) & (sizes[:, 2] != 3))] = 0
    return sizes
