"""Feature specs and parsed datasets for TensorFlow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, quoted_list, warn
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.tfrecord.format import COMPRESSION_TYPES, TFRecord
from tfx_inspect.records.rounding import rounded_features, warn_of_rounding
from tfx_inspect.report.parsing import parsed_features, why_left_out
from tfx_inspect.storage import files

_BATCH_RECORDS, _BATCH_BYTES = 1024, 8 << 20
_READ_BYTES = 1 << 20


def import_tensorflow(purpose: str) -> Any:
    try:
        import tensorflow
    except ImportError as error:
        raise InspectError(
            f"{purpose} needs TensorFlow, which is not installed. Without it, `tfx-inspect spec` "
            "prints the parsing code."
        ) from error
    return tensorflow


def feature_spec(tf: Any, shapes: Shapes) -> Any:
    entries, left_out = parsed_features(shapes)
    if left_out:
        warn(
            f"The spec leaves out {quoted_list(left_out)}: {why_left_out(left_out)}. "
            "`tfx-inspect check` points to the odd records."
        )
    context = {entry.name: entry.feature(tf) for entry in entries if not entry.sequence}
    lists = {entry.name: entry.feature(tf) for entry in entries if entry.sequence}
    return (context, lists) if lists else context


def parsed_records(tf: Any, view: View, spec: Any) -> Any:
    """Examples are parsed many at a time, but not SequenceExamples, which that would pad."""
    if not spec:
        raise InspectError("The records have no features to parse. They may not be Examples.")

    def mapped(dataset: Any, function: Any) -> Any:
        plain = tf.autograph.experimental.do_not_convert(function)
        return dataset.map(plain, num_parallel_calls=tf.data.AUTOTUNE)

    def parse_sequence(serialized: Any) -> dict[str, Any]:
        context, lists = tf.io.parse_single_sequence_example(serialized, *spec)
        return context | {f"{k} (steps)" if k in context else k: v for k, v in lists.items()}

    def with_own_length(value: Any) -> Any:
        """A sparse tensor comes out of a batch with the length of the batch's longest."""
        if not isinstance(value, tf.SparseTensor):
            return value
        return tf.SparseTensor(value.indices, value.values, tf.shape(value.values, tf.int64))

    batches = _serialized_batches(tf, view)
    if not isinstance(spec, Mapping):
        return mapped(batches.unbatch(), parse_sequence)
    records = mapped(batches, lambda batch: tf.io.parse_example(batch, spec)).unbatch()
    if not any(isinstance(feature, tf.io.VarLenFeature) for feature in spec.values()):
        return records
    trim = lambda record: {name: with_own_length(value) for name, value in record.items()}  # noqa: E731
    return records.map(tf.autograph.experimental.do_not_convert(trim))


def _serialized_batches(tf: Any, view: View) -> Any:
    """TensorFlow's own reader where that gives the same records, and else ours."""
    summary = view.summary
    logs = [log for log in summary.logs if log.records or log.faults]
    if logs and not view.is_narrowed and all(map(_suits_tensorflow, logs)):
        for log in logs:
            files.check_unchanged(log.part.file)
        types = {log.part.file.location: COMPRESSION_TYPES[str(log.compression)] for log in logs}
        paths = tf.data.Dataset.from_tensor_slices((list(types), list(types.values())))
        size = max(1, min(_BATCH_RECORDS, _BATCH_BYTES * summary.records // (summary.size + 1)))
        return paths.flat_map(
            lambda path, kind: tf.data.TFRecordDataset(path, kind, _READ_BYTES).batch(size)
        ).prefetch(2)

    if doubles := [name for (name, _), s in view.selected_shapes.features.items() if s.doubles]:
        batches = view.batches(columns=doubles)
        rounded = {name for batch in batches for name in rounded_features(batch)}
        warn_of_rounding(rounded.intersection(doubles))

    def payloads() -> Iterator[np.ndarray]:
        for batch in view.batches(columns=()):
            if not batch.opaque:
                yield np.fromiter(
                    map(batch.serialized_example, range(len(batch))), object, len(batch)
                )

    return tf.data.Dataset.from_generator(
        payloads, output_signature=tf.TensorSpec([None], tf.string)
    )


def _suits_tensorflow(log: PartLog) -> bool:
    is_local = not files.is_uri(log.part.file.path)
    is_known = isinstance(log.format, TFRecord) and log.compression in COMPRESSION_TYPES
    return is_known and is_local and not log.opaque and not log.faults
