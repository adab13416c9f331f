"""TFDV's statistics as the contents of a report, which then has features and no records."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.errors import quoted_list
from tfx_inspect.report.features import stored_kind
from tfx_inspect.report.figures import has_uncounted_empties
from tfx_inspect.results.report import (
    Bars,
    Chart,
    Contents,
    Feature,
    FeatureStats,
    Frequencies,
    SplitSummary,
    Spread,
)
from tfx_inspect.roles.charts import CATEGORIES, category_text
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.sources.statistics import SEQUENCE, is_redacted, read_statistics
from tfx_inspect.util.printing import float_text

KINDS = {0: "int", 1: "float", 2: "bytes", 3: "bytes"}  # By FeatureNameStatistics.Type.
_BUCKETS = 10
_NOTE = "Medians and the bars of numbers are estimates, since this format keeps only a few buckets."
_LISTS_NOTE = "It does not say how many lists are empty, so those of {} are not counted as missing."


def statistics_contents(uri: str) -> Contents:
    datasets = read_statistics(uri)
    training = training_split(datasets)
    records = {
        name: datasets[name].num_examples
        for name in sorted(datasets, key=lambda name: (name != training, name))
    }
    by_path: dict[tuple[str, ...], dict[str, Any]] = {}
    for split in records:
        for proto in datasets[split].features:
            if proto.type in KINDS:
                by_path.setdefault(tuple(proto.path.step) or (proto.name,), {})[split] = proto
    features = [_feature(path, by_path[path], records) for path in sorted(by_path)]
    uncounted = [f.name for f in features if any(map(has_uncounted_empties, f.splits.values()))]
    return Contents(
        uri,
        [SplitSummary(name, count, 0, 0, "", [], 0) for name, count in records.items()],
        features,
        rows=[],
        notes=[f"{_NOTE} {_LISTS_NOTE.format(quoted_list(uncounted))}" if uncounted else _NOTE],
        only_statistics=True,
    )


def _feature(
    path: tuple[str, ...], protos: Mapping[str, Any], records: Mapping[str, int]
) -> Feature:
    splits = {name: _stats(protos.get(name), count) for name, count in records.items()}
    numbers = {name: protos[name].num_stats for name, stats in splits.items() if stats.numbers}
    chart, bars = _number_chart(numbers) if numbers else _category_chart(splits, protos)
    kinds: Any = {KINDS[protos[name].type] for name, stats in splits.items() if stats.values}
    sequence, redacted = path[0] == SEQUENCE, any(map(is_redacted, protos.values()))
    is_category = bool(chart and chart.categories) or (redacted and kinds == {"bytes"})
    return Feature(
        ".".join(path[sequence:]),
        stored_kind(kinds),
        "empty" if not kinds else "category" if is_category else "number",
        sequence,
        any(stats.max_count > 1 for stats in splits.values()),
        chart,
        {name: replace(stats, bars=bars.get(name)) for name, stats in splits.items()},
        redacted=redacted,
    )


def _stats(proto: Any, records: int) -> FeatureStats:
    if proto is None or not (field := proto.WhichOneof("stats")):
        return FeatureStats(0, records, 0, 0, 0, 0, 0)
    own = getattr(proto, field)
    common = own.common_stats
    present = common.num_non_missing
    counts = common.tot_num_values, common.min_num_values, common.max_num_values
    stats = FeatureStats(present, records - present, 0, _empty_lists(common), *counts)
    if field == "string_stats":
        top = [(category_text(v.value.encode()), round(v.frequency)) for v in own.top_values]
        is_estimate = any(
            each.name.startswith(("approx", "uniques_sk")) for each in proto.custom_stats
        )
        return replace(stats, frequencies=Frequencies(stats.values, own.unique, top, is_estimate))
    if field != "num_stats" or not own.histograms:
        return stats
    nan, finite = own.histograms[0].num_nan, _finite_buckets(own)
    infinite = sum(b.sample_count for b in own.histograms[0].buckets if b not in finite)
    stats = replace(stats, nan=nan, zeros=own.num_zeros, infinite=round(infinite))
    if not finite or not all(map(math.isfinite, (own.min, own.max, own.mean, own.std_dev))):
        return stats
    low, median, high = (
        round(n) if KINDS[proto.type] == "int" else float(float_text(n))
        for n in (own.min, own.median, own.max)
    )
    return replace(
        stats, numbers=Spread(low, high, own.mean, own.std_dev, [low, median, high], True)
    )


def _empty_lists(common: Any) -> int:
    """The records with an empty list, which TFDV counts as present. 0 if the counts cannot tell."""
    return common.num_non_missing - common.tot_num_values if common.max_num_values <= 1 else 0


def _finite_buckets(stats: Any) -> list[Any]:
    return [b for b in stats.histograms[0].buckets if math.isfinite(b.low_value + b.high_value)]


def _number_chart(splits: Mapping[str, Any]) -> tuple[Chart, dict[str, Bars]]:
    """Each split has its own buckets. A bucket's count is shared among the bins that it spans."""
    low, high = min(s.min for s in splits.values()), max(s.max for s in splits.values())
    edges = np.linspace(low / 2, high / 2, (_BUCKETS if low < high else 1) + 1) * 2
    bars = {}
    for name, stats in splits.items():
        buckets = _finite_buckets(stats)
        running = np.cumsum([0, *(bucket.sample_count for bucket in buckets)])
        own_edges = [buckets[0].low_value, *(bucket.high_value for bucket in buckets)]
        below = np.rint([0, *np.interp(edges[1:-1], own_edges, running), running[-1]])
        bars[name] = Bars(np.diff(below).astype(int).tolist(), approximate=True)
    return Chart("bucket", edges.tolist()), bars


def _category_chart(
    splits: Mapping[str, FeatureStats], protos: Mapping[str, Any]
) -> tuple[Chart | None, dict[str, Bars]]:
    listed = {name: stats.frequencies for name, stats in splits.items() if stats.frequencies}
    counts = {name: Counter(dict(each.top)) for name, each in listed.items()}
    categories = [text for text, _ in sum(counts.values(), Counter()).most_common(CATEGORIES)]
    bars = {}
    for name, each in listed.items():
        ranked = protos[name].string_stats.rank_histogram.buckets
        own = {category_text(b.label.encode()): round(b.sample_count) for b in ranked} | counts[
            name
        ]
        found = [own.get(text, 0) for text in categories]
        is_estimate = each.approximate or (0 in found and len(own) < each.distinct)
        bars[name] = Bars(found, above=max(0, each.total - sum(found)), approximate=is_estimate)
    return (Chart("category", categories=categories), bars) if categories else (None, {})
