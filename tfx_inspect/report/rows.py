"""Turns the chosen records into a report's rows, within a budget of bytes and of time."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import msgspec

from tfx_inspect.kinds.image.annotations import Annotations
from tfx_inspect.kinds.image.layout import Layout
from tfx_inspect.kinds.image.thumbnails import Thumbnail, thumbnails
from tfx_inspect.model.finding import Finding
from tfx_inspect.model.report import Feature
from tfx_inspect.model.rows import MAX_FEATURES, Cell, Picture, Reason, Row
from tfx_inspect.records.example import Example
from tfx_inspect.records.outline import outline
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.row_cells import CellMaker, bins_of
from tfx_inspect.util.printing import counted, visible

# Each is a whole budget. Values and pixels stand for time, and keep the result repeatable.
_BYTES = 2_800_000
_VALUES = 60_000
_PIXELS = 40_000_000
_SMALL_PICTURE_PIXELS = 100_000  # What any thumbnail costs, however small its image.
_LARGE_PICTURE_PIXELS = 500_000

_SHARE_FOR_FINDINGS = 0.7  # Before the other rows have had their turn.
_ROW_PICTURE_BYTES = 600_000
_CELL_CHARACTERS = range(64, 4001)
_ROWS_TO_PLAN_FOR = 50
_THUMBNAIL_SIDE = 320
_CROWDED_SIDE = 192  # Where many records hold several images each.
_PICTURES_A_CELL = range(4, 25)
_PICTURES_TO_PLAN_FOR = 80

Chosen = tuple[StoredRecord, Reason]


def build_rows(
    records: Sequence[Chosen],
    features: Sequence[Feature],
    layouts: Mapping[str, Layout],
    annotations: Mapping[str, Annotations],
    findings: Sequence[Finding] = (),
) -> tuple[list[Row], list[str]]:
    """The rows that fit, in the order given, and notes on what was cut.

    The records of `findings` go first, even those that are here as part of the sample.
    """
    maker = _RowMaker(features[:MAX_FEATURES], layouts, annotations, len(records))
    for_findings = _finding_order(records, findings)
    rows: dict[int, Row] = {}
    spent = 0.0, 0.0, 0.0
    turns = (for_findings, _SHARE_FOR_FINDINGS), (_fair_order(records), 1), (for_findings, 1)
    for positions, limit in turns:
        for position in positions:
            if position not in rows and max(spent) < limit:
                row = rows[position] = maker.row(*records[position])
                size, values, pixels = _cost(row)
                spent = spent[0] + size, spent[1] + values, spent[2] + pixels
    kept = [rows[position] for position in sorted(rows)]
    return kept, _notes(kept, len(records), len(features))


def _finding_order(records: Sequence[Chosen], findings: Sequence[Finding]) -> list[int]:
    """Every finding gets its first record before any gets a second."""
    positions = {record.address.location: at for at, (record, _) in enumerate(records)}
    named = _in_turns([positions[r] for r in each.records if r in positions] for each in findings)
    return named + [at for at, (_, reason) in enumerate(records) if reason == "finding"]


def _in_turns(groups: Iterable[list[int]]) -> list[int]:
    """The first of each group, then the second of each, and so on."""
    return [item for turn in itertools.zip_longest(*groups) for item in turn if item is not None]


def _fair_order(records: Sequence[Chosen]) -> list[int]:
    """Takes turns among splits and reasons, so that any first part is still a fair sample."""
    groups: dict[tuple[str, Reason], list[int]] = {}
    for position, (record, reason) in enumerate(records):
        if reason != "finding":
            groups.setdefault((record.address.split, reason), []).append(position)
    for (_, reason), positions in groups.items():
        if reason == "sample":
            positions.sort(key=lambda position: zlib.crc32(b"%d" % (position * 2654435761)))
    return _in_turns(groups.values())


class _RowMaker:
    def __init__(
        self,
        features: Sequence[Feature],
        layouts: Mapping[str, Layout],
        annotations: Mapping[str, Annotations],
        rows: int,
    ) -> None:
        cells = max(1, len(features) * min(rows, _ROWS_TO_PLAN_FOR))
        characters = _clamped(_BYTES // cells, _CELL_CHARACTERS)
        self._makers = [CellMaker(feature, characters) for feature in features]
        self._images = {name: layout for name, layout in layouts.items() if layout.is_image}
        self._annotations = annotations
        self._rows = rows
        self._picture_cells = max(1, rows * len(self._images))
        self._pictures = _clamped(_PICTURES_TO_PLAN_FOR // self._picture_cells, _PICTURES_A_CELL)

    def row(self, record: StoredRecord, reason: Reason) -> Row:
        size = len(record.payload)
        if record.example is None:
            text = "\n".join(map(visible, outline(record.payload).split("\n")))
            return Row(record.address, reason, size, outline=text)
        row, room = Row(record.address, reason, size), _ROW_PICTURE_BYTES
        for maker in self._makers:
            cell = maker.cell(record.example)
            if cell is None:
                continue
            name = maker.feature.name
            is_namesake = maker.feature.sequence and name in record.example.features
            if name in self._images and cell.count and room > 0 and not is_namesake:
                cell = self._with_pictures(cell, record.example, maker.feature, room)
                room -= len(msgspec.json.encode(cell.pictures))
            (row.namesakes if is_namesake else row.cells)[name] = cell
        return row

    def _with_pictures(self, cell: Cell, example: Example, feature: Feature, room: int) -> Cell:
        name, chart = feature.name, feature.chart
        layout, annotations = self._images[name], self._annotations.get(name)
        images = self._picture_cells * (cell.count if cell.kind == "bytes" else 1)
        is_crowded = images > max(_PICTURES_TO_PLAN_FOR, 2 * self._rows)
        side = _CROWDED_SIDE if is_crowded else _THUMBNAIL_SIDE
        pictures = []
        for each in thumbnails(example, name, layout, annotations, side, self._pictures):
            picture = _picture(each)
            size = len(msgspec.json.encode(picture))
            if size > room and picture.channels:
                note = f"The first of {len(picture.channels)} channels."
                picture = replace(picture, channels=[], note=note)
            pictures.append(picture)
            room -= size
            if room <= 0:
                break
        if chart is not None and chart.measure == "width":
            widths = [picture.width for picture in pictures if picture.error is None]
            cell = replace(cell, bins=bins_of(widths, chart.edges))
        return replace(cell, pictures=pictures or None)


def _picture(thumbnail: Thumbnail) -> Picture:
    def shown(text: str | None) -> str | None:
        return None if text is None else visible(text)

    return Picture(
        uri=thumbnail.uri,
        width=thumbnail.width,
        height=thumbnail.height,
        label=shown(thumbnail.label),
        name=shown(thumbnail.file_name),
        boxes=[(b.xmin, b.ymin, b.xmax, b.ymax, shown(b.label)) for b in thumbnail.boxes],
        mask=thumbnail.mask,
        channels=thumbnail.channels,
        note=thumbnail.note,
        error=shown(thumbnail.error),
    )


def _cost(row: Row) -> tuple[float, float, float]:
    """The row's share of each budget."""
    size, values, pixels = 100 + len(row.outline or ""), 0, 0
    for cell in row.cells.values():
        size += 32 + len(msgspec.json.encode((cell.values, cell.tokens, cell.pictures)))
        values += 1 + len(cell.values)
        for picture in cell.pictures or ():
            area = picture.width * picture.height
            least = _LARGE_PICTURE_PIXELS if area > 128 * 128 else _SMALL_PICTURE_PIXELS
            pixels += least + area // 8
    return size / _BYTES, values / _VALUES, pixels / _PIXELS


def _notes(rows: list[Row], records: int, features: int) -> list[str]:
    notes = []
    if len(rows) < records:
        notes.append(
            f"To stay small, this report holds {len(rows):,} of the "
            f"{counted(records, 'record')} chosen for it."
        )
    if features > MAX_FEATURES:
        notes.append(f"Records show the first {MAX_FEATURES:,} of {features:,} features.")
    cells = [cell for row in rows for cell in row.cells.values() if cell.pictures is None]
    shown = [cell for row in rows for cell in row.cells.values() if cell.pictures]
    if any(cell.kind == "bytes" and cell.count > len(cell.pictures or ()) for cell in shown):
        notes.append("Where a record holds many images, only the first few have thumbnails.")
    cut = {
        "list": sum(cell.count > len(cell.values) for cell in cells),
        "string": sum(len(cell.sizes or ()) - len(cell.binary or ()) for cell in cells),
    }
    parts = [counted(count, f"long {noun}") for noun, count in cut.items() if count]
    if parts:
        notes.append(f"Cut short, and marked with an ellipsis: {' and '.join(parts)}.")
    return notes


def _clamped(number: int, allowed: range) -> int:
    return max(allowed[0], min(number, allowed[-1]))
