"""What a report shows where scripts do not run: findings and first rows, as plain text."""

from __future__ import annotations

from dataclasses import dataclass

from tfx_inspect.report.html.budget import embedded_image
from tfx_inspect.report.html.order import display_order
from tfx_inspect.report.labels import cell_text, gap_text
from tfx_inspect.report.text import origin_text, statistics_table
from tfx_inspect.results.report import Contents
from tfx_inspect.results.rows import Cell, Row
from tfx_inspect.util.printing import clipped, counted

_FINDINGS = 10
_ROWS = 8
_COLUMNS = 24
_CHARACTERS = 120
_PICTURE_BYTES = 200_000


@dataclass(frozen=True)
class PlainFinding:
    severity: str
    code: str
    message: str


@dataclass(frozen=True)
class PlainCell:
    text: str
    uri: str | None = None
    is_gap: bool = False


@dataclass(frozen=True)
class PlainRow:
    name: str
    cells: list[PlainCell]


@dataclass(frozen=True)
class PlainView:
    """The report as it shows where scripts do not run."""

    findings: list[PlainFinding]
    columns: list[str]
    rows: list[PlainRow]
    extent: str


def plain_view(contents: Contents) -> PlainView:
    if contents.only_statistics:
        heading, *lines = statistics_table(contents)
        table = [PlainRow(name, list(map(PlainCell, texts))) for name, *texts in lines]
        return PlainView([], heading, table, "")
    findings = [
        PlainFinding(finding.severity, clipped(finding.code), clipped(finding.message, 600))
        for finding in contents.findings[:_FINDINGS]
    ]
    shown = display_order(contents)[:_ROWS]
    features = sorted(contents.features, key=lambda feature: feature.role != "image")[:_COLUMNS]
    with_outline = any(row.outline is not None for row in shown)
    rows, room = [], _PICTURE_BYTES
    for row in shown:
        cells = []
        for feature in features:
            stored = row.cell(feature.name, feature.sequence)
            cell = _cell(stored, room) if row.outline is None else PlainCell("")
            room -= len(cell.uri or "")
            cells.append(cell)
        if with_outline:
            cells.append(PlainCell(clipped(row.outline or "", 4 * _CHARACTERS)))
        rows.append(PlainRow(_row_name(row, contents), cells))
    columns = ["record", *(clipped(each.name, _CHARACTERS) for each in features)]
    if with_outline:
        columns.append("payload")
    return PlainView(findings, columns, rows, _extent(contents, len(rows)))


def _row_name(row: Row, contents: Contents) -> str:
    split = f"{clipped(row.address.split, 40)} " if len(contents.splits) > 1 else ""
    return f"{split}{row.address.index}"


def _cell(cell: Cell | None, room: int) -> PlainCell:
    gap = gap_text(cell)
    if cell is None or gap:
        return PlainCell(str(gap), is_gap=True)
    if cell.pictures:
        picture = cell.pictures[0]
        uri = embedded_image(picture.uri)
        text = picture.error or f"{picture.width} × {picture.height} image"
        return PlainCell(clipped(text), uri if uri and len(uri) <= room else None)
    return PlainCell(cell_text(cell, _CHARACTERS))


def _extent(contents: Contents, rows: int) -> str:
    parts = [counted(rows, "record")]
    if all(split.records is not None for split in contents.splits):
        total = contents.records
        parts = [f"{rows:,} of {counted(total, 'record')}"]
    if len(contents.features) > _COLUMNS:
        parts.append(f"{_COLUMNS} of {len(contents.features):,} features")
    if len(contents.findings) > _FINDINGS:
        parts.append(f"{_FINDINGS} of {len(contents.findings):,} findings")
    return f"Showing {', '.join(parts)}. {origin_text(contents)}".strip()
