"""Tells whether a query depends on a feature being single-valued, which only all records can show.

`'cat' in labels` runs on a string and on a list, and means something else on each. `fare > 200`
runs only on a number, so no record further on can change its answer for the first ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import duckdb
import pyarrow as pa

from tfx_inspect.expressions.database import with_rows
from tfx_inspect.query.columns import QueryColumn

_MAX_TRIALS = 32  # Each runs the whole query. With more columns than this, the answer is yes.


def may_mean_lists(
    table: str,
    query: str,
    values: list[Any],
    columns: Sequence[QueryColumn],
    doubted: Sequence[QueryColumn],
) -> bool:
    """Whether the query on `columns` would still run if one of the `doubted` were a list."""
    singles = [column for column in doubted if column.shape and not column.shape.is_list]
    return len(singles) > _MAX_TRIALS or any(
        _runs(table, query, values, _row_of_nulls(columns, single)) for single in singles
    )


def _row_of_nulls(columns: Sequence[QueryColumn], as_list: QueryColumn) -> pa.Table:
    types = {c.alias: pa.large_list(c.type) if c is as_list else c.type for c in columns}
    return pa.table({alias: pa.nulls(1, of) for alias, of in types.items()})


def _runs(name: str, query: str, values: list[Any], table: pa.Table) -> bool:
    try:
        with with_rows(name, table) as database:
            database.execute(query, values)
    except duckdb.Error as error:
        return not isinstance(error, (duckdb.BinderException, duckdb.ConversionException))
    return True
