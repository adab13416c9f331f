"""The bare pixels of a batch, as blocks of pictures that have one shape."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfx_inspect.roles.image.decoding import content_of, decode, tensor_in
from tfx_inspect.roles.image.readings import Readings


def bare_pictures(readings: Readings) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows, and count x height x width x channels with the middle picture of each."""
    lines = readings.lines
    _, firsts, counts = np.unique(lines.row, return_index=True, return_counts=True)
    picked = firsts + counts // 2
    forms = np.c_[lines.frames, lines.height, lines.width, lines.channels, lines.column][picked]
    is_one_form = (forms == forms[:1]).all()
    for form in forms[:1] if is_one_form else np.unique(forms, axis=0):
        own = picked[(forms == form).all(axis=1)]
        frames, height, width, channels, _ = form.tolist()
        block = _values(readings, own, (frames, height, width, channels))
        block = block.reshape(len(own), frames, -1)[:, frames // 2]
        if readings.layout.channels_first:
            yield lines.row[own], block.reshape(-1, channels, height, width).transpose(0, 2, 3, 1)
        else:
            yield lines.row[own], block.reshape(-1, height, width, channels)


def _values(readings: Readings, own: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The values of lines of one shape and column. Those that lie end to end are not copied."""
    layout, starts, ends = readings.layout, readings.lines.start[own], readings.lines.end[own]
    if layout.storage == "tensor":
        tensors = (tensor_in(content_of(readings.value(line), layout), layout) for line in own)
        return np.concatenate([tensor.to_array().ravel() for tensor in tensors])
    if layout.wrapper or (starts[1:] != ends[:-1]).any():
        return np.stack([decode(readings.value(line), layout, shape) for line in own])
    store = readings.store(int(readings.lines.column[own[0]]))
    if layout.storage == "numbers":
        return store[starts[0] : ends[-1]]
    return np.frombuffer(memoryview(store)[starts[0] : ends[-1]], layout.dtype)
