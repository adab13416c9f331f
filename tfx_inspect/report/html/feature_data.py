"""Features in the form that the page's script reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from tfx_inspect.report.figures import feature_figures, is_coverage_estimated, text_figures
from tfx_inspect.report.html.budget import Budget
from tfx_inspect.report.labels import class_text, type_text
from tfx_inspect.results.report import Contents, Feature, FeatureStats, Spread
from tfx_inspect.results.rows import MAX_SHOWN_FEATURES
from tfx_inspect.util.printing import clipped

_NAME_BYTES = 900_000
_STATISTICS_BYTES = 1_700_000
_TOP_TOKENS = 12
_FRACTIONAL = ("value", "seconds", "norm", "bucket")
_OF_WHOLE_LISTS = ("count", "tokens", "seconds", "norm")  # One of these for a list of numbers.
_WEIGHTS = {"error": 1_000_000, "warning": 1000, "info": 2}


def feature_data(
    contents: Contents, splits: Sequence[str], budget: Budget, notes: list[str]
) -> list[dict[str, Any]]:
    """The first features that fit. Statistics go to the most troubled ones first."""
    weights: Counter[str] = Counter()
    for finding in contents.findings:
        weights.update(dict.fromkeys(finding.features, _WEIGHTS[finding.severity]))
    features = contents.features[:MAX_SHOWN_FEATURES]
    entries = budget.leading(
        (_entry(feature, contents.label, weights[feature.name]) for feature in features),
        _NAME_BYTES,
    )
    if len(entries) < len(contents.features):
        notes.append(
            f"This page shows the first {len(entries):,} of {len(contents.features):,} features."
        )
    if contents.preview:
        return entries
    order = sorted(range(len(entries)), key=lambda at: -entries[at]["trouble"])
    by_name = {feature.name: feature for feature in features}
    statistics = budget.leading(
        (_statistics(features[at], splits, by_name) for at in order), _STATISTICS_BYTES
    )
    for at, each in zip(order, statistics, strict=False):
        entries[at].update(each)
    if len(statistics) < len(entries):
        notes.append(
            f"This page has statistics for {len(statistics):,} of its {len(entries):,} features. "
            "The report's JSON has them all."
        )
    return entries


def _entry(feature: Feature, label: str | None, weight: int) -> dict[str, Any]:
    missing = sum(stats.missing for stats in feature.splits.values())
    records = sum(s.records for s in feature.splits.values())
    nan = sum(stats.nan for stats in feature.splits.values())
    values = sum(stats.values for stats in feature.splits.values())
    lacking = missing / max(records, 1) + nan / max(values, 1) * (1 - missing / max(records, 1))
    entry = {
        "name": clipped(feature.name),
        "kind": feature.kind,
        "role": feature.role,
        "type": _type_text(feature, feature.name == label),
        "trouble": weight + float(f"{lacking:.4g}"),
    }
    optional = {
        "label": feature.name == label,
        "list": feature.is_list or feature.sequence,
        "sequence": feature.sequence,
        "layout": feature.layout and clipped(feature.layout, 400),
    }
    return entry | {key: value for key, value in optional.items() if value}


def _type_text(feature: Feature, is_label: bool) -> str:
    text = type_text(feature, feature.splits.values())
    if feature.redacted:
        return f"{text} · redacted"
    if is_label:
        return f"{text} · label"
    return f"{text} · identifier" if feature.role == "identifier" else text


def _statistics(
    feature: Feature, splits: Sequence[str], by_name: Mapping[str, Feature]
) -> dict[str, Any]:
    """Lists have an item for each split."""
    each = [feature.splits.get(split) for split in splits]
    entry: dict[str, Any] = {"figures": feature_figures(feature, splits)}
    if any(stats and stats.missing for stats in each):
        entry["missing"] = [stats.missing if stats else 0 for stats in each]
    if any(stats and stats.nan for stats in each):
        entry["nan"] = [stats.nan if stats else 0 for stats in each]
        entry["values"] = [stats.values if stats else 0 for stats in each]
    if feature.chart and (feature.chart.categories or len(feature.chart.edges) > 1):
        entry |= chart_data(feature, each)
    if any(stats and stats.images for stats in each):
        entry["images"] = [stats.images.count if stats and stats.images else 0 for stats in each]
    if feature.caption and feature.caption in by_name:
        entry["classes"] = _classes(by_name[feature.caption], splits)
    if any(stats and stats.text for stats in each):
        entry["text"] = [_text(feature, stats) for stats in each]
        entry["text_figures"] = text_figures(feature, splits)
    return entry


def _classes(caption: Feature, splits: Sequence[str]) -> list[tuple[str, list[int]]]:
    """The labels of pictures whose count is known in every split, with those counts."""
    listed = [stats.frequencies if (stats := caption.splits.get(s)) else None for s in splits]
    counts = [dict(each.top) if each else {} for each in listed]
    is_whole = [not each or len(each.top) == each.distinct for each in listed]
    if any(each and each.approximate for each in listed):
        return []
    return [
        (class_text(caption, value), [own.get(value, 0) for own in counts])
        for value in dict.fromkeys(value for own in counts for value in own)
        if all(whole or value in own for own, whole in zip(counts, is_whole, strict=True))
    ]


def chart_data(feature: Feature, each: list[FeatureStats | None]) -> dict[str, Any]:
    assert feature.chart is not None
    chart: dict[str, Any] = {"measure": feature.chart.measure}
    if _counts_values(feature, feature.chart.measure):
        chart["of_values"] = True
    if feature.chart.categories:
        chart["categories"] = [
            clipped(class_text(feature, each), 240) for each in feature.chart.categories
        ]
    else:
        chart["whole"] = (
            feature.chart.measure not in _FRACTIONAL
            or feature.kind == "int"
            and feature.chart.measure == "value"
        )
        *edges, last = feature.chart.edges
        # So that the last bin of hours reads "23", and not "23 to 24".
        if chart["whole"] or (len(edges) == 1 and feature.chart.measure != "value"):
            spreads = (_charted(stats, feature.chart.measure) for stats in each if stats)
            largest = max((spread.maximum for spread in spreads if spread), default=last)
            last = max(edges[-1], min(last, float(largest)))
        chart["edges"] = [*edges, last]
    all_bars = [stats.bars if stats else None for stats in each]
    return {
        "chart": chart,
        "bars": [bars and [bars.below, *bars.counts, bars.above] for bars in all_bars],
        "approximate": [at for at, bars in enumerate(all_bars) if bars and bars.approximate],
    }


def _counts_values(feature: Feature, measure: str) -> bool:
    """Whether one record can be counted several times in the feature's chart."""
    is_of_whole_lists = measure in _OF_WHOLE_LISTS and feature.kind != "bytes"
    if feature.sequence or (feature.is_list and not is_of_whole_lists):
        return True
    if measure == "norm":  # An array may hold several vectors.
        return any(
            bars.below + sum(bars.counts) + bars.above > stats.present
            for stats in feature.splits.values()
            if (bars := stats.bars)
        )
    return feature.role == "tensor" and measure in ("value", "category")  # An array's numbers.


def _charted(stats: FeatureStats, measure: str) -> Spread | None:
    return {
        "value": stats.numbers,
        "bytes": stats.lengths,
        "characters": stats.text.characters if stats.text else None,
        "width": stats.images.width if stats.images else None,
    }.get(measure, stats.measured or None)


def _text(feature: Feature, stats: FeatureStats | None) -> dict[str, Any] | None:
    if stats is None or stats.text is None:
        return None
    vocabulary = stats.text.vocabulary
    return {
        "top": [(clipped(token, 80), count) for token, count in vocabulary.top[:_TOP_TOKENS]],
        "total": vocabulary.total,
        "approximate": vocabulary.approximate,
        "coverage": [(size, round(share, 4)) for size, share in stats.text.coverage],
        "approximate_coverage": is_coverage_estimated(feature, stats),
    }
