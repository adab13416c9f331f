"""Records as a table: a row for each if the features fit across, or else a column for each."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from tfx_inspect.cli.views import terminal
from tfx_inspect.cli.views.terminal import GAP, Span, TableColumn, length, paragraph, styled, table
from tfx_inspect.cli.views.values import Shown, shown_value
from tfx_inspect.dataset.schema import Schema
from tfx_inspect.errors import quoted_list
from tfx_inspect.first_look.shapes import keys_in
from tfx_inspect.records.example import Example
from tfx_inspect.records.outline import outline, payload_name
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source
from tfx_inspect.util.printing import as_text, counted, size_text, visible

if TYPE_CHECKING:
    from tfx_inspect.roles.base import FeatureRole

_FEATURES_ON_SCREEN = 100
_OUTLINE_LINES = 6
_SHORT = 48

Grid = list[tuple[str, list[Shown]]]  # Each title, with a value for each record.


def records_view(
    records: Sequence[StoredRecord], schema: Schema, among: Source | None = None
) -> Iterator[str]:
    """Records that were picked from `among` many are shown with enough to find them again."""
    runs = [list(run) for _, run in groupby(records, lambda record: record.example is None)]
    for number, run in enumerate(runs):
        yield from [""] if number else []
        if run[0].example is None:
            yield from _outlines(run)
        else:
            yield from _examples(run, _addresses(run, among), schema)


def _examples(records: list[StoredRecord], where: Grid, schema: Schema) -> Iterator[str]:
    if not schema.is_sparse:
        yield from _together(records, where, schema)
        return
    for at, record in enumerate(records):  # Each has features of its own.
        yield from [""] if at else []
        yield from _together([record], [(title, [cells[at]]) for title, cells in where], schema)


def _together(records: list[StoredRecord], where: Grid, schema: Schema) -> Iterator[str]:
    examples = [record.example for record in records if record.example]
    keys = schema.keys_with(keys_in(examples))
    limit = _FEATURES_ON_SCREEN if terminal.is_terminal() and not schema.selected else len(keys)
    roles = _roles(examples, schema)
    features: Grid = []
    for name, key in list(keys.items())[:limit]:
        is_list = key in schema.shapes.features and schema.shapes.features[key].is_list
        values = [shown_value(example, key, is_list, roles.get(key[0])) for example in examples]
        features.append((visible(name) or '""', values))
    least = [max(length(title), *(v.least for v in values)) for title, values in where + features]
    if sum(least) + GAP * (len(least) - 1) <= terminal.size().columns:
        yield from _across(where + features, least)
    else:
        yield from _down(where, features)
    if len(keys) > limit:
        more = counted(len(keys) - limit, "more feature")
        yield from paragraph(f"… and {more}. Use --features or --json to see them.", style="faint")


def _roles(examples: list[Example], schema: Schema) -> dict[str, FeatureRole]:
    """Recognising roles takes time, and short lists and short text are shown as they are."""
    lists = (values.items for example in examples for values in example.features.values())
    bulky = any(len(items) > _SHORT or any(map(_may_be_media, items)) for items in lists)
    wanted = (
        bulky or schema.first.may_be_described or any(example.feature_lists for example in examples)
    )
    return schema.first.roles if wanted else {}


def _may_be_media(item: object) -> bool:
    return isinstance(item, bytes) and (len(item) > _SHORT or as_text(item) is None)


def _addresses(records: list[StoredRecord], among: Source | None = None) -> Grid:
    """The index in the file, and the split and file where those vary."""
    addresses = [record.address for record in records]
    columns = {"": [f"#{address.index}" for address in addresses]}
    splits, files = ([getattr(a, part) for a in addresses] for part in ("split", "file"))
    all_splits = set(among.splits if among else splits)
    all_files = list({file.path for file in among.files} if among else set(files))
    if len(all_splits) > 1:
        columns["split"] = splits
    if len(all_files) > len(all_splits):
        shared = re.sub(r"[^\W_]*$", "", os.path.commonprefix(all_files))
        mark = "" if shared.endswith("/") or not shared else "…"
        columns["file"] = [mark + file.removeprefix(shared) for file in files]
    return [
        (title, [Shown(visible(text), "faint", whole=not title) for text in texts])
        for title, texts in columns.items()
    ]


def _across(grid: Grid, least: list[int]) -> list[str]:
    naturals = [max(length(title), *(v.natural for v in values)) for title, values in grid]
    widths = _grown(least, naturals, terminal.size().columns + GAP)
    return table(
        [
            TableColumn(title, [v.within(width) for v in values], right=_are_numbers(values))
            for (title, values), width in zip(grid, widths, strict=True)
        ]
    )


def _are_numbers(values: list[Shown]) -> bool:
    return any(value.whole and value.style != "chart" for value in values)


def _down(where: Grid, features: Grid) -> Iterator[str]:
    names = [Span(title, "faint") for title, _ in where[1:]]
    names += [Span(title, "name") for title, _ in features]
    width = terminal.size().columns
    first = min(max(length(name.text) for name in names), width // 2)
    records = list(zip(*(values for _, values in where + features), strict=True))
    least = [max(value.least for value in record) for record in records]
    each = max(1, (width - first) // (max(least) + GAP))
    each = -(-len(records) // -(-len(records) // each))  # Blocks of even size.
    for start in range(0, len(records), each):
        block = records[start : start + each]
        naturals = [max(value.natural for value in record) for record in block]
        widths = _grown(least[start : start + each], naturals, width - first)
        columns = [
            TableColumn(index.text, [value.within(room) for value in values])
            for (index, *values), room in zip(block, widths, strict=True)
        ]
        titles = [Span(terminal.cut(n.text, first, keep_end=True), n.style) for n in names]
        yield from [""] if start else []
        yield from table([TableColumn("", titles, least=8), *columns])


def _grown(least: list[int], naturals: list[int], room: int) -> list[int]:
    return terminal.grown(least, naturals, room - sum(least) - GAP * len(least))


def _outlines(records: list[StoredRecord]) -> Iterator[str]:
    payloads = (record.payload for record in records if record.payload)
    what = payload_name(next(payloads, b""))
    yield from paragraph(f"These records are not Examples. They look like {what}.", style="caution")
    where = _addresses(records)
    for at, record in enumerate(records):
        index, *rest = (values[at].text for _, values in where)
        facts = " · ".join([*rest, size_text(len(record.payload))])
        lines = paragraph(outline(record.payload), indent=2)
        yield from ["", f"{styled(index, 'strong')}  {styled(facts, 'faint')}"]
        yield from lines[:_OUTLINE_LINES]
        if len(lines) > _OUTLINE_LINES:
            yield styled(f"  … {counted(len(lines) - _OUTLINE_LINES, 'more line')}", "faint")


def splits_left_out(records: Sequence[StoredRecord], splits: list[str]) -> list[str]:
    shown = {record.address.split for record in records}
    if len(shown) > 1 or len(splits) == 1:
        return []
    others = quoted_list(name for name in splits if name not in shown)
    text = f"These are from {quoted_list(shown)}. Use --split for {others}."
    return ["", *paragraph(text, style="faint")]
