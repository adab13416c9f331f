"""Finds the files that stand out from their neighbours, by one figure or by their levels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tfx_inspect.checks.common.label_order import CLUMPED, LabelOrder
from tfx_inspect.checks.common.levels import SplitLevels
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import INDEX_BITS
from tfx_inspect.roles.image.levels import BANDS, HIGH, LEAST, LOW, MEAN, MOST

MIN_FILES, MIN_VALUES, _NEIGHBOURS = 3, 20, 8
# A file stands out by this many standard errors, and this many times its neighbours' own scatter.
_ERRORS, _SCATTERS = 6, 8
# A mean must also move by this share of a record's range, and by the deviation among records.
_SHIFT_GAP = 0.15
_SCALE_GAP = math.log(1.8)  # Under the 2 that lies between 0 to 1 and -1 to 1.
# A shift moves both ends of the values, by these shares of it. One end may have been clipped.
_ENDS_MOVE = (0.2, 0.5)
# Inverted levels lie this near the others' mirror image, as a share of how far the mean moved.
_MIRROR = 0.25
_ONE_CLASS = 0.9

Change = Literal["shifted", "scaled", "inverted"]


class Figure(NamedTuple):
    """One figure of a feature in each file, with its standard error. NaN where it is unknown."""

    what: str
    figures: np.ndarray
    errors: np.ndarray
    least_gap: float


class OddLevels(NamedTuple):
    """A file whose values stand out, with the mean of its levels and that of the other files'."""

    path: str
    ids: np.ndarray  # Its records that were measured.
    change: Change
    here: np.ndarray
    beside: np.ndarray
    band: int | None = None  # Set if only some bands are shifted.


def odd_files(figure: Figure) -> tuple[np.ndarray, np.ndarray]:
    """The files that stand out, and their neighbours' figure. Sorted data changes by degrees."""
    known = np.flatnonzero(np.isfinite(figure.figures))
    figures, errors, count = figure.figures[known], figure.errors[known], len(known)
    if count < MIN_FILES or np.ptp(figures) < figure.least_gap:
        return known[:0], figures[:0]
    width, places = min(_NEIGHBOURS, count - 1), np.arange(count)[:, None]
    near = np.clip(places - width // 2, 0, count - 1 - width) + np.arange(width)
    near += near >= places
    usual = np.median(figures[near], axis=1)
    scatter = np.median(np.abs(figures[near] - usual[:, None]), axis=1)
    error = np.hypot(errors, np.median(errors[near], axis=1))
    limit = np.maximum(figure.least_gap, np.maximum(_ERRORS * error, _SCATTERS * scatter))
    odd = np.abs(figures - usual) > limit
    return (known[odd], usual[odd]) if 2 * odd.sum() < count else (known[:0], figures[:0])


def is_sorted_by_class(scan: Scan, split: str) -> bool:
    """Files with different classes differ by nature."""
    orders = scan.measured(LabelOrder)
    return bool(orders) and orders[split].clumping()[0] >= CLUMPED


def files_with_odd_levels(scan: Scan, split: str, found: SplitLevels) -> Iterator[OddLevels]:
    """The files in which a feature's values are shifted, scaled or inverted."""
    members = _by_file(scan, split, found)
    if len(members) < MIN_FILES or is_sorted_by_class(scan, split):
        return
    paths, rows = list(members), list(members.values())
    levels = [found.levels[own] for own in rows]
    spans = [each[:, MOST] - each[:, LEAST] for each in levels]
    span, means = np.median(np.concatenate(spans)), np.array([each.mean(0) for each in levels])
    scaled = odd_files(_mean_of([np.log(each) for each in spans], _SCALE_GAP))[0].tolist()
    moved: set[int] = set()
    for column in (MEAN, *range(BANDS, means.shape[1])):
        figure = _mean_of([each[:, column] for each in levels], _SHIFT_GAP * span)
        deviation = np.median([each[:, column].std() for each in levels])
        figure = figure._replace(least_gap=max(figure.least_gap, deviation))
        moved.update(odd_files(figure)[0].tolist())
    odd = sorted({*scaled, *moved})
    if not odd or len(odd) == len(paths):
        return
    others = np.delete(np.arange(len(paths)), odd)
    beside, labels = np.median(means[others], axis=0), [found.labels[own] for own in rows]
    ends = (
        min(levels[at][:, LEAST].min() for at in others),
        max(levels[at][:, MOST].max() for at in others),
    )
    for at in odd:
        if _is_one_class(labels[at], np.concatenate([labels[other] for other in others])):
            continue
        change = "scaled" if at in scaled else _change(means[at], beside, sum(ends))
        band = None if change == "scaled" else _lone_band((means[at] - beside)[BANDS:], span)
        change = "shifted" if band is not None and change != "inverted" else change
        if change:
            ids = found.ids[rows[at]]
            yield OddLevels(paths[at], ids, change, means[at], beside, band)


def _by_file(scan: Scan, split: str, found: SplitLevels) -> dict[str, np.ndarray]:
    """The rows of each file that has enough. Those with one value throughout have no scale."""
    varied = np.flatnonzero(found.levels[:, MOST] > found.levels[:, LEAST])
    parts = found.ids[varied] >> INDEX_BITS
    pieces: dict[str, list[np.ndarray]] = {}
    for log in scan.logs[split]:
        start, end = parts.searchsorted([log.part.number, log.part.number + 1])
        pieces.setdefault(log.part.file.path, []).append(varied[start:end])
    rows = {path: np.concatenate(own) for path, own in pieces.items()}
    return {path: own for path, own in rows.items() if len(own) >= MIN_VALUES}


def _mean_of(numbers: list[np.ndarray], least_gap: float) -> Figure:
    errors = [each.std() / math.sqrt(len(each)) for each in numbers]
    return Figure("mean", np.array([each.mean() for each in numbers]), np.array(errors), least_gap)


def _change(here: np.ndarray, beside: np.ndarray, mirror: float) -> Change | None:
    """None if the mean moved with neither end, as where the pictures only show something else."""
    shift = here[MEAN] - beside[MEAN]
    if abs(shift) < _SHIFT_GAP * (beside[MOST] - beside[LEAST]):
        return None
    mirrored = mirror - beside[[HIGH, MEAN, LOW]]
    if np.abs(here[[LOW, MEAN, HIGH]] - mirrored).max() <= _MIRROR * abs(shift):
        return "inverted"
    moves = np.sort((here - beside)[[LOW, HIGH]] / shift)
    return "shifted" if (moves >= _ENDS_MOVE).all() else None


def _lone_band(moves: np.ndarray, span: float) -> int | None:
    """The band that moved furthest, if it moved far and another all but stayed."""
    gaps = np.abs(moves[np.isfinite(moves)])
    is_lone = len(gaps) and gaps.max() >= max(_SHIFT_GAP * span, gaps.min() / _ENDS_MOVE[0])
    return int(gaps.argmax()) if is_lone else None


def _is_one_class(labels: np.ndarray, others: np.ndarray) -> bool:
    """Whether a file holds one class, and the other files do not hold just that."""
    usual = np.sort(labels)[len(labels) // 2]
    return bool((labels == usual).mean() >= _ONE_CLASS > (others == usual).mean())
