"""The shapes and dtypes that a user gives for images and arrays."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tfx_inspect.errors import InspectError, quoted_list

# What tf.io.decode_raw can give.
DTYPES = (
    *("uint8", "int8", "uint16", "int16", "int32", "int64"),
    *("float16", "float32", "float64", "bool"),
)
PCM_DTYPES = ("int16", "int32", "int8", "uint8", "float32", "float64")
MAX_RANK = 8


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
