"""One feature of one record as a cell: its first values, and the chart bins that it falls in."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.kinds.text.tokens import tokenize
from tfx_inspect.model.report import Feature
from tfx_inspect.model.rows import Cell
from tfx_inspect.records.example import Example, ValueKind
from tfx_inspect.util.printing import as_text, float_text, size_text, visible

MAX_VALUES = 32
MAX_TOKENS = 60
_FEWEST_VALUES = 4
_CHARACTERS_A_NUMBER = 16
_HEX_BYTES = 8
_LATER_FAULTS = 3
_TOKENIZED_BYTES = 100_000
_BULK = 32  # From this many values on, NumPy beats a loop.


class CellMaker:
    """Makes the cells of one feature, each with about `characters` characters at most."""

    def __init__(self, feature: Feature, characters: int) -> None:
        self.feature = feature
        self._characters = characters
        self._max_values = max(_FEWEST_VALUES, min(MAX_VALUES, characters // _CHARACTERS_A_NUMBER))
        categories = feature.chart.categories if feature.chart else []
        self._bin_of_category = {category: at for at, category in enumerate(categories)}

    def cell(self, example: Example) -> Cell | None:
        """None if the record has no such key."""
        name = self.feature.name
        if not self.feature.sequence:
            values = example.features.get(name)
            return None if values is None else self._cell(values.kind, values.items)
        steps = example.feature_lists.get(name)
        if steps is None:
            return None
        kinds = {step.kind for step in steps if step.items}
        if len(kinds) > 1:  # Only bytes can stand for steps that differ in kind.
            items = [_as_bytes(item) for step in steps for item in step.items]
            cell = replace(self._cell("bytes", items), bins=[])
        else:
            kind = kinds.pop() if kinds else next((step.kind for step in steps), None)
            cell = self._cell(kind, [item for step in steps for item in step.items])
        sizes, held = [], 0
        for step in steps[: self._max_values]:
            if held >= len(cell.values) and step.items:
                break
            sizes.append(len(step.items))
            held += len(step.items)
        return replace(cell, steps=sizes, step_count=len(steps))

    def _cell(self, kind: ValueKind | None, items: Sequence[Any]) -> Cell:
        first, bins = items[: self._max_values], self._bins(kind, items)
        if kind == "bytes":
            return self._bytes_cell(first, len(items), bins)
        if kind != "float":
            return Cell(kind, [str(item) for item in first], len(items), bins)
        later = _later_faults(items, len(first))
        return Cell(kind, [float_text(item) for item in first], len(items), bins, non_finite=later)

    def _bytes_cell(self, first: Sequence[bytes], count: int, bins: list[int]) -> Cell:
        room = max(self._characters // max(1, len(first)), min(self._characters, 24))
        values, sizes, binary = [], {}, []
        for position, value in enumerate(first):
            text = _leading_text(value, room + 1)
            if text is None:
                more = " …" if len(value) > _HEX_BYTES else ""
                values.append(f"<{size_text(len(value))}: {value[:_HEX_BYTES].hex(' ')}{more}>")
                binary.append(position)
            else:
                text = visible(text)
                values.append(text if len(text) <= room else text[:room] + "…")
            if text is None or len(text) > room:
                sizes[position] = len(value)
        cell = Cell("bytes", values, count, bins, sizes or None, binary or None)
        if self.feature.role != "text" or not first or 0 in binary:
            return cell
        tokens = tokenize(first[0][:_TOKENIZED_BYTES].decode(errors="ignore"))
        shown = [token[:40] for token in tokens[: min(MAX_TOKENS, room // 4)]]
        total = len(tokens) if len(first[0]) <= _TOKENIZED_BYTES else None
        return replace(cell, tokens=shown, token_count=total)

    def _bins(self, kind: ValueKind | None, items: Sequence[Any]) -> list[int]:
        chart = self.feature.chart
        if chart is None or kind is None:
            return []
        if chart.measure == "count":
            return bins_of([len(items)], chart.edges)
        if chart.measure == "category":
            other = len(chart.categories)
            texts = (_category(item) for item in set(items) if item == item)
            return sorted({self._bin_of_category.get(text, other) for text in texts})
        if chart.measure == "value":
            return [] if kind == "bytes" else bins_of(items, chart.edges)
        if kind != "bytes" or chart.measure == "width":  # Widths come with the pictures.
            return []
        if chart.measure == "characters":
            return bins_of([len(item.decode(errors="replace")) for item in items], chart.edges)
        return bins_of([len(item) for item in items], chart.edges)


def bins_of(numbers: Sequence[float], edges: list[float]) -> list[int]:
    """The bins that hold any of the finite numbers. The last bin holds its upper edge too."""
    if len(edges) < 2:
        return []
    last = len(edges) - 2
    if len(numbers) == 1 and math.isfinite(only := float(numbers[0])):
        return [last if only == edges[-1] else bisect.bisect(edges, only) - 1]
    if len(numbers) < _BULK:
        finite = (float(number) for number in numbers if math.isfinite(number))
        return sorted({last if n == edges[-1] else bisect.bisect(edges, n) - 1 for n in finite})
    array = np.asarray(numbers, np.float64)
    array = array[np.isfinite(array)]
    bins = np.where(array == edges[-1], last, np.searchsorted(edges, array, "right") - 1)
    return np.unique(bins).tolist()


def _later_faults(items: Sequence[float], start: int) -> dict[int, str] | None:
    if len(items) <= start or math.isfinite(sum(items)):
        return None
    later = np.flatnonzero(~np.isfinite(items[start:]))[:_LATER_FAULTS] + start
    return {position: float_text(items[position]) for position in later.tolist()} or None


def _leading_text(value: bytes, characters: int) -> str | None:
    """The first characters of a value, or None if its start is not text."""
    end = 4 * characters + 4
    if len(value) > end:
        for _ in range(3):  # Step back to the start of a character.
            end -= value[end] & 0xC0 == 0x80
    text = as_text(value[:end])
    return None if text is None else text[:characters]


def _category(item: Any) -> str:
    if isinstance(item, bytes):
        return visible(item.decode(errors="backslashreplace"))
    return float_text(item) if isinstance(item, float) else str(item)


def _as_bytes(item: Any) -> bytes:
    return item if isinstance(item, bytes) else _category(item).encode()
