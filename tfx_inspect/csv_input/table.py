"""Reads one file through, to learn its columns and all that must change for TFX."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tfx_inspect.csv_input import opening
from tfx_inspect.csv_input.encoding import find_encoding
from tfx_inspect.csv_input.layout import CsvLayout, find_layout
from tfx_inspect.csv_input.numbers import ColumnSurvey
from tfx_inspect.csv_input.options import (
    CsvOptions,
    CsvProblem,
    NoRowsError,
    Remarks,
    excerpt,
    option,
)
from tfx_inspect.csv_input.rows import CsvRow, Quirk, RowReader, is_blank
from tfx_inspect.csv_input.skimming import skim
from tfx_inspect.util.printing import counted

_BATCH_CHARACTERS = 1 << 18
_TOTAL = re.compile(
    r"(grand |sub)?tota(l|ls|le|al)|sum(me|ma)?|gesamt(summe)?|итого|合計|合计|总计|합계", re.I
)

# CsvExampleGen would keep them. To any other reader, a quoted header is standard.
BARED_NAMES = "removed quotes or spaces around the column names"


class DataRows:
    """One pass over a file's data rows, each as wide as the header, counting what it leaves."""

    def __init__(self, lines: Iterable[str], layout: CsvLayout, ragged_rows: str) -> None:
        self.layout, self._ragged_rows = layout, ragged_rows
        self.counts: Counter[str] = Counter()
        self.first_lines: dict[str, int] = {}
        # Blanking the titles keeps their quote marks out of the table, and the line numbers true.
        lines = (line if at >= layout.first_line else "\n" for at, line in enumerate(lines, 1))
        self.reader = RowReader(lines, layout.delimiter, layout.widths, layout.trim)

    def __iter__(self) -> Iterator[CsvRow]:
        layout = self.layout
        header = layout.header.text if layout.header else None
        # A header of numbers can equal a real row.
        repeats = header if header and layout.width > 1 and re.search(r"[^\W\d]", header) else None
        for row in self.reader:
            if row.line < layout.first_line + (header is not None):
                continue
            if is_blank(row) or (row.text == '""' and layout.width > 1):
                self._count("blank" if row.text else "empty", row)
            elif row.text == repeats:
                self._count("header", row)
            elif len(row.cells) == layout.width or self._mend(row):
                yield row

    def _count(self, what: str, row: CsvRow) -> None:
        self.counts[what] += 1
        self.first_lines.setdefault(what, row.line)

    def _mend(self, row: CsvRow) -> bool:
        """Give a row the header's width, or say that it is to be skipped."""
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
            raise self._ragged(row)
        row.cells = (row.cells + [""] * width)[:width]
        return True

    def _ragged(self, row: CsvRow) -> CsvProblem:
        layout = self.layout
        if len(row.cells) < layout.width:
            fix = f"Pass {option('ragged_rows', 'pad')} to fill short rows with missing values, or"
        elif '"' in row.text:
            fix = 'Check its quote marks: inside a quoted cell, each is written as "". Or pass'
        elif layout.width == 1:
            fix = f"Pass {option('delimiter', chr(9))} to keep each line whole, or"
        else:
            fix = (
                f"A cell that holds {layout.delimiter!r} needs quotes around it. Add them, or pass"
            )
        return CsvProblem(
            f"line {row.line} has {counted(len(row.cells), 'cell')} where line {layout.first_line} "
            f"has {layout.width}: {excerpt(row.text)}. {fix} {option('ragged_rows', 'skip')} to "
            f"leave such rows out. If line {layout.first_line} is not the header, pass "
            f"{option('header_line')}."
        )


@dataclass
class Table:
    """A surveyed file. It needs a clean copy exactly if `remarks` has notes."""

    path: Path
    encoding: str
    layout: CsvLayout
    ragged_rows: str
    remarks: Remarks
    positions: dict[str, int] = field(default_factory=dict)
    columns: dict[str, ColumnSurvey] = field(default_factory=dict)

    def rows(self) -> DataRows:
        return DataRows(opening.read_lines(self.path, self.encoding), self.layout, self.ragged_rows)


def survey_table(path: Path, options: CsvOptions) -> Table:
    remarks = Remarks()
    encoding = find_encoding(path, options.encoding, remarks)
    if compression := opening.compression_of(path):
        remarks.notes.insert(0, f"decompressed {compression}")
    layout = find_layout(opening.read_lines(path, encoding), options)
    table = Table(path, encoding, layout, options.ragged_rows, remarks)
    _note_layout(layout, remarks)
    names = _column_names(layout, options, remarks)
    surveys = [ColumnSurvey() for _ in names]
    total = 0
    with opening.open_lines(path, encoding) as lines:
        rows = DataRows(lines, layout, options.ragged_rows)
        for batch in _batches(rows):
            numbers = [row.line for row in batch]
            cells = zip(*(row.cells for row in batch), strict=True)
            for survey, column in zip(surveys, cells, strict=True):
                survey.add(column, numbers)
            total += len(batch) + skim(lines, rows.reader, layout, surveys)
    if not total:
        if rows.counts["skipped"]:
            raise CsvProblem(
                f"no row has the {counted(layout.width, 'cell')} of line {layout.first_line}. "
                f"Pass {option('header_line')} or {option('delimiter')}."
            )
        raise NoRowsError(
            "the file has a header but no rows. If its one line is data, pass "
            f"{option('header_line', 0)}."
        )
    _note_rows(rows, total, remarks)
    _warn_of_totals(batch, remarks)
    _keep_columns(table, names, surveys)
    return table


def _batches(rows: DataRows) -> Iterator[list[CsvRow]]:
    batch: list[CsvRow] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row.text) + len(row.cells)
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _note_layout(layout: CsvLayout, remarks: Remarks) -> None:
    if layout.delimiter != ",":
        one_column = "read each line as one cell"
        separated = f"changed the separator from {layout.delimiter!r} to ','"
        remarks.notes.append(separated if layout.width > 1 else one_column)
    if layout.first_line > 1:
        title = f", starting with {excerpt(layout.titles[0])}" if layout.titles else ""
        remarks.notes.append(
            f"skipped {counted(layout.first_line - 1, 'line')} above the table{title}"
        )
    if layout.doubtful:
        remarks.warnings.append(
            f"line 1 was taken for a title. Pass {option('header_line', 2)} to confirm it, or "
            f"{option('delimiter', chr(9))} if it is the header of a file with one column."
        )


def _column_names(layout: CsvLayout, options: CsvOptions, remarks: Remarks) -> list[str]:
    """A name for each column that TFX's bare split on commas gives back, or '' for none."""
    header = layout.header
    if options.column_names is not None:
        given = list(options.column_names)
        unnamed_rest = header and not "".join(header.cells[len(given) :]).strip()
        if len(given) > layout.width or (len(given) < layout.width and not unnamed_rest):
            raise CsvProblem(
                f"line {layout.first_line} has {counted(layout.width, 'cell')}, but "
                f"{option('column_names')} has {counted(len(given), 'name')}."
            )
        given += [""] * (layout.width - len(given))
        remarks.notes.append(
            f"replaced the header {excerpt(header.text)} with the given names"
            if header
            else "added a header with the given names"
        )
    elif header is None:
        remarks.notes.append("added a header of numbered columns")
        given = [f"column_{index + 1}" for index in range(layout.width)]
    else:
        given = [re.sub(r"^[\s\u200b]+|[\s\u200b]+$", "", cell) for cell in header.cells]
        if header.text != layout.delimiter.join(given) and layout.delimiter != " ":
            remarks.notes.append(BARED_NAMES)
    names = [re.sub(r"\s*[,\r\n][\s,]*", " ", name).strip() for name in given]
    for old, new in zip(given, names, strict=True):
        if old != new:
            remarks.notes.append(
                f"renamed {excerpt(old)} to {excerpt(new)}, since TFX takes no comma or line break "
                "in a name"
            )
    _refuse_repeats(names, layout.first_line)
    return names


def _refuse_repeats(names: list[str], line: int) -> None:
    seen: dict[str, int] = {}
    for index, name in enumerate(names, 1):
        if name and seen.setdefault(name, index) != index:
            example = [
                f"{other or 'column'}_{at + 1}" if not other or other in names[:at] else other
                for at, other in enumerate(names[:13])
            ]
            raise CsvProblem(
                f"line {line} names both column {seen[name]} and column {index} {excerpt(name)}, "
                "and TFX would keep only the last. Rename one, or name every column with "
                f"{option('column_names', example if len(names) < 13 else None)}. If that line is "
                f"not the header, pass {option('header_line')}."
            )


def _keep_columns(table: Table, names: list[str], surveys: list[ColumnSurvey]) -> None:
    dropped = 0
    for index, (name, survey) in enumerate(zip(names, surveys, strict=True)):
        if not name and not survey.has_values:
            dropped += 1
            continue
        if not name:
            name = f"column_{index + 1}"
            while name in names:
                name += "_"
            table.remarks.notes.append(f"named the unnamed column {index + 1} {name!r}")
            if index:  # An unnamed first column is only pandas' or R's index.
                table.remarks.warnings.append(
                    f"column {index + 1} has values but no name on line {table.layout.first_line}. "
                    f"If that line is not the header, pass {option('header_line')}."
                )
        table.positions[name], table.columns[name] = index, survey
    if dropped:
        table.remarks.notes.append(f"dropped {counted(dropped, 'empty column')} with no name")


def _note_rows(rows: DataRows, total: int, remarks: Remarks) -> None:
    met = rows.reader.met
    for quirk in Quirk:
        if quirk in met.quirks:
            located = quirk in (Quirk.NUL, Quirk.STRAY_QUOTE, Quirk.BACKSLASH)
            where = f" (first on line {met.quirks[quirk]})" if located else ""
            remarks.notes.append(quirk.value + where)
    for what, change, noun in (
        ("blank", "dropped", "blank row"),
        ("header", "dropped", "repeated header"),
        ("trailing", "dropped the empty cells at the end of", "row"),
        ("padded", "added missing values to", "short row"),
        ("skipped", "left out", "ragged row"),
    ):
        if count := rows.counts[what]:
            remarks.notes.append(
                f"{change} {counted(count, noun)} (first on line {rows.first_lines[what]})"
            )
    if 0 < rows.counts["trailing"] < total:
        remarks.warnings.append(
            f"line {rows.first_lines['trailing']} ends in more separators than other rows do. "
            "If one of them belongs inside a cell, put quotes around that cell."
        )
    if met.unclosed_quote:
        remarks.warnings.append(
            f"line {met.unclosed_quote} opens a quote that is never closed, so the mark was kept "
            "as text. Check that the file is not cut short."
        )
    if met.swallowed_rows:
        first, last = met.swallowed_rows
        remarks.warnings.append(
            f"lines {first} to {last} each look like a row, but quote marks join them into one. "
            'If the marks are text, put those cells in quotes and write each mark as "".'
        )


def _warn_of_totals(last_rows: list[CsvRow], remarks: Remarks) -> None:
    def is_total(row: CsvRow) -> bool:
        return any(_TOTAL.fullmatch(cell.strip(" :")) for cell in row.cells[:3])

    if is_total(last_rows[-1]) and not any(map(is_total, last_rows[:-1])):
        remarks.warnings.append(
            f"line {last_rows[-1].line} looks like a row of totals, and was kept as a record: "
            f"{excerpt(last_rows[-1].text)}. Delete it if it is not data."
        )
