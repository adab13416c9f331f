"""Base64 and string tensors: outer layers that hide an image's bytes."""

from __future__ import annotations

import binascii
import re
from collections.abc import Sequence

from tfx_inspect.records.tensors import read_tensor
from tfx_inspect.roles.image.layout import Wrapper

_DATA_URI = rb"data:[\w/+.-]{0,40};base64,"
_BASE64_START = re.compile(rb"(?:%s)?[\w+/\r\n-]{24,}=*\s*" % _DATA_URI)
_TO_STANDARD = bytes.maketrans(b"-_", b"+/")
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_PROBE_BYTES = 256


def likely_wrapper(values: Sequence[bytes]) -> Wrapper | None:
    """The layer that at least half of the values appear to have."""
    starts = [value for value in values if _BASE64_START.fullmatch(value, 0, _PROBE_BYTES)]
    if 2 * len(starts) >= len(values):
        web_safe = any(b"-" in value or b"_" in value for value in starts)
        foreign = any(mark in value for value in starts for mark in (b"+", b"/", b"\n"))
        return "base64url" if web_safe and not foreign else "base64"
    in_tensors = sum(value.startswith(b"\x08\x07\x12\x00") for value in values)
    return "tensor" if 2 * in_tensors >= len(values) else None


def unwrap(value: bytes, wrapper: Wrapper | None) -> bytes | None:
    """What is inside, or None if the layer is damaged."""
    if wrapper is None or not value:
        return value
    if wrapper == "tensor":
        tensor = read_tensor(value)
        is_string = tensor is not None and tensor.dtype == "string" and tensor.shape == ()
        return bytes(tensor.parts[0]) if tensor and is_string else None
    prefix = re.match(_DATA_URI, value)
    text = value[prefix.end() if prefix else 0 :].translate(_TO_STANDARD, b"\r\n").rstrip(b"=")
    if len(text) % 4 == 1 or text.translate(None, _ALPHABET):
        return None
    return binascii.a2b_base64(text + b"==")
