"""What the checks of the label need: its order, and a sample of the features beside it."""

from __future__ import annotations

import numpy as np

from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.label_sample import LabelSample, SampleKey
from tfx_inspect.profile.one_hot import hot_places
from tfx_inspect.profile.table import places_of, table_of
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import counting_up
from tfx_inspect.sketches.adjacent import Adjacency
from tfx_inspect.sketches.sample import mixed

# The sample has this many values in all, within these bounds on its records.
_CELLS, _FEWEST, _MOST = 1_000_000, 500, 4000


class LabelProfile:
    """A label with several values counts by its first, unless it is one-hot."""

    def __init__(self, label: str, config: ScanConfig) -> None:
        self._label, self._config = label, config
        self.order = Adjacency()
        self.sample = LabelSample(min(_MOST, max(_FEWEST, _CELLS // max(config.features, 1))))

    def add(self, batch: Batch) -> None:
        if (labels := self._labels(batch)) is None:
            return
        rows = np.flatnonzero(np.isfinite(labels))
        labels = labels[rows]
        self.order.add(labels, batch.ids[rows])
        positions = batch.ids if batch.positions is None else batch.positions
        keys = mixed(positions[rows].view(np.uint64))
        if len(wanted := self.sample.wanted(labels, keys)):
            encoded, rows = self._config.encoded, rows[wanted]
            table = table_of(batch, rows, self._config.tabled, lambda name: name not in encoded)
            columns: dict[SampleKey, np.ndarray] = dict(zip(table.keys, table.values, strict=True))
            for name, length in self._config.packed.items():
                if (name, False) in columns:
                    lines = places_of(batch, rows, name, length)
                    columns |= {(name, False, place): line for place, line in enumerate(lines)}
            self.sample.add(labels[wanted], keys[wanted], batch.ids[rows], columns)

    def seal(self) -> None:
        self.order.values.seal()

    def merge(self, other: LabelProfile) -> None:
        self.order.merge(other.order)
        self.sample.merge(other.sample)

    def _labels(self, batch: Batch) -> np.ndarray | None:
        """A number for each record, or NaN."""
        if self._config.one_hot:
            labels = np.full(len(batch), np.nan)
            for column in batch.columns_for((self._label, False)):
                if column.kind in ("int", "float"):
                    places = hot_places(column)
                    labels[places.rows] = places.values
            return labels
        only = batch.project([self._label])
        table = table_of(only, counting_up(len(batch)), None, lambda name: True)
        return table.values[0] if (self._label, False) in table.keys else None
