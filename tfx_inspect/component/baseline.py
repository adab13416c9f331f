"""Compares a scan with an earlier run's statistics, whether ours or StatisticsGen's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from tensorflow_metadata.proto.v0 import statistics_pb2

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Scope, with_features
from tfx_inspect.checks.catalog.baseline_drift import CHECK, DRIFT, GONE, KIND, NEW
from tfx_inspect.checks.common.comparison import shifts
from tfx_inspect.checks.common.distributions import (
    Distribution,
    KnownShares,
    ListedCategories,
    Numbers,
    distribution_of,
    number_label,
)
from tfx_inspect.checks.common.drift import drift_from, gaps_case
from tfx_inspect.component.statistics import TYPES, path_of
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.sources.statistics import features_by_path, is_redacted

# A baseline of this many records, none of which has a gap, expects a value.
_ENOUGH_RECORDS = 100
_Feature: Any = statistics_pb2.FeatureNameStatistics
_KINDS = {number: kind for kind, number in TYPES.items()} | {_Feature.BYTES: "bytes"}


def baseline_check(baseline: Mapping[str, Any]) -> Check:
    """The check against these statistics, which `read_statistics` gives."""
    find, scope = partial(_cases, baseline=baseline), partial(_scope, baseline=baseline)
    return replace(CHECK, find=find, scope=scope)


def counterpart(baseline: Mapping[str, Any], split: str) -> Any:
    """The statistics of the baseline's split of the same name, or else of its training split."""
    name = split if split in baseline else training_split(baseline) or next(iter(baseline))
    return baseline[name]


def _scope(scan: Scan, baseline: Mapping[str, Any]) -> Scope:
    features = (old for name in scan.splits for old in counterpart(baseline, name).features)
    hidden = sorted({old.path.step[-1] for old in features if is_redacted(old)})
    if not (scope := with_features(scan)).applies or not hidden:
        return scope
    reason = f"The baseline is redacted, so the values of {quoted_list(hidden)} were not compared."
    return Scope(True, reason, notable=True)


def _cases(scan: Scan, baseline: Mapping[str, Any]) -> Iterator[Case]:
    for name, split in scan.splits.items():
        dataset = counterpart(baseline, name)
        if not dataset.num_examples or not split.examples:
            continue
        before = features_by_path(dataset)
        changes = []
        for feature in scan.features:
            old = before.pop(path_of(feature.name, feature.sequence), None)
            changes.append(_change(feature, name, old, dataset.num_examples))
        for path, old in before.items():
            if old.type in _KINDS and _common(old).num_non_missing:
                changes.append(_gone(path[-1], name, split.examples, old, dataset.num_examples))
        yield from filter(None, changes)


def _common(old: Any) -> Any:
    return getattr(old, old.WhichOneof("stats") or "num_stats").common_stats


def _change(feature: ScannedFeature, split: str, old: Any, old_records: int) -> Case | None:
    new = feature.splits[split]
    if old is None or not _common(old).num_non_missing:
        return Case(NEW, feature.name, {split: new.present}) if new.kind else None
    if not new.present:
        return _gone(feature.name, split, new.lacking, old, old_records)
    if new.kind and new.kind != (kind := _KINDS.get(old.type)):
        kinds = {"now": KIND_NAMES[new.kind], "then": KIND_NAMES.get(str(kind), "other")}
        return Case(KIND, feature.name, {split: new.kinds[new.kind]}, figures=kinds)
    before, after = (
        _distribution(old, old_records, feature.sequence),
        distribution_of(feature, split),
    )
    expects_a_value = before.records >= _ENOUGH_RECORDS and not (before.absent or before.empty)
    if expects_a_value and (after.absent or (after.empty and before.empty is not None)):
        return gaps_case(DRIFT.gaps, feature, split, before, after)
    return drift_from(before, feature, split, DRIFT)


def _gone(name: str, split: str, hits: RecordHits, old: Any, old_records: int) -> Case | None:
    """A feature that no record has. If the baseline always had it, even a few records tell."""
    before = _distribution(old, old_records, sequence=True)
    after = Distribution(hits.count, hits.count, None, 0, 0, {}, None)
    if before.absent and not any(shift.is_drift for shift in shifts(before, after)):
        return None
    return Case(GONE, name, {split: hits}, figures={"before": 1 - before.absent / old_records})


def _distribution(old: Any, records: int, sequence: bool) -> Distribution:
    common, histograms = _common(old), old.num_stats.histograms
    present, values = common.num_non_missing, common.tot_num_values
    buckets, is_float = old.string_stats.rank_histogram.buckets, old.type == _Feature.FLOAT
    ranked = Counter({number_label(b.label, is_float): b.sample_count for b in buckets})
    known = _known_shares(histograms)
    return Distribution(
        records,
        records - present,
        # TFDV counts an empty list as present. Among single values the totals give it away.
        present - values if common.max_num_values <= 1 and not sequence else None,
        values,
        max((histogram.num_nan for histogram in histograms), default=0),
        {"values": Numbers(known, old.num_stats.mean, old.num_stats.std_dev)} if known else {},
        ListedCategories([(ranked, ranked.total() >= values)], values) if ranked else None,
    )


def _known_shares(histograms: Iterable[Any]) -> KnownShares | None:
    edges, shares = [], []
    for histogram in histograms:
        highs = [bucket.high_value for bucket in histogram.buckets]
        counts = np.array([bucket.sample_count for bucket in histogram.buckets])
        if histogram.type == histogram.QUANTILES:
            counts = np.ones(len(highs))
        if counts.sum() > 0 and np.isfinite(highs).all():
            edges += [histogram.buckets[0].low_value, *highs]
            shares += [0, *np.cumsum(counts) / counts.sum()]
    return KnownShares(np.array(edges), np.array(shares)) if edges else None
