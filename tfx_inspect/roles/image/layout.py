"""How a feature stores its images or tensors, and the user's way of saying so."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tfx_inspect.options.layouts import MAX_RANK

Storage = Literal["encoded", "raw", "numbers", "tensor"]
Wrapper = Literal["base64", "base64url", "tensor"]
Certainty = Literal["certain", "likely", "guess", "given"]
ArrayShape = tuple[int | str, ...]

NPY = ".npy"  # Among `formats`, it marks tensors that NumPy saved.
MAX_CHANNELS = 64

_CERTAINTY_WORDS = {
    "certain": "Certain",
    "likely": "Likely",
    "guess": "A guess",
    "given": "As given",
}
_WRAPPER_WORDS = {
    None: "",
    "base64": ", in base64",
    "base64url": ", in URL-safe base64",
    "tensor": ", in a serialized string tensor",
}


@dataclass(frozen=True)
class Layout:
    """What one value of a feature holds: a byte string, or a whole list of numbers.

    `shape` is in stored order. An entry is a size, -1 for whatever remains, or the name of a
    feature whose values go in its place. Image files and serialized tensors carry their own
    shape, so theirs only tells what was seen, with -1 where it varied.
    """

    storage: Storage
    is_image: bool = True
    dtype: str = "uint8"
    shape: ArrayShape = ()
    channels_first: bool = False
    wrapper: Wrapper | None = None
    formats: tuple[str, ...] = ()
    shape_dtype: str | None = None  # Set when the shape feature is itself raw bytes.
    swapped: bool = False  # The height feature holds the width, and the reverse.
    certainty: Certainty = "certain"
    evidence: str = ""
    # For records that lack the shape features: the one shape that all the others declare.
    usual_shape: tuple[int, ...] | None = None

    @property
    def shape_features(self) -> list[str]:
        return [part for part in self.shape if isinstance(part, str)]

    def describe(self) -> str:
        """What was inferred, and how surely."""
        if self.storage == "encoded":
            what = f"{' and '.join(self.formats)} images"
        else:
            what = {
                "raw": f"Raw {self.dtype} {'pixels' if self.is_image else 'values'}",
                "numbers": f"A list of {self.dtype} {'pixels' if self.is_image else 'values'}",
                "tensor": f"A serialized {self.dtype} {'image ' if self.is_image else ''}tensor",
            }[self.storage] + f" of shape {shape_text(self.shape)}"
            what = what.replace("A serialized", "A .npy") if NPY in self.formats else what
            what = what.removesuffix(" of shape [?]")
        order = ", channels first" if self.channels_first else ""
        evidence = f": {self.evidence}" if self.evidence else ""
        sureness = _CERTAINTY_WORDS[self.certainty]
        return f"{what}{order}{_WRAPPER_WORDS[self.wrapper]}. {sureness}{evidence}."


def shape_text(shape: Sequence[int | str]) -> str:
    return f"[{', '.join('?' if part == -1 else repr(part) for part in shape)}]"


def declared_shape(
    layout: Layout, siblings: Mapping[str, Sequence[Any]], index: int = 0, count: int = 1
) -> tuple[int, ...] | None:
    """The shape of value `index` of `count`, or None if a feature that it names is unusable."""
    if layout.usual_shape and not all(siblings[name] for name in layout.shape_features):
        return layout.usual_shape
    sizes: list[int] = []
    for part in layout.shape:
        if isinstance(part, int):
            sizes.append(part)
            continue
        items = _unpacked(siblings[part], layout.shape_dtype)
        each, spare = divmod(len(items), count)
        if count > 1 and not spare and (each > 1 if len(layout.shape) == 1 else each == 1):
            items = items[index * each : (index + 1) * each]
        if not 0 < len(items) <= MAX_RANK or not all(map(_is_size, items)):
            return None
        sizes.extend(map(int, items))
    return tuple(sizes)


def _unpacked(items: Sequence[Any], dtype: str | None) -> Sequence[Any]:
    if dtype is None or not all(isinstance(item, bytes) for item in items):
        return items
    data = b"".join(items)
    return np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize).tolist()


def _is_size(item: Any) -> bool:
    return not isinstance(item, bytes) and 0 <= item < 2**31 and item == int(item)


def fitted_shape(shape: tuple[int, ...], elements: float) -> tuple[int, ...] | None:
    """The shape with its -1 filled in, or None if it cannot hold just that many elements."""
    known = math.prod(size for size in shape if size != -1)
    if -1 not in shape:
        return shape if known == elements else None
    if known == 0 or elements % known:
        return None
    return tuple(int(elements // known) if size == -1 else size for size in shape)


def picture_shape(shape: Sequence[int], channels_first: bool) -> tuple[int, int, int, int] | None:
    """An array's frames, height, width and channels, or None if it cannot be a picture."""
    if not 2 <= len(shape) <= 4 or 0 in shape:
        return None
    if len(shape) == 2:
        return 1, shape[0], shape[1], 1
    frames = shape[0] if len(shape) == 4 else 1
    first, second, third = shape[-3:]
    sizes = (frames, second, third, first) if channels_first else (frames, first, second, third)
    return sizes if sizes[3] <= MAX_CHANNELS else None


def has_channels_first(shape: Sequence[int]) -> bool:
    """Channels are the smaller end of the last three sizes."""
    return len(shape) >= 3 and shape[-1] > 4 and shape[-3] < min(shape[-2:])
