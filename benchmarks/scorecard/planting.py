"""What a planted fault is, and helpers for planting one."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from benchmarks.scorecard.sets import Case, Record


class Planted(NamedTuple):
    """What a finding must name: the feature, and the records that are to blame, if any are."""

    feature: str | None
    blamed: Sequence[Record] = ()
    originals: Sequence[Record] = ()  # They may be named beside their copies.


class Fault(NamedTuple):
    """`plant` changes a case, or gives None if the case has no place for the fault."""

    code: str
    plant: Callable[[Case, random.Random, Any], Planted | None]
    strengths: tuple[Any, ...]


FAULTS: dict[str, Fault] = {}


def fault(code: str, *strengths: Any) -> Callable[[Any], Any]:
    def register(plant: Any) -> Any:
        FAULTS[plant.__name__] = Fault(code, plant, strengths)
        return plant

    return register


def some(records: Sequence[Record], rng: random.Random, share: float) -> list[Record]:
    """This share of the records, and at least one."""
    return rng.sample(records, max(1, int(share * len(records))))


def insert(case: Case, split: str, rng: random.Random, new: Sequence[Record]) -> None:
    """Adds records to the last file, so that each comes after its original."""
    file = case.splits[split][-1]
    file += rng.sample(new, len(new))
