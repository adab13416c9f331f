"""Text for the Arrow values that have no kind in an Example. Unequal values get unequal text."""

from __future__ import annotations

import datetime
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfx_inspect.formats.parquet import int96

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_DAY = 86_400
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
# The calendar repeats every 400 years, so a time that Python cannot hold is moved by whole cycles.
_CYCLE = 146_097 * _DAY
_HELD = range(-4 * _CYCLE, 19 * _CYCLE)


def as_texts(array: pa.Array, like: pa.Array) -> list[bytes]:
    """`like` is an empty array of the declared type, which tells INT96 times from bytes."""
    return list(map(_as_bytes, _plain(array, like)))


def is_list(of: pa.DataType) -> bool:
    return of.num_fields == 1 and not pa.types.is_struct(of)


def storage(array: pa.Array) -> pa.Array:
    """The values themselves, of a dictionary or of an extension type that is nested."""
    if isinstance(array, pa.ExtensionArray) and array.type.storage_type.num_fields:
        return array.storage
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def children(array: pa.Array) -> list[pa.Array]:
    """The fields of a struct, or the items of all lists. A map is a list of structs."""
    if pa.types.is_struct(array.type):
        return array.flatten()
    return [_as_lists(array).flatten()] if is_list(array.type) else []


def leaves(array: pa.Array) -> Iterator[pa.Array]:
    array = storage(array)
    if not array.type.num_fields:
        yield array
    for child in children(array):
        yield from leaves(child)


def leaf_count(of: pa.DataType) -> int:
    """How many of a file's stored columns a field of this type takes."""
    return len(list(leaves(pa.nulls(0, of))))


def list_lengths(array: pa.Array) -> pa.Array:
    return pc.list_value_length(_as_lists(array))


def _as_lists(array: pa.Array) -> pa.Array:
    of = array.type
    if not pa.types.is_map(of):
        return array
    lists = pa.list_(pa.struct([of.key_field, of.item_field]))
    own = array.buffers()[:2]
    return pa.Array.from_buffers(lists, len(array), own, -1, array.offset, [array.values])


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    text = json.dumps(value, default=str) if isinstance(value, (dict, list)) else str(value)
    return text.encode()


def _plain(array: pa.Array, like: pa.Array) -> list[Any]:
    """As `to_pylist`, with times as text, since Python's types hold few of them whole."""
    array, like = storage(array), storage(like)
    if not any(pa.types.is_temporal(leaf.type) for leaf in leaves(like)):
        return array.to_pylist()
    of, inner = array.type, list(map(_plain, children(array), children(like)))
    values: list[Any]
    if pa.types.is_struct(of):
        names = [field.name for field in of]
        values = [dict(zip(names, row, strict=True)) for row in zip(*inner, strict=True)]
    elif inner:
        items = (list(item.values()) if pa.types.is_map(of) else item for item in inner[0])
        lengths = list_lengths(array).to_pylist()
        values = [list(islice(items, length or 0)) for length in lengths]
    else:
        values = _times(array, like.type)
    valid = array.is_valid().to_pylist()
    return [value if is_valid else None for value, is_valid in zip(values, valid, strict=True)]


def _times(array: pa.Array, of: pa.DataType) -> list[str]:
    if pa.types.is_date(of):
        return np.datetime_as_string(_counts(array.cast(pa.date32())).astype("M8[D]")).tolist()
    if array.type != of:
        seconds, parts = int96.seconds_and_nanos(array)
    else:
        per_second = _PER_SECOND[re.split(r"\W", str(of))[1]]  # pyarrow 10 has no time64.unit.
        seconds, parts = np.divmod(_counts(array), per_second)
        parts *= _PER_SECOND["ns"] // per_second
    pairs = zip(seconds.tolist(), map(_fraction, parts.tolist()), strict=True)
    if pa.types.is_timestamp(of):
        zone = pa.scalar(0, of).as_py().tzinfo if of.tz else None
        return [_moment(whole, fraction, zone) for whole, fraction in pairs]
    if pa.types.is_duration(of):
        return [f"{whole // _DAY} days {_clock(whole % _DAY)}{part}" for whole, part in pairs]
    return [_clock(whole) + fraction for whole, fraction in pairs]


def _counts(times: pa.Array) -> np.ndarray:
    """The stored integers, with 0 for a null."""
    stored = times.view(pa.int64() if times.type.bit_width == 64 else pa.int32())
    return stored.fill_null(0).to_numpy().astype(np.int64)


def _fraction(nanos: int) -> str:
    return f".{nanos:09}".removesuffix("000") if nanos else ""


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _moment(seconds: int, fraction: str, zone: datetime.tzinfo | None) -> str:
    cycles = 0 if seconds in _HELD else seconds // _CYCLE - (18 if seconds > 0 else -4)
    moment = _EPOCH + datetime.timedelta(seconds=seconds - cycles * _CYCLE)
    moment = moment.astimezone(zone) if zone else moment.replace(tzinfo=None)
    text = moment.isoformat(" ")
    return f"{moment.year + 400 * cycles:04}{text[4:19]}{fraction}{text[19:]}"
