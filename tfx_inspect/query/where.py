"""A filter that is written as a DuckDB expression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.database import with_rows
from tfx_inspect.expressions.literals import without_literals
from tfx_inspect.expressions.messages import query_error
from tfx_inspect.expressions.nan import expression_with_nan_unknown
from tfx_inspect.expressions.repeatable import check_clock_words
from tfx_inspect.expressions.syntax import parsed_expression
from tfx_inspect.expressions.validation import checked_expression
from tfx_inspect.passes.selection import Filter
from tfx_inspect.query.ambiguity import may_mean_lists
from tfx_inspect.query.columns import (
    QueryColumn,
    check_names,
    float_names,
    list_names,
    named_by,
    query_columns,
)
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.query.parameters import frozen, parameters
from tfx_inspect.query.split_names import check_split_names
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import counting_up
from tfx_inspect.util.names import sql_name
from tfx_inspect.util.printing import clipped

ROW, TABLE = "(row of the batch)", "(batch)"
_SELECT = f"select {sql_name(ROW)} from {sql_name(TABLE)} where"


class Where(Filter):
    """Keeps the records for which an expression is true. A wrong one is refused at once."""

    _WHAT, _TEST = "filter", ""
    _is_sure: bool  # No record that it has yet to see can change what it means.

    def __init__(
        self, expression: str, values: Sequence[Any], known: KnownShapes, hidden: bool = False
    ) -> None:
        """With `hidden`, the description holds no value, and no error quotes one of the data."""
        self._text = checked_expression(expression, known.shapes.names, self._WHAT)
        self._values, self._known, self._hidden = frozen(values), known.of_all_splits, hidden
        bindings = f", with {clipped(repr(parameters(self._values, ()))[1:-1])}" if values else ""
        shown = without_literals(expression) if hidden else expression.strip() + bindings
        super().__init__(self._mask, f"where {shown}")
        try:
            self._bind()
        except InspectError:
            if self._known.complete:
                raise
            self.settle()
        check_split_names(self._text, known, self._WHAT)
        if self._known is not known:  # Some splits will not be read.
            self.settle_if_ambiguous()

    def _mask(self, batch: Batch) -> np.ndarray:
        check_names(batch, self._text.words, self._shapes.features)
        mask = np.zeros(len(batch), bool)
        arrays = [column.array(batch) for column in self._columns]
        mask[self._matches(self._query, len(batch), arrays)] = True
        return mask

    def settle(self) -> None:
        self._known.settle()
        self._bind()

    def settle_if_ambiguous(self) -> None:
        if self._is_sure:
            return
        query, columns = f"select (\n{self._aliased}\n) from {sql_name(TABLE)}", self._columns
        if self._known.complete or may_mean_lists(TABLE, query, self._parameters, columns, columns):
            self.settle()
        self._is_sure = True

    def check_types(self, batch: Batch) -> None:
        for column in self._columns:
            column.checked_shape(batch)

    def redacted(self) -> Where:
        return type(self)(self._text.text, self._values, self._known, hidden=True)

    def _bind(self) -> None:
        """Finds the columns that the expression may use, and has DuckDB check it against them."""
        self._shapes, words = self._known.shapes, self._text.words
        self._columns: list[QueryColumn] = named_by(words, query_columns(self._known, None, words))
        self._parameters = parameters(self._values, self._columns)
        aliases = {c.name: c.alias for c in self._columns if c.name != c.alias}
        self._aliased = self._text.with_aliases(aliases)
        self._is_sure = self._known.complete
        self.features = words.union(*(column.features for column in self._columns))
        self.by_index = any(c.key is None and c.name.endswith("_index") for c in self._columns)
        check_clock_words(parsed_expression(self._text.text), self._shapes.names, self._WHAT)
        # As it was written, so that an error points into the user's own text.
        self._matches(self._select(self._aliased), 0, [pa.array([], c.type) for c in self._columns])
        self._query = self._select(expression_with_nan_unknown(self._aliased, self._parameters))

    def _select(self, expression: str) -> str:
        return f"{_SELECT} (\n{expression}\n) {self._TEST}"

    def _matches(self, query: str, count: int, arrays: list[pa.Array]) -> np.ndarray:
        names = [ROW, *(column.alias for column in self._columns)]
        table = pa.table([pa.array(counting_up(count)), *arrays], names)
        try:
            with with_rows(TABLE, table) as database:
                return database.execute(query, self._parameters).fetchnumpy()[ROW]
        except duckdb.Error as error:
            if count and self._hidden:
                raise InspectError(
                    f"The {self._WHAT} fails on a value of the data ({type(error).__name__}). To "
                    "see the value, run it without redact."
                ) from None
            names, columns = self._shapes.names, self._columns
            raise query_error(
                error, self._WHAT, self._text, names, 2, list_names(columns), float_names(columns)
            ) from None


class Breaks(Where):
    """Keeps the records for which a rule is false. Unknown passes, as in a SQL constraint."""

    _WHAT, _TEST = "rule", "is false"
