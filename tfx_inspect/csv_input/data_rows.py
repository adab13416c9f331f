"""The data rows of a file: which are records, which are damaged, and the line of each."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tfx_inspect.csv_input.layout import CsvLayout
from tfx_inspect.csv_input.options import option
from tfx_inspect.csv_input.rows import CsvRow, RowReader, is_blank
from tfx_inspect.util.printing import counted


class DamagedRow(NamedTuple):
    """A row that has NUL bytes or the wrong number of cells. Its words quote nothing of it."""

    follows: int  # How many sound rows come before it.
    line: int
    cells: int
    has_nuls: bool
    has_quotes: bool

    def cause(self, layout: CsvLayout) -> str:
        """What is wrong, in words that follow "The row" or "line 7"."""
        if self.has_nuls:
            return (
                "has NUL bytes in place of text, as a crash or a failed copy leaves them. They "
                "may have replaced any number of rows."
            )
        if self.cells < layout.width:
            fix = f"To fill short rows with missing values, pass {option('ragged_rows', 'pad')}."
        elif self.has_quotes:
            fix = 'Check its quote marks: inside a quoted cell, each is written as "".'
        elif layout.width == 1:
            fix = f"To keep each line whole, pass {option('delimiter', chr(9))}."
        else:
            fix = f"A cell that holds {layout.delimiter!r} needs quotes around it."
        return (
            f"has {counted(self.cells, 'cell')} where line {layout.first_line} has {layout.width}. "
            f"{fix} If line {layout.first_line} is not the header, pass {option('header_line')}."
        )

    @property
    def remedy(self) -> str:
        if self.has_nuls:
            return "Get the file again, or delete that line."
        return f"To leave such rows out, pass {option('ragged_rows', 'skip')}."


class RowPlaces:
    """The line on which each sound row starts, stored as runs of rows on consecutive lines."""

    def __init__(self) -> None:
        self.count = 0
        self._first_rows, self._first_lines = array("q"), array("q")
        self._next_line = 0

    def add(self, line: int) -> None:
        if line != self._next_line:
            self._first_rows.append(self.count)
            self._first_lines.append(line)
        self.count, self._next_line = self.count + 1, line + 1

    def add_many(self, lines: np.ndarray) -> None:
        starts = np.flatnonzero(np.diff(lines, prepend=self._next_line - 1) != 1)
        self._first_rows.extend((starts + self.count).tolist())
        self._first_lines.extend(lines[starts].tolist())
        self.count, self._next_line = self.count + len(lines), int(lines[-1]) + 1

    def lines_of(self, rows: np.ndarray) -> np.ndarray:
        first_rows, first_lines = np.asarray(self._first_rows), np.asarray(self._first_lines)
        runs = np.searchsorted(first_rows, rows, side="right") - 1
        return first_lines[runs] + rows - first_rows[runs]


class DataRows:
    """One pass over a file's sound rows, each as wide as the header, noting what it leaves."""

    def __init__(
        self, lines: Iterable[str], layout: CsvLayout, ragged_rows: str, encoding: str
    ) -> None:
        self.layout, self._ragged_rows = layout, ragged_rows
        self.counts: Counter[str] = Counter()
        self.first_lines: dict[str, int] = {}
        self.places = RowPlaces()
        self.damaged: list[DamagedRow] = []
        # Blanking the titles keeps their quote marks out of the table, and the line numbers true.
        lines = (line if at >= layout.first_line else "\n" for at, line in enumerate(lines, 1))
        self.reader = RowReader(lines, layout.delimiter, layout.widths, layout.trim, encoding)

    def __iter__(self) -> Iterator[CsvRow]:
        layout = self.layout
        header = layout.header.text if layout.header else None
        # A header of numbers can equal a real row.
        repeats = header if header and layout.width > 1 and re.search(r"[^\W\d]", header) else None
        for row in self.reader:
            if row.line < layout.first_line + (header is not None):
                continue
            if row.is_damaged:
                self._add_damaged(row)
            elif is_blank(row) or (row.text == '""' and layout.width > 1):
                self._count("blank" if row.text else "empty", row)
            elif row.text == repeats:
                self._count("header", row)
            elif len(row.cells) == layout.width or self._mend(row):
                self.places.add(row.line)
                yield row

    def _count(self, what: str, row: CsvRow) -> None:
        self.counts[what] += 1
        self.first_lines.setdefault(what, row.line)

    def _add_damaged(self, row: CsvRow) -> None:
        self.damaged.append(
            DamagedRow(self.places.count, row.line, len(row.cells), row.is_damaged, '"' in row.text)
        )

    def _mend(self, row: CsvRow) -> bool:
        """Give a row the header's width, or say that it is to be left out."""
        width, size = self.layout.width, len(row.cells)
        if size > width and not "".join(row.cells[width:]).strip():
            self._count("trailing", row)
        elif size in self.layout.widths:
            pass  # Only the header has separators at its end.
        elif self._ragged_rows == "skip":
            self._count("skipped", row)
            return False
        elif self._ragged_rows == "pad" and size < width:
            self._count("padded", row)
        else:
            self._add_damaged(row)
            return False
        row.cells = (row.cells + [""] * width)[:width]
        return True
