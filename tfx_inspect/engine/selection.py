"""What a pass reads: a source, a projection and a filter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tfx_inspect.engine.units import stable_positions
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.formats.reader import CHUNK_BYTES, read_batches
from tfx_inspect.records.batch import Batch, Origin, RowFilter
from tfx_inspect.sources.source import Source
from tfx_inspect.util.limits import MAX_RECORD_BYTES
from tfx_inspect.util.progress import Progress, no_progress


@dataclass(frozen=True)
class Selection:
    """The records of `source` that pass `filter`, with only `columns`. None means all."""

    source: Source
    columns: tuple[str, ...] | None = None
    filter: RowFilter | None = None
    max_record_bytes: int = MAX_RECORD_BYTES

    @property
    def size(self) -> int:
        """The bytes on disk."""
        return sum(file.size for file in self.source.files)

    def only(self, splits: Iterable[str]) -> Selection:
        return replace(self, source=self.source.only(splits))

    def read(
        self,
        split: str,
        logs: Sequence[PartLog],
        progress: Progress = no_progress,
        chunk_bytes: int = CHUNK_BYTES,
        threads: bool = False,
    ) -> Iterator[Batch]:
        """The selected records in the logs' parts. Every pass reads through here."""
        by_number = {log.part.number: log for log in logs}
        origin = Origin(split, {number: log.part.file.path for number, log in by_number.items()})
        for batch in read_batches(logs, progress, chunk_bytes, threads):
            batch = replace(batch, origin=origin, positions=stable_positions(batch, by_number))
            if len(batch := self.narrow(batch)):
                yield batch

    def narrow(self, batch: Batch) -> Batch:
        """Applies the filter, which sees every column, and then the projection."""
        if self.filter is not None:
            batch = batch.subset(self.filter(batch))
        return batch if self.columns is None else batch.project(self.columns)
