"""The table `records`: a column for each feature and each part of the address."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from tfx_inspect.expressions.text import MARK
from tfx_inspect.first_look.shapes import FeatureKey, Shape, shown_names
from tfx_inspect.passes.selection import StaleTypesError
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.query.tables import address_array, address_fields, feature_array, nested
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings, offsets_of
from tfx_inspect.records.floats import as_printed


@dataclass(frozen=True)
class QueryColumn:
    """A feature, or with no `key` a part of the address. DuckDB knows it by its `alias`."""

    name: str
    alias: str
    type: pa.DataType
    key: FeatureKey | None = None
    shape: Shape | None = None

    @property
    def features(self) -> set[str]:
        """Those that it is made from."""
        return {self.key[0]} if self.key else set()

    def array(self, batch: Batch) -> pa.Array:
        """It raises StaleTypesError if the batch's values do not fit the type."""
        if self.key is None or (seen := self.checked_shape(batch)) is None:
            return address_array(batch, self.name)
        converted = [_converted(column, seen) for column in batch.columns_for(self.key)]
        return feature_array(replace(batch, columns=converted), self.key, self.type)

    def checked_shape(self, batch: Batch) -> Shape | None:
        """Its shape with the batch's values too. Raises StaleTypesError if the type changes."""
        if self.key is None or self.shape is None:
            return None
        seen = replace(self.shape, kinds=set(self.shape.kinds))
        for column in batch.columns_for(self.key):
            seen.add(column)
        if _type_of(seen, self.key[1]) != self.type:
            raise StaleTypesError(self.key[0])
        return seen


@dataclass(frozen=True)
class MeasureColumn(QueryColumn):
    """What a role measures of a feature, such as "image:width"."""

    role: Any = None

    @property
    def features(self) -> set[str]:
        return {*super().features, *self.role.examined_features, *self.role.shown_features}

    def array(self, batch: Batch) -> pa.Array:
        rows, numbers = self.role.measured(self.name.rpartition(":")[0], batch)
        ordered = as_printed(numbers[np.argsort(rows, kind="stable")]).astype(np.float64)
        offsets = offsets_of(np.bincount(rows, minlength=len(batch)))
        if pa.types.is_large_list(self.type):
            return pa.LargeListArray.from_arrays(pa.array(offsets), pa.array(ordered))
        return pa.array(ordered).take(pa.array(offsets[:-1], mask=np.diff(offsets) == 0))


def query_columns(
    known: KnownShapes, selected: Collection[str] | None, words: Collection[str]
) -> list[QueryColumn]:
    """The selected features, and the measures and parts of the address among a query's words."""
    shapes = known.shapes
    keys = shown_names(shapes.features, selected)
    folded = {word.lower() for word in words}
    address = [field for field in address_fields(keys) if field.name in folded]
    aliases = _aliases([*keys, *(field.name for field in address)])
    columns = []
    for name, key in keys.items():
        shape = shapes.features.get(key, Shape())
        columns.append(QueryColumn(name, aliases[name], _type_of(shape, key[1]), key, shape))
    for word in sorted(set(words) - keys.keys()):
        name, _, measure = word.rpartition(":")
        if name in keys and (role := known.recognised.roles.get(name)) and role.measure == measure:
            key = keys[name]
            shape = shapes.features.get(key, Shape())
            is_list = key[1] or role.measures_several or ("bytes" in shape.kinds and shape.is_list)
            of = nested(pa.float64(), is_list, False)
            columns.append(MeasureColumn(word, word, of, key, None, role))
    return columns + [QueryColumn(field.name, aliases[field.name], field.type) for field in address]


def list_names(columns: Iterable[QueryColumn]) -> list[str]:
    return [column.name for column in columns if pa.types.is_large_list(column.type)]


def float_names(columns: Iterable[QueryColumn]) -> list[str]:
    return [column.name for column in columns if pa.types.is_floating(column.type)]


def named_by(words: Iterable[str], columns: Iterable[QueryColumn]) -> list[QueryColumn]:
    folded = {word.lower() for word in words}
    return [column for column in columns if column.name.lower() in folded]


def check_names(batch: Batch, words: Iterable[str], known: Mapping[FeatureKey, Shape]) -> None:
    """Raises StaleTypesError if a word of a query names a feature that is new in this batch."""
    for word in words:
        if any((word, column.sequence) not in known for column in batch.columns_named(word)):
            raise StaleTypesError(word)


def _aliases(names: list[str]) -> dict[str, str]:
    alike = Counter(name.lower() for name in names)
    marks: Counter[str] = Counter()
    aliases = {}
    for name in names:
        if alike[name.lower()] > 1 or not name:
            marks[name.lower()] += 1
        aliases[name] = name.replace("\0", MARK) + MARK * marks[name.lower()]
    return aliases


def _type_of(shape: Shape, sequence: bool) -> pa.DataType:
    """Integers among floats are doubles, and numbers among strings are text."""
    if "bytes" in shape.kinds:
        item = pa.large_binary() if shape.binary else pa.large_string()
    elif "float" in shape.kinds:
        item = pa.float64()
    else:
        item = pa.int64() if shape.kinds else pa.null()
    return nested(item, shape.is_list, sequence)


def _converted(column: Column, shape: Shape) -> Column:
    values: Any = column.values
    if column.kind == "bytes" and not shape.binary:
        values = _as_utf8(values)
    elif column.kind == "int" and shape.kinds == {"int", "float"}:
        values = values.astype(np.float64)
    elif column.kind == "float" and values.itemsize == 4 and not shape.doubles:
        values = as_printed(values)
    return replace(column, values=values)


def _as_utf8(strings: Strings) -> Strings:
    r"""DuckDB's text must be UTF-8, so any other byte becomes an escape such as `\xe9`."""
    if strings.data.isascii() or not (strings.traits[0] == kernels.INVALID).any():
        return strings
    return Strings.of(list(_escaped(strings)))


def _escaped(strings: Strings) -> Iterator[bytes]:
    return (value.decode(errors="backslashreplace").encode() for value in strings)
