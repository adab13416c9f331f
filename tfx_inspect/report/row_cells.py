"""One feature of one record as a cell: its first values, and the chart bins that it falls in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.records.example import Example, ValueKind
from tfx_inspect.records.floats import printed_number
from tfx_inspect.results.report import Feature
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.charts import bins_of
from tfx_inspect.util.printing import Double, float_text
from tfx_inspect.util.values import stored_text, value_text

MAX_VALUES = 32
_FEWEST_VALUES = 4
_CHARACTERS_A_NUMBER = 16
_LATER_FAULTS = 3


class CellMaker:
    """Makes the cells of one feature, each with about `characters` characters at most."""

    def __init__(self, feature: Feature, characters: int) -> None:
        self.feature = feature
        self._characters = characters
        self._max_values = max(_FEWEST_VALUES, min(MAX_VALUES, characters // _CHARACTERS_A_NUMBER))
        categories = feature.chart.categories if feature.chart else []
        self._bin_of_category = {category: at for at, category in enumerate(categories)}

    def cell(self, example: Example) -> tuple[Cell, Sequence[Any]] | None:
        """The cell, and all the values that it stands for. None if the record has no such key."""
        name = self.feature.name
        if not self.feature.sequence:
            values = example.features.get(name)
            return None if values is None else (self._cell(*values), values.items)
        steps = example.feature_lists.get(name)
        if steps is None:
            return None
        kinds = {step.kind for step in steps if step.items}
        items = [item for step in steps for item in step.items]
        if len(kinds) > 1:  # Only bytes can stand for steps that differ in kind.
            items = [
                item if isinstance(item, bytes) else stored_text(item).encode() for item in items
            ]
            cell = replace(self._cell("bytes", items), bins=[])
        else:
            kind = kinds.pop() if kinds else next((step.kind for step in steps), None)
            cell = self._cell(kind, items)
        sizes, held = [], 0
        for step in steps[: self._max_values]:
            if held >= len(cell.values) and step.items:
                break
            sizes.append(len(step.items))
            held += len(step.items)
        return replace(cell, steps=sizes, step_count=len(steps)), items

    def room(self, values: int) -> int:
        """The characters for each of a cell's values."""
        return max(self._characters // max(1, values), min(self._characters, 24))

    def _cell(self, kind: ValueKind | None, items: Sequence[Any]) -> Cell:
        first, bins = items[: self._max_values], self._bins(kind, items)
        if kind == "bytes":
            return self._bytes_cell(first, len(items), bins)
        if kind != "float":
            return Cell(kind, [str(item) for item in first], len(items), bins)
        later = _later_faults(items, len(first))
        texts = [
            repr(printed_number(v)) if v == v and not isinstance(v, Double) else float_text(v)
            for v in first
        ]
        return Cell(kind, texts, len(items), bins, non_finite=later)

    def _bytes_cell(self, first: Sequence[bytes], count: int, bins: list[int]) -> Cell:
        room = self.room(len(first))
        texts = [value_text(value, room) for value in first]
        sizes = {at: len(first[at]) for at, text in enumerate(texts) if not text.whole}
        binary = [at for at, text in enumerate(texts) if text.binary]
        return Cell(
            "bytes", [text.text for text in texts], count, bins, sizes or None, binary or None
        )

    def _bins(self, kind: ValueKind | None, items: Sequence[Any]) -> list[int]:
        chart = self.feature.chart
        if chart is None or kind is None:
            return []
        if chart.measure == "count":
            return bins_of([len(items)], chart.edges)
        if chart.measure == "category":
            other = len(chart.categories)
            # The chart's categories do not know which numbers are doubles.
            plain = map(float, items) if kind == "float" else items
            texts = (stored_text(item) for item in set(plain) if item == item)
            return sorted({self._bin_of_category.get(text, other) for text in texts})
        if chart.measure == "value":
            return [] if kind == "bytes" else bins_of(items, chart.edges)
        if kind != "bytes" or chart.measure not in ("characters", "bytes"):
            return []  # A role with a measure of its own sets the bins itself.
        if chart.measure == "characters":
            return bins_of([len(item.decode(errors="replace")) for item in items], chart.edges)
        return bins_of([len(item) for item in items], chart.edges)


def _later_faults(items: Sequence[float], start: int) -> dict[int, str] | None:
    if len(items) <= start or math.isfinite(sum(items)):
        return None
    later = np.flatnonzero(~np.isfinite(items[start:]))[:_LATER_FAULTS] + start
    return {position: float_text(items[position]) for position in later.tolist()} or None
