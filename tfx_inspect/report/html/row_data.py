"""Rows in the form that the page's script reads, and the index by which they name other things."""

from __future__ import annotations

import os
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any

import msgspec

from tfx_inspect.report.html.budget import Budget, embedded_image, embedded_sound
from tfx_inspect.report.html.heading import short_path
from tfx_inspect.results.report import Contents, Feature
from tfx_inspect.results.rows import Picture, Row
from tfx_inspect.storage.files import base_name, is_uri
from tfx_inspect.util.printing import visible

_CELL_EXTRAS = ("sizes", "binary", "non_finite", "steps", "step_count", "tokens", "token_count")


class Index:
    """Positions by name. A file is paid for, and listed, when something first refers to it."""

    def __init__(self, contents: Contents, splits: int, features: int, budget: Budget) -> None:
        """The page has so many of the report's first splits and features."""
        self.splits = {split.name: at for at, split in enumerate(contents.splits[:splits])}
        self._set_features(contents.features[:features])
        self.files: list[dict[str, str]] = []
        self._file_positions: dict[str, int] = {}
        self._budget, self._folder = budget, contents.working_directory or ""
        self._damaged = {fault.file for fault in contents.faults}
        if contents.cleaning:  # Its rows are of an input whose damage it does not know.
            self._damaged = {row.address.file for row in contents.rows}

    def with_features(self, features: list[Feature]) -> Index:
        """An index of other features, which shares the list of files."""
        other = copy(self)
        other._set_features(features)
        return other

    def _set_features(self, features: list[Feature]) -> None:
        self.features = features
        self.named: dict[str, list[int]] = {}
        for position, feature in enumerate(features):
            self.named.setdefault(feature.name, []).append(position)

    def positions(self, names: Iterable[str]) -> list[int]:
        """The positions of the features with these names."""
        return [at for name in names for at in self.named.get(name, ())]

    def file(self, path: str) -> int | None:
        """None if there is no room for its name."""
        if path not in self._file_positions:
            whole = path if is_uri(path) else os.path.join(self._folder, path)
            entry = {"name": visible(path), "short": short_path(path), "literal": repr(whole)}
            if path in self._damaged:  # There, a record's index is not its position.
                entry["address"] = repr(f"{base_name(path)}#")
            if not self._budget.take(entry):
                return None
            self._file_positions[path] = len(self.files)
            self.files.append(entry)
        return self._file_positions[path]


def row_data(row: Row, index: Index) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "split": index.splits[row.address.split],
        "file": index.file(row.address.file),
        "index": row.address.index,
        "offset": row.address.offset,
        "line": row.address.line,
        "size": row.size,
        "reason": row.reason,
        "outline": row.outline,
        "cells": _cells(row, index),
    }
    if row.remark:
        entry["remark"] = row.remark
    if row.after:
        kept = {name: cell for name, cell in row.after.items() if cell}
        cells = _cells(replace(row, cells=kept), index)
        entry["after"] = {at: cells.get(at) for at in index.positions(row.after)}
    return entry


def _cells(row: Row, index: Index) -> dict[int, Any]:
    """A cell has only what differs from the usual: the feature's kind, and all values shown."""
    entries = {}
    for position in index.positions(row.cells):
        feature = index.features[position]
        if (cell := row.cell(feature.name, feature.sequence)) is None:
            continue
        entry: dict[str, Any] = {"values": cell.values, "bins": cell.bins}
        if cell.count != len(cell.values):
            entry["count"] = cell.count
        if (cell.kind or "none") != feature.kind:
            entry["kind"] = cell.kind or "none"
        for key in _CELL_EXTRAS:
            if (value := getattr(cell, key)) is not None:
                entry[key] = value
        entry |= {key: value for key in ("text", "names", "tags") if (value := getattr(cell, key))}
        if cell.clips:
            entry["clips"] = [replace(clip, uri=embedded_sound(clip.uri)) for clip in cell.clips]
        if cell.pictures:
            entry["pictures"] = [_picture(picture) for picture in cell.pictures]
        entries[position] = entry
    return entries


def _picture(picture: Picture) -> dict[str, Any]:
    entry = msgspec.to_builtins(picture) | {
        "uri": embedded_image(picture.uri),
        "mask": embedded_image(picture.mask),
        "channels": [uri for uri in picture.channels if embedded_image(uri)],
    }
    return {key: value for key, value in entry.items() if value}
