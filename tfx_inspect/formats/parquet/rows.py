"""The rows of a Parquet file as Arrow batches. Every reader of a file gets them from here."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterator
from itertools import accumulate, chain, pairwise
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.parquet import int96
from tfx_inspect.formats.parquet.checksums import check_pages
from tfx_inspect.records.batch import INDEX_MASK

# What pyarrow raises for bytes that it cannot decode.
_DAMAGE = (OSError, ValueError, IndexError)
CHECKS_PAGES = "page_checksum_verification" in inspect.signature(pq.ParquetFile).parameters

# These are fixed, so that damage ends a row group at the same row in every pass.
_BATCH_BYTES, _BATCH_ROWS = 8 << 20, 1 << 16


class Rows(NamedTuple):
    """The rows from index `first` on. INT96 times are their 12 bytes."""

    first: int
    batch: pa.RecordBatch


class Lost(NamedTuple):
    """The rows that damage took, and what it is."""

    indices: range
    cause: str


class RowReader:
    """An open Parquet file.

    `schema` is that of its `Rows`, and `declared` the one that pyarrow would give. They differ in
    the leaf columns `int96`. `starts` has the index at which each row group starts, and then the
    count of rows.
    """

    def __init__(self, stream: BinaryIO) -> None:
        options = {"page_checksum_verification": True} if CHECKS_PAGES else {}
        self._stream, self._file = stream, pq.ParquetFile(stream, **options)
        self.metadata, self.declared = self._file.metadata, self._file.schema_arrow
        self.int96 = int96.int96_columns(self.metadata)
        if self.int96:
            options["metadata"] = int96.as_bytes(self.metadata, self.int96)
            self._file = pq.ParquetFile(stream, **options)
        self.schema = self._file.schema_arrow
        self._groups = list(map(self.metadata.row_group, range(self.metadata.num_row_groups)))
        self.starts = [0, *accumulate(group.num_rows for group in self._groups)]
        if self.starts != sorted(self.starts) or self.starts[-1] > INDEX_MASK:
            raise ValueError("its footer has impossible counts of rows")
        stored = sum(group.total_byte_size for group in self._groups)
        self.row_bytes = max(stored, 0) // max(self.starts[-1], 1)
        self._batch_rows = min(max(_BATCH_BYTES // (self.row_bytes + 1), 1), _BATCH_ROWS)

    def read(self, groups: Collection[int] | None = None) -> Iterator[Rows | Lost]:
        """The rows of these row groups, or of all. Damage costs the rest of its group alone."""
        for run in self._runs(range(len(self._groups)) if groups is None else sorted(groups)):
            try:
                together = list(self._decoded(run)) if len(run) > 1 else []
            except InspectError:
                raise
            except (*_DAMAGE, pa.ArrowNotImplementedError):
                together = []
            yield from together or (item for group in run for item in self._of_group(group))

    def _runs(self, groups: Collection[int]) -> Iterator[list[int]]:
        """Small neighbours are read in one call, since each batch has a cost of its own."""
        run: list[int] = []
        for group in groups:
            rows = self.starts[group + 1] - self.starts[run[0]] if run else 0
            if run and (group != run[-1] + 1 or rows > self._batch_rows):
                yield run
                run = []
            run.append(group)
        yield run

    def _of_group(self, group: int) -> Iterator[Rows | Lost]:
        first, stop = self.starts[group : group + 2]
        try:
            for rows in self._decoded([group]):
                first += len(rows.batch)
                yield rows
        except InspectError:  # The storage has failed, and not the data.
            raise
        except _DAMAGE as error:
            yield Lost(range(first, stop), str(error))

    def _decoded(self, run: list[int]) -> Iterator[Rows]:
        for group in () if CHECKS_PAGES else run:
            check_pages(self._stream, self._groups[group])
        first, stop = self.starts[run[0]], self.starts[run[-1] + 1]
        batches: Iterator[Any] = chain(self._file.iter_batches(self._batch_rows, run), [None])
        # A batch waits for the next, since a count that is wrong shows only at the end.
        for batch, following in pairwise(batches):
            batch.validate()
            if first + len(batch) > stop or (following is None and first + len(batch) < stop):
                break
            yield Rows(first, batch)
            first += len(batch)
        if first != stop:
            raise ValueError("its count of rows is not the footer's")
