"""How a feature stores its images or tensors, and the user's way of saying so."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tfx_inspect.errors import InspectError, quoted_list

Storage = Literal["encoded", "raw", "numbers", "tensor"]
Wrapper = Literal["base64", "base64url", "tensor"]
Certainty = Literal["certain", "likely", "guess", "given"]
ArrayShape = tuple[int | str, ...]

# What tf.io.decode_raw can give.
DTYPES = (
    *("uint8", "int8", "uint16", "int16", "int32", "int64"),
    *("float16", "float32", "float64", "bool"),
)
NPY = ".npy"  # Among `formats`, it marks tensors that NumPy saved.
MAX_RANK = 8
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


def parse_overrides(images: Mapping[str, Any] | None) -> dict[str, dict[str, Any] | None]:
    """The user's `images` option, checked and in plain JSON types. None means "no image"."""
    if images is None:
        return {}
    if not isinstance(images, Mapping) or not all(isinstance(name, str) for name in images):
        raise InspectError(
            "images must map feature names to layouts, as in "
            f"{{'image': {{'shape': [28, 28, 1], 'dtype': 'uint8'}}}}, but it is {images!r}."
        )
    return {name: _parse_override(name, given) for name, given in images.items()}


def _parse_override(name: str, given: Any) -> dict[str, Any] | None:
    if given is None:
        return None
    if not isinstance(given, Mapping) or not given or set(given) - {"shape", "dtype"}:
        raise InspectError(
            f"The layout of {name!r} is {given!r}. Give a dict with 'shape', 'dtype' or both, "
            "or None to leave the feature as it is stored."
        )
    parsers = {"shape": _parse_shape, "dtype": _parse_dtype}
    return {key: parsers[key](name, value) for key, value in given.items()}


def _parse_shape(name: str, shape: Any) -> list[int | str]:
    try:
        parts = [shape] if isinstance(shape, str) else list(shape)
    except TypeError:
        parts = []
    parts = [-1 if part is None else part for part in parts]
    parts = [int(part) if isinstance(part, np.integer) else part for part in parts]
    valid = all(
        isinstance(part, str) or (type(part) is int and (part == -1 or 0 < part < 2**31))
        for part in parts
    )
    if not valid or not 0 < len(parts) <= MAX_RANK or parts.count(-1) > 1:
        raise InspectError(
            f"The shape of {name!r} is {shape!r}. Give up to {MAX_RANK} positive sizes or feature "
            "names, with at most one -1, as in [28, 28, 1] or ['height', 'width', 3]."
        )
    return parts


def _parse_dtype(name: str, dtype: Any) -> str:
    # TensorFlow's and NumPy's dtypes have `name`; NumPy's scalar types have `__name__`.
    text = str(getattr(dtype, "__name__", None) or getattr(dtype, "name", dtype)).rstrip("_")
    if text not in DTYPES:
        raise InspectError(
            f"The dtype of {name!r} is {dtype!r}. Use one of {quoted_list(DTYPES, len(DTYPES))}."
        )
    return text


def parse_override_flag(text: str) -> tuple[str, dict[str, Any] | None]:
    """Reads `NAME=100x221x6:uint8`, `NAME=height,width,3`, `NAME=:float32` or `NAME=none`."""
    name, _, layout = text.rpartition("=")
    if not name or not layout.strip(":"):
        raise InspectError(
            f"{text!r} is not a layout. Write FEATURE=SHAPE:DTYPE, as in x=28x28x1:uint8, "
            "x=height,width,3 or x=float32. FEATURE=none leaves a feature as it is stored."
        )
    if layout == "none":
        return name, None
    shape, _, dtype = layout.rpartition(":") if ":" in layout else (layout, "", "")
    if shape in DTYPES and not dtype:
        shape, dtype = "", shape
    given: dict[str, Any] = {"dtype": dtype} if dtype else {}
    if shape:
        # Names may hold an x, so only plain sizes are split at one.
        parts = shape.split("x" if re.fullmatch(r"[-\dx]+", shape) else ",")
        given["shape"] = [
            int(part) if re.fullmatch(r" *-?\d{1,12} *", part) else part for part in parts
        ]
    return name, _parse_override(name, given)
