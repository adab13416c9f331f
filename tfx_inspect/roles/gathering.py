"""What a role gathers about its feature during a scan."""

from __future__ import annotations

from dataclasses import dataclass

from tfx_inspect.accumulators.likeness import Likenesses
from tfx_inspect.passes.driver import Accumulator
from tfx_inspect.records.columns import Measured
from tfx_inspect.records.example import Example


@dataclass(frozen=True)
class Effort:
    """How much work the scan asks of one feature's accumulator."""

    capacity: int  # The distinct strings to keep.
    likenesses: bool  # Near-copies are looked for.
    thorough: bool  # So are edited copies of texts and images.
    decodes_all: bool  # Every image is decoded.


class RoleAccumulator(Accumulator):
    """What a role gathers about one feature, besides its `FeatureProfile`."""

    latest: Measured | None = (
        None  # The role's measure in the latest batch, for the notable records.
    )

    def add_sampled(self, record_id: int, example: Example) -> None:
        """Takes each record that a report shows, after the pass, for work too slow to do on all."""

    def likenesses(self) -> list[Likenesses]:
        """A sketch for each way in which near-copies of the feature's values are looked for."""
        return []
