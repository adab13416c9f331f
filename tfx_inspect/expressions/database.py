"""A DuckDB that can reach nothing but the records that it is given."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset

from tfx_inspect.errors import InspectError

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,  # Or a table's name could reach a Python variable.
    # Reading is the slow part, and has its own threads. With one, sums and orders never vary.
    "threads": 1,
}
# A filter that is pushed down would be Arrow's to apply, and Arrow compares NaN differently.
_SETTINGS = """
    set disabled_optimizers = 'filter_pushdown,join_filter_pushdown';
    set global TimeZone = 'UTC';
    set global Calendar = 'gregorian';
    set temp_directory = '';
    set enable_external_access = false;
    set lock_configuration = true;
"""
# Both give any value as it is, but NULL for NaN. The second works its argument out only once, which
# matters for a subquery, `unnest` or `random`. `nan.py` puts them into queries.
_MACROS = """
    create macro nan_to_null(x) as
        case when typeof(x) in ('DOUBLE', 'FLOAT') and isnan(try_cast(x as double)) then null
        else x end;
    create macro nan_to_null_once(x) as [nan_to_null("(item)") for "(item)" in [x]][1];
"""

# Gives the record batches of one scan, with these columns.
TableReader = Callable[[pa.Schema], Iterable[pa.RecordBatch]]


@functools.cache
def _database(process: int) -> Any:
    """One for each process, since a fork may copy it while another thread holds its locks."""
    database = duckdb.connect(config=_CONFIG)
    database.execute(_MACROS + _SETTINGS)
    return database


@contextlib.contextmanager
def connection() -> Iterator[Any]:
    """A connection for one thread. No other sees the tables that are registered on it."""
    with contextlib.closing(_database(os.getpid()).cursor()) as cursor:
        yield cursor


@contextlib.contextmanager
def with_table(name: str, schema: pa.Schema, scan: TableReader) -> Iterator[Any]:
    """A connection with one table. An error that `scan` raises comes out as itself."""
    table = _Table(schema, scan)
    try:
        with connection() as database:
            database.register(name, table)
            yield database
    except Exception as error:
        if table.error is not None:
            raise table.error from None
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    finally:
        table.close()


def with_rows(name: str, table: pa.Table) -> contextlib.AbstractContextManager[Any]:
    """A connection with one table, which is held in memory."""
    return with_table(name, table.schema, lambda wanted: table.select(wanted.names).to_batches())


class _Table(pyarrow.dataset.Dataset):
    """A table that is read anew for each scan, and learns which columns are wanted.

    A plain RecordBatchReader can be read only once, so a self-join on it is silently wrong.
    """

    def __init__(self, schema: pa.Schema, scan: TableReader) -> None:
        self._schema, self._scan = schema, scan
        self._open: list[Any] = []
        self.error: BaseException | None = None

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, columns: Sequence[str] | None = None, filter: Any = None, **_: Any) -> Any:
        if filter is not None:
            raise InspectError(
                f"DuckDB {duckdb.__version__} left a filter for its source to apply."
            )
        schema = pa.schema(map(self._schema.field, columns)) if columns else self._schema
        self._open.append(batches := self._batches(schema))
        # Arrow's own Scanner would read ahead without limit, on threads of its own.
        return SimpleNamespace(to_reader=lambda: pa.RecordBatchReader.from_batches(schema, batches))

    def close(self) -> None:
        """Stops the scans that a query left unfinished."""
        for batches in self._open:
            batches.close()

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        try:
            yield from self._scan(schema)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            self.error = error
            raise
