"""A span from TFDV's statistics, whether ours or StatisticsGen's."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from tfx_inspect.checks.common.distributions import (
    Distribution,
    KnownShares,
    ListedCategories,
    Numbers,
    number_label,
    pooled_moments,
)
from tfx_inspect.report.features import stored_kind
from tfx_inspect.report.from_statistics import KINDS
from tfx_inspect.roles.charts import category_text
from tfx_inspect.sources.statistics import SEQUENCE, features_by_path, is_redacted, read_statistics
from tfx_inspect.spans.span import Key, Span, Summary, summary


def span_of_statistics(uri: str, without: Collection[str]) -> Span:
    """It leaves out the splits `without`, unless it has no others."""
    every = read_statistics(uri, "baseline")
    datasets = {name: each for name, each in every.items() if name not in without} or every
    protos: dict[Key, list[Any]] = defaultdict(list)
    for dataset in datasets.values():
        for path, proto in features_by_path(dataset).items():
            if proto.type in KINDS and _common(proto).num_non_missing:
                sequence = path[0] == SEQUENCE
                protos[".".join(path[sequence:]), sequence].append(proto)
    counts = {name: dataset.num_examples for name, dataset in datasets.items()}
    features = {key: _summary(own, sum(counts.values()), key[1]) for key, own in protos.items()}
    return Span(uri, uri, counts, features)


def _common(proto: Any) -> Any:
    return getattr(proto, proto.WhichOneof("stats") or "num_stats").common_stats


def _summary(protos: Sequence[Any], records: int, sequence: bool) -> Summary:
    """One feature, from its statistics in each split."""
    commons = [_common(proto) for proto in protos]
    present, values = (
        sum(each.num_non_missing for each in commons),
        sum(each.tot_num_values for each in commons),
    )
    # TFDV counts an empty list as present. Among single values the totals give it away.
    is_single = not sequence and all(each.max_num_values <= 1 for each in commons)
    lists = [each for each in map(_ranked, protos) if each[0]]
    numbers = _pooled_numbers(protos)
    pooled = Distribution(
        records,
        records - present,
        present - values if is_single else None,
        values,
        sum(map(_nan, protos)),
        {"values": numbers} if numbers else {},
        ListedCategories(lists, values) if lists else None,
    )
    kinds: Any = {KINDS[proto.type] for proto in protos if _common(proto).tot_num_values}
    zeros = sum(proto.num_stats.num_zeros for proto in protos) if numbers else None
    return summary(stored_kind(kinds), pooled, zeros, any(map(is_redacted, protos)))


def _nan(proto: Any) -> int:
    return max((histogram.num_nan for histogram in proto.num_stats.histograms), default=0)


def _ranked(proto: Any) -> tuple[Counter[str], bool]:
    """The commonest values as a report prints them, and whether they are all."""
    counts = Counter[str]()
    for bucket in proto.string_stats.rank_histogram.buckets:
        label = number_label(bucket.label, KINDS[proto.type] == "float")
        counts[category_text(label.encode())] += bucket.sample_count
    return counts, counts.total() >= _common(proto).tot_num_values


def _pooled_numbers(protos: Sequence[Any]) -> Numbers | None:
    splits = [
        (Numbers(known, stats.mean, stats.std_dev), stats.common_stats.tot_num_values - _nan(proto))
        for proto in protos
        if (known := _known_shares((stats := proto.num_stats).histograms))
    ]
    if not splits:
        return None
    weights = [max(count, 1) for _, count in splits]
    edges = np.unique(np.concatenate([each.known.values for each, _ in splits]))
    least, most = np.average([each.shares_up_to(edges) for each, _ in splits], 0, weights)
    moments = pooled_moments([(each.mean, each.deviation) for each, _ in splits], weights)
    # The most that lies up to one edge is what may lie just below the next.
    shares = np.concatenate((least, [0], most[:-1]))
    return Numbers(KnownShares(np.concatenate((edges, edges)), shares), *moments)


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
