"""Reads one file through, to learn its columns and all that must change to make it standard."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tfx_inspect.csv_input import opening
from tfx_inspect.csv_input.data_rows import DamagedRow, DataRows, RowPlaces
from tfx_inspect.csv_input.layout import CsvLayout, find_layout
from tfx_inspect.csv_input.messages import Content, CsvProblem, NoRowsError, Remarks, excerpt
from tfx_inspect.csv_input.numbers import ColumnSurvey
from tfx_inspect.csv_input.options import CsvOptions, option
from tfx_inspect.csv_input.rows import CsvRow, Quirk
from tfx_inspect.csv_input.skimming import skim
from tfx_inspect.util.printing import counted

_BATCH_CHARACTERS = 1 << 18
_TOTAL = re.compile(
    r"(grand |sub)?tota(l|ls|le|al)|sum(me|ma)?|gesamt(summe)?|итого|合計|合计|总计|합계", re.I
)

# CsvExampleGen would keep them. To any other reader, a quoted header is standard.
BARED_NAMES = "removed quotes or spaces around the column names"


@dataclass
class Table:
    """A surveyed file. It needs a clean copy exactly if it has notes or damaged rows."""

    path: Path
    encoding: str
    layout: CsvLayout
    ragged_rows: str
    remarks: Remarks
    positions: dict[str, int] = field(default_factory=dict)
    columns: dict[str, ColumnSurvey] = field(default_factory=dict)
    places: RowPlaces = field(default_factory=RowPlaces)
    damaged: list[DamagedRow] = field(default_factory=list)

    def rows(self) -> Iterator[CsvRow]:
        with opening.open_lines(self.path, self.encoding) as lines:
            yield from DataRows(lines, self.layout, self.ragged_rows, self.encoding)


def survey_table(path: Path, options: CsvOptions) -> Table:
    remarks = Remarks()
    encoding = opening.text_encoding(path, options.encoding)
    if compression := opening.compression_of(path):
        remarks.note(f"decompressed {compression}")
    if encoding != "utf-8":
        remarks.note(f"converted {encoding} to UTF-8")
    layout = find_layout(opening.read_lines(path, encoding), options)
    table = Table(path, encoding, layout, options.ragged_rows, remarks)
    _note_layout(layout, remarks)
    names = _column_names(layout, options, remarks)
    surveys = [ColumnSurvey() for _ in names]
    batch: list[CsvRow] = []
    with opening.open_lines(path, encoding) as lines:
        rows = DataRows(lines, layout, options.ragged_rows, encoding)
        for batch in _batches(rows):
            numbers = [row.line for row in batch]
            cells = zip(*(row.cells for row in batch), strict=True)
            for survey, column in zip(surveys, cells, strict=True):
                survey.add(column, numbers)
            skim(lines, rows, surveys)
    table.places, table.damaged = rows.places, rows.damaged
    if not batch and not any(row.has_nuls for row in rows.damaged):
        if rows.damaged or rows.counts["skipped"]:
            raise CsvProblem(
                f"no row has the {counted(layout.width, 'cell')} of line {layout.first_line}. "
                f"Pass {option('header_line')}, {option('delimiter')} or, if the rows are short, "
                f"{option('ragged_rows', 'pad')}."
            )
        raise NoRowsError(
            "the file has a header but no rows. If its one line is data, pass "
            f"{option('header_line', 0)}."
        )
    _note_rows(rows, remarks)
    _warn_of_totals(batch, remarks)
    _keep_columns(table, names, surveys)
    return table


def header_names(path: Path, options: CsvOptions) -> frozenset[str] | None:
    """The names of the columns, from the first lines alone. None if those do not tell."""
    try:
        encoding = opening.text_encoding(path, options.encoding)
        layout = find_layout(opening.read_lines(path, encoding), options)
        return frozenset(filter(None, _column_names(layout, options, Remarks())))
    except CsvProblem:
        return None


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
        remarks.note(separated if layout.width > 1 else one_column)
    if layout.first_line > 1:
        title = (", starting with ", excerpt(layout.titles[0])) if layout.titles else ()
        remarks.note(f"skipped {counted(layout.first_line - 1, 'line')} above the table", *title)
    if layout.doubtful:
        remarks.warn(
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
        if header:
            remarks.note("replaced the header ", excerpt(header.text), " with the given names")
        else:
            remarks.note("added a header with the given names")
    elif header is None:
        remarks.note("added a header of numbered columns")
        given = [f"column_{index + 1}" for index in range(layout.width)]
    else:
        given = [re.sub(r"^[\s\u200b]+|[\s\u200b]+$", "", cell) for cell in header.cells]
        if header.text != layout.delimiter.join(given) and layout.delimiter != " ":
            remarks.note(BARED_NAMES)
    names = [re.sub(r"\s*[,\r\n][\s,]*", " ", name).strip() for name in given]
    for old, new in zip(given, names, strict=True):
        if old != new:
            remarks.note(
                *("renamed ", excerpt(old), " to ", excerpt(new)),
                ", since TFX takes no comma or line break in a name",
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
                f"line {line} names both column {seen[name]} and column {index} ",
                excerpt(name),
                f". Rename one, or name every column with {option('column_names')}",
                *((", such as ", Content(",".join(example))) if len(names) < 13 else ()),
                f". If that line is not the header, pass {option('header_line')}.",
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
            table.remarks.note(f"named the unnamed column {index + 1} {name!r}")
            if index:  # An unnamed first column is only pandas' or R's index.
                table.remarks.warn(
                    f"column {index + 1} has values but no name on line {table.layout.first_line}. "
                    f"If that line is not the header, pass {option('header_line')}."
                )
        table.positions[name], table.columns[name] = index, survey
    if dropped:
        table.remarks.note(f"dropped {counted(dropped, 'empty column')} with no name")


def _note_rows(rows: DataRows, remarks: Remarks) -> None:
    met = rows.reader.met
    for quirk in Quirk:
        if quirk in met.quirks:
            located = quirk in (Quirk.NUL, Quirk.STRAY_QUOTE, Quirk.BACKSLASH)
            where = f" (first on line {met.quirks[quirk]})" if located else ""
            remarks.note(quirk.value + where)
    for what, change, noun in (
        ("blank", "dropped", "blank row"),
        ("header", "dropped", "repeated header"),
        ("trailing", "dropped the empty cells at the end of", "row"),
        ("padded", "added missing values to", "short row"),
        ("skipped", "left out", "ragged row"),
    ):
        if count := rows.counts[what]:
            remarks.note(
                f"{change} {counted(count, noun)} (first on line {rows.first_lines[what]})"
            )
    if 0 < rows.counts["trailing"] < rows.places.count:
        remarks.warn(
            f"line {rows.first_lines['trailing']} ends in more separators than other rows do. "
            "If one of them belongs inside a cell, put quotes around that cell."
        )
    if met.unclosed_quote:
        remarks.warn(
            f"line {met.unclosed_quote} opens a quote that is never closed, so the mark was kept "
            "as text. Check that the file is not cut short."
        )
    if met.swallowed_rows:
        first, last = met.swallowed_rows
        remarks.warn(
            f"lines {first} to {last} each look like a row, but quote marks join them into one. "
            'If the marks are text, put those cells in quotes and write each mark as "".'
        )


def _warn_of_totals(last_rows: list[CsvRow], remarks: Remarks) -> None:
    def is_total(row: CsvRow) -> bool:
        return any(_TOTAL.fullmatch(cell.strip(" :")) for cell in row.cells[:3])

    if last_rows and is_total(last_rows[-1]) and not any(map(is_total, last_rows[:-1])):
        remarks.warn(
            f"line {last_rows[-1].line} looks like a row of totals, and was kept as a record: ",
            excerpt(last_rows[-1].text),
            ". Delete it if it is not data.",
        )
