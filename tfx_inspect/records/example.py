"""One tf.Example or SequenceExample as plain Python values."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from typing import Any, Literal, NamedTuple

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.messages import message_classes
from tfx_inspect.records.splicing_python import sized_field

# A serialized record, or a view of one in a larger buffer.
Payload = bytes | np.ndarray

ValueKind = Literal["bytes", "float", "int"]
KINDS: tuple[ValueKind | None, ...] = (None, "bytes", "float", "int")  # By their field numbers.

# Each kind as TensorFlow names it, which is how people read it everywhere.
KIND_NAMES = {"bytes": "bytes", "float": "float", "int": "int64"}

_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")

_KIND_OF_FIELD: dict[str, ValueKind] = {
    "bytes_list": "bytes",
    "float_list": "float",
    "int_list": "int",
}


class Values(NamedTuple):
    """A feature's list, exactly as stored. `kind` is None when the writer set none."""

    kind: ValueKind | None
    items: list[Any]


_new_values = partial(tuple.__new__, Values)  # It spares a Python call for each list.


@dataclass(frozen=True)
class Example:
    """An Example's features, or a SequenceExample's context and feature lists."""

    features: dict[str, Values]
    feature_lists: dict[str, list[Values]] = field(default_factory=dict)

    def items_of(self, name: str) -> list[Any]:
        """Every value of a feature, or of all steps of a feature list. Empty if absent."""
        if name in self.features:
            return self.features[name].items
        return [item for step in self.feature_lists.get(name, ()) for item in step.items]


def name_of(key: bytes) -> str:
    r"""A feature's name. TensorFlow takes any key, so a byte that is not UTF-8 becomes `\xe9`."""
    return key.decode(errors="backslashreplace")


def key_of(name: str) -> bytes:
    """The stored key of a name that `name_of` gave."""
    key = _ESCAPED_BYTE.sub(lambda match: bytes.fromhex(match[1].decode()), name.encode())
    return key if name_of(key) == name else name.encode()


def is_escaped(name: str) -> bool:
    """Whether the name stands for a key that is not UTF-8."""
    return "\\x" in name and key_of(name) != name.encode()


def parse_example(payload: Payload, with_lists: bool = True) -> Example | None:
    """The content of a serialized Example or SequenceExample, or None if it does not parse."""
    entries = kernels.backend().parse(payload, with_lists) if kernels.is_native() else None
    if entries is None:
        return parse_with_protobuf(bytes(payload), with_lists)
    example = Example({})
    for key, sequence, number, lists in entries:
        if sequence:
            example.feature_lists[name_of(key)] = list(
                map(_new_values, zip(repeat(KINDS[number]), lists))
            )
        else:
            example.features[name_of(key)] = _new_values((KINDS[number], lists[0]))
    return example


def parse_with_protobuf(payload: bytes, with_lists: bool = True) -> Example | None:
    """As `parse_example`, many times more slowly: the fallback and the oracle."""
    from google.protobuf.message import DecodeError

    # Outermost, protobuf 3 takes a stray end tag as the end, where TensorFlow refuses it.
    wrapper = _message_class("Wrapper")()
    try:
        wrapper.ParseFromString(sized_field((1 if with_lists else 2) << 3 | 2, payload))
    except DecodeError:
        return None
    message = wrapper.sequence if with_lists else wrapper.example
    features = {name_of(entry.key): _values(entry.value) for entry in message.context.entry}
    lists = message.feature_lists.entry if with_lists else ()
    return Example(
        features,
        {name_of(entry.key): [_values(step) for step in entry.value.step] for entry in lists},
    )


def serialize_example(example: Example) -> bytes:
    """The example in TensorFlow's wire format."""
    message = _message_class("SequenceExample")()
    for name, values in example.features.items():
        _fill(message.context.entry.add(key=key_of(name)).value, values)
    for name, steps in example.feature_lists.items():
        feature_list = message.feature_lists.entry.add(key=key_of(name)).value
        feature_list.SetInParent()
        for values in steps:
            _fill(feature_list.step.add(), values)
    return message.SerializeToString()


def _values(feature: Any) -> Values:
    name = feature.WhichOneof("kind")
    if name is None:
        return Values(None, [])
    return Values(_KIND_OF_FIELD[name], getattr(feature, name).value[:])


def _fill(feature: Any, values: Values) -> None:
    feature.SetInParent()
    if values.kind is not None:
        stored = getattr(feature, f"{values.kind}_list")
        stored.SetInParent()
        stored.value.extend(values.items)


# Maps are declared in their wire form, as repeated entries: some runtimes drop a map entry
# that holds an unknown field, where TensorFlow keeps it.
_message_class = message_classes({
    "BytesList": [(1, "repeated", "bytes", "value")],
    "FloatList": [(1, "repeated", "float", "value")],
    "IntList": [(1, "repeated", "int64", "value")],
    "Feature": [
        (1, "oneof", "BytesList", "bytes_list"),
        (2, "oneof", "FloatList", "float_list"),
        (3, "oneof", "IntList", "int_list"),
    ],
    "FeatureEntry": [(1, "optional", "bytes", "key"), (2, "optional", "Feature", "value")],
    "Features": [(1, "repeated", "FeatureEntry", "entry")],
    "FeatureList": [(1, "repeated", "Feature", "step")],
    "ListEntry": [(1, "optional", "bytes", "key"), (2, "optional", "FeatureList", "value")],
    "FeatureLists": [(1, "repeated", "ListEntry", "entry")],
    "Example": [(1, "optional", "Features", "context")],
    "SequenceExample": [
        (1, "optional", "Features", "context"),
        (2, "optional", "FeatureLists", "feature_lists"),
    ],
    "Wrapper": [
        (1, "optional", "SequenceExample", "sequence"),
        (2, "optional", "Example", "example"),
    ],
})  # fmt: skip
