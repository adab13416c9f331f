"""What ExampleCleaner dropped and mended, as the report that its `rejected` output is shown as.

The totals come from the artifact's properties, and the records from its two logs. Each record is
shown at its address in the input. No old value is stored, so those are read from the input.
"""

from __future__ import annotations

import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import msgspec
from msgspec import UNSET

from tfx_inspect.cleaning.logs import CHANGES_NAME, REASONS_NAME
from tfx_inspect.cleaning.planning import WHERE
from tfx_inspect.dataset.dataset import view_of
from tfx_inspect.dataset.held import held_batches
from tfx_inspect.dataset.loading import load
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.query.setting import Setting
from tfx_inspect.records.address import Address
from tfx_inspect.records.changes import Change
from tfx_inspect.records.example import Example, Values
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.preview import preview_contents
from tfx_inspect.report.report import Report
from tfx_inspect.report.rows import every_row
from tfx_inspect.results.finding import Finding
from tfx_inspect.results.report import Contents
from tfx_inspect.sources.artifacts import CLEANING, SETTINGS, StoredArtifact
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import open_binary
from tfx_inspect.util.printing import clipped, counted

_RECORDS_A_STEP = 20
_LINES_READ = 2_000_000  # About a second's worth. The steps that first occur later have no rows.
_READ_BYTES = 1 << 20


@dataclass(frozen=True)
class _Line:
    """A line of `reasons.jsonl` or of `changes.jsonl`."""

    split: str | None
    file: str
    index: int | None
    offset: int | None
    line: int | None = None
    reason: str = ""
    detail: str = ""
    lost: bool = False
    feature: str = ""

    @property
    def address(self) -> Address:
        return Address(self.split or "", self.file, self.index or 0, self.offset, self.line)


def cleaning_preview(rejected: StoredArtifact) -> Report:
    totals = json.loads(rejected.properties[CLEANING])
    view = view_of(load(rejected))
    source = view.source
    dropped = _dropped_lines(rejected.uri, totals["dropped"])
    splits = {name: view.only(name) for name in view.source.splits}
    stored = ((line, splits[str(line.split)].record_at(at)) for line, at in dropped)
    records = [replace(record, address=line.address) for line, record in stored if record]
    remarks = {
        line.address: ": ".join(filter(None, (line.reason, line.detail))) for line, _ in dropped
    }

    settings, notes = json.loads(rejected.properties.get(SETTINGS, "{}")), []
    changed = _changed_lines(rejected.uri, {name: totals["changed"][name] for name in settings})
    try:
        view, mended = _mended(changed, settings) if changed else (view, [])
    except InspectError as error:
        mended, notes = [], [f"The mended records are not shown, for want of the input. {error}"]
    records += [before for before, _, _ in mended]
    remarks |= {before.address: f"set: {', '.join(names)}" for before, _, names in mended}

    shapes, roles = view.first.shapes, view.first.roles
    results = [after for _, after, _ in mended]
    logs: dict[str, list[Any]] = {name: [] for name in source.splits}
    contents = preview_contents(source, records, logs, shapes, roles, None, described_by=results)
    afters = every_row(results, contents.features, roles)
    cells = {
        row.address: {name: row.cells.get(name) for name in names}
        for row, (_, _, names) in zip(afters, mended, strict=True)
    }
    rows = [
        replace(row, remark=clipped(remarks[row.address]), after=cells.get(row.address, UNSET))
        for row in contents.rows
    ]
    steps = _steps(totals, [line for line, _ in dropped], changed, contents)
    return Report(
        replace(
            contents,
            splits=[replace(split, payload="") for split in contents.splits],
            rows=rows,
            findings=list(steps),
            notes=[*contents.notes, *notes],
            origin=f"up to {_RECORDS_A_STEP} for each step, each at its place in the input",
            cleaning=_headline(totals),
        )
    )


def _lines(folder: str, name: str) -> Iterator[_Line]:
    if not files.file_at(path := files.join(folder, name)):
        return
    with io.BufferedReader(open_binary(path), _READ_BYTES) as stream:  # type: ignore[type-var]
        yield from map(msgspec.json.Decoder(_Line).decode, islice(stream, _LINES_READ))


def _dropped_lines(folder: str, totals: Mapping[str, int]) -> list[tuple[_Line, int]]:
    """The first lines of each reason, with the position of each one's record in its split."""
    room = Counter({reason: min(count, _RECORDS_A_STEP) for reason, count in totals.items()})
    found, passed = [], Counter[str | None]()
    for line in _lines(folder, REASONS_NAME):
        if line.lost or not room.total():
            break
        if room[line.reason]:
            room[line.reason] -= 1
            found.append((line, passed[line.split]))
        passed[line.split] += 1
    return found


def _changed_lines(folder: str, totals: Mapping[str, int]) -> list[_Line]:
    """The first lines of each feature that was set."""
    room = Counter({name: min(count, _RECORDS_A_STEP) for name, count in totals.items()})
    found = []
    for line in _lines(folder, CHANGES_NAME):
        if not room.total():
            break
        if room[line.feature] and line.index is not None:
            room[line.feature] -= 1
            found.append(line)
    return found


def _mended(
    lines: list[_Line], settings: Mapping[str, str]
) -> tuple[View, list[tuple[StoredRecord, StoredRecord, list[str]]]]:
    """The input, and each record before and after, with the names of the features that differ."""
    paths: dict[str, dict[str, None]] = defaultdict(dict)
    for line in lines:
        paths[str(line.split)][line.file] = None
    view = view_of(load({name: list(own) for name, own in paths.items()}, on_error="skip"))
    places = sorted({f"{line.split}/{line.file}#{line.index}" for line in lines})
    chosen = view.where("_split || '/' || _file || '#' || _index in ?", [places])
    before = list(islice(chosen.records(), len(places)))
    new: list[dict[str, Values | None]] = [{} for _ in before]
    for name, expression in settings.items():
        setting, first = Setting(name, expression, view.known, hidden=False), 0
        for batch in held_batches(before):
            change = setting.change(batch)
            for row, items in zip(change.rows.tolist(), change.values.to_pylist(), strict=True):
                new[first + row][name] = _values(change, items)
            first += len(batch)
    return view, [(r, _with(r, own), list(own)) for r, own in zip(before, new, strict=True) if own]


def _values(change: Change, items: list[Any] | None) -> Values | None:
    if items is None and change.gap != "empty":
        return Values(None, []) if change.gap == "no kind" else None
    return Values(change.kind, [v.encode() if isinstance(v, str) else v for v in items or ()])


def _with(record: StoredRecord, new: Mapping[str, Values | None]) -> StoredRecord:
    assert record.example is not None
    merged = {**record.example.features, **new}
    features = {name: values for name, values in merged.items() if values is not None}
    return replace(record, example=Example(features, record.example.feature_lists))


def _steps(
    totals: Mapping[str, Any], dropped: list[_Line], changed: list[_Line], contents: Contents
) -> Iterator[Finding]:
    """Each step as a note, so that the page can pick its records."""

    def step(code: str, count: int, message: str, names: list[str], lines: list[_Line]) -> Finding:
        places = [line.address.location for line in lines]
        return Finding(code, "info", None, None, count, message, places, names)

    known = {feature.name for feature in contents.features}
    for reason, count in totals["dropped"].items():
        own = [line for line in dropped if line.reason == reason]
        names = sorted(known & {name for line in own for name in line.detail.split(", ")})
        why = "by the filter" if reason == WHERE else f"as {reason}"
        yield step(reason, count, f"Dropped {counted(count, 'record')} {why}.", names, own)
    for name, count in totals.get("changed", {}).items():
        own = [line for line in changed if line.feature == name]
        message = f"Set {quoted_list([name])} in {counted(count, 'record')}."
        for key, words in (("emptied", "became a gap"), ("filled", "had been a gap")):
            message += f" Of those, {n:,} {words}." if (n := totals.get(key, {}).get(name)) else ""
        yield step("set", count, message, [name], own)
    if removed := totals.get("removed"):
        yield step("drop_features", len(removed), f"Left out {quoted_list(removed)}.", [], [])
    if moved := totals.get("moved"):
        sizes = ", ".join(f"{name} {count:,}" for name, count in totals["kept"].items())
        message = f"Moved {counted(moved, 'record')} to another split, which gives {sizes}."
        yield step("resplit", moved, message, [], [])


def _headline(totals: Mapping[str, Any]) -> str:
    kept, dropped, changed = (
        sum(totals.get(key, {}).values()) for key in ("kept", "dropped", "changed")
    )
    text = f"Kept {counted(kept, 'record')}, dropped {dropped:,}"
    return f"{text}, set {counted(changed, 'value')}" if changed else text
