"""Writes test files with none of the package's own code, and with no TensorFlow."""

import gzip
import struct
import zlib

import google_crc32c


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out) + bytes([number])


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def feature(value):
    """None has no kind. The types `int`, `float` and `bytes` stand for empty lists."""
    if value is None:
        return b""
    if isinstance(value, type):
        return field({bytes: 1, float: 2, int: 3}[value], b"")
    items = list(value) if isinstance(value, (list, tuple)) else [value]
    if isinstance(items[0], (bytes, str)):
        raw = [item.encode() if isinstance(item, str) else item for item in items]
        return field(1, b"".join(field(1, item) for item in raw))
    if isinstance(items[0], float):
        return field(2, field(1, struct.pack(f"<{len(items)}f", *items)))
    return field(3, field(1, b"".join(varint(int(item)) for item in items)))


def entry(name, body):
    return field(1, field(1, name.encode()) + field(2, body))


def example(features, feature_lists=None):
    payload = field(1, b"".join(entry(name, feature(value)) for name, value in features.items()))
    if feature_lists is not None:
        lists = (
            entry(name, b"".join(field(1, feature(step)) for step in steps))
            for name, steps in feature_lists.items()
        )
        payload += field(2, b"".join(lists))
    return payload


def masked_crc(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def frame(payload):
    length = struct.pack("<Q", len(payload))
    return length + masked_crc(length) + payload + masked_crc(payload)


def write(path, records, compression=None):
    """Writes dicts or serialized payloads as a TFRecord file, and returns its path."""
    data = b"".join(frame(r if isinstance(r, bytes) else example(r)) for r in records)
    compress = {None: bytes, "gzip": gzip.compress, "zlib": zlib.compress}[compression]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(compress(data))
    return path
