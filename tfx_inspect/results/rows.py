"""The records that a report shows, as data."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import UNSET, UnsetType

from tfx_inspect.records.address import Address

# Why a row is in the report. Only "sample" rows are a uniform sample; a preview has "first".
Reason = Literal["sample", "first", "finding", "rare", "extreme"]

# Rows have cells for this many of a report's features, and the page shows no others.
MAX_SHOWN_FEATURES = 5000


@dataclass(frozen=True)
class Picture:
    """A thumbnail as a data URI, or the `error` that prevents one. The size is the true one.

    A box is its left, top, right and bottom as shares of the size, and then its label.
    """

    uri: str = ""
    width: int = 0
    height: int = 0
    label: str | None = None
    name: str | None = None
    boxes: list[tuple[float, float, float, float, str | None]] = field(default_factory=list)
    mask: str | None = None
    channels: list[str] = field(default_factory=list)
    note: str | None = None
    error: str | None = None
    bad_boxes: list[int] | UnsetType = UNSET  # The positions of those that `bad-box` blames.
    box_fault: str | UnsetType = UNSET  # The worst, which may be of a box that cannot be drawn.
    undrawn_labels: list[str] | UnsetType = UNSET  # Those of the boxes that are not in `boxes`.
    legend: list[tuple[str, str]] | UnsetType = UNSET  # Each class of a mask, and its colour.


@dataclass(frozen=True)
class Clip:
    """A sound, or the `error` that prevents one. `peaks` outline it, in percent of full volume."""

    seconds: float = 0
    rate: int = 0
    channels: int = 0
    peaks: list[int] = field(default_factory=list)
    uri: str = ""
    note: str | None = None
    error: str | None = None


@dataclass  # Frozen, it would take three times as long to make, and wide data has 60,000.
class Cell:
    """A feature in one record: its first values as printable text, out of `count`.

    `bins` are the bins of the feature's chart that any of its values fall in, with -1 for below
    the range and the number of bins for above it. Positions count from the first value.
    """

    kind: Literal["bytes", "float", "int"] | None
    values: list[str]
    count: int
    bins: list[int] = field(default_factory=list)
    sizes: dict[int, int] | None = None  # The bytes of each value that is not shown in full.
    binary: list[int] | None = None  # The positions of values that are not text.
    non_finite: dict[int, str] | None = None  # The first few that lie past `values`.
    steps: list[int] | None = None  # How many values each of a feature list's first steps has.
    step_count: int | None = None
    tokens: list[str] | None = None  # The first tokens of the first value.
    token_count: int | None = None
    pictures: list[Picture] | None = None
    # The JSON has none of these keys unless a role sets it.
    clips: list[Clip] | UnsetType = UNSET
    text: str | UnsetType = UNSET  # What the values mean, such as the text of token ids.
    names: list[str] | UnsetType = UNSET  # The class of each value.
    tags: list[str] | UnsetType = UNSET  # The tag of each of the `tokens`, or "".


@dataclass(frozen=True)
class Row:
    """A feature that the record lacks has no cell. A payload that is no Example has `outline`.

    A feature list that shares its name with a context feature has its cell in `namesakes`.
    """

    address: Address
    reason: Reason
    size: int
    cells: dict[str, Cell] = field(default_factory=dict)
    outline: str | None = None
    namesakes: dict[str, Cell] = field(default_factory=dict)
    # Only in the preview of a cleaning: why it went or changed, and the cells that were set.
    remark: str | UnsetType = UNSET
    after: dict[str, Cell | None] | UnsetType = UNSET

    def cell(self, name: str, sequence: bool) -> Cell | None:
        cell = (sequence and self.namesakes.get(name)) or self.cells.get(name)
        return cell if cell and sequence == (cell.step_count is not None) else None
