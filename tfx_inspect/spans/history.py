"""Every span of a series, each judged by those before it."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.checks.catalog.baseline_drift import CHECK
from tfx_inspect.checks.registry import selectors
from tfx_inspect.options.declarations import Options
from tfx_inspect.report.frames import frame
from tfx_inspect.report.html import render_history
from tfx_inspect.report.known import marked
from tfx_inspect.report.report import check_page_path
from tfx_inspect.report.text import finding_counts
from tfx_inspect.results.finding import SEVERITIES, Finding
from tfx_inspect.results.trend import FeatureHistory, SpanVerdict, Timeline, Trend
from tfx_inspect.spans.comparing import Change, Comparison, compare
from tfx_inspect.spans.figures import Figure
from tfx_inspect.spans.span import Key, Span
from tfx_inspect.spans.trends import trend_of
from tfx_inspect.storage import files
from tfx_inspect.storage.output import write_file
from tfx_inspect.util.printing import counted, visible

if TYPE_CHECKING:
    import pandas as pd

_CHARTS_A_FEATURE = 3
_LISTED_CHANGES = 10


class History:
    """Spans over time: each one's verdict, and each feature within its usual band.

    A History displays itself in a notebook.
    """

    timeline: Timeline

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    def to_pandas(self) -> pd.DataFrame:
        """A row for each span and charted figure, with its value, usual range and any change."""
        timeline = self.timeline
        return frame(
            [
                (span.name, each.feature, trend.title, *point, at in trend.changed, span.level)
                for each in (timeline.volume, *timeline.features)
                for trend in each.trends
                for at, (span, *point) in enumerate(
                    zip(timeline.spans, trend.values, trend.low, trend.high, strict=True)
                )
            ],
            ["span", "feature", "figure", "value", "low", "high", "changed", "verdict"],
        )

    def to_html(self) -> str:
        """A whole page that uses no network."""
        return render_history(self.timeline, standalone=True)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes an `.html` page. It replaces an earlier one, and needs `overwrite` for others."""
        check_page_path(path := files.plain_path(path), overwrite)
        write_file(path, self.to_html().encode(errors="backslashreplace"))

    def __repr__(self) -> str:
        timeline = self.timeline
        lines = [timeline.source, timeline.summary]
        changes = [f"{s.name}: {text}" for s in timeline.spans for _, text in s.changes]
        return "\n".join(map(visible, [*lines, *changes[-_LISTED_CHANGES:]]))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        page = render_history(self.timeline, standalone=False)
        return {"text/html": page, "text/plain": repr(self)}


@dataclass(frozen=True)
class _Judged:
    """What is kept of a comparison: each figure's value, low and high in the judged span."""

    figures: dict[Figure, int]
    points: np.ndarray
    changes: list[Change]
    moving: set[Key]


def timeline_of(source: str, spans: Sequence[Span], options: Options) -> Timeline:
    judged = [_kept(compare(spans[:at], span), options) for at, span in enumerate(spans)]
    changes: dict[Key | None, list[tuple[int, Change]]] = defaultdict(list)
    for at, each in enumerate(judged):
        for change in each.changes:
            changes[change.feature].append((at, change))
    keys = dict.fromkeys(key for span in reversed(spans) for key in span.features)
    features = [_feature(key, spans, judged, changes[key]) for key in keys]
    features.sort(key=lambda each: (-len(each.troubled), -len(each.changes)))
    verdicts = [
        _verdict(span, each.changes, options) for span, each in zip(spans, judged, strict=True)
    ]
    changed = sum(each.has_changed for each in verdicts)
    summary = f"{counted(len(spans), 'span')}, {changed or 'none'} with an unusual change"
    return Timeline(
        source, summary, verdicts, _feature(None, spans, judged, changes[None]), features
    )


def _kept(comparison: Comparison, options: Options) -> _Judged:
    ignored = [each for each in selectors(options, options.ignore) if each.code == CHECK.code]
    changes = [
        replace(change, severity=options.severity.get(CHECK.code, change.severity))
        for change in comparison.changes
        if not any(each.takes(change.problem.name, None, change.name) for each in ignored)
    ]
    measured = comparison.measured
    points = np.array([measured.values[-1], measured.bands.low[-1], measured.bands.high[-1]])
    return _Judged(measured.figures, points, changes, comparison.moving)


def _verdict(span: Span, changes: Iterable[Change], options: Options) -> SpanVerdict:
    """The span's own findings count too, but for those of the baselines that it had then."""
    changes = sorted(changes, key=lambda change: SEVERITIES.index(change.severity))
    own = [finding for finding in span.findings or () if finding.code != CHECK.code]
    drift = [
        Finding(CHECK.code, c.severity, None, c.name, c.count, c.sentence, problem=c.problem.name)
        for c in changes
    ]
    if options.known is not None:
        own, drift = (marked(each, span.splits, options.known) for each in (own, drift))
    level = next((s for s in SEVERITIES[:2] if any(f.fails(s) for f in (*own, *drift))), "ok")
    return SpanVerdict(
        span.name,
        span.records,
        level,
        finding_counts([*own, *drift])
        or ("No changes" if span.findings is None else "No findings"),
        [(change.severity, change.sentence) for change in changes],
        list(dict.fromkeys(finding.code for finding in own if finding.fails("warning"))),
    )


def _feature(
    key: Key | None, spans: Sequence[Span], judged: list[_Judged], changes: list[tuple[int, Change]]
) -> FeatureHistory:
    charted = [(at, change.figure or _plain_figure(key, change)) for at, change in changes]
    counts = Counter(figure for _, figure in charted if figure)
    figures = [figure for figure, _ in counts.most_common(_CHARTS_A_FEATURE)]
    trends = [
        _trend(figure, spans, judged, [at for at, own in charted if own == figure])
        for figure in figures or [_usual_figure(key, judged)]
    ]
    troubled = [at for at, change in changes if change.severity != "info"]
    return FeatureHistory(
        key[0] if key else None,
        trends,
        troubled,
        [(at, change.severity, change.sentence) for at, change in changes],
        key in judged[-1].moving,
    )


def _plain_figure(key: Key | None, change: Change) -> Figure | None:
    """The chart for a change that has no figure of its own."""
    if key is None:
        return Figure(None, "records")
    return Figure(key, "gaps") if change.problem.name in ("gone", "new") else None


def _usual_figure(key: Key | None, judged: Sequence[_Judged]) -> Figure:
    """The mean, or else the share of the commonest value, or else that of the gaps."""
    if key is None:
        return Figure(None, "records")
    latest = next(each for each in reversed(judged) if Figure(key, "gaps") in each.figures)
    own = [figure for figure in latest.figures if figure.feature == key]
    return next(f for what in ("mean", "value", "gaps") for f in own if f.what == what)


def _trend(
    figure: Figure, spans: Sequence[Span], judged: Sequence[_Judged], changed: list[int]
) -> Trend:
    points = np.full((len(spans), 3), np.nan)
    for at, (span, each) in enumerate(zip(spans, judged, strict=True)):
        summary = span.features.get(figure.feature) if figure.feature else None
        if figure in each.figures:
            points[at] = each.points[:, each.figures[figure]]
        elif figure.what == "gaps" and figure.feature and figure.feature[0] not in span.left_out:
            points[at, 0] = 1
        elif figure.what == "value" and summary and summary.listing:
            points[at, 0] = summary.listing.shares.get(figure.of, (0, 0))[0]
    return trend_of(figure, points.T, changed)
