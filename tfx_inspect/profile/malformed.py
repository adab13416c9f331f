"""Values that were stored in a form that their writer cannot have meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.util.printing import as_text

# A form is one of these, and for the first two what the bytes are.
SPLIT_INTO_STRINGS, SPLIT_INTO_INTEGERS, PRINTED, REPR = "strings", "integers", "printed", "repr"
Form = tuple[str, str]
UNKNOWN_BYTES = "binary value"

_MIN_BYTES = 32
_SIGNATURES = {
    "JPEG file": rb"\xff\xd8\xff[\xdb\xe0-\xef\xfe]\0",
    "PNG file": rb"\x89PNG\r\n",
    "GIF file": rb"GIF8[79]a",
    "WebP file": rb"RIFF....WEBP",
    "WAV file": rb"RIFF....WAVE",
    "FLAC file": rb"fLaC\0",
    "NumPy file": rb"\x93NUMPY",
}
_FILE = re.compile(b"|".join(b"(%s)" % start for start in _SIGNATURES.values()), re.DOTALL)
_STARTS_A_FILE = np.zeros(256, bool)
_STARTS_A_FILE[list(b"\xff\x89GRf\x93")] = True

_PRINT_ENDS = b"])>'\""
_ENDS_A_PRINT = np.zeros(256, bool)
_ENDS_A_PRINT[list(_PRINT_ENDS)] = True
_REPR = re.compile(rb"b'[ -~]*'|b\"[ -~]*\"|<[\w.]+ .{0,200}at 0x[\dA-Fa-f]+>")
_ARRAY = re.compile(rb"(?:array\(|tensor\(|tf\.Tensor\(\s*|<tf\.Tensor: [^\[]{0,200})?\[[\s\[]*")
_ITEM = rb"(?:-?[\d.][\d.e+-]{0,30}|nan|-?inf|True|False)"
# NumPy and its followers print three items at each end.
_CUT = re.compile(rb"\.\.\.,?\s+(?:\[|%s[,\s]+%s[,\s]+%s\s*\])" % (_ITEM, _ITEM, _ITEM))
_FIRST_ITEM = re.compile(_ITEM)


def malformed(column: Column) -> Iterator[tuple[Form, int]]:
    """The form of each malformed value, with its record's row."""
    if column.kind == "bytes":
        yield from _printed_values(column)
    if column.single or column.kind not in ("bytes", "int"):
        return
    entries = np.flatnonzero(column.lengths >= _MIN_BYTES)
    yield from (_split_strings if column.kind == "bytes" else _split_integers)(column, entries)


def _split_strings(column: Column, entries: np.ndarray) -> Iterator[tuple[Form, int]]:
    bounds = column.values.offsets[column.offsets]
    for entry in entries[np.diff(bounds)[entries] == column.lengths[entries]].tolist():
        whole = column.values.data[bounds[entry] : bounds[entry + 1]]
        # Text that is cut into characters is meant to be.
        if what := _file_type(whole) or (as_text(whole) is None and UNKNOWN_BYTES):
            yield (SPLIT_INTO_STRINGS, what), int(column.rows[entry])


def _split_integers(column: Column, entries: np.ndarray) -> Iterator[tuple[Form, int]]:
    starts = column.values[column.offsets[entries, None] + np.arange(12)]
    suspects = _STARTS_A_FILE[starts[:, 0] & 255] & (starts >> 8 == 0).all(axis=1)
    for entry, start in zip(entries[suspects], starts[suspects].astype(np.uint8), strict=True):
        if what := _file_type(start.tobytes()):
            yield (SPLIT_INTO_INTEGERS, what), int(column.rows[entry])


def _file_type(data: bytes) -> str | None:
    match = _FILE.match(data)
    return list(_SIGNATURES)[(match.lastindex or 1) - 1] if match else None


def _printed_values(column: Column) -> Iterator[tuple[Form, int]]:
    strings = column.values
    if not any(end in strings.data for end in _PRINT_ENDS):
        return
    long = np.flatnonzero(strings.lengths > len("b''"))
    lasts = np.frombuffer(strings.data, np.uint8)[strings.offsets[long + 1] - 1]
    suspects = long[_ENDS_A_PRINT[lasts]]
    for row, value in zip(column.rows_of(suspects).tolist(), strings.take(suspects), strict=True):
        start = _ARRAY.match(value)
        if start and _FIRST_ITEM.match(value, start.end()) and _CUT.search(value):
            yield (PRINTED, ""), row
        elif _REPR.fullmatch(value):
            yield (REPR, ""), row


class MalformedValues:
    """The records with malformed values, by the feature's name and the form."""

    def __init__(self) -> None:
        self.cases: dict[tuple[str, Form], RecordHits] = {}

    def add(self, batch: Batch) -> None:
        found: dict[tuple[str, Form], set[int]] = {}
        for column in batch.columns:
            for form, row in malformed(column):
                found.setdefault((column.name, form), set()).add(row)
        for key, rows in found.items():
            self.cases.setdefault(key, RecordHits()).add(batch.ids[sorted(rows)])

    def merge(self, other: MalformedValues) -> None:
        for key, hits in other.cases.items():
            self.cases.setdefault(key, RecordHits()).merge(hits)
