"""Counts that remember where the first few cases are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

MAX_HIT_IDS = 5

Key = TypeVar("Key")


@dataclass(slots=True)
class RecordHits:
    """How many records show something, and the lowest ids among them."""

    count: int = 0
    ids: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, ids: np.ndarray, distinct: bool = False) -> RecordHits:
        """Takes ascending ids. A record that is named several times counts once."""
        if len(ids) > 1 and not distinct:
            ids = ids[np.concatenate(([True], ids[1:] != ids[:-1]))]
        return cls(len(ids), ids[:MAX_HIT_IDS].tolist())

    def add(self, ids: np.ndarray) -> None:
        self.merge(RecordHits.of(ids))

    def merge(self, other: RecordHits) -> None:
        self.count += other.count
        if not self.ids:
            self.ids = other.ids  # A list of ids is never changed in place.
        elif other.ids and (len(self.ids) < MAX_HIT_IDS or other.ids[0] < self.ids[-1]):
            self.ids = sorted({*self.ids, *other.ids})[:MAX_HIT_IDS]

    def __bool__(self) -> bool:
        return self.count > 0


def combined(parts: Iterable[RecordHits]) -> RecordHits:
    total = RecordHits()
    for part in parts:
        total.merge(part)
    return total


@dataclass
class Tally(Generic[Key]):
    """RecordHits for each key. Only the first `limit` keys get their own; `rest` has the others."""

    limit: int = 64
    cases: dict[Key, RecordHits] = field(default_factory=dict)
    rest: RecordHits = field(default_factory=RecordHits)

    def of(self, key: Key) -> RecordHits:
        if key not in self.cases and len(self.cases) >= self.limit:
            return self.rest
        return self.cases.setdefault(key, RecordHits())

    def merge(self, other: Tally[Key]) -> None:
        for key, hits in other.cases.items():
            self.of(key).merge(hits)
        self.rest.merge(other.rest)

    def total(self) -> RecordHits:
        return combined([*self.cases.values(), self.rest])

    def commonest(self) -> list[tuple[Key, RecordHits]]:
        return sorted(self.cases.items(), key=lambda case: (-case[1].count, case[1].ids))


@dataclass
class Cases:
    """The records that have one fault.

    `first` describes the case in the record with the lowest id.
    """

    hits: RecordHits = field(default_factory=RecordHits)
    first: str = ""

    def merge(self, other: Cases) -> None:
        if not self.hits or other.hits.ids[0] < self.hits.ids[0]:
            self.first = other.first
        self.hits.merge(other.hits)
