"""A feature's new values, which a DuckDB expression gives."""

from __future__ import annotations

from collections import Counter
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.database import with_rows
from tfx_inspect.expressions.nan import expression_with_nan_unknown
from tfx_inspect.expressions.syntax import parsed_expression
from tfx_inspect.first_look.shapes import Shape, Shapes
from tfx_inspect.query.columns import check_names, query_columns
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.query.sql import arrow_reader
from tfx_inspect.query.where import ROW, TABLE, Where
from tfx_inspect.records import kernels
from tfx_inspect.records.address import place_text
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.changes import Change, Gap, Misfit, first_misfit, list_lengths
from tfx_inspect.records.columns import offsets_of
from tfx_inspect.records.example import KIND_NAMES, ValueKind
from tfx_inspect.util.names import sql_name
from tfx_inspect.util.printing import clipped

_WHOLE = ("BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
# The kind of each of DuckDB's types, and the type that it is fetched as.
_TYPES: dict[str, tuple[ValueKind, str, pa.DataType]] = {
    **{f"{u}{name}": ("int", "BIGINT", pa.int64()) for name in _WHOLE for u in ("", "U")},
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), ("float", "DOUBLE", pa.float64())),
    "VARCHAR": ("bytes", "VARCHAR", pa.large_string()),
    "BLOB": ("bytes", "BLOB", pa.large_binary()),
}
_TYPES['"NULL"'] = _TYPES["NULL"] = _TYPES["INTEGER"]


class Setting(Where):
    """Sets one feature. As a filter, it keeps the records that it changes."""

    _WHAT, _TEST = "expression", "is null"

    def __init__(self, name: str, expression: str, known: KnownShapes, hidden: bool) -> None:
        self.name = name
        try:
            super().__init__(expression, (), known, hidden)
        except InspectError as error:
            told = str(error).replace("WHERE clause", "It sees one record at a time, and")
            raise InspectError(f"Cannot set {name!r}. {told}") from None
        self.settle_if_ambiguous()

    @property
    def is_new(self) -> bool:
        return not self._shape.records

    def change(self, batch: Batch) -> Change:
        """It raises an error with the address of the first record whose value cannot be stored."""
        check_names(batch, [self.name, *self._text.words], self._shapes.features)
        try:
            return self._change(batch)
        except Misfit:
            rows = np.arange(len(batch))
            found = first_misfit(
                len(batch), lambda a, b: self._change(batch.subset((rows >= a) & (rows < b)))
            )
            raise self.error(found, batch) from None

    def error(self, misfit: Misfit, batch: Batch) -> InspectError:
        at = batch.address(misfit.row)
        return InspectError(
            f"Cannot set {self.name!r} in {at.file}, record {at.index:,}"
            f"{place_text(at.offset, at.line, ',')}: {misfit}. Nothing was written."
        )

    def check_types(self, batch: Batch) -> None:
        super().check_types(batch)
        self._target.checked_shape(batch)

    def _mask(self, batch: Batch) -> np.ndarray:
        return np.isin(np.arange(len(batch)), self.change(batch).rows)

    def _bind(self) -> None:
        super()._bind()  # As a filter, it may have no aggregate or window.
        if (self.name, True) in self._shapes.features:
            raise InspectError(f"{self.name!r} is a feature list, and set takes only features.")
        self.features = {self.name, *(self.features or ())}
        [self._target] = query_columns(self._known, [self.name], ())
        self._shape = self._target.shape or Shape()
        value = f"(\n{expression_with_nan_unknown(self._aliased, [])}\n)"
        empty = [pa.array([], column.type) for column in self._columns]
        stated = self._values_of(
            f"(select typeof(any_value({value})) from {sql_name(TABLE)})", empty
        )
        stated = stated[0].as_py()
        self._is_list = stated.endswith("]")
        if (
            stated.count("[") > 1
            or (of := stated.partition("[")[0].partition("(")[0]) not in _TYPES
        ):
            raise InspectError(
                f"The expression for {self.name!r} gives {stated}, and a feature holds numbers or "
                "strings, or a list of them. Cast it, as in cast(x as varchar)."
            )
        self._given, cast, item = _TYPES[of]
        self._type = pa.large_list(item) if self._is_list else item
        self._value = f"cast({value} as {cast}{'[]' * self._is_list}) from {sql_name(TABLE)}"
        is_cast = (parsed_expression(self._text.text) or {}).get("class") == "CAST"
        # DuckDB parses true and false as casts.
        self._is_cast = is_cast and of != "BOOLEAN"
        self._kind = self._given if self._is_cast else _stored_kind(self._given, self._shape)
        self._gap = _gap(self._shape, self._shapes)

    def _values_of(self, selected: str, arrays: list[pa.Array], count: int = 0) -> pa.Array:
        names = [ROW, *(column.alias for column in self._columns)]
        with with_rows(TABLE, pa.table([pa.array(np.arange(count)), *arrays], names)) as database:
            column = arrow_reader(database.sql(f"select {selected}")).read_all().column(0)
        return pa.concat_arrays([pa.nulls(0, column.type), *column.chunks])

    def _change(self, batch: Batch) -> Change:
        arrays = [column.array(batch) for column in self._columns]
        try:
            new = _as_lists(self._values_of(self._value, arrays, len(batch)).cast(self._type))
        except (duckdb.Error, OSError) as error:  # Arrow's reader gives the second.
            told = type(error).__name__ if self._hidden else clipped(str(error).splitlines()[0])
            raise Misfit(f"the expression fails ({told})") from None
        shape = self._shape
        narrow = batch.serialized or (
            shape.kinds == {"float"} and not (shape.doubles or self._is_cast)
        )
        is_changed = _differs(new, _as_lists(self._target.array(batch)), narrow)
        for column in batch.columns_for((self.name, False)) if self._is_cast else ():
            is_changed[column.rows] |= column.kind not in (None, self._kind)
        rows = np.flatnonzero(is_changed)
        values = new.take(pa.array(rows))
        values = _with_items(values, self._fitted(values.flatten(), narrow, batch))
        whole = None
        if self._is_cast and not batch.serialized:
            whole = _with_items(new, self._fitted(new.flatten(), narrow, batch))
        return Change(self.name, self._kind, rows, values, whole, self._is_list, self._gap)

    def _fitted(self, items: pa.Array, narrow: bool, batch: Batch) -> pa.Array:
        """The items as the stored kind, which must hold each of them."""
        if items.null_count:
            raise Misfit("the list holds a NULL, which a feature cannot")
        if len(items) and (self._given == "bytes") != (self._kind == "bytes"):
            raise self._misfit(
                items, "text" if self._given == "bytes" else "a number", KIND_NAMES[self._kind]
            )
        if self._kind == "bytes":
            self._check_no_escapes(items, batch)
            return items if self._given == "bytes" else pa.array([], pa.large_string())
        numbers = items.to_numpy() if len(items) else np.empty(0)
        with np.errstate(invalid="ignore", over="ignore"):
            of: Any = np.int64 if self._kind == "int" else np.float32 if narrow else np.float64
            stored = numbers.astype(of)
            if self._kind == "int" and self._given == "float":
                fits = (stored == numbers) & (np.abs(numbers) <= 2**53)
            elif self._given == "int":
                fits = stored.astype(np.int64) == numbers
            elif self._is_cast:  # What was stored whole must not lose its units.
                fits = (np.abs(stored - numbers) < 0.5) | ~np.isfinite(numbers)
            else:
                fits = np.isfinite(stored) == np.isfinite(numbers)
        if not fits.all():
            raise self._misfit(items, "its value", np.dtype(of).name)
        return pa.array(stored)

    def _misfit(self, items: pa.Array, what: str, kind: str) -> Misfit:
        value = what if self._hidden else clipped(repr(items[0].as_py()), 60)
        advice = ". To change the kind, make the whole expression a cast, as in cast(x as double)"
        return Misfit(
            f"{value} does not fit the stored kind, {kind}{'' if self._is_cast else advice}"
        )

    def _check_no_escapes(self, items: pa.Array, batch: Batch) -> None:
        """A query sees an escape for a byte that is not UTF-8, which must not be stored so."""
        read = (c for name in self.features or () for c in batch.columns_named(name))
        if (
            items.type == pa.large_string()
            and any(c.kind == "bytes" and kernels.INVALID in c.values.traits[0] for c in read)
            and pc.any(pc.match_substring_regex(items, r"(?i)\\x[89a-f][0-9a-f]")).as_py()
        ):
            raise Misfit("its text is not UTF-8, and would be stored with escapes")


def _stored_kind(given: ValueKind, shape: Shape) -> ValueKind:
    if given in shape.kinds or not shape.kinds:
        return given
    return max(shape.kinds)  # Numbers before strings.


def _gap(own: Shape, shapes: Shapes) -> Gap:
    """The form of the feature's own gaps, or else the commonest among other single values."""

    def form(shape: Shape) -> Gap | None:
        if not shape.kinds:
            return None
        if not shape.shortest and not shape.is_list:
            return "empty"
        return "no kind" if shape.without_kind else "absent" if shape.records < total else None

    total = shapes.records
    singles = (s for (_, sequence), s in shapes.features.items() if not (sequence or s.is_list))
    forms = Counter(filter(None, map(form, singles))).most_common(1)
    return form(own) or (forms[0][0] if forms else "absent")


def _as_lists(values: pa.Array) -> pa.LargeListArray:
    """A single value is a list of one."""
    if pa.types.is_large_list(values.type):
        return values
    is_gap = values.is_null().to_numpy(zero_copy_only=False)
    return _lists(np.where(is_gap, -1, 1), values.drop_null())


def _with_items(lists: pa.Array, items: pa.Array) -> pa.LargeListArray:
    return _lists(list_lengths(lists), items)


def _lists(lengths: np.ndarray, items: pa.Array) -> pa.LargeListArray:
    offsets = pa.array(offsets_of(lengths.clip(0)), mask=np.append(lengths < 0, False))
    return pa.LargeListArray.from_arrays(offsets, items)


def _differs(new: pa.Array, old: pa.Array, narrow: bool) -> np.ndarray:
    """Marks the lists that are not equal. NaN equals NaN, and a null a null."""
    lengths = list_lengths(new)
    differs = lengths != list_lengths(old)
    if not len(rows := np.flatnonzero(~differs & (lengths > 0))):
        return differs
    ours, theirs = (each.take(pa.array(rows)).flatten() for each in (new, old))
    texts = [each.type in (pa.large_string(), pa.large_binary()) for each in (ours, theirs)]
    if any(texts) != all(texts):
        return lengths + list_lengths(old) > -2
    is_blurred = np.zeros(len(ours), bool)  # A double does not tell large integers apart.
    if theirs.type == pa.int64() != ours.type:
        is_blurred = np.abs(theirs.fill_null(0).to_numpy().astype(np.float64)) > 2**53
    if all(texts) or ours.type != theirs.type or pa.types.is_floating(ours.type):
        is_float32 = narrow and pa.types.is_floating(theirs.type)
        of = pa.large_binary() if all(texts) else pa.float32() if is_float32 else pa.float64()
        ours, theirs = ours.cast(of, safe=False), theirs.cast(of, safe=False)
    is_same = pc.equal(ours, theirs).fill_null(False)
    lacks = [each.is_null(nan_is_null=True) for each in (ours, theirs)]
    is_same = pc.or_(is_same, pc.and_(*lacks)).to_numpy(zero_copy_only=False)
    differs[np.repeat(rows, lengths[rows])[~is_same | is_blurred]] = True
    return differs
