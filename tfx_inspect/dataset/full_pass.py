"""One light pass over every record: the count, the features' shapes, and perhaps a sample."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tfx_inspect.dataset.reading import Reading
from tfx_inspect.engine.fetch import Locator
from tfx_inspect.engine.verification import Verification, read_logs, verification_of
from tfx_inspect.formats.logs import EXAMPLE, SEQUENCE_EXAMPLE, PartLog
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sketches.sample import Sample
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import is_uri


@dataclass
class FullPassSummary:
    records: int = 0
    shapes: Shapes = field(default_factory=Shapes)
    sample: list[StoredRecord] = field(default_factory=list)
    logs: dict[str, list[PartLog]] = field(default_factory=dict)
    verification: Verification | None = None

    def files_for_tensorflow(self) -> dict[str, str] | None:
        """Each file's compression, if TensorFlow's own reader would give the same records."""
        logs = [log for logs in self.logs.values() for log in logs if log.records or log.faults]
        for log in logs:
            if (
                log.faults
                or log.payload not in (EXAMPLE, SEQUENCE_EXAMPLE)
                or is_uri(log.part.file.path)
            ):
                return None
        return {log.part.file.path: str(log.compression) for log in logs}


@dataclass
class _Gatherer:
    shapes: Shapes
    sample: Sample

    def add(self, batch: Batch) -> None:
        self.shapes.add(batch)
        if self.sample.size:
            self.sample.add(batch)

    def merge(self, other: _Gatherer) -> None:
        self.shapes.merge(other.shapes)
        self.sample.merge(other.sample)


def read_whole(
    source: Source, reading: Reading, sample_size: int = 0, seed: int = 0
) -> FullPassSummary:
    def gatherer(split: str) -> _Gatherer:
        # Ids repeat from split to split, so one seed would pick the same positions in each.
        salt = zlib.crc32(split.encode(errors="replace")) << 32 if len(source.splits) > 1 else 0
        return _Gatherer(Shapes(), Sample(sample_size, seed ^ salt, max_bytes=None))

    logs, gathered = read_logs(source, reading.glance.max_record_bytes, "Reading", gatherer)
    verification = verification_of(source, logs)
    reading.meet(verification.faults)
    whole = FullPassSummary(verification.records, logs=logs, verification=verification)
    keys = sorted(item.key for split in gathered.values() for item in split.sample.items)
    chosen = set(keys[:sample_size])
    for name, split in gathered.items():
        whole.shapes.merge(split.shapes)
        locator = Locator(name, logs[name])
        items = sorted(
            (item for item in split.sample.items if item.key in chosen), key=lambda i: i.id
        )
        whole.sample += [item.stored(locator) for item in items]
    return whole


def whole_of_records(batches: Iterable[Batch], surroundings: Shapes) -> FullPassSummary:
    """A few records keep the kinds and list features of the data that they came from."""
    whole = FullPassSummary()
    for batch in batches:
        whole.records += len(batch)
        whole.shapes.add(batch)
    for key, shape in surroundings.features.items():
        whole.shapes.of(key).merge(replace(shape, records=0))
    return whole
