"""A filter that is written as a DuckDB expression."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import InspectError
from tfx_inspect.query.columns import QueryColumn, check_names, named_by, query_columns
from tfx_inspect.query.database import connection, with_table
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.query.messages import query_error
from tfx_inspect.query.parameters import frozen, parameters
from tfx_inspect.query.text import QueryText, quoted
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import counting_up
from tfx_inspect.util.printing import clipped

_ROW, _TABLE = "(row of the batch)", "(batch)"
_SELECT = f"select {quoted(_ROW)} from {quoted(_TABLE)} where"

# A filtered dataset is read many times, and must have the same records each time.
_RANDOM = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}

# It steps over whatever is in quotes.
_COMPARES_WITH_NULL = re.compile(r"""\A(?:[^'"]|'[^']*'|"[^"]*")*?(?<!:)(?:=|<>)\s*null\b""", re.I)


class Where(Filter):
    """Keeps the records for which an expression is true. A wrong one is refused at once."""

    _WHAT, _TEST = "filter", ""

    def __init__(
        self, expression: str, values: Sequence[Any], known: KnownShapes, hidden: bool = False
    ) -> None:
        """With `hidden`, no error quotes a value of the data."""
        self._text = checked_expression(expression, known.shapes.names, self._WHAT)
        self._values, self._known, self._hidden = frozen(values), known, hidden
        bindings = f", with {clipped(repr(parameters(self._values, ()))[1:-1])}" if values else ""
        super().__init__(self._mask, f"where {expression.strip()}{bindings}")
        try:
            self._bind()
        except InspectError:
            if known.complete:
                raise
            self.settle()

    def _mask(self, batch: Batch) -> np.ndarray:
        check_names(batch, self._text.words, self._shapes.features)
        mask = np.zeros(len(batch), bool)
        mask[self._matches(len(batch), [column.array(batch) for column in self._columns])] = True
        return mask

    def settle(self) -> None:
        self._known.settle()
        self._bind()

    def redacted(self) -> Where:
        return type(self)(self._text.text, self._values, self._known, hidden=True)

    def _bind(self) -> None:
        """Finds the columns that the expression may use, and has DuckDB check it against them."""
        self._shapes, words = self._known.shapes, self._text.words
        self._columns: list[QueryColumn] = named_by(words, query_columns(self._known, None, words))
        self._parameters = parameters(self._values, self._columns)
        aliases = {c.name: c.alias for c in self._columns if c.name != c.alias}
        self._query = f"{_SELECT} (\n{self._text.with_aliases(aliases)}\n) {self._TEST}"
        self.features = words.union(*(column.features for column in self._columns))
        self.by_index = any(c.key is None and c.name.endswith("_index") for c in self._columns)
        self._matches(0, [pa.array([], column.type) for column in self._columns])

    def _matches(self, count: int, arrays: list[pa.Array]) -> np.ndarray:
        names = [_ROW, *(column.alias for column in self._columns)]
        table = pa.table([pa.array(counting_up(count)), *arrays], names)
        try:
            with with_table(
                _TABLE, table.schema, lambda wanted: table.select(wanted.names).to_batches()
            ) as database:
                return database.execute(self._query, self._parameters).fetchnumpy()[_ROW]
        except duckdb.Error as error:
            if count and self._hidden:
                raise InspectError(
                    f"The {self._WHAT} fails on a value of the data ({type(error).__name__}). To "
                    "see the value, run it without redact."
                ) from None
            names = self._shapes.names
            raise query_error(error, self._WHAT, self._text, names, 2, self._columns) from None


class Breaks(Where):
    """Keeps the records for which a rule is false. NULL passes, as in a SQL constraint."""

    _WHAT, _TEST = "rule", "is false"


def checked_expression(
    expression: object, names: Sequence[str] = (), what: str = "filter"
) -> QueryText:
    """Refuses what no feature's name or type could put right. `names` only improve the message."""
    text = QueryText.of("where" if what == "filter" else "A rule", expression, "fare > 200")
    try:
        with connection() as database:
            # Only one expression parses both ways: "x limit 5" and "x) or (y" do not.
            database.extract_statements(f"{_SELECT}\n{text.text}")
            database.extract_statements(f"{_SELECT} (\n{text.text}\n)")
    except duckdb.Error as error:
        raise query_error(error, what, text, names, first_line=2) from None
    if _COMPARES_WITH_NULL.search(text.text):
        raise InspectError(
            "A comparison with NULL is never true or false. Write `is null` or `is not null`."
        )
    calls = {str(token.word).lower() for token in text.calls}
    if "columns" in calls:
        raise InspectError(f"A {what} must name its features. COLUMNS() works only in SQL.")
    for name in _RANDOM & calls:
        raise InspectError(
            f"A {what} cannot call {name}(), or it would pick other records on each read. Use "
            "sample(), or a rule such as _index % 10 = 0."
        )
    return text
