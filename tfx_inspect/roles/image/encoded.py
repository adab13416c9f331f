"""Decodes image files with Pillow, to the pixels and the verdict that TensorFlow gives."""

from __future__ import annotations

import io
import struct
import zlib
from typing import TYPE_CHECKING

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.roles.image.headers import (
    PNG_SIGNATURE,
    Header,
    image_format,
    read_header,
    unknown_chunk_flaw,
)

if TYPE_CHECKING:
    from PIL import Image

MAX_PIXELS = 80_000_000

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


class BadImageError(InspectError):
    """An image that does not decode.

    Its message finishes a sentence that starts by naming the value.
    """


class NotDecodedError(BadImageError):
    """The image may be intact, but is not decoded."""


class OversizedError(NotDecodedError):
    """An image with too many pixels."""


def refuse_oversized(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise OversizedError(
            f"is {width:,} x {height:,} pixels, above the limit of {MAX_PIXELS:,} for decoding"
        )


def checked_header(data: bytes) -> Header:
    """The header of a file that is worth decoding."""
    header = read_header(data)
    if header is None:
        name = image_format(data)
        if name is not None:
            raise BadImageError(f"has a damaged {name} header")
        raise BadImageError("is not a JPEG, PNG, GIF, BMP or WebP file" if data else "is empty")
    refuse_oversized(header.width, header.height)
    if header.flaw:
        raise BadImageError(f"is a {header.format} file that {header.flaw}")
    return header


def open_file(data: bytes, least_side: int | None = None) -> tuple[Image.Image, Header]:
    """Decodes a file. With `least_side`, a JPEG may come out smaller, which is faster."""
    from PIL import Image

    header = checked_header(data)
    if header.format == "JPEG XL":
        raise NotDecodedError("is a JPEG XL file, which tfx-inspect does not decode")
    if header.format == "BMP":
        return Image.fromarray(_bitmap_pixels(data, header)), header
    if header.format == "PNG":
        data = _pixel_chunks(data)
    try:
        image = Image.open(io.BytesIO(data), formats=[header.format.upper()])
        refuse_oversized(*image.size)  # A GIF's frame can be larger than its header says.
        if least_side is not None:
            image.draft(image.mode, (least_side, least_side))
        image.load()
    except BadImageError:
        raise
    except Exception as error:  # Pillow's plugins raise many types for damaged files.
        cause = "" if isinstance(error, Image.UnidentifiedImageError) else f" ({error})"
        raise BadImageError(f"is a damaged {header.format} file{cause}") from error
    return image, header


def _bitmap_pixels(data: bytes, header: Header) -> np.ndarray:
    """TensorFlow ignores a BMP's palette and keeps its fourth byte. Pillow does the reverse."""
    start, stored_height = struct.unpack_from("<I8xi", data, 10)
    row = header.width * header.channels
    stride = -(-row // 4) * 4
    rows = np.frombuffer(data, np.uint8, stride * header.height, start).reshape(-1, stride)
    upright = rows[:: -1 if stored_height > 0 else 1, :row]
    if header.channels == 1:
        return upright.copy()
    return upright.reshape(header.height, header.width, -1)[:, :, [2, 1, 0, 3][: header.channels]]


def _pixel_chunks(data: bytes) -> bytes:
    """TensorFlow checks the CRC of pixel data and forgives metadata. Pillow does the reverse."""
    kept: list[bytes | memoryview] = [PNG_SIGNATURE]
    view, at, kind = memoryview(data), len(PNG_SIGNATURE), b""
    while kind != b"IEND" and at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        end = at + 12 + length
        if flaw := unknown_chunk_flaw(kind):
            raise BadImageError(f"is a PNG file that {flaw}")
        if kind in _PNG_PIXEL_CHUNKS:
            if zlib.crc32(view[at + 4 : end - 4]).to_bytes(4, "big") == data[end - 4 : end]:
                kept.append(view[at:end])
            elif kind != b"tRNS":
                raise BadImageError("is a PNG file with a wrong checksum")
        at = end
    if kind != b"IEND":
        raise BadImageError("is a damaged PNG file")
    return b"".join(kept)


def file_pixels(image: Image.Image, header: Header, dtype: str) -> np.ndarray:
    """Height x width x channels. As in TensorFlow, 16 bits become 8 unless asked for."""
    if image.mode.startswith("I"):
        pixels = np.array(image).astype(np.uint16)
        pixels = pixels if dtype == "uint16" else (pixels >> 8).astype(np.uint8)
    else:
        if header.channels in (1, 3):
            image.info.pop("transparency", None)
        mode = _MODES[header.channels]
        pixels = np.array(image if image.mode == mode else image.convert(mode))
    return pixels.reshape(image.height, image.width, -1)
