"""Decides whether files other than TFRecords are read: Parquet, ArrayRecord and CSV.

Beside TFRecords they are most likely an export or the source, which would count each record twice.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tfx_inspect.csv_input.sources import is_named_csv
from tfx_inspect.formats.reader import foreign_fault
from tfx_inspect.formats.tfrecord.frames import HEADER
from tfx_inspect.formats.tfrecord.signatures import CSV_MESSAGE, TEXT_MESSAGE, UNKNOWN_START
from tfx_inspect.records.faults import is_harmless
from tfx_inspect.sources.source import SplitFiles
from tfx_inspect.storage.files import DataFile, is_uri

UNSURVEYED = "unsurveyed CSV"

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


def marked_as_csv(splits: Mapping[str, SplitFiles]) -> dict[str, SplitFiles]:
    """The splits, with their files marked for `resolve` to survey and clean as the options say."""
    return {
        name: replace(split, files=tuple(replace(f, prepared=UNSURVEYED) for f in split.files))
        for name, split in splits.items()
    }
