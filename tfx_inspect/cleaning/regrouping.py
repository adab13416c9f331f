"""Moves records to other files and places, in bounded memory, for `shuffle` and `shards`.

Each record has a position in the output. A run of positions that fits in memory is a block. Readers
deal their records out as pieces of blocks, and each shard's writer sorts one block at a time.
"""

from __future__ import annotations

import contextlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.stored import StoredRows
from tfx_inspect.passes.driver import Accumulator, Pass, Summary
from tfx_inspect.passes.units import Unit
from tfx_inspect.storage.output import new_file
from tfx_inspect.storage.reading import open_binary
from tfx_inspect.util.progress import Progress, no_progress

BLOCK_BYTES = 32 << 20
_MAX_BLOCK_RECORDS = 250_000  # Parquet's encodings can hide how large its rows are.


class Shard(NamedTuple):
    """An output file, which has the positions from `start` to `stop`."""

    path: str
    start: int
    stop: int


class Piece(NamedTuple):
    """Some records of one block, pickled with their positions."""

    shard: int
    block: int
    data: bytes


class Spilled(NamedTuple):
    """Where a piece waits."""

    block: int
    path: str
    offset: int
    size: int


@dataclass(frozen=True, eq=False)
class Blocks:
    """The shards in order, with the position at which each block starts, and its shard."""

    shards: Sequence[Shard]
    starts: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, shards: Sequence[Shard], record_bytes: float) -> Blocks:
        step = int(np.clip(BLOCK_BYTES / max(record_bytes, 1), 1, _MAX_BLOCK_RECORDS))
        starts = [np.arange(shard.start, shard.stop, step) for shard in shards]
        owners = np.repeat(np.arange(len(shards)), list(map(len, starts)))
        return cls(shards, np.concatenate([owners[:0], *starts]), owners)

    def dealt(self, runs: Iterable[tuple[StoredRows, np.ndarray]]) -> Iterator[Piece]:
        """Takes records with their positions. A few runs go together, to make fewer pieces."""
        waiting: list[tuple[StoredRows, np.ndarray]] = []
        size = 0
        for rows, positions in runs:
            if waiting and (size >= BLOCK_BYTES or rows.form != waiting[0][0].form):
                yield from self._pieces(*_sorted(waiting))
                waiting, size = [], 0
            if len(rows):
                waiting.append((rows, positions))
                size += rows.size
        if waiting:
            yield from self._pieces(*_sorted(waiting))

    def _pieces(self, rows: StoredRows, positions: np.ndarray) -> Iterator[Piece]:
        bounds = np.searchsorted(positions, self.starts).tolist()
        for block, (start, stop) in enumerate(pairwise([*bounds, len(positions)])):
            if start < stop:
                own = rows.take(np.arange(start, stop)).joined([]), positions[start:stop]
                yield Piece(int(self.owners[block]), block, pickle.dumps(own, protocol=5))


def spill(pieces: Iterable[Piece], stream: BinaryIO, path: str) -> dict[int, list[Spilled]]:
    """Writes the pieces to a new file, and gives their places by shard."""
    places, offset = defaultdict(list), 0
    for piece in pieces:
        places[piece.shard].append(Spilled(piece.block, path, offset, len(piece.data)))
        offset += stream.write(piece.data)
    return dict(places)


def write_shard(shard: Shard, places: Iterable[Spilled], progress: Progress) -> None:
    """The bytes depend on the positions alone, and not on how the pieces were made."""
    written = shard.start
    with contextlib.ExitStack() as stack:
        write = None
        for _, block in groupby(sorted(places), lambda place: place.block):
            progress(0)
            rows, positions = _sorted(list(_read(block)))
            if not np.array_equal(positions, np.arange(written, written + len(rows))):
                break
            write = write or stack.enter_context(
                rows.writer(stack.enter_context(new_file(shard.path)))
            )
            write(rows)
            written += len(rows)
        if written != shard.stop:
            raise InspectError(f"Records for {shard.path} were lost on the way. Run it again.")


@dataclass(frozen=True)
class Gathering(Pass[Accumulator]):
    """The pass that writes the shards. A unit's position is the number of its shard."""

    shards: Sequence[Shard] = ()
    places: dict[int, list[Spilled]] = field(default_factory=dict)

    def summarise(self, unit: Unit, progress: Progress = no_progress) -> Summary[Accumulator]:
        write_shard(self.shards[unit.position], self.places.get(unit.position, ()), progress)
        return Summary(Accumulator(), [])


def _read(places: Iterable[Spilled]) -> Iterator[tuple[StoredRows, np.ndarray]]:
    for path, own in groupby(places, lambda place: place.path):
        with open_binary(path) as stream:
            for place in own:
                stream.seek(place.offset)
                yield pickle.loads(stream.read(place.size))


def _sorted(parts: list[tuple[StoredRows, np.ndarray]]) -> tuple[StoredRows, np.ndarray]:
    """It empties the list, so that its records are not held twice."""
    parts.sort(key=lambda part: part[1][0])  # Whatever order they came in.
    rows = parts[0][0].joined([each for each, _ in parts[1:]])
    positions = np.concatenate([each for _, each in parts])
    parts.clear()
    order = np.argsort(positions)
    return rows.take(order), positions[order]
