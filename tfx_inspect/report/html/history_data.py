"""A history, and a finding's charts, in the form that the page's script reads."""

from __future__ import annotations

from typing import Any

from tfx_inspect.report.html.budget import Budget
from tfx_inspect.report.html.heading import short_path
from tfx_inspect.results.trend import FeatureHistory, SpanVerdict, Timeline, Trend
from tfx_inspect.util.printing import clipped

_CHANGES = 30  # Of a feature or a span, the latest or the worst.
_SENTENCE_CHARACTERS = 500


def history_data(timeline: Timeline, size: int) -> dict[str, Any]:
    budget = Budget(size)
    data = {
        "title": short_path(timeline.source),
        "source": clipped(timeline.source, 1000),
        "summary": timeline.summary,
        "spans": list(map(_span, timeline.spans)),
        "volume": _feature(timeline.volume),
    }
    budget.take(data)
    features = budget.leading(map(_feature, timeline.features), size)
    cut = (
        f"To stay small, this page shows {len(features):,} of {len(timeline.features):,} features."
    )
    return data | {"features": features, "notes": [cut] * (len(features) < len(timeline.features))}


def trend_data(trend: Trend) -> dict[str, Any]:
    return {
        "feature": trend.feature and clipped(trend.feature),
        "title": clipped(trend.title),
        "unit": trend.unit,
        "values": trend.values,
        "low": trend.low,
        "high": trend.high,
        "changed": trend.changed,
    }


def _span(span: SpanVerdict) -> dict[str, Any]:
    return {
        "name": clipped(span.name, 60),
        "records": span.records,
        "level": span.level,
        "text": span.text,
        "changed": span.has_changed,
        "codes": span.codes,
        "changes": [
            (level, clipped(t, _SENTENCE_CHARACTERS)) for level, t in span.changes[:_CHANGES]
        ],
    }


def _feature(feature: FeatureHistory) -> dict[str, Any]:
    began = next((text for at, _, text in feature.changes if at == feature.began), "")
    return {
        "name": feature.feature and clipped(feature.feature),
        "trends": list(map(trend_data, feature.trends)),
        "troubled": len(feature.troubled),
        "began": feature.began,
        "sentence": clipped(began, _SENTENCE_CHARACTERS),
        "moves": feature.moves,
    }
