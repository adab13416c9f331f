"""The page's filters as `where` expressions, so that a selection is a line that anyone can run."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from tfx_inspect.dataset.view import View
from tfx_inspect.expressions.database import connection
from tfx_inspect.query.columns import QueryColumn, query_columns
from tfx_inspect.report.binning import is_of_strings, measuring_role
from tfx_inspect.results.report import Chart, Contents, Feature
from tfx_inspect.roles.text.tokens import TOKEN_CLASS
from tfx_inspect.util.names import sql_name
from tfx_inspect.util.values import values_printed_as

MISSING = "missing"

_DOTTED_I = "\u0130".lower()  # To DuckDB, the lower case of that letter is a plain i.
_NUMBER_TEXT = re.compile(r"[-+.\de]*\d[-+.\de]*|-?inf|nan")


@dataclass(frozen=True)
class ColumnSql:
    """A column's values, however they are nested in lists."""

    column: QueryColumn

    @property
    def name(self) -> str:
        is_plain = re.fullmatch(r"[A-Za-z_]\w*", name := self.column.name, re.ASCII)
        return name if is_plain and name.lower() not in _keywords() else sql_name(name)

    @property
    def depth(self) -> int:
        return self._unwrapped[0]

    @property
    def type(self) -> pa.DataType:
        return self._unwrapped[1]

    @property
    def is_text(self) -> bool:
        return self.type == pa.large_string()

    @property
    def flat(self) -> str:
        return f"flatten({self.name})" if self.depth > 1 else self.name

    def any(self, test: Callable[[str], str]) -> str:
        """True for a record with a value that passes. `test` writes that, given its name."""
        return (
            f"len([v for v in {self.flat} if {test('v')}]) > 0" if self.depth else test(self.name)
        )

    @functools.cached_property
    def _unwrapped(self) -> tuple[int, pa.DataType]:
        depth, item = 0, self.column.type
        while pa.types.is_large_list(item):
            depth, item = depth + 1, item.value_type
        return depth, item


class Conditions:
    """Writes expressions for one dataset. Making it may read every record, if the first mislead."""

    def __init__(self, view: View, contents: Contents) -> None:
        self._data, self._features = view, contents.features
        for feature in contents.features:
            shape = view.known.shapes.features.get((feature.name, feature.sequence))
            is_odd = feature.kind == "mixed" or not (
                shape and (shape.kinds or feature.kind == "none")
            )
            if is_odd or (shape and feature.is_list > shape.is_list):
                view.known.settle()
        self._columns = {column.key: column for column in query_columns(view.known, None, ())}

    def stored(self, feature: Feature) -> ColumnSql:
        return ColumnSql(self._columns[feature.name, feature.sequence])

    def charted(self, feature: Feature) -> ColumnSql:
        """The role's own measure, or else the stored values."""
        if not (role := measuring_role(feature, self._data.first.roles)):
            return self.stored(feature)
        word = f"{feature.name}:{role.measure}"
        return ColumnSql(query_columns(self._data.known, [feature.name], [word])[-1])

    def in_bin(self, feature: Feature, bin_: int | str) -> str:
        if bin_ == MISSING:
            values = self.stored(feature)
            return (
                f"coalesce(len({values.flat}), 0) = 0" if values.depth else f"{values.name} is null"
            )
        if isinstance(bin_, str):
            values = self.stored(feature)
            return values.any(lambda v: f"isnan({_number(v, values)})")
        chart, values = feature.chart, self.charted(feature)
        assert chart is not None
        if chart.measure in ("characters", "bytes"):
            size = "length" if chart.measure == "characters" else "strlen"
            size = size if values.is_text else "octet_length"
            return values.any(lambda v: _in_range(f"{size}({v})", chart, bin_, False))
        is_float = not pa.types.is_integer(values.type)
        if not chart.categories:
            return values.any(lambda v: _in_range(_number(v, values), chart, bin_, is_float))
        texts, is_other = chart.categories[bin_ : bin_ + 1], bin_ == len(chart.categories)
        if is_of_strings(feature) and values.column is self.stored(feature).column:
            return values.any(lambda v: _among(v, _strings(texts or chart.categories), is_other))
        finite = " and isfinite({})" if is_other and is_float else ""
        return values.any(
            lambda v: (
                _among(n := _number(v, values), texts or chart.categories, is_other)
                + finite.format(n)
            )
        )

    def with_token(self, feature: Feature, token: str) -> str:
        token = token.replace(_DOTTED_I, f"{_DOTTED_I}?")
        pattern = f"(^|[^{TOKEN_CLASS}]){token}($|[^{TOKEN_CLASS}])"  # A token needs no escapes.
        return self.stored(feature).any(lambda v: f"regexp_matches(lower({v}), {literal(pattern)})")

    def with_label(self, pictures: Feature, label: str) -> str:
        """`label` is as a picture shows it, such as `cat`, `3 (cat)`, `3 (one-hot)` or `1, 4`."""
        feature = next((f for f in self._features if f.name == pictures.caption), None)
        if feature is None:
            return "false"
        values = self.stored(feature)
        if label.endswith(" (one-hot)"):
            return f"{values.name}[{int(label.partition(' ')[0]) + 1}] = 1"
        if is_of_strings(feature):
            whole = values.any(lambda v: _among(v, _strings([label])))
            joined = f" or array_to_string({values.flat}, ', ') = {literal(label)}"
            return f"({whole}{joined})" if values.depth and ", " in label else whole
        numbers = re.findall(r"(?:^|, )(-?[\d.]+(?:e[-+]\d+)?)", re.sub(r" \([^)]*\)", "", label))
        tests = (values.any(functools.partial(_among, literals=[number])) for number in numbers)
        return " and ".join(tests) or "false"

    def containing(self, text: str) -> str:
        """As the page's search, which ignores case, and reaches the names of classes."""
        return (
            " or ".join(test for f in self._features for test in self._searches(f, text.lower()))
            or "false"
        )

    def _searches(self, feature: Feature, text: str) -> Iterator[str]:
        values, role = self.stored(feature), self._data.first.roles.get(feature.name)
        is_number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
        if feature.role in ("image", "audio", "binary"):
            return
        if values.is_text:
            yield values.any(
                lambda v: f"contains(lower({v}), {literal(text.replace(_DOTTED_I, 'i'))})"
            )
        elif is_number and _NUMBER_TEXT.fullmatch(text):
            yield values.any(lambda v: f"contains({v}::text, {literal(text)})")
        names = role.class_list.names if role and role.class_list and is_number else {}
        if ids := [str(id_) for id_, name in names.items() if text in name.lower()]:
            yield values.any(lambda v: _among(v, ids))


def literal(text: str) -> str:
    """A SQL string. DuckDB takes no NUL in a query."""
    parts = ("'" + part.replace("'", "''") + "'" for part in text.split("\0"))
    return " || chr(0) || ".join(parts)


def _strings(texts: Iterable[str]) -> list[str]:
    values = (value for text in texts for value in sorted(values_printed_as(text)))
    return [literal(value.decode(errors="backslashreplace")) for value in values]


def _number(value: str, values: ColumnSql) -> str:
    """Numbers among strings are text."""
    return f"try_cast({value} as double)" if values.is_text else value


def _among(value: str, literals: list[str], inverted: bool = False) -> str:
    if len(literals) == 1:
        return f"{value} {'!=' if inverted else '='} {literals[0]}"
    return f"{value} {'not in' if inverted else 'in'} ({', '.join(literals)})"


def _in_range(value: str, chart: Chart, bin_: int, is_float: bool) -> str:
    """No bar holds an infinity."""
    edges = [repr(edge).removesuffix(".0") for edge in chart.edges]
    finite = f" and isfinite({value})" if is_float else ""
    if bin_ < 0:
        return f"{value} < {edges[0]}{finite}"
    if bin_ == len(edges) - 1:
        return f"{value} > {edges[-1]}{finite}"
    below = "<=" if bin_ == len(edges) - 2 else "<"
    return f"{value} >= {edges[bin_]} and {value} {below} {edges[bin_ + 1]}"


@functools.cache
def _keywords() -> frozenset[str]:
    query = "select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'"
    with connection() as database:
        return frozenset(name for (name,) in database.execute(query).fetchall())
