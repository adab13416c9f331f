"""Batches of the formats that store rows and columns, and no serialized records."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tfx_inspect.records.address import NO_PLACE
from tfx_inspect.records.batch import Batch, record_id
from tfx_inspect.records.columns import Column
from tfx_inspect.records.decode import column_order
from tfx_inspect.records.example import Example, Values, serialize_example
from tfx_inspect.util.printing import Double


def batch_of_columns(
    given: Iterable[Column], count: int, part_number: int, first: int, row_bytes: int
) -> Batch:
    """`count` rows from index `first` on."""
    columns = sorted((column for column in given if len(column.rows)), key=column_order)

    def example(row: int) -> Example:
        features = {}
        for column in columns:
            is_dense = len(column.rows) == count
            entry = row if is_dense else int(column.rows.searchsorted(row))
            if is_dense or (entry < len(column.rows) and column.rows[entry] == row):
                start, end = column.offsets[entry : entry + 2].tolist()
                if column.kind == "bytes":
                    items = [column.values[index] for index in range(start, end)]
                else:
                    items = column.values[start:end].tolist()
                    if column.values.dtype == np.float64:
                        items = list(map(Double, items))
                features[column.name] = Values(column.kind, items)
        return Example(features)

    indices = np.arange(first, first + count, dtype=np.int64)
    return Batch(
        record_id(part_number, 0) + indices,
        np.full(count, NO_PLACE, np.int64),
        np.full(count, row_bytes, np.int64),
        lambda row: serialize_example(example(row)),
        example,
        columns,
        serialized=False,
    )
