"""The size and state of an image file, read in place from its first and last bytes.

Pillow takes ten times as long to open a file, and every image of a dataset needs its header read.
`jpegs.py` reads ordinary JPEG files in bulk, and must agree with this.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

NEWER_FORMATS = ("WebP", "JPEG XL")  # TensorFlow 2.21 decodes them, and 2.16 does not.
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_BARE_MARKERS = frozenset({0x00, 0x01, *range(0xD0, 0xD9)})
_PNG_CHANNELS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}
_BMP_HEADER_SIZES = frozenset({40, 52, 56, 64, 108, 124})
_EXIF_ORIENTATION_TAG = 0x0112
_JXL_STREAM, _JXL_CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
_JXL_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_JXL_SIZE_BITS = (9, 13, 18, 30)
_CUT = "is cut short"


class Header(NamedTuple):
    """What an image file says of itself, without decoding.

    `channels` is what TensorFlow decodes. `flaw` is set only if that is sure to fail.
    """

    format: str
    width: int
    height: int
    channels: int
    flaw: str = ""
    orientation: int = 1
    bits: int = 8


def image_format(data: bytes, start: int = 0, end: int | None = None) -> str | None:
    """The format that the first bytes announce."""
    if data.startswith(b"\xff\xd8\xff", start, end):
        return "JPEG"
    if data.startswith(PNG_SIGNATURE, start, end):
        return "PNG"
    if data.startswith((b"GIF87a", b"GIF89a"), start, end):
        return "GIF"
    if data.startswith(b"RIFF", start, end) and data.startswith(b"WEBP", start + 8, end):
        return "WebP"
    if data.startswith((_JXL_STREAM, _JXL_CONTAINER), start, end):
        return "JPEG XL"
    return "BMP" if data.startswith(b"BM", start, end) else None


def read_header(data: bytes, start: int = 0, end: int | None = None) -> Header | None:
    """The header of the file at `data[start:end]`, or None if it has no valid one."""
    end = len(data) if end is None else end
    name = image_format(data, start, end)
    header = _READERS[name](data, start, end) if name else None
    return header if header and header.width > 0 and header.height > 0 else None


def _jpeg(data: bytes, start: int, end: int) -> Header | None:
    at, orientation = start + 2, 0
    while at + 10 <= end:
        if data[at] != 0xFF:  # Decoders pass over stray bytes between segments.
            at = data.find(b"\xff", at, end)
            if at < 0:
                return None
            continue
        marker = data[at + 1]
        if marker in _JPEG_FRAME_MARKERS:
            height, width, components = struct.unpack_from(">HHB", data, at + 5)
            if components not in (1, 3, 4):
                return None
            # The end marker cannot occur in pixel data, and other data may follow it.
            flaw = _CUT if data.rfind(b"\xff\xd9", at, end) < 0 else ""
            return Header("JPEG", width, height, min(components, 3), flaw, orientation or 1)
        if marker == 0xFF or marker in _JPEG_BARE_MARKERS:
            at += 1
        elif marker in (0xD9, 0xDA):
            return None
        else:
            following = at + 2 + (data[at + 2] << 8 | data[at + 3])
            if marker == 0xE1 and not orientation and data.startswith(b"Exif\0\0", at + 4):
                orientation = _orientation(data, at + 10, min(following, end))
            at = following
    return None


def _orientation(data: bytes, start: int, end: int) -> int:
    """The orientation in an EXIF block, where 1 is upright."""
    if start + 8 > end:
        return 1
    order = "<" if data[start] == ord("I") else ">"
    table = start + struct.unpack_from(order + "I", data, start + 4)[0]
    if table + 2 > end:
        return 1
    (entries,) = struct.unpack_from(order + "H", data, table)
    for at in range(table + 2, min(table + 2 + 12 * entries, end - 11), 12):
        tag, value = struct.unpack_from(order + "H6xH", data, at)
        if tag == _EXIF_ORIENTATION_TAG:
            return value if 1 <= value <= 8 else 1
    return 1


def _png(data: bytes, start: int, end: int) -> Header | None:
    if end - start < 33 or not data.startswith(b"IHDR", start + 12):
        return None
    width, height, bits, colour = struct.unpack_from(">IIBB", data, start + 16)
    if colour not in _PNG_CHANNELS:
        return None
    channels, orientation, flaw = _PNG_CHANNELS[colour], 1, ""
    at = start + 33
    while at + 8 <= end:
        length, chunk = struct.unpack_from(">I4s", data, at)
        if chunk == b"IDAT":
            break
        if chunk == b"tRNS" and colour == 3:
            channels = 4
        elif chunk == b"eXIf":
            orientation = _orientation(data, at + 8, min(at + 8 + length, end))
        flaw = flaw or unknown_chunk_flaw(chunk)
        at += 12 + length
    flaw = _CUT if data.rfind(b"IEND\xaeB`\x82", start, end) < 0 else flaw
    return Header("PNG", width, height, channels, flaw, orientation, bits)


def unknown_chunk_flaw(chunk: bytes) -> str:
    """A PNG chunk whose name starts with a capital is critical, and a decoder must know it."""
    if not chunk[:1].isupper() or chunk in (b"IHDR", b"PLTE", b"IDAT", b"IEND"):
        return ""
    return f"has an unknown critical chunk, {chunk.decode('latin-1')!r}, which TensorFlow refuses"


def _gif(data: bytes, start: int, end: int) -> Header | None:
    if end - start < 13:
        return None
    width, height = struct.unpack_from("<HH", data, start + 6)
    return Header("GIF", width, height, 3)


def _bmp(data: bytes, start: int, end: int) -> Header | None:
    if end - start < 34:
        return None
    pixels_at, size, width, height, planes, bits, packing = struct.unpack_from(
        "<IIiiHHI", data, start + 10
    )
    if size not in _BMP_HEADER_SIZES or planes != 1 or bits not in (1, 4, 8, 16, 24, 32):
        return None
    row = (width * bits + 31) // 32 * 4
    spare = end - (start + pixels_at + row * abs(height))
    if bits not in (8, 24, 32) or packing not in (0, 3):
        flaw = "TensorFlow cannot read: it takes only 8, 24 or 32 uncompressed bits a pixel"
    elif spare > 0:
        flaw = "has data after its pixels, which TensorFlow refuses"
    else:
        flaw = _CUT if spare < 0 else ""
    return Header("BMP", width, abs(height), {8: 1, 32: 4}.get(bits, 3), flaw)


def _webp(data: bytes, start: int, end: int) -> Header | None:
    if end - start < 30:
        return None
    size, chunk = struct.unpack_from("<I4x4s", data, start + 4)
    if chunk == b"VP8 ":
        width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", data, start + 26))
        alpha = 0
    elif chunk == b"VP8L":
        (packed,) = struct.unpack_from("<I", data, start + 21)
        width, height, alpha = (packed & 0x3FFF) + 1, (packed >> 14 & 0x3FFF) + 1, packed >> 28 & 1
    elif chunk == b"VP8X":
        packed = int.from_bytes(data[start + 24 : start + 30], "little")
        width, height, alpha = (packed & 0xFFFFFF) + 1, (packed >> 24) + 1, data[start + 20] & 16
    else:
        return None
    return Header("WebP", width, height, 4 if alpha else 3, _CUT if start + 8 + size > end else "")


def _jxl(data: bytes, start: int, end: int) -> Header | None:
    """Only the size is read. It is packed bit by bit, lowest first, after the signature."""
    at = start
    while not data.startswith(_JXL_STREAM, at, end):
        if at + 8 > end:
            return None
        length, box = struct.unpack_from(">I4s", data, at)
        at += {b"jxlc": 8, b"jxlp": 12}.get(box) or max(length, 8)
    if at + 12 > end:
        return None
    bits = int.from_bytes(data[at + 2 : at + 12], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eights else take(_JXL_SIZE_BITS[take(2)]) + 1

    in_eights = take(1)
    height, ratio = side(), take(3)
    across, down = _JXL_RATIOS[ratio - 1]
    return Header("JPEG XL", height * across // down if ratio else side(), height, 3)


_READERS = {"JPEG XL": _jxl, "JPEG": _jpeg, "PNG": _png, "GIF": _gif, "BMP": _bmp, "WebP": _webp}
