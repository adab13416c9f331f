"""A pass as a Beam job. Workers import this module, so it must not import TFX or TensorFlow.

It uses only Create, ParDo and GroupByKey, in one chain, since DaskRunner has little else. Each
split's last summary goes back to the executor in a scratch file: what remains to be done is
small, and may need TFDV.
"""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics

from tfx_inspect.component.waiting import read_results, run_to_the_end
from tfx_inspect.component.worker import (
    Job,
    Stored,
    passed_on,
    received,
    received_once,
    worker_step,
)
from tfx_inspect.errors import InspectError
from tfx_inspect.passes.driver import FAN_IN, Pass, Summary, merge_group, tree_depth
from tfx_inspect.passes.shuffle import Dealing, group_path
from tfx_inspect.passes.units import Unit
from tfx_inspect.storage.output import write_file
from tfx_inspect.util.pickling import pickled
from tfx_inspect.util.progress import Progress

# The numbers of a split and of a node in its tree. Or else `_GROUP`, and the number of a group.
Key = tuple[int, int]
# A number that gives the order of a key's values, and a summary or part of a piece.
Value = tuple[int, Stored]

_GROUP = -1
_FRAGMENT_BYTES = 1 << 20  # Flink fails on a value that outgrows its buffer for sorting.
_FRAGMENT_BITS = 32


def run_job(
    pipeline: Any, work: Pass[Any], units: list[Unit], progress: Progress, job: Job
) -> dict[str, Summary[Any]]:
    """Gives what `run_on_threads` does, bit for bit."""
    counts = Counter(unit.split for unit in units)
    names, sizes = list(counts), list(counts.values())
    stored = passed_on(work.for_workers(), job, "work")
    # Runners deal the units out in turn, which is fairest from the largest down.
    nodes = (
        pipeline
        | "Units" >> beam.Create(sorted(units, key=lambda unit: -unit.size), reshuffle=False)
        | "Count" >> beam.Map(_counted)
        | "Spread" >> beam.Reshuffle()
        | "Scan" >> beam.FlatMap(_summarise, stored, names, job)
    )
    for level in range(1, tree_depth(max(sizes)) + 1):
        nodes = (
            nodes
            | f"Group{level}" >> beam.GroupByKey()
            | f"Merge{level}" >> beam.FlatMap(_merge, level, sizes, stored, job)
        )
    run_to_the_end(pipeline, job, progress)
    return dict(zip(names, map(pickle.loads, read_results(job, len(names))), strict=True))


def _counted(unit: Unit) -> Unit:
    _add_to_metrics(units_in_all=1, bytes_in_all=unit.size)
    return unit


def _add_to_metrics(**counts: int) -> None:
    for name, number in counts.items():
        Metrics.counter("tfx_inspect", name).inc(number)


def _summarise(
    unit: Unit, stored: Stored, names: list[str], job: Job
) -> Iterator[tuple[Key, Value]]:
    split = names.index(unit.split)
    with worker_step(job) as progress:
        progress(0)
        work = received_once(stored)
        if job.on_cluster and isinstance(work, Dealing):
            summary = Summary(work.start(unit.split), [])
            places = count((unit.position * len(names) + split) << _FRAGMENT_BITS)
            for group, data in work.pieces(unit, summary, progress):
                for at in range(0, len(data), _FRAGMENT_BYTES):
                    yield (_GROUP, group), (next(places), data[at : at + _FRAGMENT_BYTES])
        else:
            summary = work.summarise(unit, progress)
        child = passed_on(summary, job, f"{split}-0-{unit.position}")
        _add_to_metrics(units_done=1, bytes_done=unit.size, **work.counts(summary))
        yield (split, unit.position // FAN_IN), (unit.position, child)


def _merge(
    group: tuple[Key, Iterable[Value]], level: int, sizes: list[int], stored: Stored, job: Job
) -> Iterator[tuple[Key, Value]]:
    (split, position), values = group
    with worker_step(job) as progress:
        progress(0)
        # In one order and once each, so that every try of this step writes the same bytes.
        children: dict[int, Any] = dict(sorted(dict(values).items()))
        if split == _GROUP:
            path = group_path(received_once(stored).scratch, position)
            write_file(path, b"".join(children.values()))
            return
        nodes = range(-(-sizes[split] // FAN_IN ** (level - 1)))
        if list(children) != list(nodes[position * FAN_IN :][:FAN_IN]):
            raise InspectError("The Beam runner lost part of the job's work. Run it again.")
        merged = merge_group(received(child, progress) for child in children.values())
        if level == tree_depth(sizes[split]):
            write_file(job.result_path(split), pickled(merged))
            return
        child = passed_on(merged, job, f"{split}-{level}-{position}")
        yield (split, position // FAN_IN), (position, child)
