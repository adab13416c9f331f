"""Float32 values as the doubles that their printed forms stand for."""

from __future__ import annotations

import numpy as np

from tfx_inspect.records import kernels


def as_printed(values: np.ndarray) -> np.ndarray:
    """`float(float_text(value))` for each, so that a stored -122.05 equals the literal -122.05."""
    doubles = kernels.shortest_doubles(values)
    in_doubt = np.isnan(doubles) & ~np.isnan(values)
    if in_doubt.any():
        import pyarrow as pa

        doubles = doubles.copy()
        doubles[in_doubt] = (
            pa.array(values[in_doubt]).cast(pa.string()).cast(pa.float64()).to_numpy()
        )
    return doubles
