"""One tf.Example or SequenceExample as plain Python values, by way of the protobuf runtime."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

ValueKind = Literal["bytes", "float", "int"]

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


def parse_example(payload: bytes, with_lists: bool = True) -> Example | None:
    """The content of a serialized Example or SequenceExample, or None if it does not parse."""
    from google.protobuf.message import DecodeError

    # Outermost, protobuf 3 takes a stray end tag as the end, where TensorFlow refuses it.
    wrapper = _message_class("Wrapper")()
    try:
        wrapper.ParseFromString(_field_start(1 if with_lists else 2, len(payload)) + payload)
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


def _field_start(number: int, size: int) -> bytes:
    start = bytearray([number << 3 | 2])
    while size > 0x7F:
        start.append(size & 0x7F | 0x80)
        size >>= 7
    start.append(size)
    return bytes(start)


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
_MESSAGES = {
    "BytesList": [("value", "repeated", "bytes")],
    "FloatList": [("value", "repeated", "float")],
    "IntList": [("value", "repeated", "int64")],
    "Feature": [
        ("bytes_list", "oneof", "BytesList"),
        ("float_list", "oneof", "FloatList"),
        ("int_list", "oneof", "IntList"),
    ],
    "FeatureEntry": [("key", "optional", "bytes"), ("value", "optional", "Feature")],
    "Features": [("entry", "repeated", "FeatureEntry")],
    "FeatureList": [("step", "repeated", "Feature")],
    "ListEntry": [("key", "optional", "bytes"), ("value", "optional", "FeatureList")],
    "FeatureLists": [("entry", "repeated", "ListEntry")],
    "Example": [("context", "optional", "Features")],
    "SequenceExample": [
        ("context", "optional", "Features"),
        ("feature_lists", "optional", "FeatureLists"),
    ],
    "Wrapper": [("sequence", "optional", "SequenceExample"), ("example", "optional", "Example")],
}


@functools.cache
def _message_class(name: str) -> Any:
    from google.protobuf import message_factory

    descriptor = _pool().FindMessageTypeByName(f"tfx_inspect.{name}")
    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(descriptor)
    factory: Any = message_factory.MessageFactory(_pool())  # protobuf before 4.22
    return factory.GetPrototype(descriptor)


@functools.cache
def _pool() -> Any:
    """Built at run time, since generated code is tied to one range of protobuf versions."""
    from google.protobuf import descriptor_pb2, descriptor_pool

    file = descriptor_pb2.FileDescriptorProto(
        name="tfx_inspect_example.proto", package="tfx_inspect", syntax="proto3"
    )
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, (name, label, type_name) in enumerate(fields, start=1):
            member = message.field.add(name=name, number=number)
            member.label = member.LABEL_REPEATED if label == "repeated" else member.LABEL_OPTIONAL
            if type_name in _MESSAGES:
                member.type, member.type_name = member.TYPE_MESSAGE, f".tfx_inspect.{type_name}"
            else:
                member.type = getattr(member, f"TYPE_{type_name.upper()}")
            if label == "oneof":
                member.oneof_index = 0
        if fields[0][1] == "oneof":
            message.oneof_decl.add(name="kind")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return pool
