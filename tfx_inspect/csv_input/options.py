"""The options that settle what a CSV file leaves open."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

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
        if not isinstance(self.column_names, Iterable | None):
            raise self._wrong("column_names", "a list of names")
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

    def arguments(self) -> dict[str, Any]:
        """Those that are not at their defaults, as a user would pass them."""
        given = {name: v for name, v in vars(self).items() if v != getattr(CsvOptions, name)}
        given |= {"delimiter": "tab"} if self.delimiter == "\t" else {}
        return given | ({"column_names": list(self.column_names)} if self.column_names else {})

    def _wrong(self, name: str, allowed: str) -> InspectError:
        return InspectError(
            f"{name} ({flag_of(name)}) must be {allowed}, not {getattr(self, name)!r}."
        )


@dataclass(frozen=True)
class CsvReading:
    """The CSV options of one call, and whether messages must leave out the files' content.

    `explicit` names the options that the caller passed. Unlike those of a config file, which may
    serve other data too, they are refused where they cannot be applied.
    """

    options: CsvOptions = CsvOptions()
    explicit: tuple[str, ...] = ()
    redact: bool = False


def option(name: str, value: str | int | list[str] | None = None) -> str:
    """An option in its Python form and its flag form: `decimal=',' (--decimal ,)`."""
    if value is None:
        return f"{name}=... ({flag_of(name)})"
    typed = ",".join(value) if isinstance(value, list) else str(value).replace("\t", "tab")
    return f"{name}={value!r} ({flag_of(name)} {shlex.quote(typed)})"


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
