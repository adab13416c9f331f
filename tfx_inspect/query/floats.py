"""Float32 values as the doubles that their printed forms stand for."""

from __future__ import annotations

import numpy as np

from tfx_inspect.util.printing import float_text

# These are the powers of ten that a double holds exactly, so that scaling by one rounds only once.
_POWERS = np.array([float(10**n) for n in range(23)])
# Any decimal of 6 digits survives a float32, and 9 digits tell all float32s apart.
_FEWEST_DIGITS, _MOST_DIGITS = 6, 9
_SMALLEST, _LARGEST = 1e-13, 1e6
_MANTISSA = (1 << 23) - 1


def as_printed(values: np.ndarray) -> np.ndarray:
    """`float(float_text(value))` for each, so that a stored -122.05 equals the literal -122.05."""
    with np.errstate(invalid="ignore"):  # For signalling NaNs.
        doubles = values.astype(np.float64)
    sizes = np.abs(doubles)
    usual = (sizes >= _SMALLEST) & (sizes < _LARGEST)
    rows = np.flatnonzero(usual)
    places = _FEWEST_DIGITS - 1 - np.floor(np.log10(sizes[rows])).astype(np.intp)
    for _ in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        scales = _POWERS[places]
        rounded = np.rint(doubles[rows] * scales) / scales
        fits = rounded.astype(np.float32) == values[rows]
        # Above a power of two floats lie further apart, and the nearest decimal may not be it.
        lopsided = ~fits & (values[rows].view(np.uint32) & _MANTISSA == 0)
        usual[rows[lopsided]] = False
        doubles[rows[fits]] = rounded[fits]
        rows, places = rows[~fits], places[~fits] + 1
    others = np.flatnonzero(~usual & np.isfinite(sizes) & (sizes > 0))
    doubles[others] = _through_text(values[others])
    return doubles


def _through_text(values: np.ndarray) -> np.ndarray:
    import pyarrow as pa

    return pa.array(values).cast(pa.string()).cast(pa.float64()).to_numpy()


def value_as_printed(value: float) -> float:
    return float(float_text(value))
