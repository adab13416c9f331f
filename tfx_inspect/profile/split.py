"""The summary of a split, or of any stretch of one."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.kinds.image.box_faults import check_boxes
from tfx_inspect.kinds.image.faults import FaultLog
from tfx_inspect.kinds.image.profile import ImageProfile
from tfx_inspect.kinds.text.profile import TextProfile
from tfx_inspect.profile.feature import FeatureProfile, class_counter
from tfx_inspect.profile.plan import ScanConfig
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.profile.spec import SpecProfile
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.fingerprints import Fingerprints, entry_hashes, payload_hashes
from tfx_inspect.sketches.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.sketches.sample import Sample
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

_FLUSH_BYTES = 48 << 20

# Short texts, such as "No comment", recur without any leak.
_MIN_COMPARED_BYTES = 20


@dataclass
class SplitProfile:
    """Add batches, seal, then merge the summaries of later stretches into earlier ones."""

    recipe: ScanConfig
    sample: Sample
    images: dict[str, ImageProfile]
    spec: list[SpecProfile]
    compared: dict[str, Fingerprints]
    logs: list[PartLog] = field(default_factory=list)
    examples: RecordHits = field(default_factory=RecordHits)
    opaque: RecordHits = field(default_factory=RecordHits)
    features: dict[FeatureKey, FeatureProfile] = field(default_factory=dict)
    other_names: set[str] = field(default_factory=set)  # Features that were not asked for.
    fingerprints: Fingerprints = field(default_factory=Fingerprints)
    box_faults: FaultLog = field(default_factory=FaultLog)
    stream_bytes: int = 0
    native: bool = field(default_factory=kernels.is_native)
    _waiting_bytes: int = 0

    @classmethod
    def empty(cls, recipe: ScanConfig) -> SplitProfile:
        options = recipe.options
        return cls(
            recipe,
            Sample(options.sample_size, options.seed),
            {
                name: ImageProfile(name, layout, recipe.annotations[name], options.deep)
                for name, layout in recipe.layouts.items()
                if layout.is_image and recipe.wants(name)
            },
            [SpecProfile(expected) for expected in options.spec],
            {name: Fingerprints() for name in recipe.compared},
        )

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
        for images in self.images.values():
            images.add(batch)
        if boxes := self.recipe.lone_boxes:
            check_boxes(batch, boxes, np.full((len(batch), 2), np.nan), self.box_faults)
        for expected in self.spec:
            expected.add(batch)
        if self._waiting_bytes >= _FLUSH_BYTES:
            self._waiting_bytes = 0
            for feature in self.features.values():
                feature.flush()

    def seal(self) -> SplitProfile:
        for feature in self.features.values():
            feature.seal()
        for images in self.images.values():
            for numbers in (images.widths, images.heights, images.sizes):
                numbers.seal()
        return self

    def merge(self, other: SplitProfile) -> None:
        if self.native != other.native:
            raise InspectError(
                "Some workers have tfx-inspect's C extension and some do not, so their results "
                "cannot be merged. Install the same build on all of them."
            )
        for key in self.features.keys() - other.features.keys():
            self.features[key].absent.merge(other.examples)
        for key, feature in other.features.items():
            self._feature(key).merge(feature)
        for name, images in other.images.items():
            self.images[name].merge(images)
        for name, fingerprints in other.compared.items():
            self.compared[name].merge(fingerprints)
        for mine, theirs in zip(self.spec, other.spec, strict=True):
            mine.merge(theirs)
        self.box_faults.merge(other.box_faults)
        self.sample.merge(other.sample)
        self.examples.merge(other.examples)
        self.opaque.merge(other.opaque)
        self.fingerprints.merge(other.fingerprints)
        self.other_names |= other.other_names
        self.stream_bytes += other.stream_bytes
        self.logs += other.logs

    def _feature(self, key: FeatureKey) -> FeatureProfile:
        if key not in self.features:
            if len(self.features) == MAX_FEATURES:
                raise too_many_features()
            name, sequence = key
            feature = self.features[key] = FeatureProfile(name, sequence, self.recipe.capacity)
            feature.absent.merge(self.examples)
            if name in self.recipe.text:
                feature.text = TextProfile(ValueCounter(self.recipe.capacity))
            if name == self.recipe.label:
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
            if self.recipe.wants(name):
                columns = [column for column in batch.columns_named(name) if column.sequence]
                self._feature((name, True)).add_steps(steps, columns, batch.ids)
        self.fingerprints.add(content, batch.ids)
        for name, hashes in compared.items():
            self.compared[name].add(hashes[hashes != 0], batch.ids[hashes != 0])

    def _add_column(self, column: Column, ids: np.ndarray) -> np.ndarray | None:
        values = column.values
        if self.recipe.wants(column.name):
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
        is_text = (
            column.name in self.recipe.text and column.name not in self.recipe.options.key_features
        )
        return np.bincount(column.rows, sizes, records) >= (_MIN_COMPARED_BYTES if is_text else 1)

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
