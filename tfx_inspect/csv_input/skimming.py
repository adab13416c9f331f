"""Surveys stretches of standard CSV in C, and leaves every other row to `RowReader`.

A skimmed row is as wide as the header, is not the header again, is not blank, and has no `Quirk`.
So skimming changes nothing but the time.
"""

from __future__ import annotations

import numpy as np

from tfx_inspect.csv_input.data_rows import DataRows
from tfx_inspect.csv_input.encoding import UNDECODED
from tfx_inspect.csv_input.layout import CsvLayout
from tfx_inspect.csv_input.numbers import ColumnSurvey, Form
from tfx_inspect.csv_input.opening import Lines
from tfx_inspect.records import kernels

# The first block is small, since the next odd row may be near.
_FIRST_BLOCK, _BLOCK = 1 << 15, 1 << 20
# The last rows are left, to be searched for totals.
_LEFT_BYTES = 1 << 13


def skim(lines: Lines, rows: DataRows, surveys: list[ColumnSurvey]) -> None:
    """Adds the standard rows that come next to the surveys, and to the count of `rows`."""
    reader, layout = rows.reader, rows.layout
    is_plain = layout.delimiter.isascii() and layout.delimiter != " " and not layout.trim
    if not (is_plain and kernels.is_native() and reader.is_between_rows):
        return
    size = _FIRST_BLOCK
    while True:
        block = lines.take_block(size)
        found = _standard_rows(block, layout, bytes(map(_known_classes, surveys)))
        lines.put_back(block[found.end :])
        if not found.rows:
            return
        _add(found, block, reader.line + 1, surveys)
        rows.places.add_many(reader.line + 1 + _row_lines(block, found))
        reader.line += found.lines
        size = min(size * 4, _BLOCK)


def _row_lines(block: bytes, found: kernels.Skimmed) -> np.ndarray:
    """The line on which each skimmed row starts, counting from 0."""
    if found.lines == found.rows:
        return np.arange(found.rows)
    text = np.frombuffer(block, np.uint8, found.end)
    quotes, breaks = (np.flatnonzero(text == ord(mark)) for mark in '"\n')
    ends_a_row = np.searchsorted(quotes, breaks) % 2 == 0
    return np.r_[0, np.flatnonzero(ends_a_row)[:-1] + 1]


def _standard_rows(block: bytes, layout: CsvLayout, known: bytes) -> kernels.Skimmed:
    header = layout.header.text.encode(errors="surrogatepass") if layout.header else b""

    def rows_in(text: bytes) -> kernels.Skimmed:
        return kernels.skim_csv(text, ord(layout.delimiter), header, known)

    block = block.partition(b"\0")[0]
    if not block.isascii():
        for odd in ("\ufeff", UNDECODED):
            block = block.partition(odd.encode(errors="surrogatepass"))[0]
    found = rows_in(block[:-_LEFT_BYTES])
    if found.rows and not rows_in(block[found.end :]).rows:
        return rows_in(block[: max(0, found.end - _LEFT_BYTES)])
    return found


def _known_classes(survey: ColumnSurvey) -> int:
    """Those of which one more cell would change nothing but a count."""
    classes = {
        kernels.CELL_ANY: survey.is_surely_text,
        kernels.CELL_INTEGER: Form.INTEGER in survey.first,
        kernels.CELL_DECIMAL: Form.FLOAT in survey.first and Form.POINT in survey.first,
        kernels.CELL_LONG: Form.TOO_LONG in survey.first,
    }
    return sum(bit for bit, is_known in classes.items() if is_known)


def _add(found: kernels.Skimmed, block: bytes, line: int, surveys: list[ColumnSurvey]) -> None:
    for survey, (integers, decimals, longest) in zip(surveys, found.tallies.tolist(), strict=True):
        survey.counts[Form.INTEGER] += integers
        survey.counts[Form.FLOAT] += decimals
        survey.longest = max(survey.longest, longest)
    others = found.others[np.argsort(found.others[:, 0], kind="stable")]
    columns, starts = np.unique(others[:, 0], return_index=True)
    for column, own in zip(columns.tolist(), np.split(others, starts[1:]), strict=False):
        texts = (block[start:end] for start, end in own[:, 2:].tolist())
        cells = [text.replace(b'""', b'"').decode(errors="surrogatepass") for text in texts]
        surveys[column].add(cells, (own[:, 1] + line).tolist())
