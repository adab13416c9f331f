"""The columns on which TFX's Parquet ExampleGen fails.

It takes integers, booleans, floats and UTF-8 strings, and lists of those that have no nulls.
"""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from tfx_inspect.formats.parquet.text import children, is_list, storage

_REFUSED = {
    pa.types.is_decimal: "decimals",
    pa.types.is_timestamp: "timestamps",
    pa.types.is_date: "dates",
    pa.types.is_time: "times",
    pa.types.is_duration: "durations",
    pa.types.is_struct: "structs",
    pa.types.is_map: "maps",
}
_ALWAYS_TAKEN = frozenset(
    [pa.bool_(), pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.string()]
)


def refused_columns(rows: pa.RecordBatch, declared: pa.Schema) -> dict[str, str]:
    """What each such column holds in these rows, such as "timestamps", by its name."""
    return {
        field.name: what
        for at, field in enumerate(declared)
        if field.type not in _ALWAYS_TAKEN and (what := _refused(rows.column(at), field.type))
    }


def is_past_int64(array: pa.Array) -> bool:
    return array.type == pa.uint64() and (pc.max(array).as_py() or 0) >= 1 << 63


def _refused(array: pa.Array, declared: pa.DataType, in_list: bool = False) -> str | None:
    """`declared` tells INT96 times from the bytes that they are read as."""
    array = storage(array)
    if array.null_count == len(array):
        return None
    if what := next((what for is_of, what in _REFUSED.items() if is_of(declared)), None):
        return what
    if is_list(array.type):
        if in_list:
            return "lists"
        [items] = children(array)
        what = _refused(items, getattr(declared, "value_type", items.type), in_list=True)
        return f"lists of {what}" if what else "lists with nulls" if items.null_count else None
    if array.type in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(array.type):
        return "bytes" if in_list else None if _is_utf8(array) else "bytes that are not UTF-8"
    return "integers past int64" if is_past_int64(array) else None


def _is_utf8(array: pa.Array) -> bool:
    try:
        array.cast(pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True
