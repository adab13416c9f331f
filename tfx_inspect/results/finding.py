"""A problem found in the data, and how each check went."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from tfx_inspect.records.address import Location

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
Status = Literal["passed", "partial", "found", "skipped"]


@dataclass(frozen=True)
class Detail:
    """One of the cases that a finding groups. `split` is None when several are affected."""

    feature: str | None
    split: str | None
    count: int
    message: str


@dataclass(frozen=True)
class Finding:
    """One problem, with its likely cause, its fix and a few records that show it.

    `split` is None when several splits are affected. `feature` is None when no feature or
    several are; `features` always names them all. `approximate` marks `count` as an estimate.
    `details` has every case's own figures, if there are more than the message tells. `clean` is the
    line that mends it, `remedy` what that does, and `options` those that it was found with.
    For copies, each of `pairs` is a record and then a later twin of it.
    `known` says that the known findings accept it, and `since_known` why they no longer do.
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
    details: list[Detail] = field(default_factory=list)
    clean: str | None = None
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    pairs: list[tuple[Location, Location]] = field(default_factory=list, repr=False)
    problem: str = ""  # Which of its check's problems it is. Early reports do not say.
    remedy: str = "drop them"
    counts: dict[str, int] = field(default_factory=dict, repr=False)  # If it has several features.
    known: bool = False
    since_known: str = ""

    def at_least(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(severity)

    def fails(self, fail_on: Severity | None) -> bool:
        """Whether it stops a gate that is set to this severity. A known finding never does."""
        return fail_on is not None and self.at_least(fail_on) and not self.known

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)


@dataclass(frozen=True)
class CheckResult:
    """How one check went. `about` is what it looks for.

    `reason` says why it was skipped, or what it did not cover. If it is `notable`, the data may
    well have the fault unseen, and the verdict says so. With no finding it is then "partial".
    """

    code: str
    status: Status
    about: str
    reason: str = ""
    notable: bool = False
