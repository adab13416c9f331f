"""A split's profile in TFDV's format, with TFDV's definitions."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from tensorflow_metadata.proto.v0 import statistics_pb2

from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.accumulators.quantiles import Points
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.split import SplitProfile
from tfx_inspect.sources.statistics import SEQUENCE
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.statistics.strings import StringProfile

_BUCKETS = 10
_TOP_VALUES = 20
_RANKED_VALUES = 1000
_LARGEST_DOMAIN = 100  # SchemaGen takes up to this many ranked values for a closed set.

_Feature: Any = statistics_pb2.FeatureNameStatistics
_Histogram: Any = statistics_pb2.Histogram
TYPES = {"int": _Feature.INT, "float": _Feature.FLOAT, "bytes": _Feature.STRING}


def path_of(name: str, sequence: bool) -> tuple[str, ...]:
    return (SEQUENCE, name) if sequence else (name,)


def statistics_of(
    split: SplitProfile, with_lists: bool = True, categorical: Collection[FeatureKey] = ()
) -> Any:
    """A DatasetFeatureStatisticsList. A feature of mixed kinds has its commonest one's values.

    Integers that a schema calls `categorical` are counted as strings are.
    """
    result = statistics_pb2.DatasetFeatureStatisticsList()
    records = split.examples.count
    dataset = result.datasets.add(num_examples=split.records)
    keys = sorted(key for key in split.features if with_lists or not key[1])
    if any(sequence for _, sequence in keys):
        parent = dataset.features.add(type=_Feature.STRUCT)
        parent.path.step.append(SEQUENCE)
        once = NumberProfile()
        once.add_repeated(1, records)
        _fill_counts(parent.struct_stats.common_stats, once, records)
    for key in keys:
        _fill_feature(dataset.features.add(), split.features[key], records, key in categorical)
    return result


def _fill_feature(proto: Any, feature: FeatureProfile, records: int, is_categorical: bool) -> None:
    proto.path.step.extend(path_of(feature.name, feature.sequence))
    proto.type = TYPES[feature.kind or "bytes"]
    is_categorical &= feature.kind == "int"
    stats = (
        proto.string_stats if is_categorical or proto.type == _Feature.STRING else proto.num_stats
    )
    if feature.sequence:
        _fill_sequence_counts(proto, stats.common_stats, feature, records)
    else:
        _fill_counts(stats.common_stats, feature.counts(), records)
    if numbers := feature.main_numbers:
        (_fill_categories if is_categorical else _fill_numbers)(stats, numbers)
    if strings := feature.main_strings:
        _fill_strings(stats, strings)
        if not strings.values.exact:
            proto.custom_stats.add(name="approximate", str="unique, top_values, rank_histogram")


def _fill_level(proto: Any, lengths: NumberProfile, possible: int) -> None:
    proto.num_non_missing, proto.num_missing = lengths.count, possible - lengths.count
    proto.min_num_values, proto.max_num_values = int(lengths.minimum), int(lengths.maximum)
    proto.tot_num_values = _total(lengths)


def _fill_counts(common: Any, lengths: NumberProfile, records: int) -> None:
    _fill_level(common, lengths, records)
    if lengths.count:
        common.avg_num_values = lengths.mean
        _fill_quantiles(common.num_values_histogram, lengths)


def _fill_sequence_counts(proto: Any, common: Any, feature: FeatureProfile, records: int) -> None:
    steps, lengths = feature.steps or NumberProfile(), feature.counts()
    _fill_counts(common, feature.totals or NumberProfile(), records)
    _fill_level(common.presence_and_valency_stats.add(), steps, records)
    _fill_level(common.presence_and_valency_stats.add(), lengths, _total(steps))
    if feature.kind is None:
        return
    name = "level_2_value_list_length_"
    _fill_quantiles(proto.custom_stats.add(name=name + "quantiles").histogram, lengths)
    _fill_equal_widths(proto.custom_stats.add(name=name + "standard").histogram, lengths)


def _fill_numbers(stats: Any, numbers: NumberProfile) -> None:
    if not numbers.count + numbers.infinite + numbers.nan:
        return
    standard = stats.histograms.add(type=_Histogram.STANDARD, num_nan=numbers.nan)
    quantiles = stats.histograms.add(type=_Histogram.QUANTILES, num_nan=numbers.nan)
    if not numbers.count + numbers.infinite:
        return
    stats.mean = math.nan if numbers.infinite else numbers.mean
    stats.std_dev = 0 if numbers.infinite else numbers.deviation
    stats.num_zeros = numbers.zeros
    _fill_equal_widths(standard, numbers)
    edges = _fill_quantiles(quantiles, numbers)
    stats.min, stats.median, stats.max = edges[0], edges[_BUCKETS // 2], edges[-1]


def _fill_strings(stats: Any, strings: StringProfile) -> None:
    stats.avg_length = strings.lengths.mean
    stats.invalid_utf8_count = strings.not_utf8
    stats.unique = strings.values.distinct
    ranked = [
        (row.value.decode(errors="replace"), row.times)
        for row in strings.values.top(_RANKED_VALUES)
    ]
    _fill_ranks(stats, ranked, with_histogram=strings.values.exact or len(ranked) > _LARGEST_DOMAIN)


def _fill_categories(stats: Any, numbers: NumberProfile) -> None:
    if not numbers.count:
        return
    points = numbers.points()
    counted = sorted(
        zip(points.weights.tolist(), points.values.tolist(), strict=True), reverse=True
    )
    ranked = [(str(value), times) for times, value in counted]
    stats.unique = len(ranked)
    stats.avg_length = sum(len(value) * times for value, times in ranked) / numbers.count
    _fill_ranks(stats, ranked[:_RANKED_VALUES], with_histogram=True)


def _fill_ranks(stats: Any, ranked: Sequence[tuple[str, float]], with_histogram: bool) -> None:
    for value, times in ranked[:_TOP_VALUES]:
        stats.top_values.add(value=value, frequency=times)
    for rank, (value, times) in enumerate(ranked if with_histogram else ()):
        stats.rank_histogram.buckets.add(
            low_rank=rank, high_rank=rank, label=value, sample_count=times
        )


def _fill_equal_widths(histogram: Any, numbers: NumberProfile) -> None:
    buckets = []
    if numbers.negative_infinity:
        buckets.append((-math.inf, -math.inf, numbers.negative_infinity))
    if numbers.count:
        low, high = float(numbers.minimum), float(numbers.maximum)
        # Halved, so that the width between the largest doubles is finite.
        edges = np.linspace(low / 2, high / 2, (_BUCKETS if low < high else 1) + 1) * 2
        # A value on an edge goes in the lower bucket, as in TFDV.
        below = [0, *numbers.points().count_below(edges[1:-1], inclusive=True), numbers.count]
        buckets += zip(edges[:-1], edges[1:], np.diff(below).clip(0), strict=True)
    if numbers.positive_infinity:
        buckets.append((math.inf, math.inf, numbers.positive_infinity))
    for low, high, count in buckets:
        histogram.buckets.add(low_value=low, high_value=high, sample_count=count)


def _fill_quantiles(histogram: Any, numbers: NumberProfile) -> list[float]:
    """Returns the edges. Infinities count, as in TFDV."""
    values = [-math.inf] * bool(numbers.negative_infinity)
    weights = [float(numbers.negative_infinity)] * len(values)
    if numbers.count:  # A sketch may have dropped the extremes.
        finite = numbers.points()
        values = [*values, numbers.minimum, *finite.values.tolist(), numbers.maximum]
        weights = [*weights, 0, *finite.weights.tolist(), 0]
    if numbers.positive_infinity:
        values.append(math.inf)
        weights.append(numbers.positive_infinity)
    points = Points(np.array(values, np.float64), np.array(weights, np.float64))
    inner = points.at(np.arange(1, _BUCKETS) / _BUCKETS).tolist()
    edges = [float(values[0]), *inner, float(values[-1])]
    # A bucket counts the values up to its high edge. Buckets with the same one share the count.
    highs, which, repeats = np.unique(edges[1:], return_inverse=True, return_counts=True)
    counts = np.diff(points.count_below(highs, inclusive=True), prepend=0) / repeats
    histogram.type = _Histogram.QUANTILES
    for (low, high), count in zip(pairwise(edges), counts[which], strict=True):
        histogram.buckets.add(low_value=low, high_value=high, sample_count=count)
    return edges


def _total(lengths: NumberProfile) -> int:
    return round(lengths.mean * lengths.count)
