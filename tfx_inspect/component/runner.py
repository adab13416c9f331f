"""Chooses where the work runs, from the user's Beam arguments."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from tfx_inspect.component.job import run_job
from tfx_inspect.options import Options
from tfx_inspect.profile.plan import Plan, make_plan
from tfx_inspect.profile.scan import Scan, run_plan
from tfx_inspect.sources.source import Source

# Beam's own default tries to download Prism, which also ignores the --direct_* arguments.
_LOCAL = "--runner=FnApiRunner"

# Dask's shuffle makes tasks for every partition, so a very large job gets several units in each.
_MAX_DASK_PARTITIONS = 512


class Runner:
    def __init__(self, arguments: list[str], make_pipeline: Callable[[], Any] | None) -> None:
        self._arguments = arguments
        self._make_pipeline = make_pipeline
        self._name = ""
        if arguments:
            options = PipelineOptions(arguments)
            self._name = options.view_as(StandardOptions).runner or ""
            FileSystems.set_options(options)  # Planning reads files before any pipeline exists.

    def scan(self, source: Source, options: Options, folder: str) -> Scan:
        """`folder` is a place that both this process and the workers can write to."""
        scan = self._run(make_plan(source, options), folder)
        if scan.cut_badly:
            return self._run(make_plan(source, options, cut_files=False), folder)
        return scan

    def tfdv_statistics(
        self, scan: Scan, options_json: str, with_lists: bool, folder: str
    ) -> dict[str, Any]:
        from tfx_inspect.component.tfdv_job import run_tfdv_job

        if self._is_dask:
            logging.getLogger("tfx_inspect").warning(
                "DaskRunner cannot run TFDV, so the pass for stats_options runs in this process."
            )
        pipeline = beam.Pipeline(argv=[_LOCAL]) if self._is_dask else self._pipeline([])
        return run_tfdv_job(pipeline, scan, options_json, with_lists, folder)

    @property
    def _is_dask(self) -> bool:
        return "dask" in self._name.lower()

    def _run(self, plan: Plan, folder: str) -> Scan:
        if not self._arguments and not self._make_pipeline:
            return run_plan(plan)  # The same units and merges on threads, with nothing pickled.
        extra = []
        sized = ("--dask_npartitions", "--dask_partition_size")
        if self._is_dask and not any(argument.startswith(sized) for argument in self._arguments):
            # By default Dask gives the first 128 units to one worker.
            extra = [f"--dask_npartitions={min(len(plan.units), _MAX_DASK_PARTITIONS)}"]
        return run_job(self._pipeline(extra), plan, folder)

    def _pipeline(self, extra: list[str]) -> Any:
        if self._make_pipeline:
            return self._make_pipeline()
        return beam.Pipeline(argv=[*self._arguments, *extra, *([] if self._name else [_LOCAL])])
