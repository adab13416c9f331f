"""What the steps of a Beam job share with its executor: errors, progress and large values.

Workers import this module, so it must not import TFX or TensorFlow.
"""

from __future__ import annotations

import contextlib
import functools
import math
import pickle
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tfx_inspect.component import beam_files  # noqa: F401
from tfx_inspect.component.storage_flags import apply_storage_flags
from tfx_inspect.errors import InspectError, StorageError
from tfx_inspect.storage import files
from tfx_inspect.storage.output import write_file
from tfx_inspect.storage.reading import read_file
from tfx_inspect.storage.remote import is_outage
from tfx_inspect.util.pickling import pickled
from tfx_inspect.util.progress import Progress, no_progress
from tfx_inspect.util.threads import CancelledError

# A larger value goes from step to step in a scratch file, since shuffles have limits.
MAX_SHUFFLED_BYTES = 256 << 10
_LOOK_SECONDS = 5  # How often a busy worker looks for the error of another.

# A pickle, or the path of the file that has it.
Stored = bytes | str


@dataclass(frozen=True)
class Job:
    """What every step of a job is told: its scratch folder, and the user's Beam arguments.

    A runner that is `on_cluster` can try a step again, and has a shuffle that spills to disk.
    """

    scratch: str
    arguments: tuple[str, ...] = ()
    on_cluster: bool = False

    @property
    def error_path(self) -> str:
        return files.join(self.scratch, "error")

    def result_path(self, number: int) -> str:
        return files.join(self.scratch, str(number))


@dataclass
class LocalJob:
    """What workers share with the executor, if they run in its process."""

    progress: Progress = no_progress
    stopped: bool = False
    has_workers: bool = False


# The jobs that this process is running, by their scratch folders.
local_jobs: dict[str, LocalJob] = {}


@contextlib.contextmanager
def worker_step(job: Job) -> Iterator[Progress]:
    """Wraps a worker's step: gives its progress function, which ends it if the job has stopped.

    An outage of storage goes to the runner, to try again. Any other error of ours would only come
    again, and be buried in Beam's tracebacks. It goes to the executor by file, and stops the job.
    """
    if is_remote := job.scratch not in local_jobs:
        apply_storage_flags(job.arguments)
    local = local_jobs.get(job.scratch) or LocalJob()
    local.has_workers, looked = True, -math.inf

    def progress(size: int) -> None:
        nonlocal looked
        if is_remote and time.monotonic() >= looked + _LOOK_SECONDS:
            looked = time.monotonic()
            local.stopped |= bool(files.file_at(job.error_path))
        if local.stopped:
            raise CancelledError
        local.progress(size)

    try:
        yield progress
    except (CancelledError, KeyboardInterrupt):
        if not local.stopped:
            raise
    except InspectError as error:
        may_pass = job.on_cluster and isinstance(error, StorageError) and is_outage(error.__cause__)
        # Once Dask is imported, an error's causes are pickled with it, and some cannot be.
        error.__cause__ = error.__context__ = error.__traceback__ = None
        if may_pass:
            raise
        write_file(job.error_path, pickled(error))
        local.stopped = True


def passed_on(value: Any, job: Job, name: str) -> Stored:
    data = pickled(value)
    if len(data) <= MAX_SHUFFLED_BYTES:
        return data
    # A runner may repeat a step, so files stay until the job ends, and each is written whole.
    write_file(path := files.join(job.scratch, name), data)
    return path


def received(stored: Stored, progress: Progress = no_progress) -> Any:
    progress(0)
    return pickle.loads(read_file(stored) if isinstance(stored, str) else stored)


@functools.lru_cache(maxsize=1)
def received_once(stored: Stored) -> Any:
    """A pass that lists records to drop can be large, so a worker reads it once for all units."""
    return received(stored)
