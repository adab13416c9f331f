"""Thrift's compact protocol, in which Parquet stores its footer and the headers of its pages."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, BinaryIO

_BOOLEANS, _INTEGERS, _BINARY, _LISTS, _STRUCT = (1, 2), (4, 5, 6), 8, (9, 10), 12
_BYTE, _DOUBLE = 3, 7
_MAX_DEPTH, _MAX_BYTES = 32, 1 << 27


@dataclass
class Struct:
    """The values but for booleans, by their field's number, and the place where each starts.

    `end` is the place of the byte that closes it.
    """

    values: dict[int, Any] = field(default_factory=dict)
    places: dict[int, int] = field(default_factory=dict)
    end: int = 0


def read_struct(stream: BinaryIO, depth: int = 0) -> Struct:
    """It raises ValueError if the bytes are no struct."""
    struct, number = Struct(), 0
    while mark := _byte(stream):
        number = number + (mark >> 4) if mark >> 4 else _signed(stream)
        if mark & 0xF not in _BOOLEANS:  # The mark is their value.
            struct.places[number] = stream.tell()
            struct.values[number] = _value(stream, mark & 0xF, depth + 1)
    struct.end = stream.tell() - 1
    return struct


def _value(stream: BinaryIO, kind: int, depth: int) -> Any:
    if kind in _INTEGERS:
        return _signed(stream)
    if kind in (*_BOOLEANS, _BYTE):
        return _byte(stream)
    if kind in (_BINARY, _DOUBLE):
        size = 8 if kind == _DOUBLE else _unsigned(stream)
        if size > _MAX_BYTES or len(data := stream.read(size)) < size:
            raise ValueError("a header is cut")
        return data
    if kind not in (*_LISTS, _STRUCT) or depth > _MAX_DEPTH:
        raise ValueError("a header does not parse")
    if kind == _STRUCT:
        return read_struct(stream, depth)
    mark = _byte(stream)
    count = _unsigned(stream) if mark >> 4 == 15 else mark >> 4
    return [_value(stream, mark & 0xF, depth + 1) for _ in range(count)]


def _signed(stream: BinaryIO) -> int:
    zigzag = _unsigned(stream)
    return zigzag >> 1 ^ -(zigzag & 1)


def _unsigned(stream: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        value |= ((byte := _byte(stream)) & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def _byte(stream: BinaryIO) -> int:
    if not (data := stream.read(1)):
        raise ValueError("a header is cut")
    return data[0]
