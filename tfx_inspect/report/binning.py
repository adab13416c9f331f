"""Puts the values of a batch into the bins of a report's charts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.kinds.charts import NO_BIN, bin_of_each
from tfx_inspect.model.report import Feature
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Measured


def measuring_kind(feature: Feature, kinds: Mapping[str, FeatureKind]) -> FeatureKind | None:
    """The feature's kind, if its chart is of that kind's own measure."""
    kind = kinds.get(feature.name)
    return kind if kind and kind.role == feature.role and kind.measure else None


def is_of_strings(feature: Feature) -> bool:
    """Whether strings are its commonest kind, in the splits that its chart covers."""
    return any(
        stats.lengths for stats in feature.splits.values() if stats.bars or not feature.chart
    )


def bar_counts(batch: Batch, feature: Feature, kinds: Mapping[str, FeatureKind]) -> np.ndarray:
    """The count below the range of the feature's chart, in each bin, and above the range."""
    chart = feature.chart
    assert chart is not None
    counts = np.zeros((len(chart.categories) or len(chart.edges) - 1) + 3, np.int64)
    for measured in _charted(batch, feature, chart.measure, kinds):
        counts += np.bincount(bin_of_each(measured.values, chart) - NO_BIN, minlength=len(counts))
    return counts[1:]


def _charted(
    batch: Batch, feature: Feature, measure: str, kinds: Mapping[str, FeatureKind]
) -> Iterator[Measured]:
    if kind := measuring_kind(feature, kinds):
        yield kind.measured(feature.name, batch)
        return
    for column in batch.columns_for((feature.name, feature.sequence)):
        if column.kind and (column.kind == "bytes") == is_of_strings(feature):
            yield column.measured(measure)
