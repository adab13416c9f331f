"""Decides whether files other than TFRecords are read: Parquet, ArrayRecord and CSV.

Beside TFRecords they are most likely an export or the source, which would count each record twice.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tfx_inspect.csv_input.sources import is_named_csv
from tfx_inspect.formats.reader import foreign_fault, holds_examples
from tfx_inspect.formats.tfrecord.frames import HEADER
from tfx_inspect.formats.tfrecord.signatures import CSV_MESSAGE, TEXT_MESSAGE, UNKNOWN_START
from tfx_inspect.records.faults import is_harmless
from tfx_inspect.sources.source import SplitFiles
from tfx_inspect.storage.files import DataFile, is_uri

# The marks of CSV files that `resolve` is to survey. One in a folder may be a side table.
UNSURVEYED, IN_A_FOLDER = "unsurveyed CSV", "unsurveyed CSV in a folder"

_OTHER_FORMAT = re.compile(r"\.(parquet|parq|pq|array_?record|riegeli)\b", re.IGNORECASE)
_TFRECORD = re.compile(r"tfrecord|\.tfr\b|\.record", re.IGNORECASE)


def lacks_tfrecords(found: Iterable[DataFile]) -> bool:
    """A file's name is taken at its word, if it says."""
    unnamed = [file for file in found if not _OTHER_FORMAT.search(file.name)]
    if any(_TFRECORD.search(file.name) for file in unnamed):
        return False
    return all(foreign_fault(file) for file in unnamed)


def are_csv(named: Sequence[DataFile], has_options: bool = False) -> bool:
    """Whether all are local CSV files, and none is named as if it held TFRecords.

    A file of no known format counts if it is named as a CSV file, or if CSV options are given.
    """

    def is_csv(file: DataFile) -> bool:
        if is_uri(file.path):
            return False
        if file.size < HEADER and not file.special and is_named_csv(file.path):
            return True  # So short a file could also be the start of a TFRecord.
        fault = foreign_fault(file)
        if fault is None or fault.kind != "not-tfrecord":
            return False
        if not is_harmless(fault) and not is_named_csv(file.path):
            return False
        is_unknown = fault.message.startswith((TEXT_MESSAGE, UNKNOWN_START))
        return fault.message == CSV_MESSAGE or (
            is_unknown and (has_options or is_named_csv(file.path))
        )

    return all(map(is_csv, named))


def is_meant_as_records(file: DataFile) -> bool:
    """Whether it has records, or is named as if it had."""
    fault = foreign_fault(file, any_format=True)
    return fault is None or not is_harmless(fault)


def csv_among(found: Sequence[DataFile]) -> list[DataFile]:
    """The local CSV files among a folder's. There are none if any file is meant as records.

    Text with another ending counts only if all the files are CSV.
    """
    named = [file for file in found if is_named_csv(file.path) and not is_uri(file.path)]
    if not named:
        return list(found) if are_csv(found) else []

    def may_be_records(file: DataFile) -> bool:
        if file.size < HEADER and not _TFRECORD.search(file.name):
            return False
        return holds_examples(file) if is_named_csv(file.path) else is_meant_as_records(file)

    return [] if any(map(may_be_records, found)) else named


def marked_as_csv(splits: Mapping[str, SplitFiles]) -> dict[str, SplitFiles]:
    """The splits, with their files marked for `resolve` to survey and clean as the options say."""
    return {
        name: replace(split, files=tuple(replace(f, prepared=UNSURVEYED) for f in split.files))
        for name, split in splits.items()
    }
