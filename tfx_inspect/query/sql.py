"""Runs a query on the table `records`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.database import connection, with_table
from tfx_inspect.expressions.messages import query_error
from tfx_inspect.expressions.nan import query_with_nan_unknown
from tfx_inspect.expressions.slips import check_for_slips
from tfx_inspect.expressions.syntax import column_names, nodes, parsed
from tfx_inspect.expressions.text import QUERY_STARTS, QueryText
from tfx_inspect.passes.selection import StaleTypesError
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
from tfx_inspect.query.results import plain_batch, plain_schema
from tfx_inspect.query.split_names import check_split_names
from tfx_inspect.records.batch import Batch

T = TypeVar("T")

_RESULT_ROWS = 8192


@dataclass(frozen=True)
class Records:
    """What a query reads. `read` gives one scan, with at least the features that it is given."""

    read: Callable[[Collection[str]], Iterable[Batch]]
    known: KnownShapes
    selected: Collection[str] | None
    is_part: bool  # A scan leaves out some of the dataset's records.


def run_query(
    records: Records,
    query: str,
    values: Sequence[Any],
    consume: Callable[[pa.Schema, Iterator[pa.RecordBatch]], T],
) -> T:
    """What `consume` makes of the result, which is worked out only as far as it is read.

    If the first records misled about a feature, `consume` is interrupted and called once more.
    """
    text, known = QueryText.of("The query", query, "select count(*) from records"), records.known
    if _checked_needs_every_name(text, known.shapes.names) and records.selected is None:
        known.settle()
    check_split_names(text, known, "query")
    if not known.complete and _is_ambiguous(records, text, frozen(values)):
        known.settle()
    while True:
        is_last_try = known.complete
        try:
            return _attempt(records, text, frozen(values), consume)
        except (duckdb.BinderException, StaleTypesError) as error:
            if is_last_try:
                raise _refusal(error, text, records) from None
            known.settle()
        except duckdb.Error as error:
            raise _refusal(error, text, records) from None


def _checked_needs_every_name(text: QueryText, names: list[str]) -> bool:
    """Refuses all but one reading statement. True if it has `*`, or else takes in every column."""
    try:
        with connection() as database:
            statements = database.extract_statements(text.text)
    except duckdb.Error as error:
        raise query_error(error, "query", text, names) from None
    is_several = any(token.symbol == ";" for token in text.tokens[:-1])
    kind = statements[-1].type.name if statements else None
    # To DuckDB 2, any statement with a PIVOT in it is a MULTI, even one that makes a table.
    is_pivot = kind == "MULTI" and str(text.tokens[0].word).lower() in QUERY_STARTS
    if is_several or not (kind == "SELECT" or is_pivot):
        raise InspectError(
            "The query must be one SELECT. It can read only the table `records`, and can write and "
            "download nothing."
        )
    tree = parsed(text.text)
    check_for_slips(tree, text, names, "query")
    return tree is None or any(
        node.get("class") == "STAR" or node.get("ref_type") == "NATURAL" for node in nodes(tree)
    )


def _is_ambiguous(records: Records, text: QueryText, values: list[Any]) -> bool:
    """Whether records that the query does not read could change what it means."""
    tree, columns = parsed(text.text), query_columns(records.known, records.selected, text.words)
    named = doubted = named_by(text.words, columns)
    if tree is not None and not records.is_part:
        if not any("LIMIT" in str(node.get("type")) for node in nodes(tree) if "limit" in node):
            return False
        # A first look at some columns should not have to wait for a pass.
        worked_out = [each for each in tree.get("select_list", ()) if each["class"] != "COLUMN_REF"]
        doubted = named_by(column_names(tree | {"select_list": worked_out}), named)
    query = text.with_aliases({c.name: c.alias for c in named if c.name != c.alias})
    return may_mean_lists("records", query, parameters(values, named), named, doubted)


def _attempt(
    records: Records,
    text: QueryText,
    values: list[Any],
    consume: Callable[[pa.Schema, Iterator[pa.RecordBatch]], T],
) -> T:
    shapes = records.known.shapes
    columns = query_columns(records.known, records.selected, text.words)
    columns = columns or query_columns(records.known, (), ["_index"])  # A table needs one.
    by_alias = {column.alias: column for column in columns}
    new_names = text.words if records.selected is None else ()

    def scan(wanted: pa.Schema) -> Iterator[pa.RecordBatch]:
        used: list[QueryColumn] = [by_alias[alias] for alias in wanted.names]
        late = (word for word in new_names if (word, False) not in shapes.features)
        for batch in records.read(set(late).union(*(column.features for column in used))):
            check_names(batch, new_names, shapes.features)
            yield pa.record_batch([column.array(batch) for column in used], schema=wanted)

    schema = pa.schema([(column.alias, column.type) for column in columns])
    query = text.with_aliases({c.name: c.alias for c in columns if c.name != c.alias})
    with with_table("records", schema, scan) as database:
        result = _relation(database, query, parameters(values, named_by(text.words, columns)))
        reader = arrow_reader(result)
        shown = _shown_columns(reader.schema.names, columns, text)
        plain = plain_schema(map(reader.schema.field, shown))
        batches = (plain_batch([batch[at] for at in shown], plain) for batch in _read(reader))
        return consume(plain, batches)


def arrow_reader(relation: Any) -> pa.RecordBatchReader:
    # DuckDB 1.5 renamed it.
    return (getattr(relation, "to_arrow_reader", None) or relation.record_batch)(_RESULT_ROWS)


def _relation(database: Any, query: str, values: list[Any]) -> Any:
    try:
        return database.sql(query_with_nan_unknown(query, values), params=values or None)
    except duckdb.BinderException:
        database.sql(query, params=values or None)  # Its error points into what the user wrote.
        raise


def _shown_columns(names: list[str], columns: list[QueryColumn], text: QueryText) -> list[int]:
    """Naming `_file` makes it a column, so `select _file, *` would have it twice."""
    words = [str(token.word).lower() for token in text.tokens]
    once = {c.alias for c in columns if c.key is None}
    if words.count("records") > 1 or {"join", "with", "over"} & set(words):
        once.clear()  # The second may be another record's.
    return [at for at, name in enumerate(names) if name not in once or name not in names[:at]]


def _read(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """An error in the middle of a result comes by way of Arrow, which gives it another class."""
    try:
        yield from reader
    except (OSError, pa.ArrowException) as error:
        raise duckdb.Error(str(error)) from error


def _refusal(error: Exception, text: QueryText, records: Records) -> Exception:
    if isinstance(error, InspectError):
        return error
    names = records.known.shapes.names if records.selected is None else list(records.selected)
    named = named_by(text.words, query_columns(records.known, records.selected, text.words))
    return query_error(
        error, "query", text, names, lists=list_names(named), floats=float_names(named)
    )
