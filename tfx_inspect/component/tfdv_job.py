"""TFDV's own generators, for `stats_options`. Our reader feeds them, so damage is passed over."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
import tensorflow_data_validation as tfdv
from tensorflow_metadata.proto.v0 import statistics_pb2
from tfx_bsl.coders import example_coder, sequence_example_coder

from tfx_inspect.component import beam_files  # noqa: F401
from tfx_inspect.component.job import Job, read_results, run_to_the_end, worker_step
from tfx_inspect.engine.selection import Selection
from tfx_inspect.formats.logs import Part, PartLog
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.statistics import SEQUENCE
from tfx_inspect.storage import files
from tfx_inspect.storage.output import write_file
from tfx_inspect.util.progress import progress_bar

_BATCH_RECORDS = 1000


def run_tfdv_job(
    pipeline: Any, scan: Scan, options_json: str, with_lists: bool, job: Job
) -> dict[str, Any]:
    """A DatasetFeatureStatisticsList for each split."""
    selection = Selection(Source(scan.source.description), filters=scan.filters)
    for number, (name, split) in enumerate(scan.splits.items()):
        options = tfdv.StatsOptions.from_json(options_json)
        lists = with_lists and any(sequence for _, sequence in split.features)
        size = options.desired_batch_size or _BATCH_RECORDS
        _ = (
            pipeline
            | f"Parts[{name}]" >> beam.Create([log.part for log in scan.logs[name]])
            | f"Decode[{name}]" >> beam.FlatMap(_decoded, selection, name, lists, size, job)
            | f"GenerateStatistics[{name}]" >> tfdv.GenerateStatistics(options)
            | f"Write[{name}]" >> beam.Map(_write, job, number)
        )
    with progress_bar("Running TFDV", sum(file.size for file in scan.source.files)) as progress:
        run_to_the_end(pipeline, job, progress)
    results = read_results(job, len(scan.splits))
    parsed = map(statistics_pb2.DatasetFeatureStatisticsList.FromString, results)
    return dict(zip(scan.splits, parsed, strict=True))


def _decoded(
    part: Part, selection: Selection, split: str, with_lists: bool, size: int, job: Job
) -> Iterator[pa.RecordBatch]:
    decoder = (
        sequence_example_coder.SequenceExamplesToRecordBatchDecoder(SEQUENCE)
        if with_lists
        else example_coder.ExamplesToRecordBatchDecoder()
    )
    with worker_step(job) as progress:
        for batch in selection.read(split, [PartLog.of(part)], progress):
            for start in () if batch.opaque else range(0, len(batch), size):
                rows = range(start, min(start + size, len(batch)))
                yield decoder.DecodeBatch([batch.serialized_example(row) for row in rows])


def _write(statistics: Any, job: Job, number: int) -> None:
    with worker_step(job):
        write_file(files.join(job.scratch, str(number)), statistics.SerializeToString())
