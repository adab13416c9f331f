"""What a file is, judged from its first bytes."""

from __future__ import annotations

import zlib
from typing import Literal

from tfx_inspect.formats.tfrecord.frames import nearly_a_header, starts_with_record

Compression = Literal["none", "gzip", "zlib"]

GZIP_MAGIC = b"\x1f\x8b\x08"

_EITHER_WRAPPER = 47
_UNPACK = "Unpack it first."
_MAGICS = [
    (
        b"version https://git-lfs",
        "a Git LFS pointer",
        "The data itself was never downloaded: run `git lfs pull`.",
    ),
    (b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f", "an ArrayRecord file", "Read it with array_record."),
    (b"\x93NUMPY", "a NumPy file", "Read it with numpy.load."),
    (b"PAR1", "a Parquet file", "Parquet is read only inside a TFX Examples artifact."),
    (b"ARROW1", "an Arrow file", ""),
    (b"Obj\x01", "an Avro file", ""),
    (b"\x89HDF", "an HDF5 file", ""),
    (b"SQLite format 3", "an SQLite database", "For ML Metadata, name a component to load."),
    (b"PK\x03\x04", "a ZIP archive", _UNPACK),
    (GZIP_MAGIC, "compressed twice", "Unpack it once."),
    (b"BZh", "bzip2 data", _UNPACK),
    (b"\xfd7zXZ", "xz data", _UNPACK),
    (b"\x28\xb5\x2f\xfd", "Zstandard data", _UNPACK),
    (b"\xff\xd8\xff", "a JPEG image", ""),
    (b"\x89PNG", "a PNG image", ""),
    (b"%PDF", "a PDF document", ""),
]
_RUN = "`tfx-inspect run` turns a CSV file into records and inspects them."


def holds_records(head: bytes) -> bool:
    """A first length can spell any magic number, so this is asked before any other question."""
    return starts_with_record(head) or (nearly_a_header(head) and not inflated_start(head))


def stream_compression(head: bytes) -> Compression:
    if holds_records(head):
        return "none"
    if head.startswith(GZIP_MAGIC) or head == GZIP_MAGIC[:2]:
        return "gzip"
    return "zlib" if starts_zlib(head) else "none"


def inflated_start(head: bytes) -> bytes:
    """What the start of a gzip or zlib stream holds, or nothing if it is not one."""
    try:
        return zlib.decompressobj(_EITHER_WRAPPER).decompress(head, 1 << 16)
    except zlib.error:
        return b""


def starts_zlib(head: bytes) -> bool:
    if len(head) < 2 or head[0] & 0x8F != 8 or int.from_bytes(head[:2], "big") % 31:
        return False
    try:
        zlib.decompressobj().decompress(head[:64], 64)
    except zlib.error:
        # TensorFlow and Python write these. A length never has its upper bytes set.
        return head[0] == 0x78 and any(head[5:8]) and text_of(head) is None
    return text_of(head) is None


def foreign_message(head: bytes, name: str) -> str | None:
    """What a stream that starts with no record is, if it is some other known thing."""
    found = _identify(head, name.lower().removesuffix(".gz"))
    return found and f"It is {found[0]}, not a TFRecord file. {found[1]}".rstrip()


def _identify(head: bytes, name: str) -> tuple[str, str] | None:
    for magic, what, fix in _MAGICS:
        if head.startswith(magic):
            return what, fix
    if head[257:262] == b"ustar":
        return "a tar archive", _UNPACK
    text = text_of(head)
    if text is None:
        return None
    lines = [line for line in text.splitlines()[:20] if line.strip()] or [""]
    if lines[0].lstrip().startswith("<"):
        return "an HTML or XML page", "A download may have saved an error page."
    if name.endswith((".csv", ".tsv")):
        return "a CSV file", _RUN
    if lines[0].lstrip().startswith(("{", "[")):
        return "a JSON file", ""
    if all(
        len(words := line.split()) == 2 and "".join(words).isdigit() for line in lines[:-1] or lines
    ):
        return "an index of record offsets", "Name the record file that it belongs to."
    if len(lines) > 1 and any(all(mark in line for line in lines[:2]) for mark in ",;\t"):
        return "a CSV file", _RUN
    return "a text file", ""


def text_of(head: bytes) -> str | None:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0\0" not in head[2:8]:
        return head.decode("utf-16", "ignore")
    if len(head) < 5 or any(byte < 9 or 13 < byte < 26 for byte in head[:512]):
        return None
    return head.decode("utf-8-sig", "replace")
