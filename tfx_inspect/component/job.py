"""A pass as a Beam job. Workers import this module, so it must not import TFX or TensorFlow.

It uses only Create, ParDo and GroupByKey, in one chain, since DaskRunner has little else. Each
split's last summary goes back to the executor in a scratch file: what remains to be done is
small, and may need TFDV.
"""

from __future__ import annotations

import contextlib
import functools
import pickle
import signal
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import apache_beam as beam

from tfx_inspect.component import beam_files  # noqa: F401
from tfx_inspect.component.storage_flags import apply_storage_flags
from tfx_inspect.errors import InspectError
from tfx_inspect.passes.driver import FAN_IN, Pass, Summary, merge_group, tree_depth
from tfx_inspect.passes.units import Unit
from tfx_inspect.storage import files
from tfx_inspect.storage.output import write_file
from tfx_inspect.storage.reading import read_file
from tfx_inspect.util.progress import Progress, no_progress
from tfx_inspect.util.threads import CancelledError

# A larger summary goes from step to step in a scratch file, since shuffles have limits.
MAX_SHUFFLED_BYTES = 256 << 10

# The numbers of a split and of a node in its tree.
Node = tuple[int, int]
# A pickle, or the path of the file that has it.
Stored = bytes | str
# A child's position, and its summary.
Child = tuple[int, Stored]


@dataclass(frozen=True)
class Job:
    """What every step of a job is told: its scratch folder, and the user's Beam arguments."""

    scratch: str
    arguments: tuple[str, ...] = ()


@dataclass
class _LocalJob:
    """What workers share with the executor, if they run in its process."""

    progress: Progress = no_progress
    stopped: bool = False
    has_workers: bool = False


# The jobs that this process is running, by their scratch folders.
_local_jobs: dict[str, _LocalJob] = {}


def run_job(
    pipeline: Any, work: Pass[Any], units: list[Unit], progress: Progress, job: Job
) -> dict[str, Summary[Any]]:
    """Gives what `run_on_threads` does, bit for bit."""
    counts = Counter(unit.split for unit in units)
    names = list(counts)
    depths = [tree_depth(count) for count in counts.values()]
    # Local runners deal units out in turn, which is fairest from the largest down.
    nodes = (
        pipeline
        | "Units" >> beam.Create(sorted(units, key=lambda unit: -unit.size))
        | "Scan" >> beam.FlatMap(_summarise, passed_on(work.for_workers(), job, "work"), names, job)
    )
    for level in range(1, max(depths) + 1):
        nodes = (
            nodes
            | f"Group{level}" >> beam.GroupByKey()
            | f"Merge{level}" >> beam.FlatMap(_merge, level, depths, job)
        )
    run_to_the_end(pipeline, job, progress)
    return dict(zip(names, map(pickle.loads, read_results(job, len(names))), strict=True))


def run_to_the_end(pipeline: Any, job: Job, progress: Progress) -> None:
    """Runs a pipeline and waits for it. Raises the error, if a `worker_step` has left one."""
    local = _local_jobs[job.scratch] = _LocalJob(progress)
    try:
        with _plain_interrupt(local):
            _wait_for(pipeline.run())
    finally:
        del _local_jobs[job.scratch]
        pass_in.cache_clear()
    if files.file_at(path := files.join(job.scratch, "error")):
        raise pickle.loads(read_file(path))


def _wait_for(result: Any) -> None:
    try:
        result.wait_until_finish()
    finally:
        # DaskRunner leaves its client open, to call the scheduler for as long as the process lives.
        if type(result).__name__ == "DaskRunnerResult":
            result.client.close()


@contextlib.contextmanager
def _plain_interrupt(job: _LocalJob) -> Iterator[None]:
    """Stops the job's workers at Ctrl-C, and raises KeyboardInterrupt whatever Beam makes of it."""
    before = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(before):
        yield
        return
    interrupted = False

    def interrupt(number: int, frame: Any) -> None:
        nonlocal interrupted
        # Workers in this process end by themselves. Beam, if torn down first, logs tracebacks.
        can_wait = job.has_workers and not interrupted
        interrupted = job.stopped = True
        if not can_wait:
            before(number, frame)

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except BaseException:
        if not interrupted:
            raise
    finally:
        signal.signal(signal.SIGINT, before)
    if interrupted:
        raise KeyboardInterrupt from None


def read_results(job: Job, count: int) -> Iterator[bytes]:
    """The files 0, 1 and so on, which a finished job has left in its scratch folder."""
    for number in range(count):
        path = files.join(job.scratch, str(number))
        if not files.file_at(path):
            raise InspectError(
                f"The Beam job ended, but its result is not at {path}. Check the job's log, and "
                "put the pipeline root on storage that the workers share with this machine."
            )
        yield read_file(path)


def _summarise(
    unit: Unit, work: Stored, names: list[str], job: Job
) -> Iterator[tuple[Node, Child]]:
    split = names.index(unit.split)
    with worker_step(job) as progress:
        progress(0)
        summary = pass_in(work).summarise(unit, progress)
        child = passed_on(summary, job, f"{split}-0-{unit.position}")
        yield (split, unit.position // FAN_IN), (unit.position, child)


def _merge(
    group: tuple[Node, Iterable[Child]], level: int, depths: list[int], job: Job
) -> Iterator[tuple[Node, Child]]:
    (split, position), children = group
    with worker_step(job) as progress:
        stored = (child for _, child in sorted(dict(children).items()))
        merged = merge_group(_received(child, progress) for child in stored)
        if level == depths[split]:
            write_file(files.join(job.scratch, str(split)), _pickled(merged))
            return
        child = passed_on(merged, job, f"{split}-{level}-{position}")
        yield (split, position // FAN_IN), (position, child)


@contextlib.contextmanager
def worker_step(job: Job) -> Iterator[Progress]:
    """Wraps a worker's step: gives its progress function, and ends it if the job has stopped.

    Our own errors go to the executor by file. Beam would bury them in its tracebacks.
    """
    if job.scratch not in _local_jobs:
        apply_storage_flags(job.arguments)
    local = _local_jobs.get(job.scratch) or _LocalJob()
    local.has_workers = True

    def progress(size: int) -> None:
        if local.stopped:
            raise CancelledError
        local.progress(size)

    try:
        yield progress
    except (CancelledError, KeyboardInterrupt):
        if not local.stopped:
            raise
    except InspectError as error:
        # Once Dask is imported, an error's causes are pickled with it, and some cannot be.
        error.__cause__ = error.__context__ = error.__traceback__ = None
        write_file(files.join(job.scratch, "error"), _pickled(error))
        local.stopped = True


def passed_on(value: Summary[Any] | Pass[Any], job: Job, name: str) -> Stored:
    data = _pickled(value)
    if len(data) <= MAX_SHUFFLED_BYTES:
        return data
    # A runner may repeat a step, so files stay until the job ends, and each is written whole.
    write_file(path := files.join(job.scratch, name), data)
    return path


def _received(stored: Stored, progress: Progress = no_progress) -> Any:
    progress(0)
    return pickle.loads(read_file(stored) if isinstance(stored, str) else stored)


# A pass that lists records to drop can be large, so a worker reads it once for all its units.
pass_in = functools.lru_cache(maxsize=1)(_received)


def _pickled(value: Any) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
