"""Float32 values as the doubles that their printed forms stand for."""

from __future__ import annotations

import struct

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.util.printing import float_text

_FLOAT, _DOUBLE = struct.Struct("f"), struct.Struct("d")
_WORTH_ARROW = 256  # For fewer values, importing it takes longer than printing them.


def as_printed(values: np.ndarray) -> np.ndarray:
    """`float(float_text(value))` for each, so that a stored -122.05 equals the literal -122.05.

    Integers stay as they are.
    """
    if values.dtype == np.float32:
        return _widened(values)
    if values.dtype.kind != "f":
        return values
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return np.where(narrow == values, _widened(narrow), values)


def printed_number(value: int | float) -> int | float:
    """As `as_printed`, for one number."""
    if isinstance(value, int):
        return value
    if abs(value) < 1e6 and _FLOAT.unpack(narrow := _FLOAT.pack(value))[0] == value:
        (shortest,) = _DOUBLE.unpack(kernels.backend().shortest_doubles(narrow))
        if shortest == shortest:
            return shortest
    return float(float_text(float(value)))


def _widened(values: np.ndarray) -> np.ndarray:
    doubles = kernels.shortest_doubles(values)
    if not np.count_nonzero(is_nan := np.isnan(doubles)):
        return doubles
    in_doubt = np.flatnonzero(is_nan & ~np.isnan(values))
    doubles = doubles.copy()
    if len(in_doubt) < _WORTH_ARROW:
        doubles[in_doubt] = [float(float_text(value)) for value in values[in_doubt].tolist()]
        return doubles
    import pyarrow as pa

    doubles[in_doubt] = pa.array(values[in_doubt]).cast(pa.string()).cast(pa.float64()).to_numpy()
    return doubles
