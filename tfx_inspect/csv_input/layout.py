"""Finds the table in a file's first lines: its delimiter, its header and its width."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tfx_inspect.csv_input.messages import CsvProblem, DamagedFileError, NoRowsError, excerpt
from tfx_inspect.csv_input.numbers import is_missing, is_number
from tfx_inspect.csv_input.options import CsvOptions, option
from tfx_inspect.csv_input.rows import CsvRow, RowReader, is_blank

_USUAL_DELIMITERS = "\t;,|"
_RARE_DELIMITERS = "\x01\x1f^~: "
_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 1 << 20
_LONGEST_PREAMBLE = 100
_SEP_LINE = re.compile(r'\ufeff?"?sep=(.)"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class CsvLayout:
    """The dialect of a CSV file, and where its table starts."""

    delimiter: str
    first_line: int  # Of the header, or of the data if there is none.
    header: CsvRow | None
    width: int
    trim: bool
    titles: tuple[str, ...]  # The lines above the table that are not blank.
    doubtful: bool  # The title could be the header of a file with one column.

    @property
    def widths(self) -> range:
        """The numbers of cells in a sound row. Separators that end the header are optional."""
        return range(_extent(self.header) if self.header else self.width, self.width + 1)


@dataclass
class _Reading:
    """The sample as one delimiter splits it."""

    delimiter: str
    rows: list[CsvRow]  # From the top of the table.
    skipped: int
    bare_title: bool  # The first row has no delimiter.

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    @property
    def fit(self) -> float:
        return sum(map(self.fits, self.rows)) / len(self.rows)

    def fits(self, row: CsvRow) -> bool:
        return _extent(row) <= self.width and len(row.cells) >= _extent(self.rows[0])

    def rank(self) -> tuple[bool, int, float, int]:
        """A delimiter that only occurs inside values skips the real header, so earlier wins."""
        sound = self.fit >= 0.5 and all(map(self.fits, self.rows[:2]))
        return sound, -self.skipped, self.fit, self.width


def find_layout(lines: Iterable[str], options: CsvOptions) -> CsvLayout:
    """The layout that the first lines show, within what the options fix."""
    start = options.header_line or 1
    lines = iter(lines)
    above = [line[:80] for line in itertools.islice(lines, start - 1)]
    sample = _sample(lines)
    delimiter = options.delimiter
    if declared := _SEP_LINE.fullmatch((above + sample + [""])[0]):  # Excel's convention.
        delimiter = delimiter or declared[1]
        if not options.header_line:
            start, above, sample = 2, sample[:1], sample[1:]
    if options.header_line and not "".join(sample[:1]).strip():
        raise CsvProblem(
            f"line {start} is blank or past the end. Correct {option('header_line', start)}."
        )
    fixed = options.header_line is not None
    has_header = options.header_line != 0
    _refuse_wide_text("".join(sample[:2]), start)
    reading = _choose(sample, delimiter, fixed)
    top = reading.rows[0]
    if any("\0" in line for line in sample[: top.line - 1]):
        if has_header:
            raise DamagedFileError(
                f"NUL bytes above line {start + top.line - 1} stand where the header may have "
                f"been. To read the other rows, pass {option('header_line', 0)}."
            )
        top = CsvRow(1, top.cells, top.text)  # The damaged lines are rows, and no titles.
    titles = [line.strip("\ufeff\r\n") for line in above + sample[: top.line - 1]]
    first_line = start + top.line - 1
    if not fixed and _looks_like_data(reading.rows):
        if options.column_names is None:
            raise CsvProblem(
                f"line {first_line} looks like data, not column names: ",
                excerpt(top.text),
                f". If the file has no header, pass {option('column_names')}, or "
                f"{option('header_line', 0)} to number the columns. If it is the header, pass "
                f"{option('header_line', first_line)}.",
            )
        has_header = False
    return CsvLayout(
        reading.delimiter,
        first_line,
        CsvRow(first_line, top.cells, top.text) if has_header else None,
        reading.width,
        _is_padded(reading, has_header),
        tuple(title for title in titles if title.strip(f' \t"{reading.delimiter}')),
        _may_be_one_column(reading),
    )


def _refuse_wide_text(line: str, number: int) -> None:
    """Raises an error for UTF-16 or UTF-32 that was read as a narrower encoding."""
    if re.search(r"\w\0{1,3}\w\0|\0\w\0{1,3}\w", line):
        raise CsvProblem(
            f"line {number} has NUL bytes between its letters, as UTF-16 with no byte-order "
            f"mark has. Name the encoding, as in {option('encoding', 'utf-16-le')}."
        )


def _sample(lines: Iterable[str]) -> list[str]:
    sample: list[str] = []
    size = quotes = whole = 0
    for line in lines:
        sample.append(line)
        size += len(line)
        quotes += line.count('"')
        whole += quotes % 2 == 0  # A cell of many lines must not fill the sample.
        if whole >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 5):
            break
    return sample


def _choose(sample: list[str], delimiter: str | None, fixed: bool) -> _Reading:
    if delimiter:
        return _read(sample, delimiter, fixed)
    readings = [_read(sample, mark, fixed) for mark in _USUAL_DELIMITERS]
    by_comma = readings[_USUAL_DELIMITERS.index(",")]
    tables = sorted((r for r in readings if r.width > 1), key=_Reading.rank, reverse=True)
    if not tables or (tables[0] is by_comma and by_comma.skipped):
        whole = readings[_USUAL_DELIMITERS.index(";")]
        values = [row.text for row in whole.rows[1:]]
        one_name = whole.width == 1 and "," not in whole.rows[0].text
        if one_name and all(map(is_number, values)) and any("," in value for value in values):
            return whole  # One column of numbers with decimal commas.
    if not tables:
        rare = (_read(sample, mark, True) for mark in _RARE_DELIMITERS)
        return next((r for r in rare if _is_evident(r)), by_comma)
    best = tables[0]
    if _may_be_one_column(best) and _is_prose(best):
        raise CsvProblem(
            f"line {best.rows[0].line} is either a header below a title, or a value in a file of "
            f"one column. Pass {option('header_line', best.rows[0].line)} for the first, "
            f"or {option('delimiter', chr(9))} for the second."
        )
    if len(tables) > 1 and best.rank() == tables[1].rank() and best.delimiter != "\t":
        raise CsvProblem(
            f"line {best.rows[0].line} and the rows below it split equally well on "
            f"{best.delimiter!r} and {tables[1].delimiter!r}. Pass the right one, as in "
            f"{option('delimiter', best.delimiter)}."
        )
    return best


def _read(sample: list[str], delimiter: str, fixed: bool) -> _Reading:
    rows = [row for row in RowReader(sample, delimiter) if not is_blank(row)]
    if not rows:
        raise NoRowsError("the file is empty. Export or download it again.")
    if not (rows := [row for row in rows if not row.is_damaged]):
        raise DamagedFileError("NUL bytes stand in place of its text.")
    skipped = 0 if fixed else _count_titles(rows)
    return _Reading(delimiter, rows[skipped:], skipped, len(rows[0].cells) == 1)


def _is_evident(reading: _Reading) -> bool:
    """Rare delimiters also occur in text, so they need a table that leaves no doubt."""
    if reading.width < 2 or {len(row.cells) for row in reading.rows} != {reading.width}:
        return False
    return not reading.delimiter.isprintable() or len(_number_columns(reading.rows[1:])) > 1


def _may_be_one_column(reading: _Reading) -> bool:
    lone_title = reading.skipped == 1 and reading.rows[0].line == 2 and reading.bare_title
    return lone_title and reading.delimiter != "\t" and not _number_columns(reading.rows[1:])


def _is_prose(reading: _Reading) -> bool:
    return reading.fit < 0.9 or all(cell.startswith(" ") for cell in reading.rows[0].cells[1:])


def _count_titles(rows: list[CsvRow]) -> int:
    """How many rows stand above the header. In doubt, fewer: that way no data is dropped."""
    body = [row for row in rows if not row.text.startswith("#")] or rows
    widths = Counter(len(row.cells) for row in body[len(body) // 3 :])
    width = max(widths, key=lambda size: (widths[size], size))
    extent = max(_extent(row) for row in body if len(row.cells) == width)
    if extent < 2:
        return _count_titles_of_one_column(rows)
    count = 0
    while count < len(rows) - 1 and _is_title(rows[count:], width):
        count += 1
    # Rows with several cells, such as `Exported,2024-01-02`, need a clear header below them.
    for index in range(count, min(len(rows) - 1, _LONGEST_PREAMBLE)):
        row = rows[index]
        if _is_full(row, extent):
            apart = index > 0 and _is_gap(rows, index - 1) and not _is_gap(rows, index)
            if _is_names(row) and (apart or _heads_numbers(rows[index:])):
                return index
            # A row of names stays the header, even if a gap and a row of units follow it.
            if _numbers_in(row) and _is_gap(rows, index) and _heads_numbers(rows[index + 1 :]):
                return index + 1
            break
        if index > count and len(row.cells) == width and len(_numbers_in(row)) > 1:
            break
    return count


def _count_titles_of_one_column(rows: list[CsvRow]) -> int:
    """With one column, only a name right above numbers can be told from a title."""
    for index in range(1, min(len(rows) - 1, _LONGEST_PREAMBLE)):
        if not _is_names(rows[index - 1]) or len(_filled(rows[index - 1])) > 1:
            break
        marked = all(row.text.startswith("#") for row in rows[:index]) or _is_gap(rows, index - 1)
        if marked and _numbers_in(rows[index + 1]) and _heads_numbers(rows[index:]):
            return index
    return 0


def _is_title(rows: list[CsvRow], width: int) -> bool:
    """Whether the first of these rows is a comment or a lone piece of text."""
    row = rows[0]
    if row.text.startswith("#") and row.cells[0].strip() != "#":
        if len(row.cells) != width:
            return True
        if row.text.startswith("# ") and (rows[1].text[:2] == "# " or _heads_numbers(rows[1:])):
            return True
    unnamed_index = width == 2 and not row.cells[0].strip()  # As pandas writes it.
    return len(_filled(row)) == 1 and not unnamed_index and not _numbers_in(row)


def _is_gap(rows: list[CsvRow], index: int) -> bool:
    return rows[index + 1].line > rows[index].line + 1 + rows[index].text.count("\n")


def _is_full(row: CsvRow, extent: int) -> bool:
    return _extent(row) >= extent and all(cell.strip() for cell in row.cells[1:extent])


def _is_names(row: CsvRow) -> bool:
    cells = _filled(row)
    return len(set(cells)) == len(cells) and not any(is_number(c) or is_missing(c) for c in cells)


def _heads_numbers(rows: list[CsvRow]) -> bool:
    return _is_names(rows[0]) and any(i < _extent(rows[0]) for i in _number_columns(rows[1:]))


def _number_columns(rows: list[CsvRow]) -> list[int]:
    found = []
    cells = itertools.zip_longest(*(row.cells for row in rows[:50]), fillvalue="")
    for index, column in enumerate(cells):
        values = [cell for cell in column if cell.strip() and not is_missing(cell)]
        if values and sum(map(is_number, values)) >= 0.8 * len(values):
            found.append(index)
    return found


def _looks_like_data(rows: list[CsvRow]) -> bool:
    """Whether the top row has numbers wherever the rows below do, and they are no labels."""
    top = rows[0].cells
    over = [top[index].strip() for index in _number_columns(rows[1:] or rows) if index < len(top)]
    numbers = [cell for cell in over if cell and not is_missing(cell)]
    if not numbers or not all(map(is_number, numbers)):
        return False
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 9 for cell in numbers):
        return True
    labels = [int(cell) for cell in numbers]
    years = all(1800 <= label <= 2200 for label in labels) and len(set(labels)) == len(labels)
    return not (len(labels) > 1 and (years or labels == list(range(len(labels)))))


def _is_padded(reading: _Reading, has_header: bool) -> bool:
    """Spaces are layout, not content, if the header has them too or every separator does."""
    mark = reading.delimiter

    def padded(row: CsvRow) -> bool:
        return next(iter(RowReader([row.text], mark, trim=True))).cells != row.cells

    if has_header and padded(reading.rows[0]):
        return True
    bare = [re.sub(r' *"[^"]*"', ' "', row.text) for row in reading.rows[has_header:]]
    spaced = all(text.count(mark) == (text + " ").count(mark + " ") for text in bare)
    return spaced and reading.width > 2 and any(map(padded, reading.rows))


def _filled(row: CsvRow) -> list[str]:
    return [cell.strip() for cell in row.cells if cell.strip()]


def _numbers_in(row: CsvRow) -> list[str]:
    return [cell for cell in row.cells if is_number(cell)]


def _extent(row: CsvRow) -> int:
    """The number of cells, less the empty ones at the end."""
    return max((index + 1 for index, cell in enumerate(row.cells) if cell.strip()), default=0)
