"""Finds the doubles, as CSV and Parquet hold them, that an Example's float32 would change."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tfx_inspect.errors import quoted_list, warn
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.records.floats import as_printed


def is_rounded(column: Column) -> np.ndarray:
    """Marks the floats that read back from float32 as other numbers. 0.1 is not one of them."""
    values = column.values
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return (narrow != values) & (as_printed(narrow) != values) & ~np.isnan(values)


def rounded_features(batch: Batch) -> list[str]:
    doubles = (c for c in batch.columns if c.kind == "float" and c.values.itemsize == 8)
    return [column.name for column in doubles if is_rounded(column).any()]


def warn_of_rounding(features: Iterable[str]) -> None:
    """Tells that these features, if there are any, lose digits as they become Examples."""
    if names := sorted(set(features)):
        warn(
            f"An Example holds float32 alone, which keeps about 7 digits, so values of "
            f"{quoted_list(names)} are rounded. `tfx-inspect export` to a .parquet file keeps "
            "them whole, and `clean` keeps Parquet as it is."
        )
