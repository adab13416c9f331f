"""All the columns of a batch as one table, so that wide data needs no object for each."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Column, counting_up
from tfx_inspect.records.example import KINDS

NO_KIND, BYTES, FLOAT, INT = range(len(KINDS))


def objects(items: Collection[Any]) -> np.ndarray:
    """An array that holds these items as they are."""
    return np.fromiter(items, object, len(items))


class ColumnTable(NamedTuple):
    """Arrays with an item for each column. The columns of one feature are neighbours.

    The last three hold a `Column`'s arrays as buffers, which the C loops take a list of.
    """

    names: np.ndarray
    sequence: np.ndarray
    kinds: np.ndarray  # Positions in KINDS.
    entries: np.ndarray
    sizes: np.ndarray  # The count of values.
    single: np.ndarray  # Every entry has exactly one value.
    letters: np.ndarray  # The type of numbers, as in `kernels.TYPES`.
    values: np.ndarray  # Strings for bytes.
    offsets: np.ndarray  # None if it is single.
    rows: np.ndarray  # Of int32, or None if they are 0, 1, 2 and so on.

    def take(self, chosen: np.ndarray) -> ColumnTable:
        return ColumnTable(*(each[chosen] for each in self))

    def keys(self) -> list[tuple[str, bool]]:
        return list(zip(self.names.tolist(), self.sequence.tolist(), strict=True))

    def named(self, names: Collection[str]) -> np.ndarray:
        """Marks the columns that have one of these names."""
        if not names:
            return np.zeros(len(self.names), bool)
        return np.frombuffer(bytes(map(set(names).__contains__, self.names.tolist())), bool)

    @property
    def scalar(self) -> np.ndarray:
        """Marks the columns that have one number in each of their records, as most do."""
        return self.single & (self.kinds >= FLOAT) & ~self.sequence

    def all_rows(self) -> np.ndarray:
        """The rows of all the columns, end to end."""
        counting = np.arange(self.entries.max(initial=0), dtype=np.int32).data
        pairs = zip(self.rows.tolist(), self.entries.tolist(), strict=True)
        return np.frombuffer(b"".join([counting[:n] if r is None else r for r, n in pairs]), "i4")

    def column(self, at: int) -> Column:
        entries, values = self.entries.item(at), self.values[at]
        kind, rows, offsets = KINDS[self.kinds.item(at)], self.rows[at], self.offsets[at]
        return Column(
            self.names[at],
            kind,
            self.sequence.item(at),
            counting_up(entries) if rows is None else np.frombuffer(rows, np.int32),
            counting_up(entries + 1) if offsets is None else np.frombuffer(offsets, np.int64),
            values if kind == "bytes" else np.frombuffer(values, self.letters.item(at)),
            single=offsets is None,
        )


class Columns(Sequence[Column]):
    """A batch's columns. Each is made from the table when it is first asked for, or the reverse."""

    def __init__(self, table: ColumnTable | None, made: Sequence[Column] = ()) -> None:
        self._made: list[Any] = list(made) if table is None else [None] * len(table.names)
        self.names = [column.name for column in made] if table is None else table.names.tolist()
        if table is not None:
            self.table = table

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Columns:
        return cls(None, columns)

    @cached_property
    def table(self) -> ColumnTable:
        lines = [_line(column) for column in self._made]
        types: tuple[Any, ...] = (
            object,
            bool,
            np.int64,
            np.int64,
            np.int64,
            bool,
            "S1",
            object,
            object,
            object,
        )
        return ColumnTable(
            *(np.fromiter((line[n] for line in lines), t, len(lines)) for n, t in enumerate(types))
        )

    def __len__(self) -> int:
        return len(self._made)

    def __getitem__(self, at: Any) -> Any:
        if self._made[at] is None:
            self._made[at] = self.table.column(at)
        return self._made[at]

    def __iter__(self) -> Iterator[Column]:
        return map(self.__getitem__, range(len(self)))

    def named(self, name: str) -> list[Column]:
        return [self[at] for at in self._positions.get(name, ())]

    @cached_property
    def _positions(self) -> dict[str, tuple[int, ...]]:
        positions: dict[str, tuple[int, ...]] = {}
        for at, name in enumerate(self.names):
            positions[name] = (*positions.get(name, ()), at)
        return positions


def _line(column: Column) -> tuple[Any, ...]:
    values, entries = column.values, len(column.rows)
    values, letter = (values, "q") if column.kind == "bytes" else kernels.typed(values)
    is_dense = not column.sequence and (not entries or column.rows[-1] == entries - 1)
    return (
        *(column.name, column.sequence, KINDS.index(column.kind), entries, len(values)),
        *(column.single, letter, values),
        None if column.single else np.ascontiguousarray(column.offsets, np.int64),
        None if is_dense else np.ascontiguousarray(column.rows, np.int32),
    )
