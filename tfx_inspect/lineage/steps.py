"""The steps from raw features to a transformed one, as `preprocessing_fn` would name them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tfx_inspect.lineage.nodes import in_order
from tfx_inspect.lineage.vocabularies import Vocabulary

S = TypeVar("S", bound="Step")


@dataclass(frozen=True, eq=False)
class Step:
    """An operation that has no class of its own. `name` is TensorFlow's, or Transform's."""

    name: str
    inputs: tuple[Step, ...] = field(repr=False)

    @cached_property
    def chain(self) -> list[Step]:
        """All the steps that lead to this one, and then itself."""
        return in_order([self], lambda step: step.inputs)

    @property
    def sources(self) -> list[str]:
        """The raw features whose values it depends on."""
        return sorted({step.name for step in self.every(Raw)})

    def every(self, kind: type[S]) -> list[S]:
        return [step for step in self.chain if isinstance(step, kind)]


@dataclass(frozen=True, eq=False)
class Raw(Step):
    """The raw feature of this `name`."""


@dataclass(frozen=True, eq=False)
class Fill(Step):
    """Puts a value in gaps or, if its name says so, in place of NaN. None if that is unknown."""

    value: float | bytes | None


@dataclass(frozen=True, eq=False)
class Scale(Step):
    """Multiplies by `slope` and adds `offset`. `learnt` has what analyzers gave, if that is known.

    Each is one number, or one for each place in a list.
    """

    slope: np.ndarray
    offset: np.ndarray
    learnt: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def is_spoiled(self) -> bool:
        figures = (self.slope, self.offset, *self.learnt.values())
        return not all(np.isfinite(each).all() for each in figures)


@dataclass(frozen=True, eq=False)
class Lookup(Step):
    """Gives a word's place in a vocabulary. Others get one of the `buckets`, or else `default`."""

    vocabulary: Vocabulary
    default: int
    buckets: int = 0


@dataclass(frozen=True, eq=False)
class Buckets(Step):
    """Gives the count of the `boundaries` that a number reaches."""

    boundaries: np.ndarray


@dataclass(frozen=True, eq=False)
class OverBatch(Step):
    """A mean or the like of the records that happen to share a batch."""


@dataclass(frozen=True, eq=False)
class Configured(Step):
    """An operation with its `settings`, such as the separator of a split."""

    settings: tuple[Any, ...]


def lookup_behind(step: Step) -> tuple[Lookup, int] | None:
    """The lookup whose ids a step still holds, and what has been added to them."""
    added = 0
    while isinstance(step, (Fill, Scale)):
        if isinstance(step, Scale):
            if step.offset.size != 1 or (step.slope != 1).any() or step.offset.item() % 1:
                return None
            added += int(step.offset.item())
        step = step.inputs[0]
    return (step, added) if isinstance(step, Lookup) else None
