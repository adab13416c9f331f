"""A query's result as a table."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tfx_inspect.cli.views import terminal
from tfx_inspect.cli.views.terminal import Span, TableColumn, styled
from tfx_inspect.dataset.export_results import plain_values
from tfx_inspect.util.printing import counted
from tfx_inspect.util.values import value_text

_ROWS_ON_SCREEN, _ROWS_IN_A_PIPE = 100, 1000
_CHARACTERS = 200
_LEAST_WIDTH = 24


def result_view(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> list[str]:
    """It takes only the rows that it shows. Columns that do not fit go in further tables."""
    limit = _ROWS_ON_SCREEN if terminal.is_terminal() else _ROWS_IN_A_PIPE
    taken: list[pa.RecordBatch] = []
    while (count := sum(map(len, taken))) <= limit and (batch := next(batches, None)) is not None:
        taken.append(batch)
    if not count:
        return [styled("No rows.", "faint")]
    shown = pa.Table.from_batches(taken, schema).slice(0, limit)
    columns = [
        _column(name, array) for name, array in zip(schema.names, shown.columns, strict=True)
    ]
    numbers = TableColumn(
        "", [str(number + 1) for number in range(len(shown))], "faint", right=True
    )
    lines = terminal.tables_in_blocks([] if terminal.fits(columns) else [numbers], columns)
    if count > limit:
        more = f"These are the first {counted(limit, 'row')}. Use --json or -o FILE for all."
        lines.append(styled(more, "faint"))
    return lines


def _column(name: str, array: pa.ChunkedArray) -> TableColumn:
    of = array.type
    if pa.types.is_binary(of) or pa.types.is_large_binary(of):
        values = [
            v if v is None else value_text(v, _CHARACTERS, True).text for v in array.to_pylist()
        ]
    else:
        values = plain_values(array)
    is_number = pa.types.is_integer(of) or pa.types.is_floating(of) or pa.types.is_decimal(of)
    style = "name" if name == "_file" else ""  # A path is cut at its start.
    cells = [_cell(value, style) for value in values]
    least = None if is_number else max(_LEAST_WIDTH, terminal.length(name))
    return TableColumn(name or '""', cells, right=is_number, least=least)


def _cell(value: Any, style: str) -> Span:
    if value is None:
        return Span("NULL", "faint")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if text != text.strip() or text in ("", "NULL"):
        text = f'"{text}"'
    return Span(text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "…", style)
