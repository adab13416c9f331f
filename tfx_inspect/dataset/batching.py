"""Batches of one size for training, in order or shuffled, for one worker or several."""

from __future__ import annotations

import os
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.dataset.arrays import ArrayBatch, Converter
from tfx_inspect.dataset.held import held_batches
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError
from tfx_inspect.passes.replay import replayed
from tfx_inspect.passes.selection import Filter, Selection
from tfx_inspect.passes.stream import OnFaults, Stream
from tfx_inspect.records.batch import INDEX_MASK, Batch
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import DataFile, base_name
from tfx_inspect.util.arguments import whole_number
from tfx_inspect.util.threads import prefetch

# A shuffle mixes this many bytes of records at a time, from this many files.
SHUFFLE_BYTES = 64 << 20
_OPEN_FILES = 8
_RECORD_OVERHEAD = 100  # What even an empty record takes in memory.

# Workers get whole files, and read no others, if none then has more than this times its share.
_UNEVEN = 1.1

WorkerShare = tuple[int, int]


def checked_shard(shard: Any) -> WorkerShare:
    if shard is None:
        return 0, 1
    if not isinstance(shard, (tuple, list)) or len(shard) != 2:
        raise InspectError(f"shard must be (worker, workers), such as (0, 4), not {shard!r}.")
    worker, workers = (whole_number("Each part of shard", part, minimum=0) for part in shard)
    if worker >= workers:
        raise InspectError(
            f"shard is (worker, workers), and workers count from 0: {shard!r} is none."
        )
    return worker, workers


def array_batches(
    view: View, size: int, seed: int | None, shard: WorkerShare
) -> Iterator[ArrayBatch]:
    """With a `seed`, the records are shuffled."""
    random = None if seed is None else np.random.default_rng([seed % (1 << 64), *shard])
    converter = Converter(view.schema, expects_gaps=not view.is_narrowed)
    batches = _read(view, random, shard)
    for window in _windows(batches, size, 0 if random is None else SHUFFLE_BYTES):
        count = sum(map(len, window))
        order = np.arange(count) if random is None else random.permutation(count)
        parts = (order[start : start + size] for start in range(0, count, size))
        if view.schema.is_sparse:  # A column for every name would be far larger than the records.
            records = [(batch, row) for batch in window for row in range(len(batch))]
            for rows in parts:
                picked = [records[row][0].record(records[row][1]) for row in rows.tolist()]
                yield converter.arrays(list(held_batches(picked)))
            continue
        arrays = converter.arrays(window)
        window.clear()
        for rows in parts:
            if random is None:  # A slice is far quicker.
                yield {name: a[rows[0] : rows[-1] + 1].copy() for name, a in arrays.items()}
            else:
                yield {name: array[rows] for name, array in arrays.items()}
        del arrays


def _windows(batches: Iterable[Batch], size: int, least_bytes: int) -> Iterator[list[Batch]]:
    """Runs of batches that each have a multiple of `size` records, except for the last."""
    window: list[Batch] = []
    count = used = 0
    for batch in batches:
        window.append(batch)
        count += len(batch)
        used += int(batch.sizes.sum()) + _RECORD_OVERHEAD * len(batch)
        # It waits for a batch inside which the cut can fall.
        if used >= least_bytes and (extra := count % size) < len(batch):
            fits = np.arange(len(batch)) < len(batch) - extra
            window[-1] = batch.subset(fits)
            yield window
            window, count, used = [batch.subset(~fits)] if extra else [], extra, 0
    if window:
        yield window


def _read(view: View, random: np.random.Generator | None, shard: WorkerShare) -> Iterator[Batch]:
    if view.held is not None:
        return held_batches(view.held[shard[0] :: shard[1]])
    view.selection.settle_if_ambiguous()
    selection = _share(view.selection, shard)
    if random is None:
        return replace(view, selection=selection).batches()
    files = _files(selection.source)
    files = [files[at] for at in random.permutation(len(files))]
    return prefetch(replayed(selection, partial(_interleaved, selection, files, view.damage.meet)))


def _share(selection: Selection, shard: WorkerShare) -> Selection:
    """One worker's records. They depend on nothing but the files and the count of workers."""
    worker, workers = shard
    if workers == 1:
        return selection
    if selection.filters:  # Its records may all be in one file, or at every nth place.
        return selection.filtered(Filter(partial(_scattered, shard), features=(), by_index=True))
    files = _files(selection.source)
    loads, own = [0] * min(workers, len(files) + 1), set()
    for split, file in sorted(files, key=lambda pair: -pair[1].size):
        lightest = loads.index(min(loads))
        loads[lightest] += file.size
        if lightest == worker:
            own.add((split, file))
    if not min(loads) or max(loads) > _UNEVEN * selection.size / workers:
        return selection.filtered(Filter(partial(_every_nth, shard), features=(), by_index=True))
    splits = {
        name: replace(split, files=tuple(file for file in split.files if (name, file) in own))
        for name, split in selection.source.splits.items()
    }
    return replace(selection, source=replace(selection.source, splits=splits))


def _every_nth(shard: WorkerShare, batch: Batch) -> np.ndarray:
    return (batch.ids & INDEX_MASK) % shard[1] == shard[0]


def _scattered(shard: WorkerShare, batch: Batch) -> np.ndarray:
    """By a hash of the file's name and the record's index."""
    paths, codes = batch.files()
    names = (os.fsencode(base_name(path)) for path in paths)
    salts = np.array([zlib.crc32(name) << 32 for name in names], np.uint64)
    hashes = mixed((batch.ids & INDEX_MASK).astype(np.uint64) ^ salts[codes])
    return hashes % np.uint64(shard[1]) == shard[0]


def _files(source: Source) -> list[tuple[str, DataFile]]:
    return [(name, file) for name, split in source.splits.items() for file in split.files]


def _interleaved(
    selection: Selection, files: list[tuple[str, DataFile]], on_faults: OnFaults
) -> Iterator[Batch]:
    """A batch of each open file in turn."""
    source = selection.source
    on_faults([*source.strays, *(f for split in source.splits.values() for f in split.faults)])

    def read(split: str, file: DataFile) -> Iterator[Batch]:
        alone = Source(
            source.description, {split: replace(source.splits[split], files=(file,), faults=())}
        )
        return Stream(replace(selection, source=alone), on_faults).batches()

    waiting = (read(split, file) for split, file in files)
    turns = deque(islice(waiting, _OPEN_FILES))
    while turns:
        if (batch := next(turns[0], None)) is None:
            turns.popleft()
            turns.extend(islice(waiting, 1))
            continue
        turns.rotate(-1)
        yield batch
