"""Refuses a filter or a rule that could not run on any data."""

from __future__ import annotations

from collections.abc import Sequence

import duckdb

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.database import connection
from tfx_inspect.expressions.messages import query_error
from tfx_inspect.expressions.repeatable import check_repeatable
from tfx_inspect.expressions.slips import check_for_slips
from tfx_inspect.expressions.syntax import is_comparison, is_null, nodes, parsed_expression
from tfx_inspect.expressions.text import QueryText

_SELECT = "select 1 where"


def checked_expression(
    expression: object, names: Sequence[str] = (), what: str = "filter"
) -> QueryText:
    """Refuses what no feature's name or type could put right. `names` only improve the message."""
    text = QueryText.of(
        {"filter": "where", "rule": "A rule"}.get(what, "set"), expression, "fare > 200"
    )
    try:
        with connection() as database:
            # Only one expression parses both ways: "x limit 5" and "x) or (y" do not.
            database.extract_statements(f"{_SELECT}\n{text.text}")
            database.extract_statements(f"{_SELECT} (\n{text.text}\n)")
    except duckdb.Error as error:
        raise query_error(error, what, text, names, first_line=2) from None
    tree = parsed_expression(text.text)
    if tree is None:
        raise InspectError(f"The {what} sees one record at a time. For PIVOT, use SQL.")
    for node in nodes(tree):
        if is_comparison(node) and (is_null(node["left"]) or is_null(node["right"])):
            raise InspectError(
                "A comparison with NULL is never true or false. Write `is null` or `is not null`."
            )
        if node.get("class") == "STAR" and node.get("columns"):
            raise InspectError(f"The {what} must name its features. COLUMNS() works only in SQL.")
    check_for_slips(tree, text, names, what)
    check_repeatable(tree, what)
    return text
