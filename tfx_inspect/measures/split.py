"""The accumulator of a scan: all that is measured in one split."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.accumulators.stratified import new_sample
from tfx_inspect.errors import InspectError
from tfx_inspect.first_look.late import LateRecords
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.measures.config import Extra, ScanConfig
from tfx_inspect.measures.features import FLUSH_BYTES, FeatureProfiles
from tfx_inspect.measures.groups import GroupProfiles
from tfx_inspect.measures.needs import Measure, Start
from tfx_inspect.measures.notable import NotableRecords
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.util.limits import MAX_FEATURES


class SplitProfile(FeatureProfiles):
    """The features' statistics, the sample and the checks' measures, for a split or part of one."""

    def __init__(self, config: ScanConfig, starts: Mapping[type[Measure], Start]) -> None:
        super().__init__(config)
        options = config.options
        self.measured = {need: start() for need, start in starts.items()}
        self.sample = new_sample(options.sample_size, options.seed, options.stratify)
        charts = (len(options.features or ()) or config.features) * config.splits
        self.notable = NotableRecords(config.features, charts)
        self.opaque = RecordHits()
        self.foreign = RecordHits()  # Those that are opaque, and those that were converted.
        self.other_names: set[str] = set()  # Features that were not asked for.
        self.late = LateRecords(config.known_sizes)
        self.groups = None if options.by is None else GroupProfiles(config, options.by)
        self.stream_bytes = 0
        self.serialized = True  # Each record is whole even if only some columns are decoded.
        self._native = kernels.is_native()

    @property
    def records(self) -> int:
        return self.examples.count + self.opaque.count

    def add(self, batch: Batch) -> None:
        self.sample.add(batch)
        self.stream_bytes += int(batch.sizes.sum())
        self.serialized &= batch.serialized
        if self.groups:
            self.groups.add(batch)
        if batch.foreign:
            self.foreign.merge(RecordHits.of(batch.ids, distinct=True))
        if batch.opaque:
            self.opaque.merge(RecordHits.of(batch.ids, distinct=True))
        else:
            self._add_examples(batch)
        for measure in self.measured.values():
            if measure.sees_any_payload or not batch.opaque:
                measure.add(batch)
        if self.waiting_bytes >= FLUSH_BYTES:
            self.flush()

    def seal(self) -> None:
        super().seal()
        for part in filter(None, (self.groups, *self.measured.values())):
            part.seal()

    def merge(self, other: Any) -> None:
        if self._native != other._native:
            raise InspectError(
                "Some workers have tfx-inspect's C extension and some do not, so their results "
                "cannot be merged. Install the same build on all of them."
            )
        super().merge(other)
        for need, measure in self.measured.items():
            measure.merge(other.measured[need])
        if self.groups:
            self.groups.merge(other.groups)
        self.sample.merge(other.sample)
        self.notable.merge(other.notable)
        self.late.merge(other.late)
        self.opaque.merge(other.opaque)
        self.foreign.merge(other.foreign)
        self.other_names |= other.other_names
        self.stream_bytes += other.stream_bytes
        self.serialized &= other.serialized

    def _add_examples(self, batch: Batch) -> None:
        super().add(batch)
        self.late.add(batch)
        if Extra.RECORDS in self.config.extras:
            own = {name: each.latest for name, each in self.accumulators.items() if each.latest}
            self.notable.add(self.wanted(batch), own)
        wanted = self.config.options.features
        if wanted is not None and len(self.other_names) < MAX_FEATURES:
            self.other_names |= set(batch.table.names).difference(wanted)


def shapes_of(splits: Iterable[SplitProfile]) -> Shapes:
    """The shape of each feature, in all the splits together."""
    shapes, *others = [split.shapes() for split in splits] or [Shapes()]
    for each in others:
        shapes.merge(each)
    return shapes
