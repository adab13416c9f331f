"""The twin in Python of `native/splice.c`."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

_FEATURES = _ENTRY = _KEY = 0x0A
_FEATURE_LISTS = 0x12
_VARINT, _FIXED64, _SIZED, _GROUP, _FIXED32 = 0, 1, 2, 3, 5


def splice(
    data: bytes,
    starts: np.ndarray,
    sizes: np.ndarray,
    keys: bytes,
    key_offsets: np.ndarray,
    added: bytes,
    added_offsets: np.ndarray,
    in_lists: bool,
) -> tuple[bytes, bytes]:
    names = {keys[a:b] for a, b in zip(key_offsets, key_offsets[1:], strict=False)}
    records = [
        b"".join(_spliced(data[start : start + size], names, added[a:b], in_lists))
        for start, size, a, b in zip(starts, sizes, added_offsets, added_offsets[1:], strict=False)
    ]
    return b"".join(records), np.cumsum([0, *map(len, records)], dtype=np.int64).tobytes()


def _spliced(record: bytes, keys: Collection[bytes], added: bytes, lists: bool) -> Iterator[bytes]:
    for tag, body, whole in _fields(record):
        if tag == _FEATURES or (tag == _FEATURE_LISTS and lists):
            kept = b"".join(
                entry for own, inner, entry in _fields(body)
                if own != _ENTRY or _key(inner) not in keys
            )  # fmt: skip
            more, added = (added, b"") if tag == _FEATURES else (b"", added)
            yield sized_field(tag, kept + more) if more or kept != body else whole
        else:
            yield whole
    if added:
        yield sized_field(_FEATURES, added)


def sized_field(tag: int, body: bytes) -> bytes:
    head, size = bytearray([tag]), len(body)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + body


def _key(entry: bytes) -> bytes:
    return [b"", *(body for tag, body, _ in _fields(entry) if tag == _KEY)][-1]


def _fields(message: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each field of a message that parses: its tag, its content, and the whole of it."""
    end = 0
    while (start := end) < len(message):
        tag, at, end = _field_at(message, start)
        yield tag, message[at:end], message[start:end]


def _field_at(message: bytes, at: int) -> tuple[int, int, int]:
    tag, at = _varint(message, at)
    tag, end = tag & 0xFFFFFFFF, at + {_FIXED64: 8, _FIXED32: 4}.get(tag & 7, 0)
    if tag & 7 == _VARINT:
        _, end = _varint(message, at)
    elif tag & 7 == _SIZED:
        size, at = _varint(message, at)
        end = at + size
    elif tag & 7 == _GROUP:
        inner = None
        while inner != tag + 1:
            inner, _, end = _field_at(message, end)
    return tag, at, end


def _varint(message: bytes, start: int) -> tuple[int, int]:
    value, at = 0, start
    while message[at] & 0x80:
        value |= (message[at] & 0x7F) << 7 * (at - start)
        at += 1
    return value | message[at] << 7 * (at - start), at + 1
