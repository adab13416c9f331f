"""A report's contents in the form that the page's script reads, within a byte budget.

Splits, features, files and rows refer to each other by position, so each name appears once and
no name from the data is ever a key.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import Any

import msgspec

from tfx_inspect.checks.catalog.baseline_drift import CHECK as DRIFT
from tfx_inspect.checks.common.damage import DAMAGE
from tfx_inspect.records.address import Location
from tfx_inspect.records.faults import Fault
from tfx_inspect.report.html.budget import Budget
from tfx_inspect.report.html.feature_data import feature_data
from tfx_inspect.report.html.group_data import group_data
from tfx_inspect.report.html.heading import Heading
from tfx_inspect.report.html.history_data import trend_data
from tfx_inspect.report.html.order import display_order
from tfx_inspect.report.html.row_data import Index, row_data
from tfx_inspect.report.html.transform_data import transform_data
from tfx_inspect.report.text import full_message
from tfx_inspect.results.finding import CheckResult, Finding
from tfx_inspect.results.report import Contents, SplitSummary
from tfx_inspect.results.rows import Row
from tfx_inspect.results.trend import Baselines
from tfx_inspect.util.printing import clipped, counted, size_text, visible_lines

_SPLIT_BYTES = 30_000
_FINDING_BYTES = 300_000
_CHECK_BYTES = 30_000
_DETAILS = 200
_FAULT_BYTES = 100_000
_CODE_BYTES = 400_000
_MAX_NOTES = 30
_OWN_NOTES_BYTES = 2000
_MESSAGE_CHARACTERS = 2000


def page_data(contents: Contents, heading: Heading, size: int) -> dict[str, Any]:
    budget = Budget(size - _OWN_NOTES_BYTES)
    notes = [clipped(note, 500) for note in contents.notes[:_MAX_NOTES]]
    data = msgspec.to_builtins(heading) | {
        "source": clipped(contents.source, 1000),
        "seed": str(contents.seed),
        "preview": contents.preview,
        "origin": clipped(contents.origin or "", 1000),
        "folder": clipped(contents.working_directory or "", 1000),
        "produced_by": clipped(contents.produced_by),
        "notes": notes,
    }
    budget.take(data)

    def note_cut(kept: list[Any], total: int, plural: str) -> list[Any]:
        if len(kept) < total:
            notes.append(f"To stay small, this page shows {len(kept):,} of {total:,} {plural}.")
        return kept

    splits = budget.leading(map(_split, contents.splits), _SPLIT_BYTES)
    data["splits"] = note_cut(splits, len(contents.splits), "splits")
    split_names = [split.name for split in contents.splits[: len(splits)]]
    data["features"] = feature_data(contents, split_names, budget, notes)
    index = Index(contents, len(splits), len(data["features"]), budget)
    for entry, feature in zip(data["features"], index.features, strict=True):
        entry |= {"drawn": index.positions(feature.drawn)} if feature.drawn else {}

    findings, baselines = contents.findings, contents.baselines or Baselines([], [])
    data["spans"] = [clipped(name, 60) for name in baselines.spans]
    entries = budget.leading((_finding(f, index, baselines) for f in findings), _FINDING_BYTES)
    data["findings"] = note_cut(entries, len(findings), "findings")
    data["checks"] = budget.leading(map(_check, contents.checks), _CHECK_BYTES)
    faults = budget.leading((_fault(fault, index) for fault in contents.faults), _FAULT_BYTES)
    faults = [fault for fault in faults if fault["file"] is not None]
    data["faults"] = note_cut(faults, len(contents.faults), "faults")
    data["groups"] = (
        group_data(contents.groups, len(contents.splits), budget, notes)
        if contents.groups
        else None
    )
    if contents.transform:
        data["transform"] = transform_data(contents, contents.transform, index, budget, notes)
    data["code"] = _code(contents.code, budget, notes)

    rows = _rows(display_order(contents), findings, index, budget)
    data["rows"] = note_cut(rows, len(contents.rows), "records that the report holds")
    data["files"] = index.files
    return data


def _split(split: SplitSummary) -> dict[str, Any]:
    detail = f"{counted(split.files, 'file')}, {size_text(split.size)}, {clipped(split.payload)}"
    detail = detail if split.payload else ""
    return {"name": clipped(split.name, 60), "records": split.records, "detail": detail}


def _finding(finding: Finding, index: Index, baselines: Baselines) -> dict[str, Any]:
    names: list[str | None] = [*finding.features] or [None]
    trends = [t for t in baselines.trends if finding.code == DRIFT.code and t.feature in names]
    places = [(index.file(at.file), at.index, at.offset, at.line) for at in finding.records]
    return {
        "code": clipped(finding.code),
        "severity": finding.severity,
        "split": finding.split and clipped(finding.split),
        "blamed": finding.blamed,
        "is_damage": finding.code in DAMAGE,
        "approximate": finding.approximate,
        "message": clipped(full_message(finding), _MESSAGE_CHARACTERS),
        "known": finding.known,
        "trends": list(map(trend_data, trends)),
        "features": index.positions(finding.features),
        "records": [place for place in places if place[0] is not None],
        "pairs": [[(index.file(place.file), place.index) for place in p] for p in finding.pairs],
        "remedy": clipped(finding.remedy),
        "clean": finding.clean and clipped(finding.clean, _MESSAGE_CHARACTERS),
        "python": finding.python and clipped(finding.python, _MESSAGE_CHARACTERS),
        "cases": len(finding.details),
        "details": [
            (detail.split and clipped(detail.split, 60), clipped(detail.message, 300))
            for detail in finding.details[:_DETAILS]
        ],
    }


def _check(check: CheckResult) -> dict[str, str]:
    texts = {"code": check.code, "about": check.about, "reason": check.reason}
    return {"status": check.status} | {key: clipped(text, 400) for key, text in texts.items()}


def _fault(fault: Fault, index: Index) -> dict[str, Any]:
    message = clipped(fault.message, _MESSAGE_CHARACTERS)
    return fault.to_dict() | {"file": index.file(fault.file), "message": message}


def _code(code: str | None, budget: Budget, notes: list[str]) -> str | None:
    if code is None:
        return None
    if budget.leading([text := visible_lines(code)], _CODE_BYTES):
        return text
    notes.append("The parsing code is too long for this page. The report's JSON has it.")
    return None


def _rows(
    rows: list[Row], findings: list[Finding], index: Index, budget: Budget
) -> list[dict[str, Any]]:
    """Where not all fit, the splits and the rows of findings take turns."""
    named = {p for each in findings for p in (*each.records, *itertools.chain(*each.pairs))}
    extremes = _extremes(index)
    groups: dict[str | None, list[int]] = {None: []}
    for position, row in enumerate(rows):
        if row.address.split in index.splits:
            group = None if row.address.location in named else row.address.split
            groups.setdefault(group, []).append(position)
    kept = {}
    for turn in itertools.zip_longest(*groups.values()):
        entries = {at: row_data(rows[at], index) for at in turn if at is not None}
        for at, entry in entries.items():
            if own := extremes.get((rows[at].address.split, rows[at].address.location)):
                entry["extremes"] = own
        fitting = {at: e for at, e in entries.items() if e["file"] is not None and budget.take(e)}
        if not fitting:
            break
        kept.update(fitting)
    return [kept[at] for at in sorted(kept)]


def _extremes(index: Index) -> dict[tuple[str, Location], list[tuple[int, str]]]:
    """For a record, the features whose minimum or maximum in its split it holds."""
    found = defaultdict(list)
    for position, feature in enumerate(index.features):
        for split, stats in feature.splits.items():
            for label, place in zip(("Minimum", "Maximum"), stats.extremes or (), strict=False):
                if place:
                    found[split, place].append((position, label))
    return found
