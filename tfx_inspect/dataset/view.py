"""What stands behind a Dataset. The rest of the package reads records through this."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, Any

from tfx_inspect.dataset.cursor import Cursor
from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.dataset.full_pass import FullPassSummary, count_records, draw_sample, read_all
from tfx_inspect.dataset.held import held_batches, held_sample, slice_text
from tfx_inspect.dataset.schema import FirstRecords, Schema
from tfx_inspect.errors import unknown_name, warn
from tfx_inspect.first_look.presample import QUICKER
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes.replay import replayed
from tfx_inspect.passes.selection import Filter, Selection, StaleTypesError
from tfx_inspect.passes.stream import STREAM_CHUNK_BYTES, Run, Stream
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.membership import ADDRESS_GROUPS
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source
from tfx_inspect.util.printing import counted
from tfx_inspect.util.progress import Progress, no_progress

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True, eq=False)
class View:
    """A selection of records, what is known of their features, and what damage does.

    A head, slice or sample is `held` in memory, and is not read again. `held_as` says which it is.
    """

    selection: Selection
    first: FirstRecords
    damage: DamagePolicy
    held: list[StoredRecord] | None = None
    held_as: str = ""
    _idle_cursors: list[Cursor] = field(default_factory=list, init=False)

    @classmethod
    def of(
        cls, source: Source, options: Options, damage: DamagePolicy, quick: bool = False
    ) -> View:
        """All of a source. With `quick`, fewer records settle the shapes and roles."""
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
    def known(self) -> KnownShapes:
        """What filters and queries go by."""
        whole = Selection(self.first.source.whole, max_record_bytes=self.selection.max_record_bytes)
        return KnownShapes(whole, self.first.shapes, self.first.complete, self.first)

    @property
    def is_narrowed(self) -> bool:
        """Whether it has only some of its files' records."""
        return self.held is not None or bool(self.selection.filters)

    @property
    def is_part(self) -> bool:
        """Whether it has only some of the dataset's records, or only some of its splits."""
        return self.is_narrowed or bool(self.source.left_out)

    @cached_property
    def summary(self) -> FullPassSummary:
        """It reads every record the first time."""
        if self.held is None:
            summary = read_all(self.selection, self.damage.meet)
        else:
            summary = FullPassSummary()
            for batch in self.batches():
                summary.add(batch)
        if self.is_narrowed:  # A few records keep the form of the data that they came from.
            summary.shapes.take_forms(self.first.shapes)
        elif self.is_part:
            _take_types(summary.shapes, self.first.shapes)
        return summary

    @cached_property
    def count(self) -> int:
        """It reads every record the first time, unless it `is_counted`."""
        if self.held is not None:
            return len(self.held)
        if "summary" in self.__dict__:
            return self.summary.records
        return sum(count_records(self.selection, self.damage.meet).values())

    @property
    def is_counted(self) -> bool:
        return self.held is not None or "count" in self.__dict__ or "summary" in self.__dict__

    @cached_property
    def full_schema(self) -> Schema:
        """As `schema`, but from every record, so that all batches get the same types."""
        return replace(self.schema, known_shapes=self.summary.shapes)

    @property
    def selected_shapes(self) -> Shapes:
        shapes = self.summary.shapes
        wanted = {key: shape for key, shape in shapes.features.items() if self.schema.wants(key[0])}
        return Shapes(shapes.records, wanted)

    def only(self, split: str) -> View:
        selection = self.selection.only([split])
        if selection.source.left_out:
            selection.settle_if_ambiguous()
        if split in self.source.splits:
            held = self.held and [stored for stored in self.held if stored.address.split == split]
        else:  # All splits, as one.
            held = self.held and [
                replace(stored, address=replace(stored.address, split=split))
                for stored in self.held
            ]
        part = "part of " if held != self.held and split in self.source.splits else ""
        return replace(self, selection=selection, held=held, held_as=part + self.held_as)

    def holding(self, records: list[StoredRecord], words: str) -> View:
        """`words` say which of this view's records they are, such as "the first 5"."""
        return replace(self, held=records, held_as=" of ".join(filter(None, (words, self.held_as))))

    def select(self, names: tuple[str, ...]) -> View:
        """With only these features. A name that the data lacks raises an error."""
        for name in names:
            if self.selection.columns is None:
                self.known.check_name(name)
            elif name not in self.selection.columns:
                raise unknown_name("feature", name, self.selection.columns)
        return replace(self, selection=replace(self.selection, columns=names))

    def where(self, expression: str, values: Sequence[Any] = ()) -> View:
        from tfx_inspect.query.where import Where

        return self.filtered(Where(expression, values, self.known, bool(self.options.redact)))

    def filtered(self, choice: Filter) -> View:
        if self.held is not None or self.source.left_out:
            choice.settle_if_ambiguous()
        held = self.held and _kept(self.held, choice)
        words = self.held_as and f"the matches in {self.held_as}"
        return replace(self, selection=self.selection.filtered(choice), held=held, held_as=words)

    def check_grouping(self, name: str) -> None:
        if name not in ADDRESS_GROUPS:
            self.known.check_name(name)

    def sample(self, size: int, seed: int, stratify: str | None = None) -> View:
        if stratify is not None:
            self.check_grouping(stratify)
        if self.held is None:
            records = draw_sample(self.selection, self.damage.meet, size, seed, stratify)
        else:
            records = held_sample(self.held, size, seed, stratify)
        if len(records) > size:
            message = (
                f"The sample has {counted(len(records), 'record')}, and not {size:,}, so as to "
                f"keep every value of {stratify!r}."
            )
            warn(message)
        by = "" if stratify is None else f", stratified by {stratify!r}"
        return self.holding(records, f"a random sample of {len(records):,} (seed {seed}{by})")

    def sliced(self, positions: range) -> View:
        """It makes nothing of the records that it passes over. The positions must ascend."""
        if self.held is not None:
            records = self.held[positions.start : positions.stop : positions.step]
            return self.holding(records, slice_text(positions[: len(records)]))
        records = []
        seen = 0
        for batch, start, stop in self.runs() if positions else ():
            first = positions[len(records)] - seen + start
            rows = range(first, min(stop, positions.stop - seen + start), positions.step)
            records += map(batch.record, rows)
            seen += stop - start
            if len(records) == len(positions):
                break
        return self.holding(records, slice_text(positions[: len(records)]))

    def records(self, progress: Progress = no_progress) -> Iterator[StoredRecord]:
        if self.held is not None:
            return iter(self.held)
        # Each record is parsed for itself, so no column is needed.
        return chain.from_iterable(run.records() for run in self.runs(progress, columns=()))

    def runs(
        self, progress: Progress = no_progress, columns: Collection[str] | None = None
    ) -> Iterator[Run]:
        """The records in the files, whether or not any are held. `columns` is as for `batches`."""
        selection = self._reading(columns)
        return replayed(selection, lambda: self._stream(selection, progress).runs())

    def batches(
        self, progress: Progress = no_progress, columns: Collection[str] | None = None
    ) -> Iterator[Batch]:
        """With `columns`, any others may be left out. It reads a little ahead, on other threads."""
        if self.held is not None:
            return held_batches(self.held)
        selection = self._reading(columns)
        return replayed(selection, lambda: self._stream(selection, progress, True).batches())

    def _reading(self, columns: Collection[str] | None) -> Selection:
        """The selection for an ordered read, which its caller may stop at any record."""
        self.selection.settle_if_ambiguous()
        if columns is None:
            return self.selection
        return replace(self.selection, columns=tuple(columns))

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
            cursor = Cursor(self._reading(None), self.damage)
        record = cursor.record(position)
        self._idle_cursors.append(cursor)
        return record

    def arrow_schema(self) -> pa.Schema:
        from tfx_inspect.query.tables import arrow_schema

        shapes = self.summary.shapes
        has_payloads = self.summary.records > shapes.records
        return arrow_schema(shapes, self.full_schema.keys, has_payloads)

    def _stream(self, selection: Selection, progress: Progress, threads: bool = False) -> Stream:
        chunk_bytes = STREAM_CHUNK_BYTES // QUICKER if self.first.quick else STREAM_CHUNK_BYTES
        return Stream(selection, self.damage.meet, progress, chunk_bytes, threads)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_idle_cursors": []}


def _take_types(split: Shapes, dataset: Shapes) -> None:
    """Makes a split's features lists, or doubles, where the dataset's are.

    Values keep the kind that they are stored as, so that a split's spec still parses it.
    """
    for key in split.features.keys() & dataset.features.keys():
        own, whole = split.features[key], dataset.features[key]
        if not own.kinds or (whole.is_list and not own.is_list):
            own.merge(replace(whole, records=0, kinds=own.kinds or whole.kinds))
        own.doubles |= whole.doubles


def _kept(records: list[StoredRecord], choice: Filter) -> list[StoredRecord]:
    def marks() -> list[bool]:
        return [mark for batch in held_batches(records) for mark in choice.keep(batch).tolist()]

    try:
        return list(compress(records, marks()))
    except StaleTypesError:
        choice.settle()
    return list(compress(records, marks()))
