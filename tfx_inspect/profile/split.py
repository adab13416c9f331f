"""The accumulator of an inspection: all that is gathered about one split."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tfx_inspect.engine.passes import Accumulator
from tfx_inspect.errors import InspectError
from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.feature import FeatureProfile, class_counter
from tfx_inspect.profile.late import LateRecords
from tfx_inspect.profile.shapes import FeatureKey, Shapes
from tfx_inspect.profile.spec import SpecProfile
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import Example
from tfx_inspect.sketches.fingerprints import (
    Fingerprints,
    entry_hashes,
    payload_hashes,
    step_hashes,
)
from tfx_inspect.sketches.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.sketches.sample import Sample
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

_FLUSH_BYTES = 48 << 20


class KindAccumulator(Accumulator):
    """What a feature kind gathers about one feature, besides its `FeatureProfile`."""

    def add_sampled(self, record_id: int, example: Example) -> None:
        """Takes each record that a report shows, after the pass, for work too slow to do on all."""


class SplitProfile(Accumulator):
    """The statistics of a split, or of any stretch of one."""

    def __init__(self, config: ScanConfig) -> None:
        options = config.options
        self.config = config
        self.sample = Sample(options.sample_size, options.seed)
        self.examples, self.opaque = RecordHits(), RecordHits()
        self.features: dict[FeatureKey, FeatureProfile] = {}
        self.other_names: set[str] = set()  # Features that were not asked for.
        self.accumulators = {
            name: accumulator
            for name, kind in config.kinds.items()
            if options.wants(name) and (accumulator := kind.accumulator(name, config))
        }
        self.spec = [SpecProfile(expected) for expected in options.spec]
        self.fingerprints = Fingerprints()
        self.compared = {name: Fingerprints() for name in config.compared}
        self.late = LateRecords(config.known_sizes)
        self.stream_bytes = 0
        self._native = kernels.is_native()
        self._waiting_bytes = 0

    @property
    def records(self) -> int:
        return self.examples.count + self.opaque.count

    def add(self, batch: Batch) -> None:
        self.sample.add(batch)
        self.stream_bytes += int(batch.sizes.sum())
        here = RecordHits.of(batch.ids, distinct=True)
        if batch.opaque:
            self.opaque.merge(here)
            self.fingerprints.add(payload_hashes(batch), batch.ids)
            return
        self._add_columns(batch)
        self._add_absences(batch, here)
        self.examples.merge(here)
        self.late.add(batch)
        for accumulator in self.accumulators.values():
            accumulator.add(batch)
        for expected in self.spec:
            expected.add(batch)
        if self._waiting_bytes >= _FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        self._waiting_bytes = 0
        for feature in self.features.values():
            feature.flush()
        for accumulator in self.accumulators.values():
            accumulator.flush()

    def seal(self) -> None:
        for feature in self.features.values():
            feature.seal()
        for accumulator in self.accumulators.values():
            accumulator.seal()

    def merge(self, other: SplitProfile) -> None:
        if self._native != other._native:
            raise InspectError(
                "Some workers have tfx-inspect's C extension and some do not, so their results "
                "cannot be merged. Install the same build on all of them."
            )
        for key in self.features.keys() - other.features.keys():
            self.features[key].absent.merge(other.examples)
        for key, feature in other.features.items():
            self._feature(key).merge(feature)
        for name, accumulator in other.accumulators.items():
            self.accumulators[name].merge(accumulator)
        for name, fingerprints in other.compared.items():
            self.compared[name].merge(fingerprints)
        for mine, theirs in zip(self.spec, other.spec, strict=True):
            mine.merge(theirs)
        self.sample.merge(other.sample)
        self.late.merge(other.late)
        self.examples.merge(other.examples)
        self.opaque.merge(other.opaque)
        self.fingerprints.merge(other.fingerprints)
        self.other_names |= other.other_names
        self.stream_bytes += other.stream_bytes

    def _feature(self, key: FeatureKey) -> FeatureProfile:
        if key not in self.features:
            if len(self.features) == MAX_FEATURES:
                raise too_many_features()
            name, sequence = key
            feature = self.features[key] = FeatureProfile(name, sequence, self.config.capacity)
            feature.absent.merge(self.examples)
            if name == self.config.label:
                feature.classes = class_counter()
        return self.features[key]

    def _add_columns(self, batch: Batch) -> None:
        # A sum does not depend on the order of keys, so equal content gives an equal hash.
        content = np.zeros(len(batch), np.uint64)
        compared = {name: np.zeros(len(batch), np.uint64) for name in self.compared}
        for column in batch.columns:
            value_hashes = self._add_column(column, batch.ids)
            rows, hashes = entry_hashes(column, value_hashes)
            content[slice(None) if len(rows) == len(batch) else rows] += hashes
            if column.name in compared and column.kind is not None:
                filled = self._worth_comparing(column, len(batch))[rows]
                compared[column.name][rows[filled]] += hashes[filled]
        for name, steps in batch.steps.items():
            rows, hashes = step_hashes(batch, name)
            content[rows] += hashes
            if self.config.options.wants(name):
                columns = [column for column in batch.columns_named(name) if column.sequence]
                self._feature((name, True)).add_steps(steps, columns, batch.ids)
        self.fingerprints.add(content, batch.ids)
        for name, hashes in compared.items():
            self.compared[name].add(hashes[hashes != 0], batch.ids[hashes != 0])

    def _add_column(self, column: Column, ids: np.ndarray) -> np.ndarray | None:
        values = column.values
        if self.config.options.wants(column.name):
            is_bytes = column.kind == "bytes"
            self._waiting_bytes += (
                len(values.data) + 32 * len(values) if is_bytes else values.nbytes
            )
            return self._feature((column.name, column.sequence)).add(column, ids)
        if len(self.other_names) < MAX_FEATURES:
            self.other_names.add(column.name)
        return kernels.hash_runs(values.data, values.offsets) if column.kind == "bytes" else None

    def _worth_comparing(self, column: Column, records: int) -> np.ndarray:
        """For each record, whether it holds a value that says which record it is."""
        sizes = column.lengths
        if column.kind == "bytes":
            sizes = np.diff(column.values.offsets[column.offsets])
        elif column.kind == "float" and column.single:
            sizes = np.isfinite(column.values)
        is_key = column.name in self.config.options.key_features
        least = 1 if is_key else self.config.kinds[column.name].identity_bytes
        return np.bincount(column.rows, sizes, records) >= least

    def _add_absences(self, batch: Batch, here: RecordHits) -> None:
        for (name, sequence), feature in self.features.items():
            rows = [c.rows for c in batch.columns_named(name) if not c.sequence and not sequence]
            if sequence and name in batch.steps:
                rows = [batch.steps[name].rows]
            lacking = len(batch) - sum(map(len, rows))
            if not lacking:
                continue
            if not rows or len(feature.absent.ids) == MAX_HIT_IDS:
                feature.absent.merge(RecordHits(lacking, [] if rows else here.ids))
            else:
                absent = np.ones(len(batch), bool)
                absent[np.concatenate(rows)] = False
                feature.absent.add(batch.ids[absent])


def shapes_of(splits: Iterable[SplitProfile]) -> Shapes:
    """The shape of each feature, in all the splits together."""
    shapes = Shapes()
    for split in splits:
        features = {key: feature.shape for key, feature in split.features.items()}
        shapes.merge(Shapes(split.examples.count, features))
    return shapes
