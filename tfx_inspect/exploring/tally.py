"""The figures of a column header, for the records that match a query."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.report.binning import bar_counts
from tfx_inspect.results.report import Feature
from tfx_inspect.roles.base import FeatureRole


class HeaderTally:
    """Exact counts in the bins of the report's own charts, so that the bars stay in place."""

    def __init__(self, features: Sequence[Feature], roles: Mapping[str, FeatureRole]) -> None:
        self._features, self._roles = features, roles
        self._bars: dict[int, np.ndarray] = {}
        # For each feature: the records with no value, the values that are NaN, and all values.
        self._gaps = np.zeros((len(features), 3), np.int64)

    def add(self, batch: Batch) -> None:
        for position, feature in enumerate(() if batch.opaque else self._features):
            key = feature.name, feature.sequence
            columns, filled = [c for c in batch.columns_for(key) if c.kind], batch.has_values(key)
            nan = sum(np.count_nonzero(np.isnan(c.values)) for c in columns if c.kind == "float")
            values = sum(len(column.values) for column in columns)
            self._gaps[position] += len(batch) - np.count_nonzero(filled), nan, values
            if feature.chart and columns:
                counts = bar_counts(batch, feature, self._roles)
                self._bars[position] = self._bars.get(position, 0) + counts

    def figures(self) -> dict[str, Any]:
        """As the page reads them: lists with an item for each feature."""
        bars: list[Any] = [
            self._bars[at].tolist() if at in self._bars else [] for at in range(len(self._gaps))
        ]
        return {"bars": bars, "gaps": self._gaps.tolist()}
