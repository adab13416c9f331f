"""One light pass over every record: the count, the features' shapes, and perhaps a sample."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tfx_inspect.engine.fetch import Locator
from tfx_inspect.engine.passes import Accumulator, Pass, run_pass
from tfx_inspect.engine.selection import Selection
from tfx_inspect.engine.stream import OnFaults
from tfx_inspect.engine.verification import verification_of
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sketches.sample import Sample


@dataclass
class FullPassSummary:
    """The count and shapes of all selected records, with the logs of reading them."""

    records: int = 0
    shapes: Shapes = field(default_factory=Shapes)
    sample: list[StoredRecord] = field(default_factory=list)
    logs: dict[str, list[PartLog]] = field(default_factory=dict)


class _LightProfile(Accumulator):
    def __init__(self, sample: Sample) -> None:
        self.records, self.shapes, self.sample = 0, Shapes(), sample

    def add(self, batch: Batch) -> None:
        self.records += len(batch)
        self.shapes.add(batch)
        if self.sample.size:
            self.sample.add(batch)

    def merge(self, other: _LightProfile) -> None:
        self.records += other.records
        self.shapes.merge(other.shapes)
        self.sample.merge(other.sample)


def read_all(
    selection: Selection, on_faults: OnFaults, sample_size: int = 0, seed: int = 0
) -> FullPassSummary:
    """The sample is drawn from all splits together, and is in the data's order."""
    source = selection.source

    def start(split: str) -> _LightProfile:
        # Ids repeat from split to split, so one seed would pick the same positions in each.
        salt = zlib.crc32(split.encode(errors="replace")) << 32 if len(source.splits) > 1 else 0
        return _LightProfile(Sample(sample_size, seed ^ salt, max_bytes=None))

    summaries = run_pass(Pass("Reading", selection, start))
    result = FullPassSummary(logs={name: summary.logs for name, summary in summaries.items()})
    on_faults(verification_of(source, result.logs).faults)
    profiles = {name: summary.accumulator for name, summary in summaries.items()}
    keys = sorted(item.key for profile in profiles.values() for item in profile.sample.items)
    chosen = set(keys[:sample_size])
    for name, profile in profiles.items():
        result.records += profile.records
        result.shapes.merge(profile.shapes)
        locator = Locator(name, result.logs[name])
        items = sorted((i for i in profile.sample.items if i.key in chosen), key=lambda i: i.id)
        result.sample += [item.stored(locator) for item in items]
    return result


def summary_of_held(batches: Iterable[Batch], surroundings: Shapes) -> FullPassSummary:
    """A few records keep the kinds and list features of the data that they came from."""
    result = FullPassSummary()
    for batch in batches:
        result.records += len(batch)
        result.shapes.add(batch)
    for key, shape in surroundings.features.items():
        result.shapes.of(key).merge(replace(shape, records=0))
    return result
