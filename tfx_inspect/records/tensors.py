"""Reads the TensorProto that `tf.io.serialize_tensor` writes, without TensorFlow."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_DTYPES = {
    1: "float32", 2: "float64", 3: "int32", 4: "uint8", 5: "int16", 6: "int8", 7: "string",
    8: "complex64", 9: "int64", 10: "bool", 14: "bfloat16", 17: "uint16", 18: "complex128",
    19: "float16", 22: "uint32", 23: "uint64",
}  # fmt: skip
# Field numbers.
_DTYPE, _SHAPE, _CONTENT, _STRINGS = 1, 2, 4, 8
_FIXED_WIDTH_LISTS = frozenset({4, 5, 6, 9, 12})
_VARINT_LISTS = frozenset({7, 10, 11, 13, 16, 17})
_MAX_RANK = 32  # NumPy's limit.
_MAX_ELEMENTS = 2**40
_MAX_FILLED = 2**24  # A few bytes can claim any size, and filling it takes memory.


class _MalformedError(Exception):
    pass


@dataclass(frozen=True)
class Tensor:
    """A parsed TensorProto.

    `parts` are views of the stored values: each string, or else one run of numbers.
    """

    dtype: str
    shape: tuple[int, ...]
    parts: list[memoryview]

    def to_array(self) -> np.ndarray:
        if self.dtype == "string":
            flat = np.array([bytes(part) for part in self.parts] or [b""], object)
        else:
            flat = np.frombuffer(self.parts[0], _storage_dtype(self.dtype))
        size = math.prod(self.shape)
        if len(flat) < size:  # As in TensorFlow, the last value fills the shape, or else 0 does.
            flat = np.pad(flat, (0, size - len(flat)), "edge" if len(flat) else "constant")
        flat = flat[:size]
        if self.dtype == "bfloat16":  # NumPy lacks it, and it is the top half of a float32.
            flat = (flat.astype(np.uint32) << 16).view(np.float32)
        return flat.reshape(self.shape)


def read_tensor(data: bytes | memoryview) -> Tensor | None:
    """The tensor in `data`, or None unless it is one that `tf.io.parse_tensor` takes."""
    if len(data) < 4 or data[0] != _DTYPE << 3 or data[1] not in _DTYPES or data[2] != 0x12:
        return None
    try:
        return _read(_DTYPES[data[1]], memoryview(data)[2:])
    except _MalformedError:
        return None


def _read(dtype: str, data: memoryview) -> Tensor:
    shape: tuple[int, ...] = ()
    parts, is_content = [], False
    for number, _, body in _fields(data):
        is_content |= number == _CONTENT
        if number == _SHAPE:
            shape = tuple(_size(dimension) for _, _, dimension in _fields(body))
        elif (number == _STRINGS) if dtype == "string" else number in _FIXED_WIDTH_LISTS:
            parts.append(body)
        elif number in _VARINT_LISTS and dtype != "string":
            parts.append(_unpack(body, dtype))
        elif len(body):
            raise _MalformedError
    if len(shape) > _MAX_RANK or math.prod(size or 1 for size in shape) > _MAX_ELEMENTS:
        raise _MalformedError
    size = math.prod(shape)
    if dtype == "string":
        stored = float(len(parts))
    else:
        parts = parts or [data[:0]]
        stored = len(parts[0]) / _storage_dtype(dtype).itemsize if len(parts) == 1 else math.nan
    can_be_filled = not is_content and stored.is_integer() and size <= _MAX_FILLED
    if stored != size and not can_be_filled:
        raise _MalformedError
    return Tensor(dtype, shape, parts)


def _storage_dtype(dtype: str) -> np.dtype:
    return np.dtype("uint16" if dtype == "bfloat16" else dtype)


def _size(dimension: memoryview) -> int:
    return {number: value for number, value, _ in _fields(dimension)}.get(1, 0)


def _unpack(data: memoryview, dtype: str) -> memoryview:
    """Varints as fixed-width values. `tf.make_tensor_proto` stores some tensors so."""
    size = _storage_dtype(dtype).itemsize
    values, at = bytearray(), 0
    while at < len(data):
        value, at = _varint(data, at)
        values += value.to_bytes(16, "little")[:size]
    return memoryview(values)


def _fields(data: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """Each field's number, its integer or length, and its body."""
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        value, at = _varint(data, at)
        length = value if tag & 7 == 2 else 0
        if tag & 7 not in (0, 2) or at + length > len(data):
            raise _MalformedError
        yield tag >> 3, value, data[at : at + length]
        at += length


def _varint(data: memoryview, start: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(data[start : start + 10]):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, start + place + 1
    raise _MalformedError
