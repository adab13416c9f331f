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
    """A problem in the data, with its likely cause, its remedy and a few records that show it.

    Attributes:
        code: The check that found it. A code never changes or goes away.
        severity: "error" if reading or training will fail, or data is lost; "warning" for a
            probable mistake; "info" for a note.
        split: The affected split, or None if there are several.
        feature: The affected feature, if there is just one.
        count: The affected records, added up over the features, unless the check says otherwise.
        message: What was seen, its likely cause and what to do.
        records: Up to five addresses, each with `file`, `index`, and an `offset` or a `line`.
        features: All affected features.
        approximate: Whether `count` is an estimate.
        details: The `feature`, `split`, `count` and `message` of each case, if there are more than
            the message tells.
        clean: A line that mends this finding and nothing else, in the form that suits the source:
            a command, a component or a call.
        options: The options that decided which records are blamed.
        pairs: For copies and conflicts, addresses of a few records, each with a later twin.
        problem: Which of the check's problems it is, such as "inverted" for `bad-box`.
        remedy: What the `clean` line does, in a few words.
        counts: The count for each feature, if there are several.
        known: Whether the file of known findings accepts it.
        since_known: How it has grown, if that file no longer accepts it.
        blamed: The least and the most records that are at fault, each counted once. They differ
            only for several features in large data. It is None if no record is to blame.
        python: The `clean` line as Python, which runs in any notebook.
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
    problem: str = ""  # Early reports do not say.
    remedy: str = "drop them"
    counts: dict[str, int] = field(default_factory=dict, repr=False)
    known: bool = False
    since_known: str = ""
    blamed: tuple[int, int] | None = field(default=None, repr=False)
    python: str | None = field(default=None, repr=False)

    def at_least(self, severity: Severity) -> bool:
        """Whether its severity is this one or worse."""
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(severity)

    def fails(self, fail_on: Severity | None) -> bool:
        """Whether it stops a gate that is set to this severity. A known finding never does."""
        return fail_on is not None and self.at_least(fail_on) and not self.known

    def to_dict(self) -> dict[str, Any]:
        """The finding as `report.json` has it."""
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
