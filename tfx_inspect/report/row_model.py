"""The records that a report shows, as data."""

from dataclasses import dataclass, field
from typing import Literal

from tfx_inspect.records.address import Address

# Why a row is in the report. Only "sample" rows are a uniform sample; a preview has "first".
Reason = Literal["sample", "first", "finding", "rare", "extreme"]


@dataclass(frozen=True)
class Cell:
    """A feature in one record: its first values as text, out of `count`."""

    kind: Literal["bytes", "float", "int"] | None
    values: list[str]
    count: int


@dataclass(frozen=True)
class Row:
    """A feature that the record lacks has no cell. A payload that is no Example has `outline`."""

    address: Address
    reason: Reason
    size: int
    cells: dict[str, Cell] = field(default_factory=dict)
    outline: str | None = None
