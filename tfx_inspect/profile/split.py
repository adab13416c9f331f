"""The accumulator of an inspection: all that is gathered about one split."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.features import FLUSH_BYTES, FeatureProfiles
from tfx_inspect.profile.groups import GroupProfiles
from tfx_inspect.profile.late import LateRecords
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.profile.spec import SpecProfile
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.sketches.fingerprints import (
    Fingerprints,
    entry_hashes,
    payload_hashes,
    step_hashes,
)
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sketches.stratified import new_sample
from tfx_inspect.util.limits import MAX_FEATURES


class SplitProfile(FeatureProfiles):
    """The statistics of a split, or of any stretch of one."""

    def __init__(self, config: ScanConfig) -> None:
        super().__init__(config)
        options = config.options
        self.sample = new_sample(options.sample_size, options.seed, options.stratify)
        self.opaque = RecordHits()
        self.other_names: set[str] = set()  # Features that were not asked for.
        self.spec = [SpecProfile(expected) for expected in options.spec]
        self.fingerprints = Fingerprints()
        self.compared = {name: Fingerprints() for name in config.compared}
        self.late = LateRecords(config.known_sizes)
        self.groups = None if options.by is None else GroupProfiles(config, options.by)
        self.stream_bytes = 0
        self._native = kernels.is_native()

    @property
    def records(self) -> int:
        return self.examples.count + self.opaque.count

    def add(self, batch: Batch) -> None:
        self.sample.add(batch)
        self.stream_bytes += int(batch.sizes.sum())
        if self.groups:
            self.groups.add(batch)
        if batch.opaque:
            self.opaque.merge(RecordHits.of(batch.ids, distinct=True))
            self.fingerprints.add(payload_hashes(batch), batch.ids)
            return
        super().add(batch)
        self.late.add(batch)
        for expected in self.spec:
            expected.add(batch)
        if self.waiting_bytes >= FLUSH_BYTES:
            self.flush()

    def seal(self) -> None:
        super().seal()
        if self.groups:
            self.groups.seal()

    def merge(self, other: Any) -> None:
        if self._native != other._native:
            raise InspectError(
                "Some workers have tfx-inspect's C extension and some do not, so their results "
                "cannot be merged. Install the same build on all of them."
            )
        super().merge(other)
        for name, fingerprints in other.compared.items():
            self.compared[name].merge(fingerprints)
        for mine, theirs in zip(self.spec, other.spec, strict=True):
            mine.merge(theirs)
        if self.groups:
            self.groups.merge(other.groups)
        self.sample.merge(other.sample)
        self.late.merge(other.late)
        self.opaque.merge(other.opaque)
        self.fingerprints.merge(other.fingerprints)
        self.other_names |= other.other_names
        self.stream_bytes += other.stream_bytes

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
        for name in batch.steps:
            rows, hashes = step_hashes(batch, name)
            content[rows] += hashes
        self.fingerprints.add(content, batch.ids)
        for name, hashes in compared.items():
            self.compared[name].add(hashes[hashes != 0], batch.ids[hashes != 0])

    def _add_column(self, column: Column, ids: np.ndarray) -> np.ndarray | None:
        if self.config.options.wants(column.name):
            return super()._add_column(column, ids)
        if len(self.other_names) < MAX_FEATURES:
            self.other_names.add(column.name)
        values = column.values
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


def shapes_of(splits: Iterable[SplitProfile]) -> Shapes:
    """The shape of each feature, in all the splits together."""
    shapes = Shapes()
    for split in splits:
        features = {key: feature.shape for key, feature in split.features.items()}
        shapes.merge(Shapes(split.examples.count, features))
    return shapes
