"""A readable view of a payload that is not an Example, and a guess at what it is."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

from tfx_inspect.util.printing import as_text, counted, float_text, visible

RANKING_LISTS, PREDICTION_LOGS = "ranking lists (ExampleListWithContext)", "PredictionLog"

_MAX_DEPTH = 8
_MAX_FIELDS = 10_000
_MAX_CHARACTERS = 2000
_VARINT, _FIXED64, _SIZED, _FIXED32 = 0, 1, 2, 5


class Field(NamedTuple):
    """One field of a protobuf message whose type is not known."""

    number: int
    wire_type: int
    value: int | bytes


def outline(payload: bytes) -> str:
    """The payload's text, or its protobuf fields by number, or its first bytes in hex."""
    text = _plain_text(payload)
    if text is None:
        text = _message_outline(payload, 0) or _hex(payload)
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + "…"


def payload_name(payload: bytes) -> str:
    """What a payload that is not an Example most likely is."""
    fields = fields_of(payload) or []
    shape = {(field.number, field.wire_type) for field in fields}
    if _plain_text(payload) is not None:
        return "plain text"
    if not fields:
        return "opaque bytes"
    if (1, _FIXED64) in shape and b"brain.Event" in payload[:64]:
        return "TensorBoard events"
    sized = [(field.number, field.value) for field in fields if isinstance(field.value, bytes)]
    if shape - {(2, _SIZED)} == {(1, _SIZED)} and all(map(_has_values, _bodies(payload, 1))):
        return RANKING_LISTS
    if all(number <= 7 for number, _ in shape) and _is_log(sized):
        return PREDICTION_LOGS
    if shape == {(1, _SIZED)} and {2, 3} <= _numbers(sized[0][1]):
        return "TFDV statistics"
    return "other protobuf messages"


def fields_of(data: Any) -> list[Field] | None:
    """The first fields of a protobuf message, or None if the bytes are not one.

    Given a memoryview, it gives views and copies nothing.
    """
    fields: list[Field] = []
    at = 0
    try:
        while at < len(data) and len(fields) < _MAX_FIELDS:
            tag, at = _varint(data, at)
            number, wire_type = tag >> 3, tag & 7
            value: int | bytes
            if wire_type == _VARINT:
                value, at = _varint(data, at)
            else:
                size, at = (
                    _varint(data, at) if wire_type == _SIZED else ({1: 8, 5: 4}[wire_type], at)
                )
                value, at = data[at : at + size], at + size
            if not 0 < number < 1 << 29 or at > len(data):
                return None
            fields.append(Field(number, wire_type, value))
    except (IndexError, KeyError):
        return None
    return fields


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[at] & 0x7F) << shift
        at += 1
        if data[at - 1] < 0x80:
            return value & (1 << 64) - 1, at
    raise IndexError("the varint is too long")


def _numbers(data: bytes) -> set[int]:
    return {field.number for field in fields_of(data) or []}


def _has_values(body: bytes) -> bool:
    """Whether it is an Example with a list in it. The runtime would log whatever it rejects."""
    entries = (entry for features in _bodies(body, 1) for entry in _bodies(features, 1))
    return any(_numbers(value) & {1, 2, 3} for entry in entries for value in _bodies(entry, 2))


def _bodies(data: bytes, number: int) -> list[bytes]:
    fields = fields_of(data) or []
    return [f.value for f in fields if f.number == number and isinstance(f.value, bytes)]


def _is_log(sized: list[tuple[int, bytes]]) -> bool:
    """One of fields 2 to 7 holds a request and a response; field 1 is optional metadata."""
    logs = [_numbers(body) for number, body in sized if number > 1]
    return len(logs) == 1 and bool(logs[0]) and logs[0] <= {1, 2} and _names_a_model(sized)


def _names_a_model(sized: list[tuple[int, bytes]]) -> bool:
    """A request starts with its ModelSpec, and a response holds one."""
    log = next(body for number, body in sized if number > 1)
    bodies = [field.value for field in fields_of(log) or [] if isinstance(field.value, bytes)]
    return bool(bodies) and all(_numbers(body) & {1, 2} for body in bodies)


def _plain_text(data: bytes) -> str | None:
    text = as_text(data)
    if text is None or not all(c.isprintable() or c.isspace() for c in text[:_MAX_CHARACTERS]):
        return None
    # Field 1 of a message starts with a line feed.
    return None if text.startswith("\n") and fields_of(data) else text


def _message_outline(data: bytes, depth: int) -> str | None:
    fields = fields_of(data) if depth < _MAX_DEPTH else None
    if not fields:
        return None
    parts: list[str] = []
    room = _MAX_CHARACTERS
    for field in fields:
        parts.append(f"{field.number}: {_value_outline(field, depth)}")
        room -= len(parts[-1])
        if room < 0:
            break
    return ", ".join(parts)


def _value_outline(field: Field, depth: int) -> str:
    if isinstance(field.value, int):
        return str(field.value - (1 << 64) if field.value >> 63 else field.value)
    if field.wire_type in (_FIXED32, _FIXED64):
        return float_text(struct.unpack("<f" if len(field.value) == 4 else "<d", field.value)[0])
    text = _plain_text(field.value)
    if text is not None:
        return f'"{visible(text[:200])}{"…" if len(text) > 200 else ""}"'
    inner = _message_outline(field.value, depth + 1)
    return _hex(field.value) if inner is None else f"{{{inner}}}"


def _hex(data: bytes) -> str:
    return f"<{counted(len(data), 'byte')}: {data[:16].hex(' ')}{' …' if len(data) > 16 else ''}>"
