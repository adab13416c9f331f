"""Decides whether files other than TFRecords are read: Parquet, ArrayRecord and CSV.

Beside TFRecords they are most likely an export or the source, which would count each record twice.
"""

from __future__ import annotations

import atexit
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tfx_inspect.errors import InspectError, warn
from tfx_inspect.formats.csv import CleanCsv
from tfx_inspect.formats.reader import foreign_fault
from tfx_inspect.formats.tfrecord.signatures import CSV_MESSAGE
from tfx_inspect.records.faults import is_harmless
from tfx_inspect.sources.source import SplitFiles
from tfx_inspect.storage.files import DataFile, is_uri

_OTHER_FORMAT = re.compile(r"\.(parquet|parq|pq|array_?record|riegeli)\b", re.IGNORECASE)
_TFRECORD = re.compile(r"tfrecord|\.tfr\b|\.record", re.IGNORECASE)
_WIDENING = (None, "int", "float", "text")


def lacks_tfrecords(found: Iterable[DataFile]) -> bool:
    """A file's name is taken at its word, if it says."""
    unnamed = [file for file in found if not _OTHER_FORMAT.search(file.name)]
    if any(_TFRECORD.search(file.name) for file in unnamed):
        return False
    return all(foreign_fault(file) for file in unnamed)


def are_csv(named: Sequence[DataFile]) -> bool:
    """Whether all are local CSV files, and none is named as if it held records."""
    faults = (None if is_uri(file.path) else foreign_fault(file) for file in named)
    return all(fault and fault.message == CSV_MESSAGE and is_harmless(fault) for fault in faults)


def with_clean_csv(splits: Mapping[str, SplitFiles]) -> dict[str, SplitFiles]:
    """Surveys each split's files. A column gets the widest kind that it has in any of them."""
    surveyed = {name: _surveyed(split.files) for name, split in splits.items()}
    kinds: dict[str, str | None] = {}
    for clean in (clean for own in surveyed.values() for clean in own.values()):
        for column, kind in clean.kinds.items():
            kinds[column] = max(kind, kinds.get(column), key=_WIDENING.index)

    def widened(file: DataFile, clean: CleanCsv) -> DataFile:
        own = {column: kinds[column] for column in clean.kinds}
        return replace(file, prepared=replace(clean, kinds=own))

    return {
        name: replace(splits[name], files=tuple(map(widened, own, own.values())))
        for name, own in surveyed.items()
    }


def _surveyed(found: Sequence[DataFile]) -> dict[DataFile, CleanCsv]:
    from tfx_inspect.csv_input.prepare import clean_files
    from tfx_inspect.csv_input.table import BARED_NAMES

    by_path = {Path(os.path.abspath(file.path)): file for file in found}
    try:
        cleaned, remarks = clean_files(list(by_path), _scratch)
    except InspectError as error:
        hint = " `tfx-inspect run` and csv_example_gen take such options."
        raise InspectError(f"{error}{hint if '(--' in str(error) else ''}") from None
    for text in [*remarks.warnings, *remarks.notes]:
        if BARED_NAMES not in text:
            warn(text)
    return {
        by_path[original]: CleanCsv(
            str(path),
            {name: conversion.kind for name, conversion in plan.conversions.items()},
            sum(column.longest + 3 for column in plan.table.columns.values()),
        )
        for original, (path, plan) in cleaned.items()
    }


@functools.cache
def _scratch() -> str:
    """A folder for clean copies, which lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="tfx-inspect-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
