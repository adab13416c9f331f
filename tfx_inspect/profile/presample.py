"""The first records of a source, which settle what a scan gathers and how records are shown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfx_inspect.engine.selection import Selection
from tfx_inspect.engine.units import parts_of
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example
from tfx_inspect.sources.source import Source

PRESAMPLE_BYTES = 16 << 20
QUICKER = 8  # A quick presample reads this many times less.

_CHUNK_BYTES = 2 << 20
_MAX_FILES = 64
_MIN_RECORDS = 4
# Kinds are recognised from up to this many values of each feature, and this many lists in all.
_VALUES = 64
_LISTS = 4000


@dataclass(frozen=True, eq=False)
class Presample:
    """Some batches of each split. It is `complete` if they hold every record."""

    batches: list[Batch]
    complete: bool

    @cached_property
    def shapes(self) -> Shapes:
        shapes = Shapes()
        for batch in self.batches:
            shapes.add(batch)
        return shapes

    @cached_property
    def examples(self) -> list[Example]:
        """Some records from each batch, and one for each string feature that those would miss."""
        return list(_spread_examples(self.batches, self.shapes))

    @cached_property
    def strings(self) -> dict[str, list[bytes]]:
        """Some of each string feature's values, none of them empty."""
        strings: dict[str, list[bytes]] = defaultdict(list)
        for batch in self.batches:
            for column in batch.columns:
                if column.kind == "bytes" and len(strings[column.name]) < _VALUES:
                    filled = np.flatnonzero(column.values.lengths)
                    step = max(1, len(filled) // _VALUES)
                    strings[column.name] += [column.values[at] for at in filled[::step][:_VALUES]]
        return dict(strings)


def take_presample(source: Source, max_record_bytes: int, quick: bool = False) -> Presample:
    """The first records of each split, within PRESAMPLE_BYTES in all."""
    scale = QUICKER if quick else 1
    selection = Selection(source, max_record_bytes=max_record_bytes)
    batches, complete = [], True
    for name, split in source.splits.items():
        logs = [PartLog.of(part) for part in parts_of(split, max_record_bytes)[:_MAX_FILES]]
        complete &= len(logs) == len(split.files)
        room, records = PRESAMPLE_BYTES // scale // len(source.splits), 0
        for batch in selection.read(name, logs, chunk_bytes=_CHUNK_BYTES // scale):
            batches.append(batch)
            room -= int(batch.sizes.sum()) + 16 * len(batch)
            records += len(batch)
            if room <= 0 and (records >= _MIN_RECORDS or room < -4 * PRESAMPLE_BYTES):
                complete = False
                break
    return Presample(batches, complete)


def _spread_examples(batches: list[Batch], shapes: Shapes) -> Iterator[Example]:
    wanted = max(_MIN_RECORDS, min(_VALUES, _LISTS // max(len(shapes.features), 1)))
    seen: set[str] = set()
    for batch in batches:
        share = -(-wanted * len(batch) // max(shapes.records, 1))
        rows = set(np.linspace(0, len(batch) - 1, min(share, len(batch))).astype(int).tolist())
        for column in batch.columns:
            if column.kind == "bytes" and len(column.values) and column.name not in seen:
                seen.add(column.name)
                if len(rows) < 4 * _VALUES:
                    rows.add(int(column.rows_of(np.zeros(1, np.int64))[0]))
        yield from filter(None, map(batch.example, sorted(rows)))
