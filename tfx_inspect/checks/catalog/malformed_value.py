"""Files split into bytes, values stored as printed, and ids that trainers refuse.

Why it hurts: The value cannot be decoded, and part of it may be lost for good.

Example: `BytesList(value=data)` lacks its brackets, so a JPEG is stored as 30,000 strings of one
byte.

Remedy: Fix the writer, and write the data again from its source. Dropping is safe, since no model
can use these values. A record whose id is refused is sound, and is kept.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.traits import trait_case
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.needs import Measure
from tfx_inspect.measures.scan import Scan
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.results.finding import Severity
from tfx_inspect.roles.examined import trait_hits
from tfx_inspect.util.printing import as_text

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

_AS_ONE_STRING = (
    "A decoder needs it as one string. Write BytesList(value=[data]), with the brackets."
)
SPLIT_INTO_STRINGS = Problem(
    "split-into-strings",
    "error",
    "A file is stored as a string for each byte. That is a warning for bytes of no known type.",
    "{feature} holds one {what} as a string for each byte in {some}.",
    _AS_ONE_STRING,
)
SPLIT_INTO_INTEGERS = Problem(
    "split-into-integers",
    "warning",
    "A file is stored as an integer for each byte.",
    "{feature} holds one {what} as an integer for each byte in {some}.",
    _AS_ONE_STRING,
)
PRINTED = Problem(
    "printed",
    "error",
    "An array is stored as it prints, cut short with `...`. Within free text, that is a warning.",
    "{feature} holds an array as it prints, cut short with '...', in {some}.",
    "The numbers in the middle are lost. An array was turned into text, often by way of a CSV "
    "file: write it from its source, as a list of numbers.",
)
REPR = Problem(
    "repr",
    "warning",
    "A string is `b'…'` or `<… at 0x…>`, as `str()` makes them.",
    "{feature} holds what Python prints for bytes or an object, and not the value itself, in "
    "{some}.",
    "Its writer called str() on it. Write the bytes, or decode them to text.",
)
BAD_ARRAY = Problem(
    "bad-array",
    "warning",
    "An array in bytes is cut, has another dtype, or does not fit its shape.",
    "{feature} {how} in {some}.",
    "Decoding fails there. Write all alike, or give their form with arrays= or --array.",
    stops_reading=True,
)
REFUSED_ID = Problem(
    "source-id",
    "info",
    "In detection data, `image/source_id` is not a number in a string.",
    "{feature} is {what} in {some}.",
    "EfficientDet and the TensorFlow Model Garden read it as a string and convert that to a "
    "number, so they fail on it, with StringToNumberOp for text. The Object Detection API takes "
    "any string. For those two, write a whole number as a string. Their option "
    "regenerate_source_id also gets past text.",
    "keep",
)
_SOURCE_ID, _BOXES = "image/source_id", "image/object/bbox/xmin"
# What tf.strings.to_number takes. Both trainers replace an empty id.
_NUMBER = re.compile(rb"|\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*")
_TEXT = "text that is no number"
UNKNOWN_BYTES = "binary value"

# A problem, and what the value is: the type of a split file, or the form of an id.
Flaw = tuple[Problem, str]


class MalformedValues(Measure):
    """The records with malformed values, by the feature's name and the flaw."""

    def __init__(self) -> None:
        self.hits: dict[tuple[str, Flaw], RecordHits] = {}

    def add(self, batch: Batch) -> None:
        found: dict[tuple[str, Flaw], set[int]] = {}
        for column in batch.columns_where(~batch.table.scalar | batch.table.named([_SOURCE_ID])):
            for flaw, row in _malformed(column):
                found.setdefault((column.name, flaw), set()).add(row)
        for key, rows in found.items():
            self.hits.setdefault(key, RecordHits()).add(batch.ids[sorted(rows)])

    def merge(self, other: MalformedValues) -> None:
        for key, hits in other.hits.items():
            self.hits.setdefault(key, RecordHits()).merge(hits)


def find(scan: Scan) -> Iterator[Case]:
    found: dict[tuple[str, Flaw], dict[str, RecordHits]] = defaultdict(dict)
    for split, measured in scan.measured(MalformedValues).items():
        for key, own in measured.hits.items():
            found[key][split] = own
    texts = {feature.name for feature in scan.with_roles("text")}
    for (name, (problem, what)), hits in found.items():
        if scan.config.options.wants(name) and (problem != REFUSED_ID or _BOXES in scan.names):
            is_doubtful = what == UNKNOWN_BYTES or (problem == PRINTED and name in texts)
            mask = Filter(partial(_has_flaw, name, (problem, what)), features=[name])
            severity: Severity | None = "warning" if is_doubtful else None
            yield Case(problem, name, hits, mask, {"what": what}, severity=severity)
    for feature in scan.with_roles("tensor", "embedding"):
        for how in trait_hits(feature, "bad"):
            yield trait_case(BAD_ARRAY, feature, ("bad", how), figures={"how": how})


def _has_flaw(name: str, flaw: Flaw, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_named(name):
        mask[[row for found, row in _malformed(column) if found == flaw]] = True
    return mask


def _malformed(column: Column) -> Iterator[tuple[Flaw, int]]:
    """The flaw of each malformed value, with its record's row."""
    if column.name == _SOURCE_ID and not column.sequence:
        yield from _refused_ids(column)
    if column.kind == "bytes":
        yield from _printed_values(column)
    if column.single or column.kind not in ("bytes", "int"):
        return
    entries = np.flatnonzero(column.lengths >= _MIN_BYTES)
    yield from (_split_strings if column.kind == "bytes" else _split_integers)(column, entries)


def _refused_ids(column: Column) -> Iterator[tuple[Flaw, int]]:
    rows = np.repeat(column.rows, column.lengths).tolist()
    if column.kind == "bytes":
        texts = zip(rows, column.values, strict=True)
        yield from (((REFUSED_ID, _TEXT), row) for row, id_ in texts if not _NUMBER.fullmatch(id_))
    elif column.kind:
        yield from (((REFUSED_ID, f"stored as {KIND_NAMES[column.kind]}"), row) for row in rows)


def _split_strings(column: Column, entries: np.ndarray) -> Iterator[tuple[Flaw, int]]:
    bounds = column.values.offsets[column.offsets]
    for entry in entries[np.diff(bounds)[entries] == column.lengths[entries]].tolist():
        whole = column.values.data[bounds[entry] : bounds[entry + 1]]
        # Text that is cut into characters is meant to be.
        if what := _file_type(whole) or (as_text(whole) is None and UNKNOWN_BYTES):
            yield (SPLIT_INTO_STRINGS, what), int(column.rows[entry])


def _split_integers(column: Column, entries: np.ndarray) -> Iterator[tuple[Flaw, int]]:
    starts = column.values[column.offsets[entries, None] + np.arange(12)]
    suspects = _STARTS_A_FILE[starts[:, 0] & 255] & (starts >> 8 == 0).all(axis=1)
    for entry, start in zip(entries[suspects], starts[suspects].astype(np.uint8), strict=True):
        if what := _file_type(start.tobytes()):
            yield (SPLIT_INTO_INTEGERS, what), int(column.rows[entry])


def _file_type(data: bytes) -> str | None:
    match = _FILE.match(data)
    return list(_SIGNATURES)[(match.lastindex or 1) - 1] if match else None


def _printed_values(column: Column) -> Iterator[tuple[Flaw, int]]:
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


_PROBLEMS = (SPLIT_INTO_STRINGS, SPLIT_INTO_INTEGERS, PRINTED, REPR, BAD_ARRAY, REFUSED_ID)
CHECK = Check("malformed-value", __doc__, _PROBLEMS, find, (Extra.ROLES, MalformedValues))
