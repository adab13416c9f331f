"""The accumulator of an inspection: all that is gathered about one split."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import InspectError
from tfx_inspect.profile.class_names import ClassNames
from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.copies import CopyProfile
from tfx_inspect.profile.features import FLUSH_BYTES, FeatureProfiles, HashedColumns
from tfx_inspect.profile.groups import GroupProfiles
from tfx_inspect.profile.hashes import EVERYTHING
from tfx_inspect.profile.label_profile import LabelProfile
from tfx_inspect.profile.landmarks import Landmarks
from tfx_inspect.profile.late import LateRecords
from tfx_inspect.profile.malformed import MalformedValues
from tfx_inspect.profile.mask_hits import MaskHits
from tfx_inspect.profile.parallel_lists import ListProfile
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.profile.shards import ShardProfile
from tfx_inspect.profile.spec import SpecProfile
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.fingerprints import payload_hashes
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sketches.stratified import new_sample
from tfx_inspect.util.limits import MAX_FEATURES


class SplitProfile(FeatureProfiles):
    """The statistics of a split, or of any stretch of one."""

    def __init__(self, config: ScanConfig, rules: Sequence[Filter] = ()) -> None:
        super().__init__(config)
        options = config.options
        self.sample = new_sample(options.sample_size, options.seed, options.stratify)
        self.landmarks = Landmarks(config.features)
        self.opaque = RecordHits()
        self.foreign = RecordHits()  # Those that are opaque, and those that were converted.
        self.other_names: set[str] = set()  # Features that were not asked for.
        self.spec = [SpecProfile(expected) for expected in options.spec]
        self.copies = CopyProfile(config)
        self.broken = MaskHits(rules)
        self.label = None if config.label is None else LabelProfile(config.label, config)
        self.class_names = {pair: ClassNames(pair) for pair in config.class_features}
        self.shards = ShardProfile(config.tabled)
        self.lists = ListProfile(config.list_groups)
        self.malformed = MalformedValues()
        self.late = LateRecords(config.known_sizes)
        self.groups = None if options.by is None else GroupProfiles(config, options.by)
        self.stream_bytes = 0
        self._native = kernels.is_native()

    @property
    def records(self) -> int:
        return self.examples.count + self.opaque.count

    def add(self, batch: Batch) -> None:
        self.sample.add(batch)
        self.broken.add(batch)
        self.stream_bytes += int(batch.sizes.sum())
        if self.groups:
            self.groups.add(batch)
        if batch.foreign:
            self.foreign.merge(RecordHits.of(batch.ids, distinct=True))
        if batch.opaque:
            self.opaque.merge(RecordHits.of(batch.ids, distinct=True))
            self.copies.fingerprints[EVERYTHING].add(payload_hashes(batch), batch.ids)
            return
        columns = self.add_examples(batch)
        own = {name: each.latest for name, each in self.accumulators.items() if each.latest}
        self.landmarks.add(batch, columns, own)
        for part in self._parts():
            part.add(batch)
        if self.waiting_bytes >= FLUSH_BYTES:
            self.flush()

    def seal(self) -> None:
        super().seal()
        self.broken.seal()
        if self.groups:
            self.groups.seal()
        if self.label:
            self.label.seal()

    def merge(self, other: Any) -> None:
        if self._native != other._native:
            raise InspectError(
                "Some workers have tfx-inspect's C extension and some do not, so their results "
                "cannot be merged. Install the same build on all of them."
            )
        super().merge(other)
        for mine, theirs in zip(self._parts(), other._parts(), strict=True):
            mine.merge(theirs)
        if self.groups:
            self.groups.merge(other.groups)
        self.sample.merge(other.sample)
        self.landmarks.merge(other.landmarks)
        self.broken.merge(other.broken)
        self.opaque.merge(other.opaque)
        self.foreign.merge(other.foreign)
        self.copies.merge(other.copies)
        self.other_names |= other.other_names
        self.stream_bytes += other.stream_bytes

    def _parts(self) -> list[Any]:
        """The accumulators that need nothing but each batch of Examples."""
        parts = (self.late, self.label, self.shards, self.lists, self.malformed)
        return [*filter(None, parts), *self.class_names.values(), *self.spec]

    def _add_columns(self, batch: Batch) -> HashedColumns:
        hashes, added = self.copies.new_hashes(batch), []
        for column in batch.columns:
            if self.config.options.wants(column.name):
                added.append((column, self._add_column(column, batch.ids)))
                hashes.add(*added[-1])
                continue
            hashes.add(column)
            if len(self.other_names) < MAX_FEATURES:
                self.other_names.add(column.name)
        hashes.add_steps(batch)
        self.copies.add(hashes, batch.ids)
        return added


def shapes_of(splits: Iterable[SplitProfile]) -> Shapes:
    """The shape of each feature, in all the splits together."""
    shapes = Shapes()
    for split in splits:
        features = {key: feature.shape for key, feature in split.features.items()}
        shapes.merge(Shapes(split.examples.count, features))
    return shapes
