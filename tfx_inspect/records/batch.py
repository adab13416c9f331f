"""A run of decoded records: the unit that all statistics are computed on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tfx_inspect.records.columns import Column, Steps
from tfx_inspect.records.example import Example

# A record's id is its part's number, then its index in that part. Ids sort in reading order.
INDEX_BITS = 40


def record_id(part: int, index: int) -> int:
    return part << INDEX_BITS | index


def part_and_index(identifier: int) -> tuple[int, int]:
    return identifier >> INDEX_BITS, identifier & ((1 << INDEX_BITS) - 1)


@dataclass(frozen=True, eq=False)
class Batch:
    """Records of one split. `ids`, `offsets` and `sizes` have an item for each.

    `payload(row)` gives a record's bytes, and `example(row)` its plain values, which is slow.
    A batch of payloads that are not Examples is `opaque`, and has no columns.
    """

    ids: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray
    payload: Callable[[int], bytes]
    example: Callable[[int], Example | None]
    columns: list[Column] = field(default_factory=list)
    steps: dict[str, Steps] = field(default_factory=dict)
    opaque: bool = False
    from_parquet: bool = False  # Then a payload is the row as an Example, with doubles narrowed.

    def __len__(self) -> int:
        return len(self.ids)

    def columns_named(self, name: str) -> list[Column]:
        """The columns of a feature or feature list: one, unless its kind varies."""
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(column.name, []).append(column)
        return by_name
