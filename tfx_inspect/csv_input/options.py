"""The options that settle what a file leaves open, and the messages that point to them."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from tfx_inspect.errors import InspectError

RAGGED_ROWS = ("error", "pad", "skip")


@dataclass(frozen=True)
class CsvOptions:
    """How to read a CSV. None means that the file decides. See `csv_example_gen`."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    column_names: Sequence[str] | None = None
    ragged_rows: str = "error"

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", "\\t"):  # A real tab is hard to type in a shell.
            object.__setattr__(self, "delimiter", "\t")
        if isinstance(self.column_names, str):
            object.__setattr__(self, "column_names", self.column_names.split(","))
        mark, line = self.delimiter, self.header_line
        if mark is not None and (not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n'):
            raise self._wrong("delimiter", "one character, such as ';', or 'tab'")
        if self.decimal not in (None, ".", ","):
            raise self._wrong("decimal", "'.' or ','")
        if line is not None and (type(line) is not int or line < 0):
            raise self._wrong("header_line", "a line number from 1, or 0 for no header")
        if self.ragged_rows not in RAGGED_ROWS:
            raise self._wrong("ragged_rows", "'error', 'pad' or 'skip'")
        if self.column_names is not None:
            names = [name.strip() if isinstance(name, str) else "" for name in self.column_names]
            if not names or not all(names) or len(set(names)) < len(names):
                raise self._wrong("column_names", "a different name for each column")
            object.__setattr__(self, "column_names", tuple(names))
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError):
                raise self._wrong("encoding", "a text encoding, such as 'cp1252'") from None

    def _wrong(self, name: str, allowed: str) -> InspectError:
        return InspectError(
            f"{name} ({_flag(name)}) must be {allowed}, not {getattr(self, name)!r}."
        )


@dataclass
class Remarks:
    """What there is to say about the input: notes on what changed, warnings on what may hurt."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class CsvProblem(InspectError):
    """A fault in one file, whose name the caller puts before the message."""


class NoRowsError(CsvProblem):
    """A file with no data, which is harmless beside files that have some."""


def option(name: str, value: str | int | list[str] | None = None) -> str:
    """An option in its Python form and its flag form: `decimal=',' (--decimal ,)`."""
    if value is None:
        return f"{name}=... ({_flag(name)})"
    typed = ",".join(value) if isinstance(value, list) else str(value).replace("\t", "tab")
    return f"{name}={value!r} ({_flag(name)} {shlex.quote(typed)})"


def excerpt(text: str) -> str:
    """File content, short and quoted, with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
