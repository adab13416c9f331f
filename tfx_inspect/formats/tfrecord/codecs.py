"""bzip2, xz and Zstandard. TFX reads them by way of Beam, and TensorFlow does not."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.tfrecord.streams import Break, broken_stream
from tfx_inspect.util.progress import Progress

CODECS = ("bzip2", "xz", "zstd")

# A read that fails gives nothing, so this is the most that is lost before the damage.
_PIECE = 1 << 16


def open_codec(file: BinaryIO, codec: str, mode: str) -> Any:
    """A stream of the uncompressed bytes, for "rb" or "wb"."""
    if codec == "zstd":
        import pyarrow as pa

        stream = pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream
        return stream(file, "zstd")
    try:
        return importlib.import_module("bz2" if codec == "bzip2" else "lzma").open(file, mode)
    except ImportError as error:
        raise InspectError(f"This Python was built with no support for {codec}.") from error


def decoded_pieces(file: BinaryIO, codec: str, progress: Progress) -> Iterator[bytes | Break]:
    """The uncompressed bytes, up to the first damage."""
    reported = file.seek(0)
    stream = open_codec(file, codec, "rb")
    while True:
        try:
            piece = stream.read(_PIECE) if codec == "zstd" else stream.read1(_PIECE)
        except (InspectError, MemoryError):
            raise
        except Exception as error:  # Each library has error types of its own.
            is_cut = isinstance(error, EOFError) or "Truncated" in str(error)
            yield broken_stream(codec, None if is_cut else str(error))
            return
        if not piece:
            return
        progress(file.tell() - reported)
        reported = file.tell()
        yield piece
