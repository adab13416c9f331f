"""Checks for one file that differs from its neighbours."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.base import Check, Grouping, Observation
from tfx_inspect.checks.masks import in_files
from tfx_inspect.checks.order import CLUMPED, clumping
from tfx_inspect.checks.scope import (
    Scope,
    combined_scope,
    skipped,
    with_features,
    within_feature_limit,
)
from tfx_inspect.errors import quoted_list
from tfx_inspect.profile import shards as sums_of
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shards import ShardProfile
from tfx_inspect.sketches.hits import combined
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.names import named_like_a_time
from tfx_inspect.util.printing import number_text, share_text

_MIN_FILES, _MIN_VALUES, _NEIGHBOURS = 3, 20, 8
# A file stands out by this many standard errors, and this many times its neighbours' own scatter.
_ERRORS, _SCATTERS = 6, 8
# For shares it is Cohen's h: 0% against 12%, or 75% against 95%.
_SHARE_GAP = 0.7
_UNIT_GAP = math.log(1.5)
# Ids and times grow from file to file, and differ in earnest only by a unit such as milliseconds.
_TIME_GAP = math.log(50)
_LISTED = 3

_WRITTEN_APART = "The file was probably written by another job or version. Write it again."


class Measure(NamedTuple):
    """One figure of a feature in each file, with its standard error. NaN where it is unknown."""

    what: str
    figures: np.ndarray
    errors: np.ndarray
    least_gap: float


def _outliers(scan: Scan) -> Iterator[Observation]:
    for name, split in scan.splits.items():
        if len(split.shards.shards) < _MIN_FILES:
            continue
        if split.label and clumping(split.label.order)[0] >= CLUMPED:
            continue  # Files with different classes differ by nature.
        sums, sampled = (
            split.shards.sums(),
            np.array([s.sampled for s in split.shards.shards.values()]),
        )
        for feature in scan.features:
            if (line := split.shards.lines.get((feature.name, feature.sequence))) is not None:
                measures = _measures(feature, sums[:, line].T, sampled)
                yield from _observations(name, split.shards, feature, measures)


def _measures(
    feature: FeatureAcrossSplits, sums: np.ndarray, sampled: np.ndarray
) -> Iterator[Measure]:
    filled, zeros = sums[sums_of.FILLED], sums[sums_of.ZEROS]
    yield _share("missing", sampled - filled, sampled)
    if feature.is_list or feature.sequence or _partitions_the_files(sums):
        return
    yield _share("zero" if feature.numbers() else "an empty string", zeros, filled)
    if feature.numbers() and not (feature.is_id and not named_like_a_time(feature.name)):
        counts = np.where(filled - zeros >= _MIN_VALUES, filled - zeros, np.nan)
        means = sums[sums_of.LOGS] / counts
        deviations = np.sqrt(np.maximum(sums[sums_of.SQUARED_LOGS] / counts - means**2, 0))
        gap = _TIME_GAP if named_like_a_time(feature.name) else _UNIT_GAP
        yield Measure("size", means, deviations / np.sqrt(counts), gap)


def _partitions_the_files(sums: np.ndarray) -> bool:
    """Whether each file has one value, as of a day or a store, and several files differ in it."""
    sums = sums[:, sums[sums_of.FILLED] > 0]
    filled, zeros = sums[sums_of.FILLED], sums[sums_of.ZEROS]
    means = sums[sums_of.LOGS] / filled
    squares = sums[sums_of.SQUARED_LOGS] / filled
    if (zeros % filled).any() or not np.allclose(squares, means**2, rtol=1e-12, atol=0):
        return False
    _, files = np.unique(np.where(zeros, np.inf, means.round(6)), return_counts=True)
    return bool(len(filled) - files.max(initial=0) > 1)


def _share(what: str, parts: np.ndarray, wholes: np.ndarray) -> Measure:
    """The arcsine gives every share the same standard error."""
    wholes = np.where(wholes >= _MIN_VALUES, wholes, np.nan)
    return Measure(what, 2 * np.arcsin(np.sqrt(parts / wholes)), wholes**-0.5, _SHARE_GAP)


def _odd_files(measure: Measure) -> tuple[np.ndarray, np.ndarray]:
    """The files that stand out, and their neighbours' figure. Sorted data changes by degrees."""
    known = np.flatnonzero(np.isfinite(measure.figures))
    figures, errors, count = measure.figures[known], measure.errors[known], len(known)
    if count < _MIN_FILES or np.ptp(figures) < measure.least_gap:
        return known[:0], figures[:0]
    width, places = min(_NEIGHBOURS, count - 1), np.arange(count)[:, None]
    near = np.clip(places - width // 2, 0, count - 1 - width) + np.arange(width)
    near += near >= places
    usual = np.median(figures[near], axis=1)
    scatter = np.median(np.abs(figures[near] - usual[:, None]), axis=1)
    error = np.hypot(errors, np.median(errors[near], axis=1))
    limit = np.maximum(measure.least_gap, np.maximum(_ERRORS * error, _SCATTERS * scatter))
    odd = np.abs(figures - usual) > limit
    return (known[odd], usual[odd]) if 2 * odd.sum() < count else (known[:0], figures[:0])


def _observations(
    split: str, profile: ShardProfile, feature: FeatureAcrossSplits, measures: Iterator[Measure]
) -> Iterator[Observation]:
    for measure in measures:
        places, usual = _odd_files(measure)
        if not len(places):
            continue
        paths = [list(profile.shards)[place] for place in places]
        files, own = quoted_list(map(base_name, paths), _LISTED), measure.figures[places[0]]
        if measure.what == "size":
            factor = math.exp(abs(own - usual[0]))
            detail = (
                f"{feature.quoted} is about {factor:,.{factor < 10:d}f} times "
                f"{'larger' if own > usual[0] else 'smaller'} in {files} than in the files "
                f"beside it: typically {number_text(math.exp(own))}, against "
                f"{number_text(math.exp(usual[0]))}."
            )
            advice = f"Its unit may have changed. {_WRITTEN_APART}"
        else:
            here, beside = (share_text(round(math.sin(h / 2) ** 2, 2), 1) for h in (own, usual[0]))
            detail = (
                f"{feature.quoted} is {measure.what} in {here} of {files}, against {beside} of the "
                "files beside it."
            )
            advice = _WRITTEN_APART
        hits = combined(profile.shards[path].records for path in paths)
        yield Observation(
            split, feature.name, hits, detail, advice, cause=files, mask=in_files(paths)
        )


def _with_shards(scan: Scan) -> Scope:
    profiles = [split.shards for split in scan.splits.values()]
    sizes = (sum(s.sampled >= _MIN_VALUES for s in each.shards.values()) for each in profiles)
    scope = Scope()
    if max(sizes, default=0) < _MIN_FILES:
        scope = skipped(f"No split has {_MIN_FILES} files of {_MIN_VALUES} records or more.")
    elif not all(each.complete for each in profiles):
        scope = Scope(True, "The files are so many that only the first were compared.", True)
    return combined_scope(with_features(scan), scope, within_feature_limit(scan))


CHECKS = (
    Check(
        "shard-outlier",
        187,
        "warning",
        "One file unlike its neighbours",
        _outliers,
        Grouping(merge_from=2, add_features=False),
        _with_shards,
    ),
)
