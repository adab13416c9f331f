"""The faults seen in one image feature, each with its records and one case in words."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from tfx_inspect.accumulators.hits import Cases, RecordHits


class ImageFault(Enum):
    """One thing that can be wrong with an image or its boxes."""

    UNREADABLE = auto()
    EMPTY = auto()
    OVERSIZED = auto()
    NEWER_FORMAT = auto()
    WRONG_LENGTH = auto()
    WRONG_SIZE = auto()
    WRONG_CHANNELS = auto()
    SWAPPED_SIDES = auto()
    ROTATED = auto()
    BOX_NOT_FINITE = auto()
    BOX_NORMALISED = auto()
    BOX_INVERTED = auto()
    BOX_OUTSIDE = auto()
    BOX_OVERHANGS = auto()
    BOX_EMPTY = auto()
    BOX_IN_CORNER = auto()
    UNEQUAL_LISTS = auto()
    FLAT = auto()
    DARK = auto()
    MASK_PALETTE = auto()
    MASK_LOSSY = auto()
    MASK_COLOURED = auto()
    MASK_BLURRED = auto()


MASK_FAULTS = (
    ImageFault.MASK_PALETTE,
    ImageFault.MASK_LOSSY,
    ImageFault.MASK_COLOURED,
    ImageFault.MASK_BLURRED,
)
# Those that no header shows.
NEEDS_PIXELS = (ImageFault.UNREADABLE, ImageFault.FLAT, ImageFault.DARK, *MASK_FAULTS)


class BatchFaults:
    """The rows of one batch that have each fault, and a description of the first."""

    def __init__(self) -> None:
        self._rows: dict[ImageFault, list[int]] = {}
        self.firsts: dict[ImageFault, tuple[int, str]] = {}

    def flag(self, fault: ImageFault, row: int, text: str) -> None:
        self.flag_all(fault, [row], text)

    def flag_all(self, fault: ImageFault, rows: list[int], first: str) -> None:
        """Takes ascending rows, at least one."""
        self._rows.setdefault(fault, []).extend(rows)
        if fault not in self.firsts or rows[0] < self.firsts[fault][0]:
            self.firsts[fault] = rows[0], first

    def rows(self, fault: ImageFault) -> np.ndarray:
        return np.unique(np.array(self._rows.get(fault, ()), np.int64))


@dataclass
class FaultLog:
    """The cases of each fault in one image feature."""

    cases: dict[ImageFault, Cases] = field(default_factory=dict)

    def add(self, fault: ImageFault, ids: np.ndarray, first: str) -> None:
        """Takes ascending record ids, and the description of the first."""
        if len(ids):
            self.cases.setdefault(fault, Cases()).merge(Cases(RecordHits.of(ids), first))

    def add_batch(self, faults: BatchFaults, ids: np.ndarray) -> None:
        for fault, (_, first) in faults.firsts.items():
            self.add(fault, ids[faults.rows(fault)], first)

    def merge(self, other: FaultLog) -> None:
        for fault, cases in other.cases.items():
            self.cases.setdefault(fault, Cases()).merge(cases)
