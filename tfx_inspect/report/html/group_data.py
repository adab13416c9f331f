"""Groups in the form that the page's script reads."""

from __future__ import annotations

from typing import Any

from tfx_inspect.report.figures import feature_figures, headline_figures
from tfx_inspect.report.html.budget import Budget
from tfx_inspect.report.html.feature_data import chart_data
from tfx_inspect.report.labels import group_titles, groups_text, type_text
from tfx_inspect.results.report import Feature, Groups
from tfx_inspect.util.printing import clipped

_GROUP_BYTES = 700_000


def group_data(groups: Groups, splits: int, budget: Budget, notes: list[str]) -> dict[str, Any]:
    """Lists have an item for each group."""
    names = list(groups.records)
    data: dict[str, Any] = {
        "about": clipped(groups_text(groups, splits), 400),
        "names": [clipped(label) for label in group_titles(groups, names)],
        "records": list(groups.records.values()),
    }
    budget.take(data)
    features = [feature for feature in groups.features if feature.name != groups.by]
    data["features"] = budget.leading((_entry(f, names) for f in features), _GROUP_BYTES)
    if len(data["features"]) < len(features):
        notes.append(
            f"This page compares the groups in {len(data['features']):,} of {len(features):,} "
            "features. The report's JSON has them all."
        )
    return data


def _entry(feature: Feature, names: list[str]) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "name": clipped(feature.name),
        "type": type_text(feature, feature.splits.values()),
        "headline": headline_figures(feature, names),
        "figures": feature_figures(feature, names),
    }
    chart = feature.chart
    if (
        chart
        and (len(chart.categories) > 1 or len(chart.edges) > 2)
        and feature.role != "identifier"
    ):
        entry |= chart_data(feature, [feature.splits.get(name) for name in names])
    return entry
