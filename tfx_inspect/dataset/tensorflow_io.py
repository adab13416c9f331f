"""Feature specs and parsed datasets for TensorFlow."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, InspectWarning, quoted_list
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.formats.tfrecord.format import COMPRESSION_TYPES, TFRecord
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.report.parsing import parsed_features, why_left_out
from tfx_inspect.storage import files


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
        warnings.warn(
            f"The spec leaves out {quoted_list(left_out)}: {why_left_out(left_out)}. "
            "`tfx-inspect check` points to the odd records.",
            InspectWarning,
            stacklevel=3,
        )
    context = {entry.name: entry.feature(tf) for entry in entries if not entry.sequence}
    lists = {entry.name: entry.feature(tf) for entry in entries if entry.sequence}
    return (context, lists) if lists else context


def serialized_records(tf: Any, view: View) -> Any:
    """TensorFlow's own reader where that gives the same records, and else ours."""
    logs = [log for logs in view.summary.logs.values() for log in logs if log.records or log.faults]
    if logs and view.selection.filter is None and all(map(_suits_tensorflow, logs)):
        for log in logs:
            files.check_unchanged(log.part.file)
        types = {log.part.file.location: COMPRESSION_TYPES[str(log.compression)] for log in logs}
        paths = tf.data.Dataset.from_tensor_slices((list(types), list(types.values())))
        return paths.flat_map(
            lambda path, kind: tf.data.TFRecordDataset(path, compression_type=kind)
        )
    return tf.data.Dataset.from_generator(
        lambda: (stored.payload for stored in view.records() if stored.example),
        output_signature=tf.TensorSpec([], tf.string),
    )


def _suits_tensorflow(log: PartLog) -> bool:
    is_local = not files.is_uri(log.part.file.path)
    is_known = isinstance(log.format, TFRecord) and log.compression in COMPRESSION_TYPES
    return is_known and is_local and not log.opaque and not log.faults


def parsed(tf: Any, payloads: Any, spec: Any) -> Any:
    def parse(serialized: Any) -> dict[str, Any]:
        if isinstance(spec, Mapping):
            return tf.io.parse_single_example(serialized, spec)
        context, lists = tf.io.parse_single_sequence_example(serialized, *spec)
        return context | {f"{k} (steps)" if k in context else k: v for k, v in lists.items()}

    if not spec:
        raise InspectError("The records have no features to parse. They may not be Examples.")
    return payloads.map(
        tf.autograph.experimental.do_not_convert(parse), num_parallel_calls=tf.data.AUTOTUNE
    )
