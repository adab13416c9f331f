"""Feature specs and parsed datasets for TensorFlow."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tfx_inspect.errors import InspectError, InspectWarning, quoted_list
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.report.parsing import parsed_features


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
    entries, mixed = parsed_features(shapes)
    if mixed:
        warnings.warn(
            f"The spec leaves out {quoted_list(mixed)}: no spec parses a kind that varies. "
            "`tfx-inspect check` points to the odd records.",
            InspectWarning,
            stacklevel=3,
        )
    context = {entry.name: entry.feature(tf) for entry in entries if not entry.sequence}
    lists = {entry.name: entry.feature(tf) for entry in entries if entry.sequence}
    return (context, lists) if lists else context


def from_payloads(tf: Any, payloads: Callable[[], Iterator[bytes]]) -> Any:
    return tf.data.Dataset.from_generator(payloads, output_signature=tf.TensorSpec([], tf.string))


def from_files(tf: Any, compression_by_path: Mapping[str, str]) -> Any:
    types = [{"gzip": "GZIP", "zlib": "ZLIB"}.get(c, "") for c in compression_by_path.values()]
    files = tf.data.Dataset.from_tensor_slices((list(compression_by_path), types))
    return files.flat_map(lambda path, kind: tf.data.TFRecordDataset(path, compression_type=kind))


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
