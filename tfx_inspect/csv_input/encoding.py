"""A file's text encoding: that of its byte-order mark, or the one given, or else UTF-8."""

from __future__ import annotations

import codecs

from tfx_inspect.csv_input.messages import CsvProblem
from tfx_inspect.csv_input.options import option

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Bytes that do not decode become a lone surrogate, which no text holds. The row reader then knows
# their line, and whether a run of NUL bytes cut the character in half.
UNDECODED = "\udfff"
MARK_UNDECODED = "tfx-inspect-mark"
codecs.register_error(MARK_UNDECODED, lambda error: (UNDECODED, error.end))  # type: ignore[attr-defined]


def encoding_of(head: bytes, given: str | None) -> str:
    """The codec for a file that starts with these bytes. It leaves their mark in the text."""
    marked = next((name for bom, name in _BOMS if head.startswith(bom)), None)
    name = marked or codecs.lookup(given or "utf-8").name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        raise CsvProblem(
            f"line 1 has no byte-order mark, which {name} needs. Name the order too, as in "
            f"{option('encoding', name + '-le')}."
        )
    return name


def refuse_undecoded(number: int, line: str, encoding: str) -> None:
    """Raises an error for a line with bytes that did not decode, unless it is damaged anyway."""
    if UNDECODED in line and "\0\0" not in line:
        raise CsvProblem(
            f"line {number} is not valid {encoding}, so the file has another encoding or mixes "
            "several. Save it as UTF-8, or name its encoding, as in "
            f"{option('encoding', 'cp1252')} for Western European Windows, or cp1250 for "
            "Central European."
        )
