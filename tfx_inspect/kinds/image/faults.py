"""The faults seen in one image feature, each with its records and one case in words."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from tfx_inspect.sketches.hits import RecordHits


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
    UNEQUAL_LISTS = auto()


@dataclass
class Cases:
    """The records that have one fault.

    `first` describes the case in the record with the lowest id.
    """

    hits: RecordHits = field(default_factory=RecordHits)
    first: str = ""

    def merge(self, other: Cases) -> None:
        if not self.hits or other.hits.ids[0] < self.hits.ids[0]:
            self.first = other.first
        self.hits.merge(other.hits)


@dataclass
class FaultLog:
    """The cases of each fault in one image feature."""

    cases: dict[ImageFault, Cases] = field(default_factory=dict)

    def add(self, fault: ImageFault, ids: np.ndarray, first: str) -> None:
        """Takes ascending record ids, and the description of the first."""
        if len(ids):
            new = Cases(first=first)
            new.hits.add(ids)
            self.cases.setdefault(fault, Cases()).merge(new)

    def merge(self, other: FaultLog) -> None:
        for fault, cases in other.cases.items():
            self.cases.setdefault(fault, Cases()).merge(cases)
