"""What reading a dataset does when it meets damage."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from tfx_inspect.errors import warn
from tfx_inspect.records.faults import DamagedDataError, Fault, is_harmless, with_next_step
from tfx_inspect.util.printing import visible

OnError = Literal["raise", "skip"]

_MAX_WARNINGS = 10


class DamagePolicy:
    """Raises for damage, or warns if the user chose to skip it or no record is affected."""

    def __init__(self, on_error: OnError) -> None:
        self.skips = on_error == "skip"
        self._warned: set[Fault] = set()

    def meet(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            if not self.skips and fault.kind != "missing-shard" and not is_harmless(fault):
                raise DamagedDataError(fault)
            if fault in self._warned or len(self._warned) > _MAX_WARNINGS:
                continue
            self._warned.add(fault)
            text = visible(with_next_step(fault))
            if len(self._warned) > _MAX_WARNINGS:
                text = "There are more faults. tfx_inspect.verify() lists them all."
            warn(text)
