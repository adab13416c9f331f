"""PredictionLogs, as BulkInferrer and TensorFlow Serving write them, rewritten as Examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfx_inspect.records.example import Example, Values, name_of, parse_example, serialize_example
from tfx_inspect.records.messages import message_classes
from tfx_inspect.records.outline import fields_of
from tfx_inspect.records.ranking import as_feature_lists, ranking_example
from tfx_inspect.records.tensors import read_tensor

OUTPUT_PREFIX = "prediction/"

_message = message_classes({
    "Log": [
        (2, "oneof", "ClassifyLog", "classify"),
        (3, "oneof", "RegressLog", "regress"),
        (6, "oneof", "PredictLog", "predict"),
    ],
    "ClassifyLog": [(1, "optional", "Request", "request"), (2, "optional", "Classed", "response")],
    "RegressLog": [(1, "optional", "Request", "request"), (2, "optional", "Regressed", "response")],
    "PredictLog": [(1, "optional", "Inputs", "request"), (2, "optional", "Outputs", "response")],
    "Request": [(2, "optional", "Input", "input")],
    "Input": [(1, "optional", "Examples", "plain"), (2, "optional", "bytes", "with_context")],
    "Examples": [(1, "repeated", "bytes", "examples")],
    "Classed": [(1, "optional", "Classifications", "result")],
    "Classifications": [(1, "repeated", "Classes", "each")],
    "Classes": [(1, "repeated", "Class", "classes")],
    "Class": [(1, "optional", "bytes", "label"), (2, "optional", "float", "score")],
    "Regressed": [(1, "optional", "Regressions", "result")],
    "Regressions": [(1, "repeated", "Regression", "each")],
    "Regression": [(1, "optional", "float", "value")],
    "Inputs": [(2, "repeated", "NamedTensor", "tensors")],
    "Outputs": [(1, "repeated", "NamedTensor", "tensors")],
    "NamedTensor": [(1, "optional", "bytes", "name"), (2, "optional", "bytes", "tensor")],
})  # fmt: skip


def prediction_example(payload: bytes) -> bytes | None:
    """The input's features, and each output. None unless it logs a predict, classify or regress.

    Serialized messages merge when they are joined. Several Examples give feature lists.
    """
    log = _message("Log").FromString(payload)
    if (method := log.WhichOneof("kind")) is None:
        return None
    if method == "predict":
        return _predicted(log.predict)
    call = getattr(log, method)
    if not call.HasField("response"):  # As a SequenceExample has none.
        return None
    given, results = call.request.input, call.response.result.each
    outputs = list(map(_classes if method == "classify" else _regression, results))
    if given.with_context:
        return ranking_example(given.with_context) + as_feature_lists(outputs)
    return _together(given.plain.examples) + _together(outputs)


def is_classification(payload: bytes) -> bool:
    """Such a log also parses as a SequenceExample, but has a response where that has nothing."""
    logs = [each.value for each in fields_of(memoryview(payload)) or () if each.number == 2]
    fields = fields_of(logs[0]) if len(logs) == 1 and not isinstance(logs[0], int) else None
    return [each.number for each in fields or ()] == [1, 2]


def _classes(result: Any) -> bytes:
    labels = [each.label for each in result.classes]
    outputs = {"scores": Values("float", [each.score for each in result.classes])}
    return _outputs(outputs | ({"classes": Values("bytes", labels)} if any(labels) else {}))


def _regression(result: Any) -> bytes:
    return _outputs({"value": Values("float", [result.value])})


def _predicted(call: Any) -> bytes:
    inputs, outputs = (
        {name_of(each.name): _values(each.tensor) for each in side.tensors}
        for side in (call.request, call.response)
    )
    only = next(iter(inputs.values())) if len(inputs) == 1 else Values(None, [])
    if only.kind != "bytes" or not only.items or not all(map(_is_example, only.items)):
        return serialize_example(Example(inputs)) + _outputs(outputs)
    count = len(only.items)
    if count == 1 or any(len(values.items) % count for values in outputs.values()):
        return _together(only.items) + _outputs(outputs)
    shares = [{name: _share(v, at, count) for name, v in outputs.items()} for at in range(count)]
    return _together(only.items) + _together(list(map(_outputs, shares)))


def _share(values: Values, at: int, count: int) -> Values:
    size = len(values.items) // count
    return Values(values.kind, values.items[at * size : (at + 1) * size])


def _is_example(payload: bytes) -> bool:
    example = parse_example(payload) if payload[:1] in (b"\x0a", b"\x12") else None
    return bool(example and (example.features or example.feature_lists))


def _together(examples: Sequence[bytes]) -> bytes:
    return examples[0] if len(examples) == 1 else as_feature_lists(examples)


def _outputs(outputs: dict[str, Values]) -> bytes:
    return serialize_example(Example({OUTPUT_PREFIX + name: v for name, v in outputs.items()}))


def _values(stored: bytes) -> Values:
    """A tensor's values in one list. One of a dtype that no Example holds stays serialized."""
    tensor = read_tensor(stored)
    if tensor is None or tensor.dtype.startswith("complex"):
        return Values("bytes", [stored])
    flat = tensor.to_array().ravel()
    if tensor.dtype == "string":
        return Values("bytes", flat.tolist())
    if flat.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return Values("float", flat.astype(np.float32).tolist())
    return Values("int", flat.astype(np.int64).tolist())
