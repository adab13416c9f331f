"""What the checks of the label need: its order, and a sample of the features beside it."""

from __future__ import annotations

import numpy as np

from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.label_sample import LabelSample
from tfx_inspect.profile.table import table_of
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import counting_up
from tfx_inspect.sketches.adjacent import Adjacency
from tfx_inspect.sketches.sample import mixed

# The sample has this many values in all, within these bounds on its records.
_CELLS, _FEWEST, _MOST = 1_000_000, 500, 4000


class LabelProfile:
    """A label with several values counts by its first."""

    def __init__(self, label: str, config: ScanConfig) -> None:
        self._label, self._config = label, config
        self.order = Adjacency()
        self.sample = LabelSample(min(_MOST, max(_FEWEST, _CELLS // max(config.features, 1))))

    def add(self, batch: Batch) -> None:
        only = batch.project([self._label])
        table = table_of(only, counting_up(len(batch)), None, lambda name: True)
        if (self._label, False) not in table.keys:
            return
        rows = np.flatnonzero(np.isfinite(table.values[0]))
        labels = table.values[0][rows]
        self.order.add(labels, batch.ids[rows])
        positions = batch.ids if batch.positions is None else batch.positions
        keys = mixed(positions[rows].view(np.uint64))
        if len(wanted := self.sample.wanted(labels, keys)):
            encoded, rows = self._config.encoded, rows[wanted]
            table = table_of(batch, rows, self._config.tabled, lambda name: name not in encoded)
            columns = dict(zip(table.keys, table.values, strict=True))
            self.sample.add(labels[wanted], keys[wanted], batch.ids[rows], columns)

    def seal(self) -> None:
        self.order.values.seal()

    def merge(self, other: LabelProfile) -> None:
        self.order.merge(other.order)
        self.sample.merge(other.sample)
