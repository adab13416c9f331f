"""Finds the files that stand out from their neighbours, by one figure or by their levels.

Each file is described by about 512 records of each batch. A change of unit shows in the mean
logarithm. The files of data that is sorted by its label are not compared.
"""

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
# A shift moves the two ends of the values by these shares of it, or more if one was clipped.
_ENDS_MOVE, _IF_CLIPPED = (0.2, 0.5), (0, 0.95)
_STAYS = 0.2  # A band that moves by less than this share of another's shift has stayed.
# Inverted levels lie this near the others' mirror image, as a share of how far the mean moved.
_MIRROR = 0.25
# Within the others' range, a mean must move by this share of a record's range.
_WIDE_SHIFT = 0.25
_NARROWER = math.log(4)  # A dull scene may have a range of half or a third of the others'.
_CHANCE_ERRORS = 3
_NEARLY_ALL = 0.9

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
    """The files in which a feature's values are shifted, scaled or inverted.

    Files of other scenes differ too. So the file must leave the range that the others keep to, or
    those must agree as the shards of shuffled data do.
    """
    members = _by_file(scan, split, found)
    if len(members) < MIN_FILES or is_sorted_by_class(scan, split):
        return
    paths, rows = list(members), list(members.values())
    levels = [found.levels[own] for own in rows]
    spans = [each[:, MOST] - each[:, LEAST] for each in levels]
    span, means = np.median(np.concatenate(spans)), np.array([each.mean(0) for each in levels])
    figures = [_mean_of([np.log(each) for each in spans], _SCALE_GAP)]
    for column in (MEAN, *range(BANDS, means.shape[1])):
        deviation = np.median([each[:, column].std() for each in levels])
        gap = max(_SHIFT_GAP * span, deviation)
        figures.append(_mean_of([each[:, column] for each in levels], gap))
    scaled, *moved = (odd_files(figure)[0] for figure in figures)
    odd = np.unique(np.concatenate([scaled, *moved]))
    if not 0 < 2 * len(odd) < len(paths):
        return
    others = np.delete(np.arange(len(paths)), odd)
    ends = np.array([(each[:, LEAST].min(), each[:, MOST].max()) for each in levels])
    beside, usual_ends = np.median(means[others], axis=0), np.median(ends[others], axis=0)
    labels = np.concatenate([found.labels[rows[at]] for at in others])
    are_shuffled = len(others) >= MIN_FILES and all(_agree(each, others) for each in figures[:2])
    for at in odd.tolist():
        band = _lone_band((means[at] - beside)[BANDS:], span)
        change = "scaled" if at in scaled else _change(means[at], beside, usual_ends.sum())
        change = change if band is None else "shifted"
        if change is None or _is_one_class(found.labels[rows[at]], labels):
            continue
        shift = (means[at] - beside)[MEAN if band is None else BANDS + band]
        if change == "scaled":
            is_clear = are_shuffled or _is_rescaled(ends[at], ends[others])
        else:
            leaves_range = ((ends[at] - ends[others]) / shift).min() >= _ENDS_MOVE[1]
            gap = _WIDE_SHIFT * (1 if are_shuffled else 2) * span
            is_far = abs(shift) >= gap and (
                are_shuffled or change == "inverted" or band is not None
            )
            is_clear = leaves_range or is_far
        if is_clear:
            yield OddLevels(paths[at], found.ids[rows[at]], change, means[at], beside, band)


def _agree(figure: Figure, files: np.ndarray) -> bool:
    """Whether the files differ in the figure by no more than chance, but for a rare one."""
    figures, errors = figure.figures[files], figure.errors[files]
    is_near = np.abs(figures - np.median(figures)) <= _CHANCE_ERRORS * np.median(errors)
    return bool(is_near.mean() >= _NEARLY_ALL)


def _is_rescaled(ends: np.ndarray, others: np.ndarray) -> bool:
    """Whether a file's whole range is wider than every other file's, or far narrower."""
    ratios = np.log(np.ptp(ends) / np.ptp(others, axis=1))
    return bool(ratios.min() >= _SCALE_GAP or ratios.max() <= -_NARROWER)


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
    return "shifted" if (moves >= _ENDS_MOVE).all() or (moves >= _IF_CLIPPED).all() else None


def _lone_band(moves: np.ndarray, span: float) -> int | None:
    """The band that moved furthest, if it moved far and most others stayed."""
    gaps = np.abs(moves[np.isfinite(moves)])
    is_lone = len(gaps) and gaps.max() >= max(
        _SHIFT_GAP * span, np.sort(gaps)[(len(gaps) - 1) // 2] / _STAYS
    )
    return int(gaps.argmax()) if is_lone else None


def _is_one_class(labels: np.ndarray, others: np.ndarray) -> bool:
    """Whether a file holds one class, and the other files do not hold just that."""
    usual = np.sort(labels)[len(labels) // 2]
    return bool((labels == usual).mean() >= _NEARLY_ALL > (others == usual).mean())
