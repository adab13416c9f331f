"""Surveys the CSV files of a source with the user's options."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfx_inspect.csv_input.options import CsvOptions, CsvReading, option
from tfx_inspect.errors import InspectError, warn
from tfx_inspect.formats.csv import BlankedCells, CleanCsv
from tfx_inspect.sources.containers import IN_A_FOLDER, UNSURVEYED, are_csv, marked_as_csv
from tfx_inspect.sources.csv_folders import without_side_tables
from tfx_inspect.sources.source import Source, SplitFiles, Unread, warn_of_unread
from tfx_inspect.storage.files import DataFile

if TYPE_CHECKING:
    from tfx_inspect.csv_input.staging import StagingPlan

_WIDENING = (None, "int", "float", "text")
_MARKS = (UNSURVEYED, IN_A_FOLDER)


def with_csv_surveyed(source: Source, reading: CsvReading) -> Source:
    """The source, ready to be read. A column gets the widest kind that it has in any file."""
    told, source = len(source.unread), without_side_tables(source, reading.options)
    warn_of_unread(source.unread[told:])
    splits = source.splits
    # Text that does not look like CSV is read as CSV if the user says how.
    files = source.files
    if reading.explicit and not are_csv(files) and are_csv(files, has_options=True):
        splits = splits if _tables_of(files) else marked_as_csv(splits)
    splits = {name: _surveyed(split, reading) for name, split in splits.items()}
    tables = _tables_of(file for split in splits.values() for file in split.files)
    _refuse_unapplied(reading, tables, source.description)
    if not tables:
        return source
    kinds: dict[str, str | None] = {}
    for column, kind in (item for table in tables for item in table.kinds.items()):
        kinds[column] = max(kind, kinds.get(column), key=_WIDENING.index)

    def widened(file: DataFile) -> DataFile:
        if not isinstance(table := file.prepared, CleanCsv):
            return file
        return replace(file, prepared=replace(table, kinds={c: kinds[c] for c in table.kinds}))

    splits = {name: replace(s, files=tuple(map(widened, s.files))) for name, s in splits.items()}
    kept = {file.path for split in splits.values() for file in split.files}
    empty = [Unread(file.path, "it has no rows") for file in source.files if file.path not in kept]
    return replace(source, splits=splits, unread=(*source.unread, *empty))


def csv_tables(source: Source) -> list[CleanCsv]:
    """What the survey found in each of the source's CSV files."""
    return _tables_of(source.files)


def csv_arguments(source: Source) -> dict[str, Any]:
    """The options that it takes to read the source's CSV files in the same way again."""
    return {k: v for table in csv_tables(source) for k, v in table.options.arguments().items()}


def _tables_of(files: Iterable[DataFile]) -> list[CleanCsv]:
    return [file.prepared for file in files if isinstance(file.prepared, CleanCsv)]


def _refuse_unapplied(reading: CsvReading, tables: list[CleanCsv], description: str) -> None:
    for name in reading.explicit:
        if not tables:
            raise InspectError(
                f"{option(name)} applies to CSV files alone, and {description} is not read as CSV. "
                "Name local CSV files, or a folder that holds them and no record files."
            )
        if any(getattr(table.options, name) != getattr(reading.options, name) for table in tables):
            raise InspectError(f"This dataset has been read already. Give {name}= to load.")


def _surveyed(split: SplitFiles, reading: CsvReading) -> SplitFiles:
    """The split with each marked file surveyed, and without those that have no rows."""
    marked = {Path(os.path.abspath(f.path)): f for f in split.files if f.prepared in _MARKS}
    if not marked:
        return split
    from tfx_inspect.csv_input.prepare import clean_files

    options = reading.options
    cleaned = clean_files(list(marked), options, reading.redact, _scratch)
    for text in cleaned.remarks:
        warn(text)
    tables = {
        marked[path]: _table(cleaned.paths[path], plan, options)
        for path, plan in cleaned.plans.items()
    }
    for path, cause in cleaned.unreadable.items():
        tables[marked[path]] = CleanCsv(str(path), options, unreadable=cause)
    files = (
        replace(file, prepared=tables[file]) if file in tables else file for file in split.files
    )
    return replace(split, files=tuple(file for file in files if file.prepared not in _MARKS))


def _table(path: Path, plan: StagingPlan, options: CsvOptions) -> CleanCsv:
    from tfx_inspect.csv_input.conversion import blanked_cells, is_code

    table = plan.table
    codes = [name for name, how in plan.conversions.items() if is_code(table.columns[name], how)]
    return CleanCsv(
        str(path),
        options,
        {name: "text" if name in codes else how.kind for name, how in plan.conversions.items()},
        tuple(codes),
        sum(column.longest + 3 for column in table.columns.values()),
        table.layout,
        table.places,
        tuple(table.damaged),
        blanked={
            name: BlankedCells(*found)
            for name, how in plan.conversions.items()
            if (found := blanked_cells(table.columns[name], how))
        },
    )


@functools.cache
def _scratch() -> str:
    """A folder for clean copies, which lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="tfx-inspect-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
