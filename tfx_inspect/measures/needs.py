"""Needs: what a check or an output declares, so that a scan measures it and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from tfx_inspect.first_look.presample import Presample
from tfx_inspect.measures.config import Extra, ScanConfig
from tfx_inspect.passes.driver import Accumulator
from tfx_inspect.passes.selection import Filter
from tfx_inspect.query.known import KnownShapes

T = TypeVar("T")


@dataclass(frozen=True)
class FirstLook:
    """What is known before a scan reads every record. `codes` are those of the chosen checks."""

    presample: Presample
    config: ScanConfig
    known: KnownShapes
    codes: frozenset[str]
    _shared: dict[object, Any] = field(default_factory=dict)

    def shared(self, work_out: Callable[[FirstLook], T]) -> T:
        """The result of a function that several measures plan by, which is called only once."""
        if work_out not in self._shared:
            self._shared[work_out] = work_out(self)
        return self._shared[work_out]


class Measure(Accumulator):
    """An accumulator that a scan runs on each split, once, however many checks need it."""

    sees_any_payload: ClassVar[bool] = False  # Otherwise it gets only batches of Examples.
    masks: Sequence[Filter] = ()  # The filters that `add` applies, for the pass to prepare.

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        """What makes an empty one, or None if this data gives it nothing to measure."""
        return cls


# It must pickle, to reach Beam's workers.
Start = Callable[[], Measure]
Need = type[Measure] | Extra
