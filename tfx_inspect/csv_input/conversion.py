"""Decides how each column's numbers are rewritten, and tells what TFX will lose of them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from tfx_inspect.csv_input.messages import Content, CsvProblem, Message, Remarks, excerpt
from tfx_inspect.csv_input.numbers import ColumnSurvey, Form, as_float32, is_missing, plain_number
from tfx_inspect.csv_input.options import option
from tfx_inspect.errors import quoted_list

_MOSTLY = 0.6
_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Conversion:
    """What TFX will make of a column, and the decimal mark to rewrite it by, if any."""

    kind: str | None  # "int", "float" or "text". None for a column with no values.
    decimal: str | None = None

    def apply(self, cell: str) -> str:
        if plain := cell and plain_number(cell, self.decimal or "."):
            return plain
        return cell if cell.strip() and not is_missing(cell) else ""


def plan_conversions(
    columns: Mapping[str, ColumnSurvey],
    numeric: Collection[str],
    delimiter: str,
    decimal: str | None,
    remarks: Remarks,
) -> dict[str, Conversion]:
    """One file's conversions. `numeric` names the columns with only numbers in every file."""
    marks = {
        mark
        for name, column in columns.items()
        for mark, form in ((".", Form.POINT), (",", Form.COMMA))
        if name in numeric and form in column.first
    }
    if decimal and len(marks) == 1 and decimal not in marks:
        _warn_of_other_mark({n: c for n, c in columns.items() if n in numeric}, decimal, remarks)
    planner = _Planner(delimiter, decimal, marks, remarks)
    plans = {}
    for name, column in columns.items():
        if name in numeric:
            plans[name] = planner.number_column(name, column)
        else:
            plans[name] = planner.other_column(name, column)
    for change, names in planner.changes.items():
        remarks.note(*change, f" in {quoted_list(names)}")
    return plans


def _warn_of_other_mark(
    columns: Mapping[str, ColumnSurvey], decimal: str, remarks: Remarks
) -> None:
    """The option applies to every file, and may have been given for another than this."""
    forms = {Form.EITHER, Form.COMMA} if decimal == "." else {Form.EITHER}
    if swayed := [name for name, column in columns.items() if forms & column.first.keys()]:
        own = _MARK_NAMES["," if decimal == "." else "."]
        remarks.warn(
            f"its numbers have a decimal {own}, so {option('decimal', decimal)} may misread "
            f"{quoted_list(swayed)}. If the option is for other files, read this one apart."
        )


class _Planner:
    def __init__(
        self, delimiter: str, chosen: str | None, marks: set[str], remarks: Remarks
    ) -> None:
        self.delimiter, self.chosen, self.marks = delimiter, chosen, marks
        self.changes: dict[Message, list[str]] = {}
        self._warn = remarks.warn
        self._doubt_told = False

    def other_column(self, name: str, column: ColumnSurvey) -> Conversion:
        texts, amounts = column.counts[Form.TEXT], column.counts[Form.AMOUNT]
        if texts and column.numbers + amounts >= _MOSTLY * (column.numbers + texts):
            self._warn(
                f"all of column {name!r} is read as text, because ",
                *_where(column, Form.TEXT),
                ", which is not a plain number of up to 64 bits. If the column should hold "
                "numbers, correct such cells.",
            )
        if texts or column.first.keys() & {Form.STYLED, Form.MISSING, Form.SPACES}:
            return Conversion("text")
        return Conversion(_kind(column, "."))

    def number_column(self, name: str, column: ColumnSurvey) -> Conversion:
        mark = self._decimal_mark(name, column)
        if mark is None:
            return Conversion("text")
        changes: list[Message] = []
        if Form.STYLED in column.first or (mark == "," and Form.EITHER in column.first):
            styled = f"rewrote numbers with a decimal {_MARK_NAMES[mark]} as plain numbers"
            changes.append((styled,))
        if marker := column.first.get(Form.MISSING):
            changes.append(("read ", excerpt(marker.text), " as a missing value"))
        if Form.SPACES in column.first:
            changes.append(("read cells of spaces as missing values",))
        for change in changes:
            self.changes.setdefault(change, []).append(name)
        return Conversion(_kind(column, mark), mark if changes else None)

    def _decimal_mark(self, name: str, column: ColumnSurvey) -> str | None:
        """The column's decimal mark, or None to leave it as text."""
        seen = column.first
        if Form.POINT in seen and Form.COMMA in seen:
            self._warn(
                f"column {name!r} is read as text, because it mixes decimal marks: ",
                *_where(column, Form.POINT),
                " and ",
                *_where(column, Form.COMMA),
                ". Correct one.",
            )
            return None
        if Form.COMMA in seen:
            # Among decimal points, a quoted `1,2` is more likely a list.
            if self.chosen == "," or not (self.chosen or self._commas_are_doubtful()):
                return ","
            return self._leave(name, column, Form.COMMA, ",")
        if Form.GROUPS in seen:
            needed = "," if "." in seen[Form.GROUPS].text else None
            if needed and (Form.POINT in seen or self.chosen == "."):
                return None
            if not (self.chosen or Form.POINT in seen or self.marks == {","}):
                return self._leave(name, column, Form.GROUPS, needed or ".")
            if needed:
                return needed
        if Form.POINT in seen:
            return "."
        if Form.EITHER in seen and not self.chosen:
            return self._settle(name, column)
        return self.chosen or "."

    def _commas_are_doubtful(self) -> bool:
        return self.delimiter == "," and "." in self.marks

    def _leave(self, name: str, column: ColumnSurvey, form: Form, mark: str) -> str | None:
        if not self.chosen:
            self._warn(
                f"column {name!r} stays text: ",
                *_where(column, form),
                f", which may not be one number. If it is, pass {option('decimal', mark)}.",
            )
        return None

    def _settle(self, name: str, column: ColumnSurvey) -> str:
        """The mark for a column of values like `1,234`, going by the rest of the file."""
        text = column.first[Form.EITHER].text
        doubt = (
            *_where(column, Form.EITHER),
            f" in column {name!r}, which is ",
            Content(str(plain_number(text, "."))),
            f" with {option('decimal', '.')} and ",
            Content(str(plain_number(text, ","))),
            f" with {option('decimal', ',')}.",
        )
        has_commas = "," in text or Form.STYLED in column.first
        comma_file = self.marks == {","} and (has_commas or self.delimiter != ",")
        if not has_commas and not comma_file and (self.delimiter != ";" or self.marks == {"."}):
            return "."  # An ordinary 1.234.
        if len(self.marks) != 1 and has_commas:
            raise CsvProblem(*doubt, " Nothing in the file settles it, so pass one of them.")
        mark = "," if comma_file else "."
        if not self._doubt_told:
            self._doubt_told = True
            reason = ", as in the other columns" if len(self.marks) == 1 else ""
            self._warn(*doubt, f" A decimal {_MARK_NAMES[mark]} was assumed{reason}.")
        return mark


def is_code(column: ColumnSurvey, conversion: Conversion) -> bool:
    """Whether a column of integers has some, such as `007`, that only text keeps whole."""
    return conversion.kind == "int" and bool(column.first.keys() & {Form.ZEROS, Form.UNDERSCORE})


def blanked_cells(column: ColumnSurvey, conversion: Conversion) -> tuple[int, str, int] | None:
    """How many cells among numbers say that they are missing, and the first with its line."""
    forms = [form for form in (Form.MISSING, Form.SPACES) if form in column.first]
    if not forms or conversion.decimal is None:
        return None
    first = min((column.first[form] for form in forms), key=lambda each: each.line)
    return sum(column.counts[form] for form in forms), first.text or " ", first.line


def losses_in_tfx(name: str, column: ColumnSurvey, conversion: Conversion) -> Iterator[Message]:
    """A warning for each way in which CsvExampleGen will change the column's values."""
    for form, lost in ((Form.ZEROS, "leading zeros"), (Form.UNDERSCORE, "underscores")):
        if form in column.first and conversion.kind != "text":
            yield (
                f"TFX will read column {name!r} as numbers and drop their {lost}: ",
                *_where(column, form),
                ". To keep such values whole, put a letter before them, so that TFX reads text.",
            )
    if conversion.kind == "float" and Form.TOO_LONG in column.first:
        text = column.first[Form.TOO_LONG].text
        stored = as_float32(float(plain_number(text, conversion.decimal or ".") or text))
        yield (
            f"TFX will store column {name!r} as float32, which keeps about 7 digits: ",
            *_where(column, Form.TOO_LONG),
            ", which becomes ",
            Content(repr(stored)),
            ". A column keeps long numbers only if all of its values are written as whole numbers.",
        )


def _kind(column: ColumnSurvey, mark: str) -> str | None:
    if not column.numbers:
        return None
    fractions = (Form.POINT, Form.COMMA, Form.EITHER, Form.STYLED, Form.FLOAT)
    for form in fractions:
        if form in column.first:
            plain = plain_number(column.first[form].text, mark)
            if plain is None or not plain.lstrip("+-").isdigit():
                return "float"
    return "int"


def _where(column: ColumnSurvey, form: Form) -> Message:
    first = column.first[form]
    return f"line {first.line} has ", excerpt(first.text)
