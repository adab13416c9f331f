"""Turns the chosen records into a report's rows, within a budget of bytes and of time."""

from __future__ import annotations

import itertools
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from tfx_inspect.records.example import Example, Values
from tfx_inspect.records.outline import outline
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.redaction import REDACTED, redacted_cell
from tfx_inspect.report.row_cells import CellMaker
from tfx_inspect.results.finding import Finding
from tfx_inspect.results.report import Feature
from tfx_inspect.results.rows import MAX_SHOWN_FEATURES, Reason, Row
from tfx_inspect.roles.base import CellContext, FeatureRole
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.util.printing import counted, visible_lines

# Each is a whole budget. Values and pixels stand for time, and keep the result repeatable.
_BYTES = 2_800_000
_VALUES = 60_000
_PIXELS = 40_000_000
_SMALL_PICTURE_PIXELS = 100_000  # What any thumbnail costs, however small its image.
_LARGE_PICTURE_PIXELS = 500_000

_SHARE_FOR_FINDINGS = 0.7  # Before the other rows have had their turn.
_ROW_PICTURE_BYTES = 600_000
_FEWEST_CHARACTERS, _MOST_CHARACTERS = 64, 4000  # In one cell.
_ROWS_TO_PLAN_FOR = 50

Chosen = tuple[StoredRecord, Reason]


def build_rows(
    records: Sequence[Chosen],
    features: Sequence[Feature],
    roles: Mapping[str, FeatureRole],
    findings: Sequence[Finding] = (),
    hidden: Collection[str] | None = None,
) -> tuple[list[Row], list[str]]:
    """The rows that fit, in the order given, and notes on what was cut.

    The records of `findings` go first, even those that are here as part of the sample. The
    `hidden` features get no values. If those are given, nor does a payload that is no Example.
    """
    maker = _RowMaker(features[:MAX_SHOWN_FEATURES], roles, len(records), hidden)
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


def every_row(
    records: Sequence[StoredRecord], features: Sequence[Feature], roles: Mapping[str, FeatureRole]
) -> list[Row]:
    """As `build_rows`, with none left out. The caller keeps them few."""
    maker = _RowMaker(features[:MAX_SHOWN_FEATURES], roles, len(records), None)
    return [maker.row(record, "first") for record in records]


def _finding_order(records: Sequence[Chosen], findings: Sequence[Finding]) -> list[int]:
    """Every finding gets its first record before any gets a second."""
    positions = {record.address.location: at for at, (record, _) in enumerate(records)}
    places = ([*itertools.chain(*each.pairs), *each.records] for each in findings)
    named = _in_turns([positions[place] for place in own if place in positions] for own in places)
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
        roles: Mapping[str, FeatureRole],
        rows: int,
        hidden: Collection[str] | None,
    ) -> None:
        cells = max(1, len(features) * min(rows, _ROWS_TO_PLAN_FOR))
        characters = max(_FEWEST_CHARACTERS, min(_BYTES // cells, _MOST_CHARACTERS))
        self._makers = [CellMaker(feature, characters) for feature in features]
        self._roles, self._rows, self._hidden = roles, rows, hidden
        self._classes = {name: each for name, role in roles.items() if (each := role.class_list)}
        self._alike = Counter(role.name for role in roles.values())

    def row(self, record: StoredRecord, reason: Reason) -> Row:
        size, example = len(record.payload), record.example
        if example is None:
            text = visible_lines(outline(record.payload))
            return Row(
                record.address, reason, size, outline=text if self._hidden is None else REDACTED
            )
        hidden = self._hidden or ()
        shown = _without(example, hidden) if hidden else example  # A picture draws on others.
        shown = _with_names(shown, self._classes) if self._classes else shown
        row, room = Row(record.address, reason, size), _ROW_PICTURE_BYTES
        for maker in self._makers:
            if (made := maker.cell(example)) is None:
                continue
            (cell, items), feature = made, maker.feature
            if feature.name in hidden:
                cell = redacted_cell(cell)
            elif (role := self._roles.get(feature.name)) and role.name == feature.role:
                characters, alike = maker.room(len(cell.values)), self._alike[role.name]
                context = CellContext(shown, feature, items, characters, room, self._rows, alike)
                cell = role.cell(cell, context)
                room -= (
                    len(msgspec.json.encode(media)) if (media := cell.pictures or cell.clips) else 0
                )
            is_namesake = feature.sequence and feature.name in example.features
            (row.namesakes if is_namesake else row.cells)[feature.name] = cell
        return row


def _without(example: Example, names: Collection[str]) -> Example:
    features = {name: values for name, values in example.features.items() if name not in names}
    lists = {name: steps for name, steps in example.feature_lists.items() if name not in names}
    return Example(features, lists)


def _with_names(example: Example, classes: Mapping[str, ClassList]) -> Example:
    """Class ids as the text that a caption shows for them."""

    def named(name: str, values: Values) -> Values:
        if name not in classes or values.kind != "int":
            return values
        return Values("bytes", [classes[name].text(id_).encode() for id_ in values.items])

    features = {name: named(name, values) for name, values in example.features.items()}
    return Example(features, example.feature_lists)


def _cost(row: Row) -> tuple[float, float, float]:
    """The row's share of each budget."""
    size, values, pixels = 100 + len(row.outline or ""), 0, 0
    for cell in row.cells.values():
        size += 32 + len(
            msgspec.json.encode(
                (
                    cell.values,
                    cell.tokens,
                    cell.pictures,
                    *filter(None, (cell.clips, cell.text, cell.names, cell.tags)),
                )
            )
        )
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
    if features > MAX_SHOWN_FEATURES:
        notes.append(f"Records show the first {MAX_SHOWN_FEATURES:,} of {features:,} features.")
    cells = [
        cell for row in rows for cell in row.cells.values() if not (cell.pictures or cell.clips)
    ]
    cells = [cell for cell in cells if cell.values != [REDACTED]]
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
