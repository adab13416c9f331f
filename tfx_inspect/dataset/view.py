"""What stands behind a Dataset. The rest of the package reads records through this."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from tfx_inspect.dataset.cursor import Cursor
from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.dataset.full_pass import FullPassSummary, read_all, summary_of_held
from tfx_inspect.dataset.schema import FirstRecords, Schema
from tfx_inspect.engine.selection import Selection
from tfx_inspect.engine.stream import STREAM_CHUNK_BYTES, Stream
from tfx_inspect.errors import unknown_name
from tfx_inspect.options.declarations import Options
from tfx_inspect.profile.presample import QUICKER
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source
from tfx_inspect.util.progress import Progress, no_progress

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True, eq=False)
class View:
    """A selection of records, what is known of their features, and what damage does.

    A head, slice or sample is `held` in memory, and is not read again.
    """

    selection: Selection
    first: FirstRecords
    damage: DamagePolicy
    held: list[StoredRecord] | None = None
    _idle_cursors: list[Cursor] = field(default_factory=list, init=False)

    @classmethod
    def of(
        cls, source: Source, options: Options, damage: DamagePolicy, quick: bool = False
    ) -> View:
        """All of a source. With `quick`, fewer records settle the shapes and kinds."""
        selection = Selection(source, max_record_bytes=options.max_record_bytes)
        return cls(selection, FirstRecords(source, options, quick), damage)

    @property
    def source(self) -> Source:
        return self.selection.source

    @property
    def options(self) -> Options:
        """Those that it was loaded with, and its projection."""
        return replace(self.first.options, features=self.selection.columns)

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.first, self.selection.columns)

    @cached_property
    def summary(self) -> FullPassSummary:
        """It reads every record the first time."""
        if self.held is not None:
            return summary_of_held(self.batches(), self.first.shapes)
        return read_all(self.selection, self.damage.meet)

    @cached_property
    def full_schema(self) -> Schema:
        """As `schema`, but from every record, so that all batches get the same types."""
        return replace(self.schema, known_shapes=self.summary.shapes)

    @property
    def selected_shapes(self) -> Shapes:
        shapes = self.summary.shapes
        wanted = {key: shape for key, shape in shapes.features.items() if self.schema.wants(key[0])}
        return Shapes(shapes.records, wanted)

    def all_names(self) -> list[str]:
        """The features of every record, whether or not there is damage among them."""
        if self.first.complete:
            return self.first.shapes.names
        return read_all(self.selection, lambda faults: None).shapes.names

    def only(self, split: str) -> View:
        selection = self.selection.only([split])
        if split in self.source.splits:
            held = self.held and [stored for stored in self.held if stored.address.split == split]
        else:  # All splits, as one.
            held = self.held and [
                replace(stored, address=replace(stored.address, split=split))
                for stored in self.held
            ]
        return replace(self, selection=selection, held=held)

    def holding(self, records: list[StoredRecord]) -> View:
        return replace(self, held=records)

    def select(self, names: tuple[str, ...]) -> View:
        """With only these features. A name that the data lacks raises an error."""
        known = [name for name, _ in self.schema.keys.values()]
        if set(names) - set(known) and self.selection.columns is None and not self.first.complete:
            known = self.summary.shapes.names  # It may first occur further on.
        for name in names:
            if name not in known:
                raise unknown_name("feature", name, known)
        return replace(self, selection=replace(self.selection, columns=names))

    def sample(self, size: int, seed: int) -> View:
        if self.held is None:
            return self.holding(read_all(self.selection, self.damage.meet, size, seed).sample)
        order = sorted(
            range(len(self.held)), key=lambda at: hashlib.sha256(f"{seed}/{at}".encode()).digest()
        )
        return self.holding([self.held[at] for at in sorted(order[:size])])

    def records(self, progress: Progress = no_progress) -> Iterator[StoredRecord]:
        return iter(self.held) if self.held is not None else self._stream(progress).records()

    def batches(self, progress: Progress = no_progress) -> Iterator[Batch]:
        if self.held is None:
            return self._stream(progress).batches()
        runs = groupby(self.held, lambda stored: stored.example is None)
        return (batch_of(list(run)) for _, run in runs)

    def record_at(self, position: int) -> StoredRecord | None:
        """None if there is none. Threads and forked processes may call it at the same time."""
        if self.held is not None or position < 0:
            return self.held[position] if self.held and 0 <= position < len(self.held) else None
        # A cursor is taken out while in use, so one that was interrupted is never used again.
        try:
            cursor: Cursor | None = self._idle_cursors.pop()
        except IndexError:
            cursor = None
        if cursor is None or cursor.process != os.getpid():
            cursor = Cursor(self.selection, self.damage)
        record = cursor.record(position)
        self._idle_cursors.append(cursor)
        return record

    def arrow_schema(self) -> pa.Schema:
        from tfx_inspect.dataset.tables import arrow_schema

        shapes = self.summary.shapes
        return arrow_schema(shapes, self.full_schema.keys, self.summary.records > shapes.records)

    def _stream(self, progress: Progress) -> Stream:
        chunk_bytes = STREAM_CHUNK_BYTES // QUICKER if self.first.quick else STREAM_CHUNK_BYTES
        return Stream(self.selection, self.damage.meet, progress, chunk_bytes)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_idle_cursors": []}
