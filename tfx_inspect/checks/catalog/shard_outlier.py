"""One file unlike its neighbours.

Why it hurts: Part of the data means something else, and the statistics of the whole hide that.

Example: One of 12 shards has `fare` in cents, since another job wrote it. Or its images run
from 0 to 1, and the others' from 0 to 255.

Remedy: Write the file again. Dropping takes all its records, which are what the count gives. A
feature by which the files are partitioned is exempt.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hits import combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.file_sums import FILLED, LOGS, SQUARED_LOGS, ZEROS, FileSums
from tfx_inspect.checks.common.label_order import LabelOrder
from tfx_inspect.checks.common.levels import ArrayLevels, feature_levels, levels_scope
from tfx_inspect.checks.common.odd_files import (
    MIN_FILES,
    MIN_VALUES,
    Figure,
    OddLevels,
    files_with_odd_levels,
    is_sorted_by_class,
    odd_files,
)
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.checks.common.tabulation import within_feature_limit
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.image.levels import BANDS, LEAST, MEAN, MOST
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.names import named_like_a_time

# For shares it is Cohen's h: 0% against 12%, or 75% against 95%.
_SHARE_GAP = 0.7
_UNIT_GAP = math.log(1.5)
# Ids and times grow from file to file, and differ in earnest only by a unit such as milliseconds.
_TIME_GAP = math.log(50)

_WRITTEN_APART = "The file was probably written by another job or version. Write it again."
UNIT = Problem(
    "unit",
    "warning",
    f"Among {MIN_FILES} or more files of a split, one has a feature in another unit.",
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
_OF_VALUES = "One file has the values in an image, an array or a long list of floats"
_MEANS = "{band} mean is {mean} there, against {usual_mean} in the other files."
_CONVERT = f"{_WRITTEN_APART[:-1]}, as the others were."
_LEVELS = {
    "shifted": Problem(
        "shifted",
        "warning",
        f"{_OF_VALUES} shifted, in all bands or in some.",
        "{feature} is about {shift} {higher} in {files:q3}: " + _MEANS,
        f"An offset may have been added or left out. {_CONVERT}",
        "keep",
    ),
    "scaled": Problem(
        "scaled",
        "warning",
        f"{_OF_VALUES} on another scale.",
        "{feature} is on another scale in {files:q3}: a record's values there typically run from "
        "{least} to {most}, against {usual_least} to {usual_most} in the other files.",
        _CONVERT,
        "keep",
    ),
    "inverted": Problem(
        "inverted",
        "warning",
        f"{_OF_VALUES} inverted.",
        "{feature} looks inverted in {files:q3}: " + _MEANS,
        _CONVERT,
        "keep",
    ),
}
_SAMPLED = (
    "The values in {names} were compared only in the sample; deep=True or --deep decodes all."
)


def find(scan: Scan) -> Iterator[Case]:
    for split, files in scan.measured(FileSums).items():
        if len(files.shards) < MIN_FILES or is_sorted_by_class(scan, split):
            continue
        sums, sampled = files.sums(), np.array([shard.sampled for shard in files.shards.values()])
        names = {name for name, _ in compress(files.lines, _may_differ(sums.T, sampled))}
        for feature in scan.features.where(scan.features.by_name(names.__contains__)):
            if (line := files.lines.get((feature.name, feature.sequence))) is not None:
                for figure in _figures(feature, sums[:, line].T, sampled):
                    yield from _cases(split, files, feature.name, figure)
    for each in feature_levels(scan):
        for split, levels in each.splits.items():
            alike: dict[tuple[str, int | None, bool], list[OddLevels]] = {}
            for odd in files_with_odd_levels(scan, split, levels):
                is_higher = bool(odd.here[MEAN] > odd.beside[MEAN])
                alike.setdefault((odd.change, odd.band, is_higher), []).append(odd)
            for own in alike.values():
                yield from _level_cases(split, scan.measured(FileSums)[split], each.name, own)


def _may_differ(sums: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """Marks the lines in which some figure differs between files by its least gap."""
    filled, zeros = sums[FILLED], sums[ZEROS]
    means = sums[LOGS] / np.where(filled - zeros >= MIN_VALUES, filled - zeros, np.nan)
    pairs = (
        (_share("", sampled - filled, sampled).figures, _SHARE_GAP),
        (_share("", zeros, filled).figures, _SHARE_GAP),
        (means, _UNIT_GAP),
    )
    ranges = [np.fmax.reduce(each, 1) - np.fmin.reduce(each, 1) >= gap for each, gap in pairs]
    return np.any(ranges, axis=0)


def _figures(feature: ScannedFeature, sums: np.ndarray, sampled: np.ndarray) -> Iterator[Figure]:
    filled, zeros = sums[FILLED], sums[ZEROS]
    yield _share("missing", sampled - filled, sampled)
    if feature.is_list or feature.sequence or _partitions_the_files(sums):
        return
    yield _share("zero" if feature.numbers() else "an empty string", zeros, filled)
    if feature.numbers() and not (feature.is_id and not named_like_a_time(feature.name)):
        counts = np.where(filled - zeros >= MIN_VALUES, filled - zeros, np.nan)
        means = sums[LOGS] / counts
        deviations = np.sqrt(np.maximum(sums[SQUARED_LOGS] / counts - means**2, 0))
        gap = _TIME_GAP if named_like_a_time(feature.name) else _UNIT_GAP
        yield Figure("size", means, deviations / np.sqrt(counts), gap)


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


def _share(what: str, parts: np.ndarray, wholes: np.ndarray) -> Figure:
    """The arcsine gives every share the same standard error."""
    wholes = np.where(wholes >= MIN_VALUES, wholes, np.nan)
    return Figure(what, 2 * np.arcsin(np.sqrt(parts / wholes)), wholes**-0.5, _SHARE_GAP)


def _cases(split: str, files: FileSums, name: str, figure: Figure) -> Iterator[Case]:
    places, usual = odd_files(figure)
    if not len(places):
        return
    paths, sides = [list(files.shards)[at] for at in places], (figure.figures[places[0]], usual[0])
    figures: dict[str, Any] = {"what": figure.what}
    values: dict[str, float] = {}
    if figure.what == "size":
        factor = math.exp(abs(sides[0] - sides[1]))
        figures["factor"] = f"{factor:,.{factor < 10:d}f}"
        figures["larger"] = "larger" if sides[0] > sides[1] else "smaller"
        values["here"], values["beside"] = map(math.exp, sides)
    else:
        figures["here"], figures["beside"] = (round(math.sin(h / 2) ** 2, 2) for h in sides)
    case = _case_of_files(UNIT if values else SHARE, name, split, files, paths)
    yield replace(case, figures={**case.figures, **figures}, values=values)


def _level_cases(split: str, files: FileSums, name: str, odd: list[OddLevels]) -> Iterator[Case]:
    """One case for files that changed alike, with the figures of the first."""
    if not (paths := [each.path for each in odd if each.path in files.shards]):
        return
    _, _, change, here, beside, band = odd[0]
    mean = MEAN if band is None else BANDS + band
    columns = {"mean": mean, "least": LEAST, "most": MOST}
    values = {key: float(here[at]) for key, at in columns.items()}
    values |= {f"usual_{key}": float(beside[at]) for key, at in columns.items()}
    values["shift"] = float(f"{abs(here[mean] - beside[mean]):.2g}")
    figures = {
        "higher": "higher" if here[mean] > beside[mean] else "lower",
        "band": "its" if band is None else f"in channel {band}, counted from 0, its",
    }
    case = _case_of_files(_LEVELS[change], name, split, files, paths)
    yield replace(case, figures={**case.figures, **figures}, values=values)


def _case_of_files(
    problem: Problem, name: str, split: str, files: FileSums, paths: list[str]
) -> Case:
    hits = {split: combined(files.shards[path].records for path in paths)}
    mask = Filter(partial(_is_in_files, frozenset(paths)), features=())
    return Case(problem, name, hits, mask, {"files": [*map(base_name, paths)]}, cause=tuple(paths))


def _is_in_files(wanted: Collection[str], batch: Batch) -> np.ndarray:
    paths, codes = batch.files()
    return np.array([path in wanted for path in paths])[codes]


def scope(scan: Scan) -> Scope:
    splits = scan.measured(FileSums).values()
    sizes = (sum(s.sampled >= MIN_VALUES for s in each.shards.values()) for each in splits)
    limit = Scope()
    if max(sizes, default=0) < MIN_FILES:
        limit = skipped(f"No split has {MIN_FILES} files of {MIN_VALUES} records or more.")
    elif not all(each.complete for each in splits):
        limit = Scope(True, "The files are so many that only the first were compared.", True)
    return combined_scope(
        with_features(scan), limit, within_feature_limit(scan), levels_scope(scan, _SAMPLED)
    )


_NEEDS = (FileSums, LabelOrder, ArrayLevels, Extra.ROLES, Extra.PIXELS)
_PROBLEMS = (UNIT, SHARE, *_LEVELS.values())
CHECK = Check(
    "shard-outlier", __doc__, _PROBLEMS, find, _NEEDS, scope, merge_from=2, adds_counts=False
)
