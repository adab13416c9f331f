"""A figure over several spans, as a chart shows it."""

from dataclasses import dataclass
from typing import Literal

from tfx_inspect.results.finding import Severity

Unit = Literal["count", "share", "number"]


@dataclass(frozen=True)
class Trend:
    """One figure in each span, with its usual range. None stands for what is not known.

    `feature` is None for the count of records. `changed` has the positions of the unusual spans.
    """

    feature: str | None
    title: str
    unit: Unit
    values: list[float | None]
    low: list[float | None]
    high: list[float | None]
    changed: list[int]


@dataclass(frozen=True)
class Baselines:
    """The names of the spans that were compared, with this one last, and what changed in it."""

    spans: list[str]
    trends: list[Trend]


@dataclass(frozen=True)
class SpanVerdict:
    """How one span went. `level` is "error", "warning" or "ok", and `text` counts its findings.

    `changes` has a severity and a sentence for each way in which it is unusual, and `codes` names
    the errors and warnings that it has by itself.
    """

    name: str
    records: int
    level: str
    text: str
    changes: list[tuple[Severity, str]]
    codes: list[str]

    @property
    def has_changed(self) -> bool:
        return any(severity != "info" for severity, _ in self.changes)


@dataclass(frozen=True)
class FeatureHistory:
    """A feature over all spans, or with no `feature` the count of records.

    `troubled` has the positions of the spans with a warning, and `changes` those of all changes,
    each with its severity and its sentence. The values of one that `moves` are not compared.
    """

    feature: str | None
    trends: list[Trend]
    troubled: list[int]
    changes: list[tuple[int, Severity, str]]
    moves: bool

    @property
    def began(self) -> int | None:
        """The first span of the latest run of troubled ones."""
        return next((at for at in reversed(self.troubled) if at - 1 not in self.troubled), None)


@dataclass(frozen=True)
class Timeline:
    """A whole history. The most troubled of the `features` is first."""

    source: str
    summary: str
    spans: list[SpanVerdict]
    volume: FeatureHistory
    features: list[FeatureHistory]
