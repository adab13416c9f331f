"""A problem found in the data."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from tfx_inspect.records.address import Location

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    """One problem, with its likely cause, its fix and a few records that show it.

    `split` is None when several splits are affected. `feature` is None when no feature or
    several are; `features` always names them all. `approximate` marks `count` as an estimate.
    """

    code: str
    severity: Severity
    split: str | None
    feature: str | None
    count: int
    message: str
    records: list[Location] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    approximate: bool = False

    def at_least(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(severity)

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)
