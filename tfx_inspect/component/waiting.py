"""Runs a Beam job from the executor: waits for it, and fetches its results or its error."""

from __future__ import annotations

import contextlib
import pickle
import re
import signal
import threading
from collections.abc import Iterator
from typing import Any

import grpc
from apache_beam.options.pipeline_options import PortableOptions

from tfx_inspect.component.worker import Job, LocalJob, local_jobs, received_once
from tfx_inspect.errors import InspectError, StorageError
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file
from tfx_inspect.util.progress import Progress

# A runner hands a worker's exception back as text, among its own tracebacks.
_OUTAGE = re.compile(r"\bStorageError: (Cannot .*?)(?: \[while running|$)", re.MULTILINE)


def run_to_the_end(pipeline: Any, job: Job, progress: Progress) -> None:
    """Runs a pipeline and waits for it. Raises the error, if a `worker_step` has met one."""
    local = local_jobs[job.scratch] = LocalJob(progress)
    try:
        with _plain_interrupt(local):
            _wait_for(pipeline.run())
    except grpc.FutureTimeoutError:
        options = pipeline.options.view_as(PortableOptions)
        raise InspectError(
            f"No job server answered at {options.job_endpoint} within {options.job_server_timeout} "
            "seconds. Check --job_endpoint, and that the server is running."
        ) from None
    except Exception as error:
        if outage := _OUTAGE.search(f"{type(error).__name__}: {error}"):
            raise StorageError(outage[1]) from None
        raise
    finally:
        del local_jobs[job.scratch]
        received_once.cache_clear()
    if files.file_at(job.error_path):
        raise pickle.loads(read_file(job.error_path))


def _wait_for(result: Any) -> None:
    try:
        result.wait_until_finish()
    finally:
        # DaskRunner leaves its client open, to call the scheduler for as long as the process lives.
        if type(result).__name__ == "DaskRunnerResult":
            result.client.close()


@contextlib.contextmanager
def _plain_interrupt(job: LocalJob) -> Iterator[None]:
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
        path = job.result_path(number)
        if not files.file_at(path):
            raise InspectError(
                f"The Beam job ended, but its result is not at {path}. Check the job's log, and "
                "put the pipeline root on storage that the workers share with this machine."
            )
        yield read_file(path)
