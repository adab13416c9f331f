"""Splits lines into rows of cells.

The csv module cannot serve: after a stray quote mark it joins rows or drops characters without
saying so, and its limit on a cell's size is global.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum

from tfx_inspect.csv_input.encoding import refuse_undecoded
from tfx_inspect.csv_input.opening import LONGEST_ROW


class Quirk(Enum):
    """Something in the text that TFX would misread, worded as the change that mends it."""

    BOM = "removed the byte-order mark"
    NUL = "removed a NUL character from the end of cells"
    CR = "converted CR line ends"
    INNER_CR = "converted the line ends inside cells to LF"
    PADDING = "removed spaces around cells"
    STRAY_QUOTE = "kept stray quote marks as text"
    BACKSLASH = 'read \\" as a quote mark'


@dataclass(slots=True)
class CsvRow:
    """One row of a CSV file."""

    line: int
    cells: list[str]
    text: str  # As written, without the last line end.

    @property
    def is_damaged(self) -> bool:
        """Whether NUL bytes stand where text was, which may have been that of many rows."""
        return "\0" in self.text


@dataclass
class Irregularities:
    """What reading met, with the first line of each."""

    quirks: dict[Quirk, int] = field(default_factory=dict)
    unclosed_quote: int | None = None
    swallowed_rows: tuple[int, int] | None = None


class RowReader:
    """Reads standard CSV as it stands. Only a row that breaks the standard is guessed at.

    `widths` are the numbers of cells that a row may have, which pick among its readings.
    `trim` strips unquoted cells. A space as the delimiter stands for any run of spaces.
    """

    def __init__(
        self,
        lines: Iterable[str],
        delimiter: str,
        widths: range | None = None,
        trim: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        self.met = Irregularities()
        self.line = 0  # The last that was taken from `lines`.
        self._delimiter, self._widths, self._trim = delimiter, widths, trim
        self._lines = self._numbered(lines, encoding)
        self._returned: deque[tuple[int, str]] = deque()
        self._line_end = "\n"
        mark = re.escape(delimiter)
        # Some exports end a string with one NUL, as C does. Any other NUL is damage.
        self._terminator = re.compile(rf'(?<!\0)\0(?="?[{mark}\r\n])')
        pad, gap = ("", " +") if delimiter == " " else (" *", mark)
        end = rf"(?={pad}(?:{mark}|\Z)){pad}"
        bare, tail = rf"(?P<bare>[^{mark}]*)", rf"(?P<more>{gap})?"

        def cell(quoted: str, fallback: str = bare) -> re.Pattern[str]:
            return re.compile(rf'(?:{pad}"(?P<quoted>{quoted})"{end}|{fallback}){tail}', re.DOTALL)

        standard = r'[^"]*(?:""[^"]*)*'
        self._standard = cell(standard, rf'(?!{pad}"){bare}')
        self._open = re.compile(rf'{pad}"{standard}\Z')
        self._escaped = cell(r'[^"\\]*(?:\\.[^"\\]*)*', rf'(?!{pad}"){bare}')
        # A quoted cell with bare quotes inside, unless they pair up as in: "Big" and "Small".
        inner = cell(r'(?![^"]*[^" ]" [^"]* "[^"]*"' + end + ").*?")
        self._lenient = (inner, cell(standard), cell("(?!)"))

    def __iter__(self) -> Iterator[CsvRow]:
        while item := self._next_line():
            number, line = item
            text = self._without_end(number, line)
            if '"' in text:
                yield self._quoted_row(number, line, text)
            elif self._delimiter == " ":
                yield CsvRow(number, re.split(" +", text.strip(" ")), text)
            else:
                cells = text.split(self._delimiter)
                yield CsvRow(number, self._trimmed(number, cells) if self._trim else cells, text)

    @property
    def is_between_rows(self) -> bool:
        """Whether every line that was taken is part of a row that was given."""
        return not self._returned

    def _numbered(self, lines: Iterable[str], encoding: str) -> Iterator[tuple[int, str]]:
        for line in lines:
            number = self.line = self.line + 1
            if line.startswith("\ufeff"):  # Joined files have one at each seam.
                self._meet(Quirk.BOM, number)
                line = line.lstrip("\ufeff")
            if not line.isascii():
                refuse_undecoded(number, line, encoding)
            if "\0" in line and "\0" not in (bare := self._terminator.sub("", line)):
                self._meet(Quirk.NUL, number)
                line = bare
            yield number, line

    def _next_line(self) -> tuple[int, str] | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def _meet(self, quirk: Quirk, line: int) -> None:
        self.met.quirks.setdefault(quirk, line)

    def _without_end(self, number: int, line: str) -> str:
        text = line.rstrip("\r\n")
        if '"' not in text:
            self._end_row(number, line[len(text) :])
        return text

    def _end_row(self, number: int, line_end: str) -> None:
        if line_end:
            self._line_end = line_end
            if line_end == "\r":
                self._meet(Quirk.CR, number)

    def _trimmed(self, number: int, cells: list[str]) -> list[str]:
        trimmed = [cell.strip(" \t") for cell in cells]
        if trimmed != cells:
            self._meet(Quirk.PADDING, number)
        return trimmed

    def _quoted_row(self, number: int, line: str, text: str) -> CsvRow:
        cells, quirks, unclosed = self._split(text, self._standard)
        if unclosed and (row := self._row_of_many_lines(number, line, text)):
            return row
        if cells is None:
            cells, quirks = self._repair(text)
            if unclosed and Quirk.BACKSLASH not in quirks and not text.rstrip().endswith('""'):
                self.met.unclosed_quote = self.met.unclosed_quote or number
        self._end_row(number, line[len(text) :])
        for quirk in quirks:
            self._meet(quirk, number)
        return CsvRow(number, cells, text)

    def _row_of_many_lines(self, number: int, line: str, first: str) -> CsvRow | None:
        """The row that an open quote starts, or None if the quote proves to be a stray one."""
        taken: list[tuple[int, str]] = []
        size, cells, text = len(line), None, first
        quirks: set[Quirk] = set()
        while size < LONGEST_ROW and (item := self._next_line()):
            taken.append(item)
            size += len(item[1])
            if "\0" in item[1]:  # The closing quote may be lost, so the row ends as damaged.
                if len(taken) > 1 and self._fit_alone(taken[:-1]):
                    break  # Sound rows lie between, and the quote is a stray one.
                text = (line + "".join(part for _, part in taken)).rstrip("\r\n")
                return CsvRow(number, [text], text)
            # Each line starts inside the quotes, so it can be judged alone.
            if '"' in item[1] and not self._split('"' + item[1].rstrip("\r\n"), self._standard)[2]:
                text = (line + "".join(part for _, part in taken)).rstrip("\r\n")
                cells, quirks, _ = self._split(text, self._standard)
                break
        if cells is None or (not self._fits(cells) and self._fit_alone([(number, line), *taken])):
            self._returned.extendleft(reversed(taken))
            return None
        last, last_line = taken[-1]
        self._end_row(last, last_line[len(last_line.rstrip("\r\n")) :])
        if self._line_end != "\n" and self._line_end in text:
            quirks.add(Quirk.INNER_CR)
            cells = [cell.replace(self._line_end, "\n") for cell in cells]
        for quirk in quirks:
            self._meet(quirk, number)
        separators = {part.count(self._delimiter) for part in (line, *(part for _, part in taken))}
        if len(cells) > 1 and separators == {len(cells) - 1}:
            self.met.swallowed_rows = self.met.swallowed_rows or (number, last)
        return CsvRow(number, cells, text)

    def _fits(self, cells: list[str]) -> bool:
        widths = self._widths
        return widths is None or (len(cells) >= widths[0] and not any(cells[widths[-1] :]))

    def _fit_alone(self, lines: list[tuple[int, str]]) -> bool:
        texts = (line.rstrip("\r\n") for _, line in lines)
        return all(self._fits(self._repair(text)[0]) for text in texts if text)

    def _repair(self, text: str) -> tuple[list[str], set[Quirk]]:
        """The likeliest reading of one line whose quote marks break the standard."""
        if '\\"' in text:
            cells, quirks, _ = self._split(text, self._escaped)
            if cells is not None and self._fits(cells):
                return cells, quirks | {Quirk.BACKSLASH}
        readings = [self._split(text, pattern)[:2] for pattern in self._lenient]
        if self._widths is None:  # Nothing to choose by, so keep to the most cautious.
            readings.pop(0)
        cells, quirks = next((r for r in readings if self._fits(r[0] or [])), readings[1])
        return cells or [], quirks | {Quirk.STRAY_QUOTE}

    def _split(
        self, text: str, pattern: re.Pattern[str]
    ) -> tuple[list[str] | None, set[Quirk], bool]:
        """The cells (None if `pattern` fails), their quirks, and whether a quote is left open."""
        cells, at = [], 0
        quirks: set[Quirk] = set()
        if self._delimiter == " ":
            text = text.strip(" ")
        while match := pattern.match(text, at):
            quoted, cell, more = match.groups()
            if quoted is None:
                if '"' in cell:
                    quirks.add(Quirk.STRAY_QUOTE)
                if self._trim and cell != cell.strip(" \t"):
                    quirks.add(Quirk.PADDING)
                    cell = cell.strip(" \t")
            else:
                if match.end() - at - len(more or "") != len(quoted) + 2:
                    quirks.add(Quirk.PADDING)
                if pattern is self._escaped:
                    cell = re.sub(r'\\(["\\])', r"\1", quoted)
                else:
                    cell = quoted.replace('""', '"')
            cells.append(cell)
            if not more:
                return cells, quirks, False
            at = match.end()
        return None, quirks, bool(self._open.match(text, at))


def is_blank(row: CsvRow) -> bool:
    """Whether a row holds nothing. A lone `""` is how one-column files write a missing value."""
    return not "".join(row.cells).strip().strip("\x1a") and row.text != '""'


def row_text(cells: list[str]) -> str:
    """A row as standard CSV, with its line end."""
    text = ",".join(cells)
    if text.count(",") >= len(cells) or '"' in text or "\n" in text or "\r" in text:
        text = ",".join(map(_quoted_if_needed, cells))
    return (text or '""') + "\n"


def _quoted_if_needed(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search('[,"\r\n]', cell) else cell
