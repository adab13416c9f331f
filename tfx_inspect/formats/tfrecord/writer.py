"""Writes TFRecord files."""

from __future__ import annotations

import contextlib
import struct
import zlib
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
        has_started = False

        def write(data: bytes) -> None:
            nonlocal has_started
            # As a stream starts, ISA-L hashes a memory address, and that changes about one file in
            # ten thousand. It does not if the first byte goes alone.
            if data and not has_started:
                stream.write(deflater.compress(data[:1]) + deflater.flush(zlib.Z_SYNC_FLUSH))
                data, has_started = data[1:], True
            stream.write(deflater.compress(data))

        yield write
        stream.write(deflater.flush())
    else:
        yield stream.write
