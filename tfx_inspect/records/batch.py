"""A run of decoded records: the unit that all statistics are computed on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tfx_inspect.records.address import Address
from tfx_inspect.records.column_table import Columns, ColumnTable
from tfx_inspect.records.columns import Column, Steps
from tfx_inspect.records.example import Example, serialize_example
from tfx_inspect.records.stored import StoredRecord

T = TypeVar("T")

# A record's id is its part's number, then its index in that part. Ids sort in reading order.
INDEX_BITS = 40
INDEX_MASK = (1 << INDEX_BITS) - 1


def record_id(part: int, index: int) -> int:
    return part << INDEX_BITS | index


def part_and_index(identifier: int) -> tuple[int, int]:
    return identifier >> INDEX_BITS, identifier & INDEX_MASK


@dataclass(frozen=True)
class Origin:
    """The split that a batch was read from, and the file of each part by its number."""

    split: str
    files: Mapping[int, str]


@dataclass(frozen=True, eq=False)
class Batch:
    """Records of one split, as columns. `ids`, `offsets` and `sizes` have an item for each.

    An item of `offsets` is a record's place in its file, as `address.py` defines it.
    `payload(row)` gives a record's bytes, and `example(row)` its plain values, which is slow.
    A batch of payloads that are not Examples is `opaque`, and has no columns, unless they can be
    `converted` to Examples, as PredictionLogs can.
    """

    ids: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray
    payload: Callable[[int], bytes]
    example: Callable[[int], Example | None]
    columns: Sequence[Column] = field(default_factory=list)
    steps: dict[str, Steps] = field(default_factory=dict)
    opaque: bool = False
    converted: bool = False
    # False if the format stores columns. A payload is then made from them, and narrows doubles.
    serialized: bool = True
    origin: Origin = Origin("", {})
    # Like `ids`, but the same however the files were cut into parts. None means equal to `ids`.
    positions: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def foreign(self) -> bool:
        """Whether the payloads are something other than Examples."""
        return self.opaque or self.converted

    def serialized_example(self, row: int) -> bytes:
        """The payload, in the form that a parser of Examples takes."""
        example = self.example(row) if self.converted else None
        return self.payload(row) if example is None else serialize_example(example)

    def columns_for(self, key: tuple[str, bool]) -> list[Column]:
        """The columns of a feature, or with True in the key those of a feature list."""
        return [column for column in self.columns_named(key[0]) if column.sequence == key[1]]

    def has_values(self, key: tuple[str, bool]) -> np.ndarray:
        """A mask of the records in which this feature has at least one value."""
        mask = np.zeros(len(self), bool)
        for column in self.columns_for(key):
            if column.kind:
                mask[column.rows if column.single else column.rows[column.lengths > 0]] = True
        return mask

    def files(self) -> tuple[list[str], np.ndarray]:
        """The paths that the records came from, and each record's position among them."""
        numbers, codes = np.unique(self.ids >> INDEX_BITS, return_inverse=True)
        return [self.origin.files[number] for number in numbers.tolist()], codes

    def subset(self, mask: np.ndarray) -> Batch:
        """The records that a boolean mask marks, as if no others had been read."""
        rows = np.flatnonzero(mask)
        if len(rows) == len(self):
            return self
        new_rows = np.cumsum(mask) - 1
        columns = (column.subset(mask, rows, new_rows) for column in self.columns)
        steps = {name: each.subset(mask, new_rows) for name, each in self.steps.items()}
        return replace(
            self,
            ids=self.ids[rows],
            offsets=self.offsets[rows],
            sizes=self.sizes[rows],
            payload=lambda row: self.payload(int(rows[row])),
            example=lambda row: self.example(int(rows[row])),
            columns=[column for column in columns if len(column.rows)],
            steps={name: each for name, each in steps.items() if len(each.rows)},
            positions=None if self.positions is None else self.positions[rows],
        )

    def project(self, names: Collection[str]) -> Batch:
        """The same records with only these columns. Payloads and examples stay whole."""
        return replace(
            self,
            columns=[self.columns[at] for at, n in enumerate(self._columns.names) if n in names],
            steps={name: each for name, each in self.steps.items() if name in names},
        )

    def address(self, row: int) -> Address:
        """A record's address. Its file must have been read whole, and not in parts."""
        number, index = part_and_index(int(self.ids[row]))
        origin = self.origin
        return Address.at(origin.split, origin.files[number], index, int(self.offsets[row]))

    def record(self, row: int) -> StoredRecord:
        return StoredRecord(self.address(row), self.payload(row), self.example(row), self.converted)

    def columns_named(self, name: str) -> list[Column]:
        """The columns of a feature or feature list: one, unless its kind varies."""
        return self._columns.named(name)

    def lists_of(self, name: str, with_steps: bool = False) -> list[list[Any]]:
        """A feature's values in each record. `with_steps` adds those of a feature list."""
        lists: list[list[Any]] = [[] for _ in range(len(self))]
        for column in self.columns_named(name):
            if column.kind is not None and (with_steps or not column.sequence):
                items = list(column.values) if column.kind == "bytes" else column.values.tolist()
                bounds = column.offsets.tolist()
                for row, start, end in zip(column.rows.tolist(), bounds, bounds[1:], strict=False):
                    lists[row] += items[start:end]
        return lists

    def shared(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """A result that several accumulators need of this batch, worked out only once."""
        if key not in self._shared:
            self._shared[key] = work_out()
        return self._shared[key]

    @cached_property
    def _shared(self) -> dict[Hashable, Any]:
        return {}

    @property
    def table(self) -> ColumnTable:
        """All the columns at once. Wide data has too many to take one by one."""
        return self._columns.table

    def columns_where(self, mask: np.ndarray) -> list[Column]:
        """The columns that a boolean array over `table` marks."""
        return [self.columns[at] for at in np.flatnonzero(mask).tolist()]

    @cached_property
    def _columns(self) -> Columns:
        return self.columns if isinstance(self.columns, Columns) else Columns.of(self.columns)


# Says, for each record of a batch, whether to keep it. It must pickle, to reach Beam's workers.
RowFilter = Callable[[Batch], np.ndarray]
