"""The values that a user binds to the question marks of a filter or query."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from tfx_inspect.query.columns import QueryColumn
from tfx_inspect.util.printing import Float32, float_text


def frozen(value: Any) -> Any:
    """With each collection copied into a list, so that the user may go on to change it."""
    if hasattr(value, "to_numpy"):  # A Series or an Index would give its float32s as doubles.
        value = value.to_numpy()
    if isinstance(value, np.ndarray) and not value.ndim:
        return value[()]
    if isinstance(value, (list, tuple, set, frozenset, range, np.ndarray)):
        return list(map(frozen, value))
    return value


def parameters(values: list[Any], named: Iterable[QueryColumn]) -> list[Any]:
    """The `frozen` values as DuckDB takes them. A float32 stands for the number that it prints as.

    So does a double that is exactly a float32, as `tolist` gives, unless a column that the text
    names may hold that very number.
    """
    shapes = [column.shape for column in named if column.shape]
    has_doubles = any(shape.doubles for shape in shapes)
    has_integers = any("int" in shape.kinds for shape in shapes)

    def was_float32(value: Any) -> bool:
        if not isinstance(value, float) or has_doubles or (has_integers and value.is_integer()):
            return False
        with np.errstate(over="ignore"):
            return float(np.float32(value)) == value

    def converted(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(converted, value))
        if isinstance(value, (Float32, np.float32)) or was_float32(value):
            return float(float_text(float(value)))
        return value.item() if isinstance(value, np.generic) else value

    return converted(values)
