"""A history on one screen."""

from __future__ import annotations

from collections.abc import Sequence

from tfx_inspect.cli.views.terminal import Span, TableColumn, paragraph, styled, table
from tfx_inspect.results.trend import FeatureHistory, SpanVerdict, Timeline, Trend
from tfx_inspect.util.printing import counted

_CHART_SPANS, _FEATURES, _SPANS = 28, 12, 7
_HEIGHTS = "▁▂▃▄▅▆"


def history_view(timeline: Timeline) -> list[str]:
    spans, latest = timeline.spans, timeline.spans[-1]
    lines = [styled(timeline.source, "strong"), *paragraph(timeline.summary), ""]
    troubled = [span for span in spans[:-_SPANS] if span.has_changed]
    lines += [*_spans_table([*troubled[-_SPANS:], *spans[-_SPANS:]]), ""]
    lines += _features_table([timeline.volume, *timeline.features[:_FEATURES]], spans)
    if (more := len(timeline.features) - _FEATURES) > 0:
        lines.append(styled(f"… and {counted(more, 'more feature')}, which -o shows", "faint"))
    if latest.changes:
        lines += ["", styled(f"In {latest.name}:", "strong")]
        lines += [line for _, text in latest.changes[:_SPANS] for line in paragraph(text, 2)]
    return lines


def _spans_table(spans: Sequence[SpanVerdict]) -> list[str]:
    verdicts = [Span(s.text, "good" if s.level == "ok" else s.level) for s in spans]
    firsts = [s.changes[0][1] if s.changes else ", ".join(s.codes) for s in spans]
    return table(
        [
            TableColumn("span", [span.name for span in spans], "name", least=12),
            TableColumn("records", [f"{span.records:,}" for span in spans], right=True),
            TableColumn("verdict", verdicts),
            TableColumn("", firsts, least=20, optional=1),
        ]
    )


def _features_table(features: Sequence[FeatureHistory], spans: Sequence[SpanVerdict]) -> list[str]:
    trends = [each.trends[0] for each in features]
    began = ["" if each.began is None else spans[each.began].name for each in features]
    unusual = [
        Span(counted(len(f.troubled), "span"), "warning") if f.troubled else "" for f in features
    ]
    return table(
        [
            TableColumn(
                "feature", [each.feature or "(volume)" for each in features], "name", least=12
            ),
            TableColumn("figure", [trend.title for trend in trends], least=12),
            TableColumn(
                f"last {min(len(spans), _CHART_SPANS)}",
                [_line(trend) for trend in trends],
                "chart",
                optional=1,
            ),
            TableColumn("unusual", unusual),
            TableColumn("latest began", began, least=12),
        ]
    )


def _line(trend: Trend) -> str:
    """The usual range is part of the scale, so that mere noise looks flat."""
    values = trend.values[-_CHART_SPANS:]
    known = [v / 2 for v in (*values, trend.low[-1], trend.high[-1]) if v is not None] or [0]
    low, width = min(known), max(known) - min(known) or 1
    top = len(_HEIGHTS) - 1
    return "".join(
        " " if v is None else _HEIGHTS[round((v / 2 - low) / width * top)] for v in values
    )
