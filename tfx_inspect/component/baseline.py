"""Compares a scan with an earlier run's statistics, whether ours or StatisticsGen's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError
from tensorflow_metadata.proto.v0 import statistics_pb2

from tfx_inspect.checks.distance import Distance, category_distance, chance_of_a_gap
from tfx_inspect.checks.observation import Observation
from tfx_inspect.component import storage
from tfx_inspect.component.statistics import STATISTICS_NAME, TYPES, path_of
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits, features_across
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.numbers import NumberProfile
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.sources.discovery import SPLIT_PREFIX
from tfx_inspect.sources.source import training_split
from tfx_inspect.storage import files
from tfx_inspect.util.printing import number_text, share_text

_CODE = "baseline-drift"
_COMPARED_CATEGORIES = 30
_MIN_EACH = 5
_ADVICE = (
    "A model that was trained on the baseline may no longer fit. Find out what changed upstream, "
    "or retrain."
)
_Feature: Any = statistics_pb2.FeatureNameStatistics
_KINDS = {number: kind for kind, number in TYPES.items()} | {_Feature.BYTES: "bytes"}


class _Change(NamedTuple):
    text: str
    hits: RecordHits
    severity: Severity = "warning"


def read_statistics(uri: str) -> dict[str, Any]:
    """Each split's DatasetFeatureStatistics, of all its examples."""
    uri = uri.removeprefix("file://")
    found = {}
    for folder in files.children(uri)[1] if files.is_folder(uri) else ():
        path = files.join(folder, STATISTICS_NAME)
        if not files.file_at(path):
            continue
        try:
            stored = statistics_pb2.DatasetFeatureStatisticsList.FromString(storage.read_file(path))
        except DecodeError as error:
            raise InspectError(f"The baseline {path} is damaged. Compute it again.") from error
        for dataset in stored.datasets:
            if dataset.name == "All Examples" or len(stored.datasets) == 1:
                found[files.base_name(folder).removeprefix(SPLIT_PREFIX)] = dataset
    if not found:
        raise InspectError(
            f"The baseline at {uri} has no {SPLIT_PREFIX}*/{STATISTICS_NAME}. Pass the statistics "
            "of an ExampleInspector or a StatisticsGen."
        )
    return found


def baseline_observations(scan: Scan, baseline: Mapping[str, Any]) -> Iterator[Observation]:
    """A split is compared with its namesake, or else with the baseline's training split."""
    features = features_across(scan)
    fallback = baseline[training_split(baseline) or next(iter(baseline))]
    for name, split in scan.splits.items():
        dataset = baseline.get(name, fallback)
        if not dataset.num_examples or not split.examples:
            continue
        before = {tuple(old.path.step) or (old.name,): old for old in dataset.features}
        changes = []
        for feature in features:
            old = before.pop(path_of(feature.name, feature.sequence), None)
            changes.append((feature.name, _change(feature, name, old, dataset.num_examples)))
        for path, old in before.items():
            if old.type in _KINDS and _common(old).num_non_missing:
                changes.append((path[-1], _presence(old, dataset.num_examples, 0, split.examples)))
        for changed, change in changes:
            if change:
                detail = f"{quoted_list([changed])} {change.text}."
                yield Observation(
                    _CODE, change.severity, name, changed, change.hits, detail, _ADVICE
                )


def _common(old: Any) -> Any:
    return getattr(old, old.WhichOneof("stats") or "num_stats").common_stats


def _change(feature: FeatureAcrossSplits, split: str, old: Any, old_records: int) -> _Change | None:
    new = feature.splits[split]
    if old is None or not _common(old).num_non_missing:
        return _Change("is new since the baseline", new.present, "info") if new.kind else None
    if new.kind and new.kind != _KINDS.get(old.type):
        text = f"holds {new.kind} values, against {_KINDS.get(old.type)} values in the baseline"
        return _Change(text, new.kinds[new.kind])
    lacking = combined((new.absent, new.no_kind))
    if change := _presence(old, old_records, new.present.count, lacking) or _emptied(old, new):
        return change
    recipe = feature.scan.plan.recipe
    unique = feature.named_like_an_id or feature.name in recipe.options.key_features
    if unique or feature.is_media or feature.name in recipe.text:
        return None
    sizes = _common(old).num_non_missing, new.present.count
    if (numbers := new.main_numbers) and numbers.count:
        change = _moved_numbers(old.num_stats, numbers, sizes)
    elif (strings := new.main_strings) and not strings.not_utf8:
        change = _moved_categories(old.string_stats, strings.values, sizes)
    return change._replace(severity="info") if change and feature.named_like_a_time else change


def _presence(old: Any, old_records: int, present: int, lacking: RecordHits) -> _Change | None:
    sizes = old_records, present + lacking.count
    shares = _common(old).num_non_missing / sizes[0], present / sizes[1]
    gone = not present and shares[0] == 1
    if not gone and not Distance(abs(shares[0] - shares[1]), chance_of_a_gap(sizes)).is_drift:
        return None
    now, then = share_text(shares[1], 1), share_text(shares[0], 1)
    text = f"is in {now} of the records, against {then} in the baseline"
    return _Change(text, lacking if shares[1] < shares[0] else RecordHits(present))


def _emptied(old: Any, new: FeatureProfile) -> _Change | None:
    """CsvExampleGen writes an empty cell as an empty list, which TFDV counts as present."""
    common = _common(old)
    if new.sequence or new.shape.is_list or common.max_num_values > 1 or not new.present:
        return None
    sizes = common.num_non_missing, new.present.count
    shares = 1 - common.tot_num_values / sizes[0], new.empty.count / sizes[1]
    if not Distance(abs(shares[0] - shares[1]), chance_of_a_gap(sizes)).is_drift:
        return None
    now, then = share_text(shares[1], 1), share_text(shares[0], 1)
    text = f"is empty in {now} of the records, against {then} in the baseline"
    return _Change(text, new.empty if shares[1] > shares[0] else RecordHits(sizes[1]))


def _moved_numbers(old: Any, new: NumberProfile, sizes: tuple[int, int]) -> _Change | None:
    """Kolmogorov and Smirnov's distance, at the only places where the baseline is known."""
    gap = 0.0
    points = new.points()
    for histogram in old.histograms:
        edges = np.array([bucket.high_value for bucket in histogram.buckets])
        counts = np.array([bucket.sample_count for bucket in histogram.buckets])
        if histogram.type == histogram.QUANTILES:
            counts = np.ones(len(edges))
        if not counts.sum() > 0 or not np.isfinite(edges).all():
            continue
        edges = np.append(histogram.buckets[0].low_value, edges)
        shares = np.append(0, np.cumsum(counts)) / counts.sum()
        # Values equal to an edge may lie on either side of it.
        least = points.count_below(edges) / points.total
        most = points.count_below(edges, inclusive=True) / points.total
        gap = max(gap, float(np.maximum(least - shares, shares - most).max()))
    present = sizes[1]
    sizes = min(sizes[0], old.common_stats.tot_num_values), min(present, new.count)
    if not Distance(gap, chance_of_a_gap(sizes)).is_drift:
        return None
    text = (
        f"has mean {number_text(new.mean)} and deviation {number_text(new.deviation)}, against "
        f"{number_text(old.mean)} and {number_text(old.std_dev)} in the baseline "
        f"(distance {gap:.2f})"
    )
    far = new.highest if new.mean > old.mean else new.lowest
    return _Change(text, RecordHits(present, far.records.ids if far else []))


def _moved_categories(old: Any, new: ValueCounter, sizes: tuple[int, int]) -> _Change | None:
    known = {bucket.label: bucket.sample_count for bucket in old.rank_histogram.buckets}
    total = old.common_stats.tot_num_values
    if not known or not total or not new.total:
        return None
    top = {row.value.decode(errors="replace"): row for row in new.top(_COMPARED_CATEGORIES)}
    # Rare values are left to the remainder, or identifiers would all seem to differ.
    values = sorted(
        {value for value in list(known)[:_COMPARED_CATEGORIES] if known[value] >= _MIN_EACH}
        | {value for value, row in top.items() if row.times >= _MIN_EACH}
    )
    counts = new.counts_of([value.encode() for value in values]) if values else []
    then = {value: known.get(value, 0) / total for value in values}
    now = {value: count / new.total for value, count in zip(values, counts, strict=True)}
    distance = category_distance(then, now, sizes)
    if not distance.is_drift:
        return None
    value = max(values, key=lambda value: (now[value] > then[value], abs(now[value] - then[value])))
    text = (
        f"is {quoted_list([value])} in {share_text(now[value], 1)} of its values, against "
        f"{share_text(then[value], 1)} in the baseline (distance {distance.value:.2f})"
    )
    return _Change(text, RecordHits(sizes[1], [top[value].first_id] if value in top else []))
