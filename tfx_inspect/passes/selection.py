"""What a pass reads: a source, a projection and filters."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.reader import CHUNK_BYTES, read_batches
from tfx_inspect.passes.units import stable_positions
from tfx_inspect.records.batch import Batch, Origin, RowFilter
from tfx_inspect.sources.source import Source
from tfx_inspect.util.limits import MAX_RECORD_BYTES
from tfx_inspect.util.progress import Progress, no_progress


class StaleTypesError(InspectError):
    """A batch does not fit the types that a filter or query took from earlier records.

    A pass answers it with `Filter.settle`, and starts again. Its argument is the feature's name.
    """

    def __str__(self) -> str:
        return f"The values of {self.args[0]!r} changed while the data was being read. Try again."


class Filter:
    """A choice of records. It must pickle, to reach Beam's workers.

    It is no dataclass: Dask walks their fields, without end if `keep` is a method of the filter.
    """

    def __init__(
        self,
        keep: RowFilter,
        description: str = "",
        features: Collection[str] | None = None,
        by_index: bool = False,
    ) -> None:
        self.keep = keep
        self.description = description  # It follows "only the records" in a report.
        self.features = features  # Those that `keep` looks at. None means any.
        self.by_index = by_index  # It needs each record's index, so no file may be cut into parts.

    def settle(self) -> None:
        """Learns whatever it needs so as not to raise StaleTypesError again."""

    def settle_if_ambiguous(self) -> None:
        """Settles now if records that it will not be shown could change what it means."""

    def check_types(self, batch: Batch) -> None:
        """Raises StaleTypesError where `keep` would, for records that it is not asked about."""

    def redacted(self) -> Filter:
        """The same choice, with a description and errors that quote no value."""
        return self


def features_of(filters: Iterable[Filter]) -> set[str] | None:
    """Those that any of the filters looks at."""
    needed = [each.features for each in filters]
    return None if None in needed else {name for names in needed for name in names or ()}


@dataclass(frozen=True)
class Selection:
    """The records of `source` that pass each filter, with only `columns`. None means all.

    `masks` leave no record out. A pass's accumulator applies them, so their columns are read too.
    """

    source: Source
    columns: tuple[str, ...] | None = None
    filters: tuple[Filter, ...] = ()
    max_record_bytes: int = MAX_RECORD_BYTES
    masks: tuple[Filter, ...] = ()

    @property
    def size(self) -> int:
        """The bytes on disk."""
        return sum(file.size for file in self.source.files)

    def only(self, splits: Iterable[str]) -> Selection:
        return replace(self, source=self.source.only(splits))

    def filtered(self, *filters: Filter) -> Selection:
        return replace(self, filters=(*self.filters, *filters))

    def settle(self) -> None:
        for each in (*self.filters, *self.masks):
            each.settle()

    def settle_if_ambiguous(self) -> None:
        """Prepares the filters for a read that may not reach every record of the dataset."""
        for each in self.filters:
            each.settle_if_ambiguous()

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
        for batch in read_batches(logs, progress, chunk_bytes, threads, self._decoded_columns()):
            batch = replace(batch, origin=origin, positions=stable_positions(batch, by_number))
            if len(batch := self.narrowed(batch)):
                yield batch

    def _decoded_columns(self) -> set[str] | None:
        needed = features_of((*self.filters, *self.masks))
        return None if needed is None or self.columns is None else {*self.columns, *needed}

    def narrowed(self, batch: Batch) -> Batch:
        """A filter sees the records that those before it kept, and unselected columns too."""
        for each in (*self.filters[1:], *self.masks) if self.filters else ():
            each.check_types(batch)
        for each in self.filters[:-1]:
            if not len(batch := batch.subset(each.keep(batch))):
                return batch
        projected = batch if self.columns is None or self.masks else batch.project(self.columns)
        return projected.subset(self.filters[-1].keep(batch)) if self.filters else projected
