"""CSV as a `Format`, with the kinds and values that CsvExampleGen gives."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from tfx_inspect.formats.base import Format
from tfx_inspect.formats.logs import Part, PartLog
from tfx_inspect.formats.rows import batch_of_columns
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings, counting_up, offsets_of
from tfx_inspect.util.progress import Progress

_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class CleanCsv:
    """A file in standard CSV, and each column's kind: "int", "float", "text", or None for none."""

    path: str
    kinds: Mapping[str, str | None]
    longest_row: int  # In characters, at most.


class Csv(Format):
    """It reads only a file that has been surveyed, and so has a `CleanCsv`."""

    name = "CSV"

    def recognises(self, head: bytes, part: Part) -> bool:
        return isinstance(part.file.prepared, CleanCsv)

    def read(
        self, stream: BinaryIO, head: bytes, log: PartLog, progress: Progress, chunk_bytes: int
    ) -> Iterator[Batch]:
        import pyarrow as pa
        from pyarrow import csv

        clean, log.payload = log.part.file.prepared, self.name
        names = list(clean.kinds)
        block = min(max(_BLOCK_BYTES, chunk_bytes // 4, 8 * clean.longest_row), 2**31 - 1)
        with pa.OSFile(os.fsencode(clean.path)) as text:
            for rows in csv.open_csv(
                text,
                csv.ReadOptions(
                    use_threads=False, block_size=block, column_names=names, skip_rows=1
                ),
                csv.ParseOptions(newlines_in_values=True),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                columns = list(map(_column, names, clean.kinds.values(), rows.columns))
                size = rows.nbytes // max(len(rows), 1)
                yield batch_of_columns(columns, len(rows), log.part.number, log.indices, size)
                log.indices += len(rows)
        progress(log.part.size)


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
    if kind == "int":
        return Column(name, "int", False, rows, offsets_of(filled), numbers, single)
    with np.errstate(over="ignore"):
        return Column(name, "float", False, rows, offsets_of(filled), numbers.astype("f4"), single)
