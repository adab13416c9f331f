"""The ways that people write numbers, and a survey of those in one column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

_MISSING = {"na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "?"}
_TYPOGRAPHY = str.maketrans("０１２３４５６７８９．－−–", "0123456789.---")
_SPACERS = "\xa0\u202f\u2009'’ "
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"


def _grammar(decimal: str, grouped: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|{grouped}|[1-9][0-9]{{0,2}}(?:[{_SPACERS}][0-9]{{3}})+"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:{decimal}[0-9]+)?|{decimal}[0-9]+){_EXPONENT}")


_GRAMMARS = {
    ".": _grammar(r"\.", r"[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"),
    ",": _grammar(",", r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+"),
}
_DIGIT_GROUPS = re.compile(r"\+?[0-9]+(?: [0-9]{3})+|[0-9]+(?:\.[0-9]{3}){2,}")
_AMOUNT = re.compile(
    r"[-(]?[$€£¥₹]? ?-?[0-9]+(?:[, .][0-9]{3})*(?:[.,][0-9]+)?"
    r"(?:\s?[-)%$€£¥₹]| [^\W\d]{1,3}| ?°[CF]?)?"
)
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]+")
_SHORT_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,6})")
_SHORT_DECIMAL = re.compile(r"-?(?:0\.[0-9]+|[1-9][0-9]{0,4}\.(?:[0-9]{1,2}|[0-9]{4,}))")
# Whole batches, joined by NUL, of cells that are short numbers or empty.
_SHORT_NUMBERS = {
    (mark, digits): re.compile(
        rf"(?:(?:-?(?:0|[1-9][0-9]{{0,{digits - 1}}})(?:[{mark}][0-9]+)?)?\0)*"
    )
    for mark in ".,"
    for digits in (5, 18)
}
_INTEGERS = {
    digits: re.compile(rf"(?:(?:-?(?:0|[1-9][0-9]{{0,{digits - 1}}}))?\0)*") for digits in (7, 18)
}
_UNGROUPED = {mark: re.compile(rf"-?[0-9]+(?:[{mark}][0-9]+)?") for mark in ".,"}
_HOPELESS = 200  # With this much text and few numbers, a column needs no more looking at.


class Form(Enum):
    """How a cell is written. One cell may have several forms."""

    INTEGER = auto()  # This and FLOAT are what TFX reads as they stand.
    FLOAT = auto()
    STYLED = auto()  # A number that TFX would take for text.
    MISSING = auto()
    SPACES = auto()
    TEXT = auto()
    AMOUNT = auto()  # Text such as `$5` or `(3.75)`.
    POINT = auto()  # Makes sense only with a decimal point.
    COMMA = auto()  # Makes sense only with a decimal comma.
    EITHER = auto()  # `1,234` or `1.234`.
    GROUPS = auto()  # `555 123 456` or `192.168.100.200`, which need not be quantities.
    ZEROS = auto()
    UNDERSCORE = auto()
    TOO_LONG = auto()  # For float32.


@dataclass(frozen=True)
class Sighting:
    """A cell that has a certain form, and where it is."""

    line: int
    text: str


@dataclass
class ColumnSurvey:
    """How many cells of a column have each form, and the first of each."""

    counts: Counter[Form] = field(default_factory=Counter)
    first: dict[Form, Sighting] = field(default_factory=dict)
    longest: int = 0

    @property
    def numbers(self) -> int:
        return self.counts[Form.INTEGER] + self.counts[Form.FLOAT] + self.counts[Form.STYLED]

    @property
    def has_values(self) -> bool:
        return bool(self.first.keys() - {Form.SPACES})

    @property
    def is_surely_text(self) -> bool:
        return self.counts[Form.TEXT] - self.counts[Form.AMOUNT] > _HOPELESS + 10 * self.numbers

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        self.longest = max(self.longest, max(map(len, cells)))
        if self.is_surely_text:
            return
        for mark, proof, usual in ((".", Form.POINT, Form.FLOAT), (",", Form.COMMA, Form.STYLED)):
            settled = proof in self.first and usual in self.first
            usual_numbers = _SHORT_NUMBERS[mark, 18 if Form.TOO_LONG in self.first else 5]
            if settled and usual_numbers.fullmatch("\0".join(cells) + "\0"):
                self.counts[usual] += len(cells) - cells.count("")  # Nothing new to learn.
                return
        integers = _INTEGERS[18 if Form.TOO_LONG in self.first else 7]
        if Form.INTEGER in self.first and integers.fullmatch("\0".join(cells) + "\0"):
            self.counts[Form.INTEGER] += len(cells) - cells.count("")
            return
        for cell, count in Counter(cells).items():
            for form in forms_of(cell):
                self.counts[form] += count
                if form not in self.first:
                    self.first[form] = Sighting(lines[cells.index(cell)], cell.strip())


def forms_of(cell: str) -> Sequence[Form]:
    if _SHORT_INTEGER.fullmatch(cell):
        return (Form.INTEGER,)
    if _SHORT_DECIMAL.fullmatch(cell):
        return (Form.FLOAT, Form.POINT)
    if len(cell) < 19 and cell.isascii() and cell.isdigit() and cell[0] != "0":
        return (Form.INTEGER, Form.TOO_LONG) if _is_too_long(float(cell)) else (Form.INTEGER,)
    text = cell.strip()
    if not text:
        return (Form.SPACES,) if cell else ()
    if is_missing(text):
        return (Form.MISSING,)
    native = _native_form(cell)
    point, comma = plain_number(text, "."), plain_number(text, ",")
    plain = text if native else point or comma
    if plain is None or (re.fullmatch(r"[-+]?[0-9]+", plain) and not _fits_int64(plain)):
        return (Form.TEXT, Form.AMOUNT) if _AMOUNT.fullmatch(text) else (Form.TEXT,)
    forms = [native or Form.STYLED]
    if _DIGIT_GROUPS.fullmatch(text):
        forms.append(Form.GROUPS)
    elif point != comma:
        forms.append(Form.EITHER if point and comma else Form.POINT if point else Form.COMMA)
    if _LEADING_ZERO.fullmatch(plain):
        forms.append(Form.ZEROS)
    if "_" in plain:
        forms.append(Form.UNDERSCORE)
    if _is_too_long(float(plain)):
        forms.append(Form.TOO_LONG)
    return forms


def plain_number(text: str, decimal: str) -> str | None:
    """`1.234,5` as `1234.5`, or None if it is no number with that decimal mark."""
    if _UNGROUPED[decimal].fullmatch(text):
        return text.replace(",", ".")
    text = text.strip() if text.isascii() else text.strip().translate(_TYPOGRAPHY)
    if not _GRAMMARS[decimal].fullmatch(text):
        return None
    return re.sub(rf"[^-+0-9eE{decimal}]", "", text).replace(",", ".")


def is_number(cell: str) -> bool:
    return bool(plain_number(cell, ".") or plain_number(cell, ","))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def _native_form(cell: str) -> Form | None:
    # TFX calls int() and float() on bytes, which know only ASCII digits and spaces.
    try:
        float(cell.encode())
    except ValueError:
        return None
    return Form.INTEGER if re.fullmatch(r"\s*[-+]?[0-9_]+\s*", cell) else Form.FLOAT


def _fits_int64(digits: str) -> bool:
    return len(digits) < 100 and -(2**63) <= int(digits) < 2**63


def _is_too_long(value: float) -> bool:
    """Whether float32 changes it where its steps are over a cent, as they are from 2**17 on."""
    if not 2**17 < abs(value) < float("inf") or (abs(value) <= 2**24 and value.is_integer()):
        return False
    return abs(value) > 3.4028235e38 or as_float32(value) != value


def as_float32(value: float) -> float:
    """The value as it reads back from a float feature, in its shortest form."""
    import numpy as np

    with np.errstate(over="ignore"):
        return float(str(np.float32(value)))
