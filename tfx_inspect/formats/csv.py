"""CSV as a `Format`, with the kinds that CsvExampleGen gives and the values that the file has."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from tfx_inspect.formats.base import Format, Part, PartLog
from tfx_inspect.formats.rows import batch_of_columns
from tfx_inspect.records.address import line_place
from tfx_inspect.records.batch import Batch, record_id
from tfx_inspect.records.columns import Column, Strings, counting_up, offsets_of
from tfx_inspect.records.example import ValueKind
from tfx_inspect.records.faults import Fault, FaultKind
from tfx_inspect.util.progress import Progress

if TYPE_CHECKING:
    from tfx_inspect.csv_input.data_rows import DamagedRow, RowPlaces
    from tfx_inspect.csv_input.layout import CsvLayout
    from tfx_inspect.csv_input.options import CsvOptions

_BLOCK_BYTES = 1 << 20


class BlankedCells(NamedTuple):
    """Cells such as `?` among a column's numbers, which are read as gaps. TFX would read text."""

    cells: int
    first: str
    line: int


@dataclass(frozen=True)
class CleanCsv:
    """A surveyed file. `path` has its sound rows in standard CSV, and may be a copy."""

    path: str
    options: CsvOptions
    # Each column's kind: "int", "float", "text", or None if it has no values.
    kinds: Mapping[str, str | None] = field(default_factory=dict)
    codes: tuple[str, ...] = ()  # Columns such as `007`: text here, and integers to TFX.
    longest_row: int = 0  # In characters, at most.
    layout: CsvLayout | None = None
    places: RowPlaces | None = None
    damaged: tuple[DamagedRow, ...] = ()
    unreadable: str | None = None  # The cause, if the file is damaged as a whole.
    blanked: Mapping[str, BlankedCells] = field(default_factory=dict)  # By column.


class Csv(Format):
    """It reads only a file that has been surveyed, and so has a `CleanCsv`."""

    name = "CSV"

    def recognises(self, head: bytes, part: Part) -> bool:
        return isinstance(part.file.prepared, CleanCsv)

    def read(
        self, stream: BinaryIO, head: bytes, log: PartLog, progress: Progress, chunk_bytes: int
    ) -> Iterator[Batch]:
        clean, log.payload = log.part.file.prepared, self.name
        path, number = log.part.file.path, log.part.number
        if clean.unreadable:
            message = clean.unreadable[0].upper() + clean.unreadable[1:]
            log.framing.add(Fault(path, None, None, "unreadable-file", message))
            return
        # Damaged rows are not in the clean copy, but keep their indices.
        follows = np.array([row.follows for row in clean.damaged], np.int64)
        first = logged = 0

        def log_damage(up_to: int) -> None:
            nonlocal logged
            for at, row in enumerate(clean.damaged[logged:up_to], logged):
                kind: FaultKind = "nul-bytes" if row.has_nuls else "ragged-row"
                message = f"The row {row.cause(clean.layout)}"
                log.framing.add(Fault(path, row.follows + at, None, kind, message, row.line))
            logged = up_to

        for rows in _blocks(clean, chunk_bytes):
            sound = np.arange(first, first + len(rows))
            skipped = np.searchsorted(follows, sound, side="right")
            log_damage(int(skipped[-1]))
            columns = list(map(_column, clean.kinds, clean.kinds.values(), rows.columns))
            batch = batch_of_columns(columns, len(rows), number, first, rows.nbytes // len(rows))
            ids, lines = record_id(number, 0) + sound + skipped, clean.places.lines_of(sound)
            yield replace(batch, ids=ids, offsets=line_place(lines))
            first += len(rows)
            log.indices = first + logged
        log_damage(len(clean.damaged))
        log.indices = first + logged
        progress(log.part.size)


def _blocks(clean: CleanCsv, chunk_bytes: int) -> Iterator[Any]:
    """The sound rows as Arrow batches of text, none of them empty."""
    import pyarrow as pa
    from pyarrow import csv

    if not (clean.places and clean.places.count):
        return
    names = list(clean.kinds)
    block = min(max(_BLOCK_BYTES, chunk_bytes // 4, 8 * clean.longest_row), 2**31 - 1)
    with pa.OSFile(os.fsencode(clean.path)) as text:
        blocks = csv.open_csv(
            text,
            csv.ReadOptions(use_threads=False, block_size=block, column_names=names, skip_rows=1),
            csv.ParseOptions(newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        yield from filter(len, blocks)


def _column(name: str, kind: str | None, cells: Any) -> Column:
    """An empty cell is an empty list."""
    import pyarrow as pa

    rows = counting_up(len(cells))
    if kind is None:
        return Column(name, None, False, rows, np.zeros(len(rows) + 1, np.int64), rows[:0])
    filled = Strings.from_arrow(cells).lengths > 0
    single = bool(filled.all())
    cells = cells if single else cells.filter(pa.array(filled))
    if kind == "text":
        return Column(
            name, "bytes", False, rows, offsets_of(filled), Strings.from_arrow(cells), single
        )
    try:
        numbers = cells.cast(pa.int64() if kind == "int" else pa.float64()).to_numpy()
    except pa.ArrowInvalid:  # Python, and so TFX, also takes `+5`, ` 12 ` and `1_000`.
        numbers = np.array(list(map(int if kind == "int" else float, cells.to_pylist())))
    stored: ValueKind = "int" if kind == "int" else "float"
    return Column(name, stored, False, rows, offsets_of(filled), numbers, single)
