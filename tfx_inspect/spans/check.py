"""A scan's report, with the check against earlier spans and the charts of what changed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.checks.base import Case, Check, Scope, with_features
from tfx_inspect.checks.catalog import baseline_drift as problems
from tfx_inspect.checks.common.distributions import COMMON_VALUES
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.scan import Scan
from tfx_inspect.report.build import Needs, build_contents, described_features, split_summaries
from tfx_inspect.results.report import Contents
from tfx_inspect.results.trend import Baselines, Trend
from tfx_inspect.roles.charts import category_text
from tfx_inspect.spans.bands import WEEK
from tfx_inspect.spans.comparing import Change, Comparison, compare
from tfx_inspect.spans.figures import Figure
from tfx_inspect.spans.span import Span, span_of_features
from tfx_inspect.spans.trends import trend_of
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.util.printing import counted

_CHARTS = 40


def compared_contents(
    scan: Scan,
    earlier: Sequence[Span] | None,
    number: int | None = None,
    supplied: Iterable[Check] = (),
    needs: Needs = "traces",
) -> Contents:
    """As `build_contents`. `number` is the scanned span's, on the scale of the `earlier` ones."""
    if earlier is None:
        return build_contents(scan, supplied, needs)
    span = span_of_features("this span", split_summaries(scan), described_features(scan), ())
    options = scan.config.options
    unwanted = {name for each in earlier for name, _ in each.features if not options.wants(name)}
    comparison = compare(earlier, replace(span, number=number, left_out=unwanted))
    check = replace(
        problems.CHECK,
        find=lambda scan: (_case(scan, change) for change in comparison.changes),
        scope=lambda scan: _scope(scan, comparison),
    )
    contents = build_contents(scan, [*supplied, check], needs)
    told = {
        (finding.problem, name)
        for finding in contents.findings
        if finding.code == check.code
        for name in (finding.feature, *finding.features)
    }
    figures = [
        change.figure
        for change in comparison.changes
        if change.figure and (change.problem.name, change.name) in told
    ]
    trends = [_trend(comparison, f) for f in figures[:_CHARTS] if len(comparison.spans) > 2]
    return replace(contents, baselines=Baselines([s.name for s in comparison.spans], trends))


def _trend(comparison: Comparison, figure: Figure) -> Trend:
    measured = comparison.measured
    series = np.array([measured.values, measured.bands.low, measured.bands.high])
    last = len(comparison.spans) - 1
    return trend_of(
        figure, series[..., measured.figures[figure]], [last], measured.cuts.get(figure)
    )


def _scope(scan: Scan, comparison: Comparison) -> Scope:
    if scan.records and not (scope := with_features(scan)).applies:
        return scope
    *earlier, span = comparison.spans
    if not earlier:
        return Scope(False, "The baseline has no earlier records to compare with.", notable=True)
    reasons = []
    if len(earlier) < WEEK:
        reasons.append(
            f"With {counted(len(earlier), 'baseline')}, only large changes count. "
            f"It takes {WEEK} to learn what is usual."
        )
    hidden = [
        key[0]
        for key, own in span.features.items()
        if own.redacted or all(s.features[key].redacted for s in earlier if key in s.features)
        if any(key in s.features for s in earlier)
    ]
    if hidden:
        reasons.append(f"The redacted values of {quoted_list(hidden)} were not compared.")
    is_notable = bool(reasons)
    if moving := sorted(name for name, _ in comparison.moving):
        reasons.append(f"The values of {quoted_list(moving)} are expected to move.")
    return Scope(True, " ".join(reasons), is_notable)


def _case(scan: Scan, change: Change) -> Case:
    """The change is of all splits together, so its count is shared among them by their size."""
    ends = np.cumsum([0, *(split.records for split in scan.splits.values())]) / max(scan.records, 1)
    counts = np.diff(np.rint(ends * change.count)).astype(int).tolist()
    at = scan.features.positions.get(change.feature) if change.feature else None
    hits = {}
    for name, count in zip(scan.splits, counts, strict=True):
        ids = [] if at is None else _ids(scan, name, scan.features[at].splits[name], change)
        hits[name] = RecordHits(count, [*dict.fromkeys(ids)][:MAX_HIT_IDS])
    return Case(
        change.problem,
        change.name,
        hits,
        figures={"change": change.sentence},
        severity=change.severity,
    )


def _ids(scan: Scan, split: str, profile: FeatureProfile, change: Change) -> list[int]:
    """Some records that show the change. What has only become rarer has none."""
    figure, numbers, strings = change.figure, profile.main_numbers, profile.main_strings
    if change.problem in (problems.NEW, problems.KIND):
        return profile.present.ids
    if change.problem is problems.GONE:
        return profile.lacking.ids
    sampled = _sampled_values(scan, split, profile.name, of_numbers=strings is None)
    if figure is None or figure.what in ("mean", "up-to"):
        measure = figure.of if figure else "values"
        amounts = {"values": numbers, "bytes": strings and strings.lengths}.get(measure)
        extreme = amounts and (amounts.highest if change.rose else amounts.lowest)
        ids = extreme.records.ids if extreme else []
        if change.cut is None or measure != "values":
            return ids
        furthest = sorted(sampled, reverse=change.rose)
        return ids + [at for number, at in furthest if (number > change.cut) == change.rose]
    if not change.rose:
        return []
    if figure.what == "gaps":
        return sorted([*profile.lacking.ids, *profile.empty.ids])
    if figure.what == "nan":
        return numbers.non_finite.ids if numbers else []
    if strings:
        firsts = [(row.value, row.first_id) for row in strings.values.top(COMMON_VALUES)]
        return [at for value, at in (*firsts, *sampled) if category_text(value) == figure.of]
    return [at for n, at in sampled if math.isclose(n, float(figure.of or 0), rel_tol=1e-7)]


def _sampled_values(
    scan: Scan, split: str, feature: str, of_numbers: bool
) -> Iterator[tuple[Any, int]]:
    """The finite numbers, or else the strings, in the sample, each with its record's id."""
    for (own_split, identifier), record in scan.shown.items():
        items = record.example.items_of(feature) if record.example and own_split == split else ()
        for item in items:
            if isinstance(item, bytes) != of_numbers and (not of_numbers or math.isfinite(item)):
                yield item, identifier
