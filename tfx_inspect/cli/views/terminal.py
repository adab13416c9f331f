"""Text that fits the terminal: its size, colours, paragraphs and tables.

Tables are laid out here and not by rich, whose import alone would slow `head` by a sixth.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import click

from tfx_inspect.cli.streams import wants_colour
from tfx_inspect.util.printing import between_items, visible, visible_lines

GAP = 2

_PIPE_SIZE = os.terminal_size((160, 40))
_NARROWEST, _PROSE_WIDTH = 40, 110
_STYLES: dict[str, dict[str, Any]] = {
    "strong": {"bold": True},
    "faint": {"dim": True},
    "name": {"fg": "cyan"},
    "chart": {"fg": "bright_blue"},
    "good": {"fg": "green", "bold": True},
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "info": {"fg": "cyan", "bold": True},
    "caution": {"fg": "yellow"},
}
_IN_ASCII = str.maketrans("▁▂▃▄▅▆▇█▏▎▍▌▋▊▉…×·≈→─", "_.:-=+*#||||###~x|~>-")


class Span(NamedTuple):
    """A run of text in one style."""

    text: str
    style: str = ""


@dataclass
class TableColumn:
    """A column of a terminal table.

    A table that is too wide first narrows columns to their `least` width, if they have one.

    It then drops those that are `optional`, the highest number first.
    """

    title: str
    cells: Sequence[str | Span]
    style: str = ""
    right: bool = False
    least: int | None = None
    optional: int = 0
    lists: bool = False

    @property
    def spans(self) -> list[Span]:
        return [cell if isinstance(cell, Span) else Span(cell, self.style) for cell in self.cells]

    @property
    def natural(self) -> int:
        return max(length(visible(text)) for text in [self.title, *(s.text for s in self.spans)])


def is_terminal() -> bool:
    return sys.stdout.isatty()


def size() -> os.terminal_size:
    """COLUMNS and LINES override it, in a pipe too."""
    found = shutil.get_terminal_size(_PIPE_SIZE)
    return os.terminal_size((max(found.columns, _NARROWEST), found.lines))


def show(lines: Iterable[str]) -> None:
    unicode = (sys.stdout.encoding or "utf").lower().startswith("utf")
    for line in lines:
        print(line if unicode else line.translate(_IN_ASCII))


def show_python(code: str) -> None:
    code = visible_lines(code.rstrip("\n"))
    if not is_terminal() or not wants_colour():
        print(code)
        return
    from rich.console import Console
    from rich.syntax import Syntax

    text = Syntax("", "python", theme="ansi_dark").highlight(code)
    Console().print(text, soft_wrap=True, end="")


@contextlib.contextmanager
def waiting(action: str) -> Iterator[None]:
    """A spinner and a clock on stderr, for work whose length is unknown."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import console, progress

    columns = progress.SpinnerColumn(), action, progress.TimeElapsedColumn()
    errors = console.Console(stderr=True)
    with progress.Progress(*columns, console=errors, transient=True) as display:
        display.add_task("", total=None)
        yield


def nearby(path: str) -> str:
    """A path below the working folder, as a relative one."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def styled(text: str, style: str = "") -> str:
    """Safe text, in a style if stdout shows one."""
    text = visible(text)
    if style and text and is_terminal() and wants_colour():
        return click.style(text, **_STYLES[style])
    return text


def length(text: str) -> int:
    """The columns that text takes. An East Asian character takes two."""
    if text.isascii() or text.translate(_IN_ASCII).isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def cut(text: str, width: int, *, keep_end: bool = False) -> str:
    text = visible(text)
    if length(text) <= width:
        return text
    if keep_end:
        return cut(text[::-1], width)[::-1]
    text = text[: max(width - 1, 0)]
    while text and length(text) >= width:
        text = text[:-1]
    return text + "…"


def cut_list(text: str, width: int) -> str:
    """As `cut`, but between two items if it can be."""
    short = cut(text, width)
    return short if short == visible(text) else between_items(short)


def paragraph(text: str, indent: int = 0, style: str = "") -> list[str]:
    """Wrapped for a terminal. In a pipe it stays one line, for grep."""
    lines = [visible(text)]
    if is_terminal():
        width = min(size().columns, _PROSE_WIDTH) - indent
        lines = textwrap.wrap(lines[0], width, break_long_words=False, break_on_hyphens=False)
    return [" " * indent + styled(line, style) for line in lines]


def table(columns: Sequence[TableColumn], indent: int = 0) -> list[str]:
    """Columns with nothing in them are left out, and so is a row of empty titles."""
    filled = [column for column in columns if any(span.text for span in column.spans)]
    drawn = [_drawn(column, width) for column, width in _fitted(filled, size().columns - indent)]
    lines = [(" " * indent + (" " * GAP).join(row)).rstrip() for row in zip(*drawn, strict=True)]
    return lines if any(column.title for column in filled) else lines[1:]


def tables_in_blocks(leading: Sequence[TableColumn], columns: Sequence[TableColumn]) -> list[str]:
    """As many tables as the columns need, one below another, each with the `leading` ones."""
    blocks: list[list[TableColumn]] = [[]]
    for column in columns:
        if blocks[-1] and not fits([*leading, *blocks[-1], column]):
            blocks.append([])
        blocks[-1].append(column)
    return [line for block in blocks for line in ["", *table([*leading, *block])]][1:]


def fits(columns: Sequence[TableColumn]) -> bool:
    """Whether one table has room for them, each at its least width."""
    widths = (min(column.natural, column.least or column.natural) for column in columns)
    return sum(width + GAP for width in widths) <= size().columns + GAP


def grown(widths: Sequence[int], naturals: Sequence[int], spare: int) -> list[int]:
    """Shares out spare room, to the narrowest column that can use it first."""
    widths = list(widths)
    for _ in range(spare):
        if growing := [at for at, natural in enumerate(naturals) if widths[at] < natural]:
            widths[min(growing, key=widths.__getitem__)] += 1
    return widths


def _fitted(columns: list[TableColumn], room: int) -> list[tuple[TableColumn, int]]:
    sized = [(column, column.natural) for column in columns]

    def least(column: TableColumn, natural: int) -> int:
        return min(natural, column.least or natural)

    def spare(widths: Iterable[int]) -> int:
        return room + GAP - sum(width + GAP for width in widths)

    while spare(least(*pair) for pair in sized) < 0 and any(c.optional for c, _ in sized):
        del sized[max(range(len(sized)), key=lambda at: sized[at][0].optional)]
    widths = [least(*pair) for pair in sized]
    widths = grown(widths, [natural for _, natural in sized], spare(widths))
    for _ in range(-spare(widths)):  # Even the least is too much. Numbers are never cut.
        shrinking = [at for at, (c, _) in enumerate(sized) if c.least and widths[at] > 8]
        if shrinking:
            widths[max(shrinking, key=widths.__getitem__)] -= 1
    return [(column, width) for (column, _), width in zip(sized, widths, strict=True)]


def _drawn(column: TableColumn, width: int) -> list[str]:
    lines = []
    for span in [Span(column.title, "strong"), *column.spans]:
        # Names that share a start, such as image/object/bbox/xmin, differ at the end.
        text = cut(span.text, width, keep_end=span.style == "name")
        text = cut_list(span.text, width) if column.lists else text
        padding, text = " " * (width - length(text)), styled(text, span.style)
        lines.append(padding + text if column.right else text + padding)
    return lines
