"""Puts the values of a batch into the bins of a report's charts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Measured
from tfx_inspect.results.report import Feature
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.charts import NO_BIN, bin_of_each


def measuring_role(feature: Feature, roles: Mapping[str, FeatureRole]) -> FeatureRole | None:
    """The feature's role, if its chart is of that role's own measure."""
    role = roles.get(feature.name)
    return role if role and role.name == feature.role and role.measure else None


def is_of_strings(feature: Feature) -> bool:
    """Whether strings are its commonest kind, in the splits that its chart covers."""
    return any(
        stats.lengths for stats in feature.splits.values() if stats.bars or not feature.chart
    )


def bar_counts(batch: Batch, feature: Feature, roles: Mapping[str, FeatureRole]) -> np.ndarray:
    """The count below the range of the feature's chart, in each bin, and above the range."""
    chart = feature.chart
    assert chart is not None
    counts = np.zeros((len(chart.categories) or len(chart.edges) - 1) + 3, np.int64)
    for measured in _charted(batch, feature, chart.measure, roles):
        counts += np.bincount(bin_of_each(measured.values, chart) - NO_BIN, minlength=len(counts))
    return counts[1:]


def _charted(
    batch: Batch, feature: Feature, measure: str, roles: Mapping[str, FeatureRole]
) -> Iterator[Measured]:
    if role := measuring_role(feature, roles):
        yield role.measured(feature.name, batch)
        return
    for column in batch.columns_for((feature.name, feature.sequence)):
        if column.kind and (column.kind == "bytes") == is_of_strings(feature):
            yield column.measured(measure)
