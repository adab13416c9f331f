"""Opens a file as bytes or lines, whatever its compression, and turns away what is no CSV."""

from __future__ import annotations

import bz2
import contextlib
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from tfx_inspect.csv_input.encoding import MARK_UNDECODED, encoding_of, refuse_undecoded
from tfx_inspect.csv_input.messages import CsvProblem, DamagedFileError
from tfx_inspect.csv_input.options import option
from tfx_inspect.records import kernels

LONGEST_ROW = 1 << 25  # Characters. It bounds memory on a file with no line ends.

_COMPRESSIONS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    "gzip": (rb"\x1f\x8b\x08", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_SAMPLE_BYTES = 8192
_HEADER_BYTES = 12  # Of a TFRecord.
_EXPORT = "Save the sheet as CSV."
_OTHER_FORMATS = (
    (rb"PK\x03\x04.*(\[Content_Types\]|xl/|_rels/|docProps/)", "an Excel or Office file", _EXPORT),
    (rb"PK\x03\x04.*opendocument", "an OpenDocument file", _EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an Excel or Office file", _EXPORT),
    (rb"PK\x03\x04|7z\xbc\xaf|.{257}ustar[\x00 ]", "an archive", "Unpack it first."),
    (rb"\x28\xb5\x2f\xfd", "Zstandard data", "Decompress it first."),
    (rb"PAR1[\x00-\x1f]", "a Parquet file", "Use TFX's Parquet executor, or export it as CSV."),
    (rb"SQLite format 3\x00", "a SQLite database", "Export the table as CSV."),
    (rb"%PDF-", "a PDF document", "Export the table as CSV."),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the data with `git lfs pull`."),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)",
        "HTML or XML",
        "If it was downloaded, fetch the raw file in place of its web page.",
    ),
    (
        rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:',
        "JSON",
        "Convert it, for example with pandas.read_json(...).to_csv(...).",
    ),
)
_NUL_RUN = re.compile("\0{4,}")
_CONTROL = re.compile("[\x02-\x08\x0e-\x19]")


def compression_of(path: Path) -> str | None:
    """The compression that the first bytes show."""
    with _reading(), path.open("rb") as stream:
        head = stream.read(16)
    return next((name for name, (magic, _) in _COMPRESSIONS.items() if re.match(magic, head)), None)


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The decompressed content."""
    compression = compression_of(path)
    opener = _COMPRESSIONS[compression][1] if compression else open
    with _reading(), opener(path, "rb") as stream:
        yield stream


class Lines:
    """A file's lines, each with its own line end, which may be LF, CRLF or CR."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._ahead = text, io.StringIO()

    def __iter__(self) -> Iterator[str]:
        while line := self._ahead.readline() or self._text.readline(LONGEST_ROW):
            yield line if line[-1] in "\r\n" else self._completed(line)

    def _completed(self, line: str) -> str:
        """A line that has no end yet. A run of NUL bytes of any size is shortened to fit."""
        while True:
            line = _NUL_RUN.sub("\0" * 4, line)
            if len(line) >= LONGEST_ROW:
                raise CsvProblem(f"a line is over {LONGEST_ROW:,} characters long. Is it a CSV?")
            if line[-1] in "\r\n" or not (more := self._text.readline(LONGEST_ROW)):
                return line
            line += more

    def take_block(self, characters: int) -> bytes:
        """The next whole lines, with at least so many characters if there are, as UTF-8."""
        block = self._ahead.read()
        if len(block) < characters:
            block += self._text.read(characters - len(block)) + self._text.readline(LONGEST_ROW)
        return block.encode(errors="surrogatepass")

    def put_back(self, rest: bytes) -> None:
        self._ahead = io.StringIO(rest.decode(errors="surrogatepass"), newline="")


def text_encoding(path: Path, given: str | None) -> str:
    """The file's encoding. It raises an error for a file that is no text."""
    with open_bytes(path) as stream:
        head = stream.read(_SAMPLE_BYTES)
    _refuse_other_formats(head)
    encoding = encoding_of(head, given)
    text = head.decode(encoding, "replace")
    if len(_CONTROL.findall(text)) > len(text) / 50:
        raise CsvProblem(
            "this is binary data, not a CSV. Export the table as CSV. If it is UTF-16 with no "
            f"byte-order mark, pass {option('encoding', 'utf-16-le')}."
        )
    return encoding


@contextlib.contextmanager
def open_lines(path: Path, encoding: str) -> Iterator[Lines]:
    with (
        open_bytes(path) as stream,
        io.TextIOWrapper(stream, encoding, MARK_UNDECODED, newline="") as text,
    ):
        yield Lines(text)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    with open_lines(path, encoding) as lines:
        for number, line in enumerate(lines, 1):
            refuse_undecoded(number, line, encoding)
            yield line


def _refuse_other_formats(head: bytes) -> None:
    """Raise if these first bytes belong to a known format that is not CSV."""
    if kernels.find_header(head, 0, _HEADER_BYTES) == 0:
        raise CsvProblem(
            "this is a TFRecord file, not a CSV. Read it with `tfx-inspect report` or "
            "tfx_inspect.load, or with ImportExampleGen in a pipeline."
        )
    for magic, what, fix in _OTHER_FORMATS:
        if re.match(magic, head, re.DOTALL):
            raise CsvProblem(f"this is {what}, not a CSV. {fix}")


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise CsvProblem(f"it cannot be read: {error.strerror}.") from error
        raise DamagedFileError("its compressed data is damaged or cut short.") from error
