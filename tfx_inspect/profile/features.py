"""The profile of every feature in some records: those of a split, or of a group."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from tfx_inspect.engine.passes import Accumulator
from tfx_inspect.profile.config import Extra, ScanConfig
from tfx_inspect.profile.feature import FeatureProfile, class_counter
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Measured
from tfx_inspect.records.example import Example
from tfx_inspect.sketches.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.sketches.likeness import Likenesses
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

FLUSH_BYTES = 48 << 20

# Columns, each with the hashes of its values if those are strings.
HashedColumns = list[tuple[Column, np.ndarray | None]]


class KindAccumulator(Accumulator):
    """What a feature kind gathers about one feature, besides its `FeatureProfile`."""

    latest: Measured | None = None  # The kind's measure in the latest batch, for the landmarks.

    def add_sampled(self, record_id: int, example: Example) -> None:
        """Takes each record that a report shows, after the pass, for work too slow to do on all."""

    def likenesses(self) -> list[Likenesses]:
        """A sketch for each way in which near-copies of the feature's values are looked for."""
        return []


class FeatureProfiles(Accumulator):
    """A profile of each feature that was asked for, and what its kind gathers."""

    def __init__(self, config: ScanConfig) -> None:
        self.config = config
        self.examples = RecordHits()
        self.features: dict[FeatureKey, FeatureProfile] = {}
        self.accumulators = {
            name: accumulator
            for name, kind in config.kinds.items()
            if Extra.KINDS in config.extras and config.options.wants(name)
            if (accumulator := kind.accumulator(name, config))
        }
        for sketch in (s for each in self.accumulators.values() for s in each.likenesses()):
            sketch.is_bounded = not config.exact
        self.waiting_bytes = 0  # In the batches that `flush` would free.

    def add(self, batch: Batch) -> None:
        self.add_examples(batch)

    def add_examples(self, batch: Batch) -> HashedColumns:
        """Takes a batch of Examples, and gives the columns that were asked for."""
        here = RecordHits.of(batch.ids, distinct=True)
        columns = self._add_columns(batch)
        for name, steps in batch.steps.items():
            if self.config.options.wants(name):
                own = batch.columns_for((name, True))
                self._feature((name, True)).add_steps(steps, own, batch.ids)
        self._add_absences(batch, here)
        self.examples.merge(here)
        for accumulator in self.accumulators.values():
            accumulator.add(batch)
        return columns

    def flush(self) -> None:
        self.waiting_bytes = 0
        for feature in self.features.values():
            feature.flush()
        for accumulator in self.accumulators.values():
            accumulator.flush()

    def seal(self) -> None:
        for feature in self.features.values():
            feature.seal()
        for accumulator in self.accumulators.values():
            accumulator.latest = None
            accumulator.seal()

    def merge(self, other: FeatureProfiles) -> None:
        for key in self.features.keys() - other.features.keys():
            self.features[key].absent.merge(other.examples)
        for key, feature in other.features.items():
            self._feature(key).merge(feature)
        for name, accumulator in other.accumulators.items():
            self.accumulators[name].merge(accumulator)
        self.examples.merge(other.examples)

    def _add_columns(self, batch: Batch) -> HashedColumns:
        wanted = (column for column in batch.columns if self.config.options.wants(column.name))
        return [(column, self._add_column(column, batch.ids)) for column in wanted]

    def _add_column(self, column: Column, ids: np.ndarray) -> np.ndarray | None:
        """For bytes, returns each value's hash."""
        values, is_bytes = column.values, column.kind == "bytes"
        self.waiting_bytes += len(values.data) + 32 * len(values) if is_bytes else values.nbytes
        return self._feature((column.name, column.sequence)).add(column, ids)

    def _feature(self, key: FeatureKey) -> FeatureProfile:
        if key not in self.features:
            if len(self.features) == MAX_FEATURES:
                raise too_many_features()
            name, sequence = key
            feature = self.features[key] = FeatureProfile(name, sequence, self.config.capacity)
            feature.absent.merge(self.examples)
            if name == self.config.label:
                feature.classes, feature.one_hot = class_counter(), self.config.one_hot
        return self.features[key]

    def _add_absences(self, batch: Batch, here: RecordHits) -> None:
        rows_of: dict[FeatureKey, list[np.ndarray]] = defaultdict(list)
        for column in batch.columns:
            if not column.sequence:
                rows_of[column.name, False].append(column.rows)
        rows_of |= {(name, True): [steps.rows] for name, steps in batch.steps.items()}
        for key, feature in self.features.items():
            rows = rows_of.get(key, ())
            if not (lacking := here.count - sum(map(len, rows))):
                continue
            if not rows or len(feature.absent.ids) == MAX_HIT_IDS:
                feature.absent.merge(RecordHits(lacking, [] if rows else here.ids))
            else:
                absent = np.ones(len(batch), bool)
                absent[rows[0] if len(rows) == 1 else np.concatenate(rows)] = False
                firsts = batch.ids[absent.nonzero()[0][:MAX_HIT_IDS]].tolist()
                feature.absent.merge(RecordHits(lacking, firsts))
