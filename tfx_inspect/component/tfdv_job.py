"""TFDV's own generators, for `stats_options`. Our reader feeds them, so damage is passed over."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
import tensorflow_data_validation as tfdv
from tensorflow_metadata.proto.v0 import statistics_pb2
from tfx_bsl.coders import example_coder, sequence_example_coder

from tfx_inspect.component.waiting import read_results, run_to_the_end
from tfx_inspect.component.worker import Job, worker_step
from tfx_inspect.formats.base import Part, PartLog
from tfx_inspect.measures.scan import Scan
from tfx_inspect.passes.selection import Selection
from tfx_inspect.records.batch import Batch
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.statistics import SEQUENCE
from tfx_inspect.storage.output import write_file
from tfx_inspect.util.progress import progress_bar

_BATCH_RECORDS = 1000


class _Reading(NamedTuple):
    """How a split's records become TFDV's batches."""

    split: str
    with_lists: bool
    batch_size: int
    sample_rate: float
    seed: int


def run_tfdv_job(
    pipeline: Any, scan: Scan, options_json: str, with_lists: bool, job: Job
) -> dict[str, Any]:
    """A DatasetFeatureStatisticsList for each split."""
    selection = Selection(Source(scan.source.description), filters=scan.filters)
    for number, (name, split) in enumerate(scan.splits.items()):
        options = tfdv.StatsOptions.from_json(options_json)
        lists = with_lists and any(sequence for _, sequence in split.features)
        size = options.desired_batch_size or _BATCH_RECORDS
        reading = _Reading(name, lists, size, options.sample_rate or 1, scan.config.options.seed)
        options.sample_rate = None  # TFDV would keep or drop whole batches, with no seed.
        _ = (
            pipeline
            | f"Parts[{name}]" >> beam.Create([log.part for log in scan.logs[name]])
            | f"Decode[{name}]" >> beam.FlatMap(_decoded, selection, reading, job)
            | f"GenerateStatistics[{name}]" >> tfdv.GenerateStatistics(options)
            | f"Write[{name}]" >> beam.Map(_write, job, number)
        )
    with progress_bar("Running TFDV", sum(file.size for file in scan.source.files)) as progress:
        run_to_the_end(pipeline, job, progress)
    results = read_results(job, len(scan.splits))
    parsed = map(statistics_pb2.DatasetFeatureStatisticsList.FromString, results)
    return dict(zip(scan.splits, parsed, strict=True))


def _decoded(
    part: Part, selection: Selection, reading: _Reading, job: Job
) -> Iterator[pa.RecordBatch]:
    decoder = (
        sequence_example_coder.SequenceExamplesToRecordBatchDecoder(SEQUENCE)
        if reading.with_lists
        else example_coder.ExamplesToRecordBatchDecoder()
    )
    random = np.random.default_rng([reading.seed % (1 << 64), part.number])
    with worker_step(job) as progress:
        for batch in selection.read(reading.split, [PartLog.of(part)], progress):
            chosen = np.flatnonzero(random.random(len(batch)) < reading.sample_rate).tolist()
            for start in () if batch.opaque else range(0, len(chosen), reading.batch_size):
                rows = chosen[start : start + reading.batch_size]
                decoded = decoder.DecodeBatch([batch.serialized_example(row) for row in rows])
                yield _with_whole_numbers(decoded, batch, rows)


def _with_whole_numbers(decoded: pa.RecordBatch, batch: Batch, rows: list[int]) -> pa.RecordBatch:
    """Puts back the numbers that were cut to 32 bits.

    tfx_bsl's decoder cuts the int64 values of feature lists, and an Example has no doubles.
    """
    positions = np.array(rows)

    def restored(name: str, array: pa.Array, sequence: bool) -> pa.Array:
        for column in batch.columns_for((name, sequence)):
            is_cut = column.kind == "int" if sequence else column.kind == "float"
            if is_cut and column.values.itemsize == 8:
                owners, values = column.measured()
                return _with_values(array, pa.array(values[np.isin(owners, positions)]))
        return array

    arrays = []
    for name, array in zip(decoded.schema.names, decoded.columns, strict=True):
        if pa.types.is_struct(array.type):
            names = [field.name for field in array.type]
            lists = [restored(each, array.field(each), True) for each in names]
            arrays.append(pa.StructArray.from_arrays(lists, names) if names else array)
        else:
            arrays.append(restored(name, array, False))
    return pa.RecordBatch.from_arrays(arrays, decoded.schema.names) if arrays else decoded


def _with_values(array: pa.Array, values: pa.Array) -> pa.Array:
    """Nested lists of the same lengths and nulls, with other values at the bottom."""
    if pa.types.is_null(array.type):
        return array
    if not pa.types.is_large_list(array.type):
        return values
    inner = _with_values(array.values, values)
    own = array.buffers()[:2]
    return pa.Array.from_buffers(pa.large_list(inner.type), len(array), own, children=[inner])


def _write(statistics: Any, job: Job, number: int) -> None:
    with worker_step(job):
        write_file(job.result_path(number), statistics.SerializeToString())
