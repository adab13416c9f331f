"""The first records of a source, which settle what a scan gathers and how records are shown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tfx_inspect.first_look.shapes import Shapes, feature_order
from tfx_inspect.formats.base import PartLog
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.units import parts_of
from tfx_inspect.records.batch import Batch, RowFilter
from tfx_inspect.records.column_table import BYTES, ColumnTable
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import Example
from tfx_inspect.sources.companions import Companions
from tfx_inspect.sources.source import Source

PRESAMPLE_BYTES = 16 << 20
QUICKER = 8  # A quick presample reads this many times less.

_CHUNK_BYTES = 2 << 20
_MAX_FILES = 64
_MIN_RECORDS = 4
# Roles are recognised from up to this many values of each feature, and this many lists in all.
_VALUES = 64
_LISTS = 4000
_STEPS = 100_000  # Of feature lists, which are lists too.
# Fewer bytes or numbers than this make no image, and hardly a sentence.
LARGE_VALUE = 16
# A feature is known from this many values. A later one is a surprise at this many times their size.
_ENOUGH_VALUES, _SURPRISING = 8, 4


@dataclass(frozen=True, eq=False)
class Presample:
    """Some batches of each split. It is `complete` if they hold every record."""

    batches: list[Batch]
    complete: bool
    companions: Companions = field(default_factory=Companions)

    @cached_property
    def shapes(self) -> Shapes:
        shapes = Shapes()
        for batch in self.batches:
            shapes.add(batch)
        return shapes

    @cached_property
    def examples(self) -> list[Example]:
        """Some records from each batch, and a few for each rare feature that those would miss."""
        return list(_spread_examples(self.batches, self.shapes))

    @cached_property
    def content_names(self) -> list[str]:
        """The features that hold strings or lists, and so might be images, text or the like."""
        shapes = self.shapes.features.items()
        keys = [key for key, shape in shapes if key[1] or shape.is_list or "bytes" in shape.kinds]
        return list(dict.fromkeys(name for name, _ in sorted(keys, key=feature_order)))

    def narrowed(self, keep: RowFilter) -> Presample:
        batches = (batch.subset(keep(batch)) for batch in self.batches)
        return Presample([batch for batch in batches if len(batch)], self.complete, self.companions)

    def drop_examples(self) -> None:
        """As Python objects, long lists take many times their stored size."""
        self.__dict__.pop("examples", None)

    @cached_property
    def strings(self) -> dict[str, list[bytes]]:
        """Some of each string feature's values, none of them empty."""
        strings: dict[str, list[bytes]] = defaultdict(list)
        for batch in self.batches:
            for column in batch.columns_where(batch.table.kinds == BYTES):
                if len(strings[column.name]) < _VALUES:
                    filled = np.flatnonzero(column.values.lengths)
                    step = max(1, len(filled) // _VALUES)
                    strings[column.name] += [column.values[at] for at in filled[::step][:_VALUES]]
        return dict(strings)

    @cached_property
    def known_sizes(self) -> dict[str, int] | None:
        """For each feature that these records show well, the size up to which they speak for it.

        None if they are all the records.
        """
        if self.complete:
            return None
        largest: dict[str, int] = defaultdict(int)
        filled: dict[str, int] = defaultdict(int)
        for batch in self.batches:
            table, is_small = batch.table, one_number_each(batch.table)
            for name, entries in zip(
                table.names[is_small], table.entries[is_small].tolist(), strict=True
            ):
                filled[name] += entries
            for column in batch.columns_where(~is_small):
                sizes = entry_sizes(column)
                largest[column.name] = max(largest[column.name], int(sizes.max()))
                filled[column.name] += int(np.count_nonzero(sizes))
        enough = max(1, min(_ENOUGH_VALUES, self.shapes.records))
        return {
            name: max(LARGE_VALUE - 1, _SURPRISING * largest[name])
            for name, count in filled.items()
            if count >= enough
        }


def take_presample(source: Source, max_record_bytes: int, quick: bool = False) -> Presample:
    """The first records of each split, within PRESAMPLE_BYTES in all."""
    scale = QUICKER if quick else 1
    selection = Selection(source, max_record_bytes=max_record_bytes)
    batches, complete = [], True
    for name, split in source.splits.items():
        logs = [PartLog.of(part) for part in parts_of(split, max_record_bytes)[:_MAX_FILES]]
        complete &= len(logs) == len(split.files)
        room, records = PRESAMPLE_BYTES // scale // len(source.splits), 0
        for batch in selection.read(name, logs, chunk_bytes=min(_CHUNK_BYTES // scale, room)):
            batches.append(batch)
            room -= int(batch.sizes.sum()) + 16 * len(batch)
            records += len(batch)
            if room <= 0 and (records >= _MIN_RECORDS or room < -4 * PRESAMPLE_BYTES):
                complete = False
                break
    return Presample(batches, complete, Companions(source))


def one_number_each(table: ColumnTable) -> np.ndarray:
    """Marks the columns whose `entry_sizes` are all 1, and so need no look."""
    return table.single & (table.kinds != BYTES)


def entry_sizes(column: Column) -> np.ndarray:
    """The bytes in each list of strings, or the count of numbers in each list of those."""
    if column.kind != "bytes":
        return column.lengths
    return (
        column.values.lengths if column.single else np.diff(column.values.offsets[column.offsets])
    )


def _spread_examples(batches: list[Batch], shapes: Shapes) -> Iterator[Example]:
    steps = sum(shape.lists for (_, sequence), shape in shapes.features.items() if sequence)
    by_steps = _STEPS * shapes.records // max(steps, 1)
    wanted = max(_MIN_RECORDS, min(_VALUES, _LISTS // max(len(shapes.features), 1), by_steps))
    chosen = []
    for batch in batches:
        share = -(-wanted * len(batch) // max(shapes.records, 1))
        chosen.append(np.zeros(len(batch), bool))
        chosen[-1][np.linspace(0, len(batch) - 1, min(share, len(batch))).astype(int)] = True
    _choose_rare(batches, chosen)
    for batch, mask in zip(batches, chosen, strict=True):
        yield from filter(None, map(batch.example, np.flatnonzero(mask).tolist()))


def _choose_rare(batches: list[Batch], chosen: list[np.ndarray]) -> None:
    """Marks more records, until a few of those marked hold each feature's large values."""
    holders: dict[str, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
    for batch, mask in zip(batches, chosen, strict=True):
        for column in batch.columns_where(~one_number_each(batch.table)):
            holders[column.name].append((mask, column.rows[entry_sizes(column) >= LARGE_VALUE]))
    room = 4 * _VALUES
    for places in holders.values():
        lacking = (_MIN_RECORDS if room > 0 else 1) - sum(m[rows].sum() for m, rows in places)
        for mask, rows in places:
            more = rows[~mask[rows]][: max(lacking, 0)]
            mask[more] = True
            lacking, room = lacking - len(more), room - len(more)
