"""The values of segmentation masks: in one mask, and over all that were decoded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import Tally
from tfx_inspect.results.report import MaskStats
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.viewing import VOID

_MAX_VALUES = 4096
_LISTED = 20
# A mask is mostly its few commonest values. A photo or a depth map is not.
_MAIN_VALUES, _MAIN_SHARE = 8, 0.5
# Interpolation leaves many values that lie along edges and fill no region.
_MIN_THIN, _SOLID_SHARE = 6, 0.25


class MaskReading(NamedTuple):
    """One mask. It has no `pixels`, the count of each value, if those are no class numbers."""

    pixels: dict[int, int]
    faults: dict[ImageFault, str]
    is_photo: bool = False


class Highest(NamedTuple):
    """The highest value of a record's masks but for VOID, and whether they have that too."""

    value: int
    void: bool


def read_mask(frames: np.ndarray, format_name: str, has_palette: bool) -> MaskReading:
    """With `has_palette`, the frames hold the places in the palette."""
    colours = frames[..., :3] if frames.shape[3] in (3, 4) else frames[..., :1]
    plane = np.ascontiguousarray(colours[..., 0])
    values, counts = _counted(plane)
    if (
        len(values) > _MAX_VALUES
        or np.sort(counts)[-_MAIN_VALUES:].sum() < _MAIN_SHARE * plane.size
    ):
        return MaskReading({}, {}, is_photo=True)
    if not np.isfinite(values).all() or (values != np.floor(values.astype(float))).any():
        return MaskReading({}, {})  # Probabilities or weights.
    faults = {}
    listed = ", ".join(f"{value:.0f}" for value in values[:6].tolist())
    listed += ", …" if len(values) > 6 else ""
    if has_palette:
        faults[ImageFault.MASK_PALETTE] = f"has the ids {listed}"
    if format_name == "JPEG":
        faults[ImageFault.MASK_LOSSY] = f"has {len(values):,} different values"
    elif (differing := (colours != colours[..., :1]).any(axis=3)).any():
        if colours.max() <= 1:  # A channel for each class.
            return MaskReading({}, faults)
        colour = tuple(colours[differing][0].tolist())
        return MaskReading({}, faults | {ImageFault.MASK_COLOURED: f"has the colour {colour}"})
    elif (thin := _thin_values(plane, values, counts)) >= max(_MIN_THIN, len(values) * 2 / 3):
        faults[ImageFault.MASK_BLURRED] = f"has {thin:,} values that occur only along edges"
    return MaskReading(dict(zip(map(int, values.tolist()), counts.tolist(), strict=True)), faults)


def _counted(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if plane.dtype != np.uint8:
        return np.unique(plane, return_counts=True)
    counts = np.bincount(plane.ravel())
    return np.flatnonzero(counts), counts[counts > 0]


def _thin_values(plane: np.ndarray, values: np.ndarray, counts: np.ndarray) -> int:
    """How many values seldom lie both beside and above themselves."""
    if len(values) < _MIN_THIN:
        return 0
    corner = plane[:, :-1, :-1]
    solid = np.zeros(len(values))
    found, times = _counted(corner[(corner == plane[:, 1:, :-1]) & (corner == plane[:, :-1, 1:])])
    solid[np.searchsorted(values, found)] = times
    return int((solid < _SOLID_SHARE * counts).sum())


def highest_of(masks: Sequence[MaskReading]) -> Highest | None:
    """None if the masks hold no class numbers, or only what another fault has spoilt."""
    values = _own_values(masks)
    return Highest(max(values - {VOID}, default=0), VOID in values) if values else None


def _own_values(masks: Sequence[MaskReading]) -> set[int]:
    """Without those that JPEG or resizing made up."""
    spoilt = {ImageFault.MASK_LOSSY, ImageFault.MASK_BLURRED}
    return {value for mask in masks if not spoilt & set(mask.faults) for value in mask.pixels}


class MaskProfile:
    """`records` had their masks decoded. `photos` of the `decoded` masks look like none."""

    def __init__(self) -> None:
        self.records = self.decoded = self.photos = 0
        self.pixels: Counter[int] = Counter()
        self.unspoilt: set[int] = set()  # Those of the `pixels` that no other fault explains.
        self.highest: Tally[Highest] = Tally(_MAX_VALUES)

    def add(self, by_row: Mapping[int, Sequence[MaskReading]], ids: np.ndarray) -> None:
        self.records += len(by_row)
        for row, masks in sorted(by_row.items()):
            for mask in masks:
                self.decoded += 1
                self.photos += mask.is_photo
                self._count(mask.pixels)
            self.unspoilt |= _own_values(masks) & self.pixels.keys()
            if highest := highest_of(masks):
                self.highest.of(highest).add(ids[row : row + 1])

    def merge(self, other: MaskProfile) -> None:
        self.records += other.records
        self.decoded += other.decoded
        self.photos += other.photos
        self._count(other.pixels)
        self.unspoilt |= other.unspoilt & self.pixels.keys()
        self.highest.merge(other.highest)

    @property
    def holds_masks(self) -> bool:
        return 2 * self.photos < self.decoded

    def statistics(self) -> MaskStats | None:
        if not self.pixels or not self.holds_masks:
            return None
        total = self.pixels.total()
        commonest = sorted(self.pixels.items(), key=lambda item: (-item[1], item[0]))[:_LISTED]
        shares = [(value, float(f"{count / total:.6g}")) for value, count in sorted(commonest)]
        return MaskStats(self.decoded, len(self.pixels), shares)

    def _count(self, pixels: Mapping[int, int]) -> None:
        for value, count in pixels.items():
            if value in self.pixels or len(self.pixels) < _MAX_VALUES:
                self.pixels[value] += count
