"""Makes the component's Beam pipelines, from the user's Beam arguments."""

from __future__ import annotations

import contextlib
import logging
import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from tfx_inspect.component import LOCAL_RUNNER
from tfx_inspect.component.job import run_job
from tfx_inspect.component.worker import Job
from tfx_inspect.measures.scan import Scan
from tfx_inspect.passes.driver import Pass, Runner, Summary
from tfx_inspect.passes.units import Unit
from tfx_inspect.storage.output import scratch_folder
from tfx_inspect.util.progress import Progress
from tfx_inspect.util.threads import worker_count

# Dask's shuffle makes tasks for every partition, so a very large job gets several units in each.
_MAX_DASK_PARTITIONS = 512


class BeamRunner(Runner):
    """Runs passes as Beam jobs. Their scratch folders lie `beside` a folder that workers reach."""

    def __init__(
        self, arguments: list[str], make_pipeline: Callable[[], Any] | None, beside: str
    ) -> None:
        self._arguments, self._make_pipeline, self._beside = arguments, make_pipeline, beside
        self._name = ""
        if arguments:
            self._name = PipelineOptions(arguments).view_as(StandardOptions).runner or ""

    def __call__(
        self, work: Pass[Any], units: list[Unit], progress: Progress
    ) -> dict[str, Summary[Any]]:
        extra = []
        if self._is_dask and not self._has("--dask_npartitions", "--dask_partition_size"):
            # By default Dask gives the first 128 units to one worker.
            extra = [f"--dask_npartitions={min(len(units), _MAX_DASK_PARTITIONS)}"]
        if not self._name and not self._has("--direct_"):
            work = work.on_this_machine(units)
            workers = min(worker_count(work.max_workers), len(units))
            # In-memory workers are threads too. Unlike `multi_threading`, they open no port.
            extra = [f"--direct_num_workers={workers}"]
        with _without_advice_on_workers(), self._job() as job:
            return run_job(self._pipeline(work.action, extra), work, units, progress, job)

    def scratch(self) -> contextlib.AbstractContextManager[str]:
        return scratch_folder(self._beside)

    def tfdv_statistics(self, scan: Scan, options_json: str, with_lists: bool) -> dict[str, Any]:
        from tfx_inspect.component.tfdv_job import run_tfdv_job

        if self._is_dask:
            logging.getLogger("tfx_inspect").warning(
                "DaskRunner cannot run TFDV, so its pass runs in this process."
            )
            pipeline = beam.Pipeline(argv=[LOCAL_RUNNER])
        else:
            pipeline = self._pipeline("TFDV", [])
        with self._job() as job:
            return run_tfdv_job(pipeline, scan, options_json, with_lists, job)

    @contextlib.contextmanager
    def _job(self) -> Iterator[Job]:
        with self.scratch() as scratch:
            yield Job(scratch, tuple(self._arguments), self._is_cluster)

    @property
    def _is_cluster(self) -> bool:
        """Beam's local runners and Prism shuffle in memory, and try nothing twice."""
        return not re.search("direct|fnapi|prism|^$", self._name.lower())

    @property
    def _is_dask(self) -> bool:
        return "dask" in self._name.lower()

    def _has(self, *flags: str) -> bool:
        return any(argument.startswith(flags) for argument in self._arguments)

    def _pipeline(self, action: str, extra: list[str]) -> Any:
        if self._make_pipeline:
            return self._make_pipeline()
        if self._is_cluster:  # Beam would spend a second on listing packages, only to log them.
            extra = [*extra, "--experiments=disable_logging_submission_environment"]
        if self._is_cluster and not self._has("--job_name"):
            # It is for the engine's page. Dataflow refuses a name that is in use.
            name = f"tfx-inspect-{action.lower().replace(' ', '-')}-{uuid.uuid4().hex[:8]}"
            extra = [*extra, f"--job_name={name}"]
        return beam.Pipeline(
            argv=[*self._arguments, *extra, *([] if self._name else [LOCAL_RUNNER])]
        )


@contextlib.contextmanager
def _without_advice_on_workers() -> Iterator[None]:
    """Beam warns that in-memory workers gain nothing. Ours do, since they release the GIL."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return not str(record.msg).startswith("If direct_num_workers is not equal to 1")

    log = logging.getLogger("apache_beam.runners.portability.fn_api_runner.fn_runner")
    log.addFilter(is_wanted)
    try:
        yield
    finally:
        log.removeFilter(is_wanted)
