"""Moves records to other files and places, in bounded memory, for `shuffle` and `shards`.

Each record has a position in the output. A run of positions that fits in memory is a block. Readers
deal their records out as pieces of blocks, and each shard's writer sorts one block at a time.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.stored import StoredRows
from tfx_inspect.passes import shuffle
from tfx_inspect.passes.driver import Accumulator, Pass, Summary
from tfx_inspect.passes.shuffle import Place, values_at
from tfx_inspect.passes.units import Unit
from tfx_inspect.storage.output import new_file
from tfx_inspect.util.progress import Progress, no_progress

_MAX_BLOCK_RECORDS = 250_000  # Parquet's encodings can hide how large its rows are.


class Shard(NamedTuple):
    """An output file, which has the positions from `start` to `stop`."""

    path: str
    start: int
    stop: int
    columns: tuple[str, ...] = ()  # All shards of a split have them in one order.


# Some records of one block, and their positions.
Piece = tuple[StoredRows, np.ndarray]


@dataclass(frozen=True, eq=False)
class Blocks:
    """The shards in order, with the position at which each block starts, and its shard."""

    shards: Sequence[Shard]
    starts: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, shards: Sequence[Shard], record_bytes: float) -> Blocks:
        step = int(np.clip(shuffle.GROUP_BYTES / max(record_bytes, 1), 1, _MAX_BLOCK_RECORDS))
        starts = [np.arange(shard.start, shard.stop, step) for shard in shards]
        owners = np.repeat(np.arange(len(shards)), list(map(len, starts)))
        return cls(shards, np.concatenate([owners[:0], *starts]), owners)

    def dealt(self, runs: Iterable[Piece]) -> Iterator[tuple[int, Piece]]:
        """Gives pieces, each with its block. A few runs go together, to make fewer of them."""
        waiting: list[Piece] = []
        size = 0
        for rows, positions in runs:
            if waiting and (size >= shuffle.GROUP_BYTES or rows.form != waiting[0][0].form):
                yield from self._pieces(*_sorted(waiting))
                waiting, size = [], 0
            if len(rows):
                waiting.append((rows, positions))
                size += rows.size
        if waiting:
            yield from self._pieces(*_sorted(waiting))

    def _pieces(self, rows: StoredRows, positions: np.ndarray) -> Iterator[tuple[int, Piece]]:
        bounds = np.searchsorted(positions, self.starts).tolist()
        for block, (start, stop) in enumerate(pairwise([*bounds, len(positions)])):
            if start < stop:
                yield block, (rows.take(np.arange(start, stop)).joined([]), positions[start:stop])


@dataclass(frozen=True)
class Gathering(Pass[Accumulator]):
    """The pass that writes the shards. A unit's position is the number of its shard."""

    blocks: Blocks | None = None
    places: Mapping[int, list[Place]] = field(default_factory=dict)

    def summarise(self, unit: Unit, progress: Progress = no_progress) -> Summary[Accumulator]:
        """The bytes depend on the positions alone, and not on how the pieces were made."""
        assert self.blocks
        shard = self.blocks.shards[unit.position]
        written, write = shard.start, None
        with contextlib.ExitStack() as stack:
            for block in np.flatnonzero(self.blocks.owners == unit.position).tolist():
                progress(0)
                rows, positions = _sorted(list(values_at(self.places[block])))
                if not np.array_equal(positions, np.arange(written, written + len(rows))):
                    break
                write = write or stack.enter_context(
                    rows.in_order(shard.columns).writer(stack.enter_context(new_file(shard.path)))
                )
                write(rows)
                written += len(rows)
            if written != shard.stop:
                raise InspectError(f"Records for {shard.path} were lost on the way. Run it again.")
        return Summary(Accumulator(), [])

    def counts(self, summary: Summary[Accumulator]) -> dict[str, int]:
        return {"shards_written": 1}


def _sorted(parts: list[Piece]) -> Piece:
    """It empties the list, so that its records are not held twice."""
    parts.sort(key=lambda part: part[1][0])  # Whatever order they came in.
    rows = parts[0][0].joined([each for each, _ in parts[1:]])
    positions = np.concatenate([each for _, each in parts])
    parts.clear()
    order = np.argsort(positions)
    return rows.take(order), positions[order]
