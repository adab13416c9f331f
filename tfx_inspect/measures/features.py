"""The profile of every feature in some records: those of a split, or of a group."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.first_look.shapes import FeatureKey, Shapes
from tfx_inspect.measures.config import Extra, ScanConfig
from tfx_inspect.passes.driver import Accumulator
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.column_table import BYTES
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.statistics.table import StatisticsTable

FLUSH_BYTES = 48 << 20


class FeatureProfiles(Accumulator):
    """The measures of each feature that was asked for, and what its role gathers."""

    def __init__(self, config: ScanConfig) -> None:
        self.config = config
        self.examples = RecordHits()
        self.measures = StatisticsTable(config.capacity)
        self.accumulators = {
            name: accumulator
            for name, role in config.roles.items()
            if Extra.ROLES in config.extras and config.options.wants(name)
            if (accumulator := role.accumulator(name, config.effort(name)))
        }
        for sketch in (s for each in self.accumulators.values() for s in each.likenesses()):
            sketch.is_bounded = not config.exact
        self.waiting_bytes = 0  # In the batches that `flush` would free.

    @property
    def features(self) -> Mapping[FeatureKey, FeatureProfile]:
        """Each profile is made when it is asked for. To go through them all, use `measures`."""
        return _Profiles(self)

    def profile(self, key: FeatureKey) -> FeatureProfile:
        """That of any feature, even one that these records lack."""
        return FeatureProfile(key, self.measures)

    def shapes(self) -> Shapes:
        shapes = self.measures.shapes(slice(1, None))
        return Shapes(self.examples.count, dict(zip(self.measures.rows, shapes, strict=True)))

    def add(self, batch: Batch) -> None:
        """Takes a batch of Examples."""
        wanted = self.wanted(batch)
        self.measures.add(wanted)
        table = wanted.table
        widths = np.where(table.kinds == BYTES, 32, np.where(table.letters == b"f", 4, 8))
        self.waiting_bytes += int(table.sizes @ widths)
        self.waiting_bytes += sum(len(each.data) for each in table.values[table.kinds == BYTES])
        self.examples.merge(RecordHits.of(batch.ids, distinct=True))
        for accumulator in self.accumulators.values():
            accumulator.add(batch)

    def wanted(self, batch: Batch) -> Batch:
        """The batch with only the features that were asked for."""
        options = self.config.options
        if options.features is None:
            return batch
        return batch.project({*filter(options.wants, (*batch.table.names, *batch.steps))})

    def flush(self) -> None:
        self.waiting_bytes = 0
        self.measures.flush()
        for accumulator in self.accumulators.values():
            accumulator.flush()

    def seal(self) -> None:
        self.measures.seal()
        for accumulator in self.accumulators.values():
            accumulator.latest = None
            accumulator.seal()

    def merge(self, other: FeatureProfiles) -> None:
        self.measures.merge(other.measures)
        for name, accumulator in other.accumulators.items():
            self.accumulators[name].merge(accumulator)
        self.examples.merge(other.examples)


class _Profiles(Mapping[FeatureKey, FeatureProfile]):
    def __init__(self, owner: FeatureProfiles) -> None:
        self._owner, self._keys = owner, owner.measures.rows

    def __getitem__(self, key: FeatureKey) -> FeatureProfile:
        if key not in self._keys:
            raise KeyError(key)
        return self._owner.profile(key)

    def __iter__(self) -> Iterator[FeatureKey]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
