"""One file unlike its neighbours.

Why it hurts: Part of the data means something else, and the statistics of the whole hide that.

Example: One of 12 shards has `fare` in cents, since another job wrote it.

Remedy: Write the file again. Dropping takes all its records, which are what the count gives. A
feature by which the files are partitioned is exempt.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.file_sums import FILLED, LOGS, SQUARED_LOGS, ZEROS, FileSums
from tfx_inspect.checks.common.label_order import CLUMPED, LabelOrder
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.checks.common.tabulation import within_feature_limit
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.names import named_like_a_time

_MIN_FILES, _MIN_VALUES, _NEIGHBOURS = 3, 20, 8
# A file stands out by this many standard errors, and this many times its neighbours' own scatter.
_ERRORS, _SCATTERS = 6, 8
# For shares it is Cohen's h: 0% against 12%, or 75% against 95%.
_SHARE_GAP = 0.7
_UNIT_GAP = math.log(1.5)
# Ids and times grow from file to file, and differ in earnest only by a unit such as milliseconds.
_TIME_GAP = math.log(50)

_WRITTEN_APART = "The file was probably written by another job or version. Write it again."
UNIT = Problem(
    "unit",
    "warning",
    f"Among {_MIN_FILES} or more files of a split, one has a feature in another unit.",
    "{feature} is about {factor} times {larger} in {files:q3} than in the files beside it: "
    "typically {here}, against {beside}.",
    f"Its unit may have changed. {_WRITTEN_APART}",
)
SHARE = Problem(
    "share",
    "warning",
    "One file has a feature missing, zero or empty much more or less often.",
    "{feature} is {what} in {here:%} of {files:q3}, against {beside:%} of the files beside it.",
    _WRITTEN_APART,
)


class _Figure(NamedTuple):
    """One figure of a feature in each file, with its standard error. NaN where it is unknown."""

    what: str
    figures: np.ndarray
    errors: np.ndarray
    least_gap: float


def find(scan: Scan) -> Iterator[Case]:
    orders = scan.measured(LabelOrder)
    for split, files in scan.measured(FileSums).items():
        # Files with different classes differ by nature.
        if len(files.shards) < _MIN_FILES or (orders and orders[split].clumping()[0] >= CLUMPED):
            continue
        sums, sampled = files.sums(), np.array([shard.sampled for shard in files.shards.values()])
        names = {name for name, _ in compress(files.lines, _may_differ(sums.T, sampled))}
        for feature in scan.features.where(scan.features.by_name(names.__contains__)):
            if (line := files.lines.get((feature.name, feature.sequence))) is not None:
                for figure in _figures(feature, sums[:, line].T, sampled):
                    yield from _cases(split, files, feature.name, figure)


def _may_differ(sums: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """Marks the lines in which some figure differs between files by its least gap."""
    filled, zeros = sums[FILLED], sums[ZEROS]
    means = sums[LOGS] / np.where(filled - zeros >= _MIN_VALUES, filled - zeros, np.nan)
    pairs = (
        (_share("", sampled - filled, sampled).figures, _SHARE_GAP),
        (_share("", zeros, filled).figures, _SHARE_GAP),
        (means, _UNIT_GAP),
    )
    ranges = [np.fmax.reduce(each, 1) - np.fmin.reduce(each, 1) >= gap for each, gap in pairs]
    return np.any(ranges, axis=0)


def _figures(feature: ScannedFeature, sums: np.ndarray, sampled: np.ndarray) -> Iterator[_Figure]:
    filled, zeros = sums[FILLED], sums[ZEROS]
    yield _share("missing", sampled - filled, sampled)
    if feature.is_list or feature.sequence or _partitions_the_files(sums):
        return
    yield _share("zero" if feature.numbers() else "an empty string", zeros, filled)
    if feature.numbers() and not (feature.is_id and not named_like_a_time(feature.name)):
        counts = np.where(filled - zeros >= _MIN_VALUES, filled - zeros, np.nan)
        means = sums[LOGS] / counts
        deviations = np.sqrt(np.maximum(sums[SQUARED_LOGS] / counts - means**2, 0))
        gap = _TIME_GAP if named_like_a_time(feature.name) else _UNIT_GAP
        yield _Figure("size", means, deviations / np.sqrt(counts), gap)


def _partitions_the_files(sums: np.ndarray) -> bool:
    """Whether each file has one value, as of a day or a store, and several files differ in it."""
    sums = sums[:, sums[FILLED] > 0]
    filled, zeros = sums[FILLED], sums[ZEROS]
    means = sums[LOGS] / filled
    squares = sums[SQUARED_LOGS] / filled
    if (zeros % filled).any() or not np.allclose(squares, means**2, rtol=1e-12, atol=0):
        return False
    _, files = np.unique(np.where(zeros, np.inf, means.round(6)), return_counts=True)
    return bool(len(filled) - files.max(initial=0) > 1)


def _share(what: str, parts: np.ndarray, wholes: np.ndarray) -> _Figure:
    """The arcsine gives every share the same standard error."""
    wholes = np.where(wholes >= _MIN_VALUES, wholes, np.nan)
    return _Figure(what, 2 * np.arcsin(np.sqrt(parts / wholes)), wholes**-0.5, _SHARE_GAP)


def _odd_files(figure: _Figure) -> tuple[np.ndarray, np.ndarray]:
    """The files that stand out, and their neighbours' figure. Sorted data changes by degrees."""
    known = np.flatnonzero(np.isfinite(figure.figures))
    figures, errors, count = figure.figures[known], figure.errors[known], len(known)
    if count < _MIN_FILES or np.ptp(figures) < figure.least_gap:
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


def _cases(split: str, files: FileSums, name: str, figure: _Figure) -> Iterator[Case]:
    places, usual = _odd_files(figure)
    if not len(places):
        return
    paths, sides = [list(files.shards)[at] for at in places], (figure.figures[places[0]], usual[0])
    figures: dict[str, Any] = {"files": list(map(base_name, paths)), "what": figure.what}
    values: dict[str, float] = {}
    if figure.what == "size":
        factor = math.exp(abs(sides[0] - sides[1]))
        figures["factor"] = f"{factor:,.{factor < 10:d}f}"
        figures["larger"] = "larger" if sides[0] > sides[1] else "smaller"
        values["here"], values["beside"] = map(math.exp, sides)
    else:
        figures["here"], figures["beside"] = (round(math.sin(h / 2) ** 2, 2) for h in sides)
    hits = {split: combined(files.shards[path].records for path in paths)}
    mask = Filter(partial(_is_in_files, frozenset(paths)), features=())
    yield Case(UNIT if values else SHARE, name, hits, mask, figures, values, cause=tuple(paths))


def _is_in_files(wanted: Collection[str], batch: Batch) -> np.ndarray:
    paths, codes = batch.files()
    return np.array([path in wanted for path in paths])[codes]


def scope(scan: Scan) -> Scope:
    splits = scan.measured(FileSums).values()
    sizes = (sum(s.sampled >= _MIN_VALUES for s in each.shards.values()) for each in splits)
    limit = Scope()
    if max(sizes, default=0) < _MIN_FILES:
        limit = skipped(f"No split has {_MIN_FILES} files of {_MIN_VALUES} records or more.")
    elif not all(each.complete for each in splits):
        limit = Scope(True, "The files are so many that only the first were compared.", True)
    return combined_scope(with_features(scan), limit, within_feature_limit(scan))


_NEEDS = (FileSums, LabelOrder)
CHECK = Check(
    "shard-outlier", __doc__, (UNIT, SHARE), find, _NEEDS, scope, merge_from=2, adds_counts=False
)
