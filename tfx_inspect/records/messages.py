"""Protobuf message classes from a short declaration.

They are built at run time, since generated code is tied to one range of protobuf versions.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

# A field's number; "optional", "repeated" or "oneof"; its type; and its name.
Declared = tuple[int, str, str, str]


def message_classes(messages: Mapping[str, Sequence[Declared]]) -> Callable[[str], Any]:
    """A function from a message's name to its class. Nothing is built until it is first called."""

    @functools.cache
    def pool() -> Any:
        return _pool(messages)

    @functools.cache
    def message_class(name: str) -> Any:
        from google.protobuf import message_factory

        descriptor = pool().FindMessageTypeByName(f"tfx_inspect.{name}")
        if hasattr(message_factory, "GetMessageClass"):
            return message_factory.GetMessageClass(descriptor)
        factory: Any = message_factory.MessageFactory(descriptor.file.pool)  # protobuf before 4.22
        return factory.GetPrototype(descriptor)

    return message_class


def _pool(messages: Mapping[str, Sequence[Declared]]) -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool

    file = descriptor_pb2.FileDescriptorProto(
        name="tfx_inspect.proto", package="tfx_inspect", syntax="proto3"
    )
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for number, label, type_name, name in fields:
            member = message.field.add(name=name, number=number)
            member.label = member.LABEL_REPEATED if label == "repeated" else member.LABEL_OPTIONAL
            if type_name in messages:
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
