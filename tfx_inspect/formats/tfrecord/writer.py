"""Writes TFRecord files."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Callable, Iterator
from typing import BinaryIO

from tfx_inspect.formats.tfrecord.codecs import CODECS, open_codec
from tfx_inspect.formats.tfrecord.streams import WINDOW_BITS, fast_zlib
from tfx_inspect.records import kernels


def framed(payload: bytes) -> bytes:
    length = struct.pack("<Q", len(payload))
    crcs = [struct.pack("<I", kernels.masked_crc(data)) for data in (length, payload)]
    return b"".join((length, crcs[0], payload, crcs[1]))


@contextlib.contextmanager
def record_writer(stream: BinaryIO, compression: str | None) -> Iterator[Callable[[bytes], object]]:
    """Gives a function that writes one payload. An unknown `compression` means none."""
    with compressor(stream, compression) as write:
        yield lambda payload: write(framed(payload))


@contextlib.contextmanager
def compressor(stream: BinaryIO, compression: str | None) -> Iterator[Callable[[bytes], object]]:
    if compression in CODECS:
        with open_codec(stream, compression, "wb") as packed:
            yield packed.write
    elif compression in WINDOW_BITS:
        deflater = fast_zlib.compressobj(wbits=WINDOW_BITS[compression])
        yield lambda data: stream.write(deflater.compress(data))
        stream.write(deflater.flush())
    else:
        yield stream.write
