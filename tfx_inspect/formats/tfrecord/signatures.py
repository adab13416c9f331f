"""What a file is, judged from its first bytes."""

from __future__ import annotations

import functools
import re
import zlib
from typing import Literal

from tfx_inspect.formats.tfrecord.frames import HEADER, nearly_a_header, starts_with_record

Compression = Literal["none", "gzip", "zlib", "bzip2", "xz", "zstd"]

GZIP_MAGIC = b"\x1f\x8b\x08"
ARRAY_RECORD_MAGIC = b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"

_OTHER_COMPRESSIONS: dict[bytes, Compression] = {
    **{b"BZh%d" % level: "bzip2" for level in range(1, 10)},
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
}
_MARKUP = re.compile(r"\s*<(!doctype|!--|\?xml|html|head|body|title|meta|h1|error)", re.IGNORECASE)
_EITHER_WRAPPER = 47
_SNAPPY_BEST_RATIO = 22  # Three bytes stand for at most 64.
_UNPACK = "Unpack it first."
_MAGICS = [
    (
        b"version https://git-lfs",
        "a Git LFS pointer",
        "The data itself was never downloaded: run `git lfs pull`.",
    ),
    (
        ARRAY_RECORD_MAGIC,
        "an ArrayRecord file",
        "Those are read with the array-record extra, and apart from TFRecord files.",
    ),
    (b"\x93NUMPY", "a NumPy file", "Read it with numpy.load."),
    (b"PAR1", "a Parquet file", "Those are read apart from TFRecord files."),
    (b"ARROW1", "an Arrow file", ""),
    (b"Obj\x01", "an Avro file", ""),
    (b"\x89HDF", "an HDF5 file", ""),
    (b"SQLite format 3", "an SQLite database", "For ML Metadata, name a component to load."),
    (b"PK\x03\x04", "a ZIP archive", _UNPACK),
    (GZIP_MAGIC, "compressed twice", "Unpack it once."),
    *((magic, "compressed twice", "Unpack it once.") for magic in _OTHER_COMPRESSIONS),
    (b"\xff\xd8\xff", "a JPEG image", ""),
    (b"\x89PNG", "a PNG image", ""),
    (b"%PDF", "a PDF document", ""),
]
_CSV = "a CSV file", "Local CSV files are read where no record file is among them."
CSV_MESSAGE = f"It is {_CSV[0]}, not a TFRecord file. {_CSV[1]}"
TEXT_MESSAGE = "It is a text file, not a TFRecord file."
INDEX_START = "It is an index of record offsets"
UNKNOWN_START = "It is not a TFRecord file:"


@functools.lru_cache(maxsize=2)  # Each file's head is asked about more than once.
def holds_records(head: bytes) -> bool:
    """A first length can spell any magic number, so this is asked before any other question."""
    return starts_with_record(head) or (nearly_a_header(head) and not inflated_start(head))


def stream_compression(head: bytes) -> Compression:
    if holds_records(head):
        return "none"
    if head.startswith(GZIP_MAGIC) or head == GZIP_MAGIC[:2]:
        return "gzip"
    for magic, compression in _OTHER_COMPRESSIONS.items():
        if head.startswith(magic):
            return compression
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
    if writer := _snappy_writer(head):
        return (
            f"It is compressed with Snappy, {writer}. Its records may well be intact, but neither "
            "tfx-inspect nor TFX reads Snappy. Write them again with gzip or no compression."
        )
    found = _identify(head, re.sub(r"\.(gz|bz2|xz)$", "", name.lower()))
    return found and f"It is {found[0]}, not a TFRecord file. {found[1]}".rstrip()


def _snappy_writer(head: bytes) -> str | None:
    """Snappy has no magic number. Writers put big-endian sizes before each block."""
    if head.startswith(b"\xff\x06\0\0sNaPpY"):
        return "in its framing format"
    first, second = (int.from_bytes(head[at : at + 4], "big") for at in (0, 4))
    if 0 < _snappy_block(head[8:], second) <= first:
        return "in the form of Hadoop and Spark, which TensorFlow cannot read"
    return "as TensorFlow writes it" if _snappy_block(head[4:], first) else None


def _snappy_block(block: bytes, stored_size: int) -> int:
    """The size that a block of records inflates to, or 0 if this does not start like one."""
    size = 0
    for place, byte in enumerate(block[:-1][:4]):
        size |= (byte & 127) << 7 * place
        if byte < 128:
            starts_with_a_literal = block[place + 1] & 3 == 0
            fits = size // _SNAPPY_BEST_RATIO < stored_size <= 32 + size + size // 6
            return size if starts_with_a_literal and fits and size > HEADER else 0
    return 0


def _identify(head: bytes, name: str) -> tuple[str, str] | None:
    for magic, what, fix in _MAGICS:
        if head.startswith(magic):
            return what, fix
    if head[257:262] == b"ustar":
        return "a tar archive", _UNPACK
    # A crash may have left a run of NUL bytes in a text file.
    text = text_of(head) or text_of(re.sub(rb"\0{64,}", b"", head))
    if text is None:
        return None
    lines = [line for line in text.splitlines()[:20] if line.strip()] or [""]
    if _MARKUP.match(lines[0]):
        return "an HTML or XML page", "A download may have saved an error page."
    if name.endswith((".csv", ".tsv")):
        return _CSV
    if lines[0].lstrip().startswith(("{", "[")):
        return "a JSON file", ""
    if all(
        len(words := line.split()) == 2 and "".join(words).isdigit() for line in lines[:-1] or lines
    ):
        return "an index of record offsets", "Name the record file that it belongs to."
    if len(lines) > 1 and any(all(mark in line for line in lines[:2]) for mark in ",;\t"):
        return _CSV
    return "a text file", ""


def text_of(head: bytes) -> str | None:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0\0" not in head[2:8]:
        return head.decode("utf-16", "ignore")
    if len(head) < 5 or any(byte < 9 or 13 < byte < 26 for byte in head[:512]):
        return None
    return head.decode("utf-8-sig", "replace")
