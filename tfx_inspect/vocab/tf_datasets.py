"""Reads and replaces one column of a tf.data.Dataset."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.records.columns import Strings
from tfx_inspect.vocab.refusals import no_such_column, not_text

_RUN_LENGTH = 2048


def is_dataset(value: object) -> bool:
    tf = sys.modules.get("tensorflow")
    return tf is not None and isinstance(value, tf.data.Dataset)


def checked_text_columns(dataset: Any, feature: str) -> list[str]:
    """The names of the string columns, of which `feature` must be one."""
    specs = _features_in(dataset.element_spec)
    if not isinstance(specs, Mapping):
        raise InspectError(
            "The dataset's elements must be dicts of features, or (features, label) pairs, but "
            f"they are {dataset.element_spec!r:.200}. Parse serialized Examples first, as "
            "tfx_inspect.load(path).to_tf_dataset() does. Give plain texts a name, as in "
            f"dataset.map(lambda text: {{{feature!r}: text}})."
        )
    dtypes = {
        name: getattr(getattr(s, "dtype", None), "name", "nested") for name, s in specs.items()
    }
    texts = [str(name) for name, dtype in dtypes.items() if dtype == "string"]
    if feature not in dtypes:
        raise no_such_column(feature, map(str, dtypes), texts)
    if feature not in texts:
        raise not_text(feature, f"holds {dtypes[feature]} values, not text", texts)
    return texts


def runs_of(dataset: Any, feature: str) -> Iterator[Strings]:
    import tensorflow as tf

    if _is_endless(tf, dataset):
        raise InspectError(
            "The dataset repeats for ever, so its tokens cannot be counted. Pass num_epochs=1 to "
            "make_csv_dataset, or count before calling repeat()."
        )

    def flat(element: Any) -> Any:
        values = _features_in(element)[feature]
        if isinstance(values, tf.RaggedTensor):
            values = values.flat_values
        return values.values if isinstance(values, tf.SparseTensor) else tf.reshape(values, [-1])

    runs = _mapped(tf, dataset, flat).unbatch().batch(_RUN_LENGTH)
    return (Strings.of(run.tolist()) for run in runs.as_numpy_iterator())


def with_column(dataset: Any, feature: str, change: Callable[[Any], Any]) -> Any:
    import tensorflow as tf

    def changed(element: Any) -> Any:
        features = copy.copy(_features_in(element))
        features[feature] = change(features[feature])
        if not isinstance(element, tuple):
            return features
        return getattr(element, "_make", tuple)([features, *element[1:]])

    return _mapped(tf, dataset, changed)


def _features_in(element: Any) -> Any:
    return element[0] if isinstance(element, tuple) and element else element


def _mapped(tf: Any, dataset: Any, function: Callable[[Any], Any]) -> Any:
    unpacked = type(dataset.element_spec) is tuple  # A named tuple is passed whole.

    @tf.autograph.experimental.do_not_convert
    def whole(*parts: Any) -> Any:
        return function(parts if unpacked else parts[0])

    return dataset.map(whole)


def _is_endless(tf: Any, dataset: Any) -> bool:
    """TensorFlow forgets that a dataset is endless at `unbatch` or `filter`, so look upstream."""
    cardinality = int(dataset.cardinality())
    if cardinality != tf.data.UNKNOWN_CARDINALITY:
        return cardinality == tf.data.INFINITE_CARDINALITY
    step = type(dataset).__name__.lstrip("_")
    if step == "DatasetV1Adapter":
        return _is_endless(tf, dataset._dataset)
    if step == "TakeWhileDataset" or (step == "TakeDataset" and int(dataset._count) >= 0):
        return False
    inputs = [_is_endless(tf, upstream) for upstream in dataset._inputs()]
    if step == "ZipDataset":
        return all(inputs)
    if step == "DirectedInterleaveDataset":
        chooser, *choices = inputs
        return chooser and (all if dataset._stop_on_empty_dataset else any)(choices)
    return any(inputs) or any(_repeats(tf, made.function.graph) for made in dataset._functions())


def _repeats(tf: Any, graph: Any) -> bool:
    """Whether a function given to `interleave` or `flat_map` makes an endless dataset."""
    steps = graph.get_operations()
    if any(step.type.startswith(("Take", "Zip", "DirectedInterleave")) for step in steps):
        return False
    counts = (step.inputs[1] for step in steps if step.type == "RepeatDataset")
    return any(tf.get_static_value(count) == -1 for count in counts)
