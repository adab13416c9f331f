"""Counts that remember where the first few cases are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

KEPT = 5

Key = TypeVar("Key")


@dataclass
class Witnesses:
    """How many records show something, and the lowest ids among them."""

    count: int = 0
    ids: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, ids: np.ndarray, distinct: bool = False) -> Witnesses:
        """Takes ascending ids. A record that is named several times counts once."""
        if len(ids) > 1 and not distinct:
            ids = ids[np.concatenate(([True], ids[1:] != ids[:-1]))]
        return cls(len(ids), ids[:KEPT].tolist())

    def add(self, ids: np.ndarray) -> None:
        self.merge(Witnesses.of(ids))

    def merge(self, other: Witnesses) -> None:
        self.count += other.count
        if other.ids and (len(self.ids) < KEPT or other.ids[0] < self.ids[-1]):
            self.ids = sorted({*self.ids, *other.ids})[:KEPT]

    def __bool__(self) -> bool:
        return self.count > 0


def combined(parts: Iterable[Witnesses]) -> Witnesses:
    total = Witnesses()
    for part in parts:
        total.merge(part)
    return total


@dataclass
class Tally(Generic[Key]):
    """Witnesses for each key. Only the first `limit` keys get their own; `rest` has the others."""

    limit: int = 64
    cases: dict[Key, Witnesses] = field(default_factory=dict)
    rest: Witnesses = field(default_factory=Witnesses)

    def of(self, key: Key) -> Witnesses:
        if key not in self.cases and len(self.cases) >= self.limit:
            return self.rest
        return self.cases.setdefault(key, Witnesses())

    def merge(self, other: Tally[Key]) -> None:
        for key, witnesses in other.cases.items():
            self.of(key).merge(witnesses)
        self.rest.merge(other.rest)

    def total(self) -> Witnesses:
        return combined([*self.cases.values(), self.rest])

    def commonest(self) -> list[tuple[Key, Witnesses]]:
        return sorted(self.cases.items(), key=lambda case: (-case[1].count, case[1].ids))
