"""`shuffle` and `shards` as a Beam job, in which the runner's own shuffle moves the records.

Workers import this module, so it must not import TFX or TensorFlow.
"""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import apache_beam as beam

from tfx_inspect.cleaning.copying import Copying
from tfx_inspect.cleaning.regrouping import Piece, Shard, spill, write_shard
from tfx_inspect.component.job import (
    Job,
    Stored,
    pass_in,
    passed_on,
    read_results,
    run_to_the_end,
    worker_step,
)
from tfx_inspect.passes.driver import Summary, merge_group
from tfx_inspect.passes.units import Unit
from tfx_inspect.storage import files
from tfx_inspect.storage.output import write_file
from tfx_inspect.util.progress import Progress

# A block's number, and a piece of it.
_Value = tuple[int, bytes]


def run_shuffle_job(
    pipeline: Any, work: Copying, units: list[Unit], progress: Progress, job: Job
) -> dict[str, Summary[Any]]:
    """Writes all the files, and gives a summary for each split."""
    assert work.blocks
    _ = (
        pipeline
        | "Units" >> beam.Create(list(enumerate(units)))
        | "Deal" >> beam.FlatMap(_deal, passed_on(work.for_workers(), job, "work"), job)
        | "Shuffle" >> beam.GroupByKey()
        | "Write" >> beam.FlatMap(_write, work.blocks.shards, job)
    )
    run_to_the_end(pipeline, job, progress)
    results = zip(units, map(pickle.loads, read_results(job, len(units))), strict=True)
    by_split = groupby(results, lambda pair: pair[0].split)
    return {name: merge_group(summary for _, summary in own) for name, own in by_split}


def _deal(item: tuple[int, Unit], work: Stored, job: Job) -> Iterator[tuple[int, _Value]]:
    number, unit = item
    with worker_step(job) as progress:
        copying = pass_in(work)
        trace = copying.start(unit.split)
        for piece in copying.pieces(unit, trace, progress):
            yield piece.shard, (piece.block, piece.data)
        write_file(files.join(job.scratch, str(number)), pickle.dumps(Summary(trace, [])))


def _write(group: tuple[int, Iterable[_Value]], shards: Sequence[Shard], job: Job) -> list[None]:
    """A shard's pieces come in any order, and may not fit in memory. They wait on disk."""
    number, values = group
    with worker_step(job) as progress, tempfile.TemporaryDirectory() as folder:
        if not files.file_at(files.join(job.scratch, "error")):
            with open(path := os.path.join(folder, "pieces"), "wb") as stream:
                places = spill((Piece(number, *value) for value in values), stream, path)
            write_shard(shards[number], places[number], progress)
    return []
