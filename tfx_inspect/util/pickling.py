"""Pickles that load under any NumPy, since Beam's workers may have another than the executor.

NumPy's own pickles name its private modules, which version 2 moved.
"""

from __future__ import annotations

import copyreg
import io
import operator
import pickle
from typing import Any

import numpy as np


def pickled(value: Any) -> bytes:
    pickler = pickle.Pickler(stream := io.BytesIO(), protocol=5)
    pickler.dispatch_table = {**copyreg.dispatch_table, **_REDUCERS}
    pickler.dump(value)
    return stream.getvalue()


def _reduced_array(array: np.ndarray) -> tuple[Any, ...]:
    if array.dtype == object:
        return _object_array, (array.ravel().tolist(), array.shape)
    # The order in memory is kept, since the rounding of a sum depends on it.
    order: Any = "F" if np.isfortran(array) else "C"
    data = pickle.PickleBuffer(array.ravel(order).view(np.uint8).data)
    return np.ndarray, (array.shape, array.dtype, data, 0, None, order)


def _object_array(items: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(shape)


def _reduced_scalar(value: np.generic) -> tuple[Any, ...]:
    return operator.getitem, (np.asarray(value), ())


_REDUCERS: dict[type, Any] = {
    np.ndarray: _reduced_array,
    **dict.fromkeys(np.sctypeDict.values(), _reduced_scalar),
}
