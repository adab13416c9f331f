"""Damage that a command met on its way and went on past."""

from __future__ import annotations

from collections.abc import Iterable

from tfx_inspect.cli.streams import FAULTS_FOUND, FINE, print_notice
from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.records.faults import Fault, is_harmless, with_next_step
from tfx_inspect.util.printing import visible

_TOLD = 5


class Damage(DamagePolicy):
    """The faults that a command has met. It warns of them, and never raises."""

    def __init__(self) -> None:
        super().__init__("skip")
        self.faults: set[Fault] = set()

    def meet(self, faults: Iterable[Fault], *, quietly: bool = False) -> None:
        """Warns of each fault once, though a command may read the data twice."""
        if quietly:
            self.faults.update(faults)
        for fault in faults:
            if fault in self.faults:
                continue
            self.faults.add(fault)
            if len(self.faults) <= _TOLD:
                print_notice(visible(with_next_step(fault)), "warning")
            elif len(self.faults) == _TOLD + 1:
                print_notice(
                    "There are more faults. `tfx-inspect verify` lists them all.", "warning"
                )

    def status(self, consequence: str, *, needs_every_shard: bool = True) -> int:
        """The exit status. If records were lost, it first says what that means for the result."""
        if not any(
            not is_harmless(fault) and (needs_every_shard or fault.kind != "missing-shard")
            for fault in self.faults
        ):
            return FINE
        is_foreign = all(fault.kind == "not-tfrecord" for fault in self.faults)
        state = "Not every file could be read." if is_foreign else "The data is damaged."
        print_notice(f"{state} {consequence}", "error")
        return FAULTS_FOUND
