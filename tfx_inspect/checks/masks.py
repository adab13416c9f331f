"""Row masks: filters that pick the records which are to blame for a finding."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np

from tfx_inspect.engine.selection import Filter, features_of
from tfx_inspect.profile.hashes import EVERYTHING, BatchHashes, Identity
from tfx_inspect.profile.one_hot import all_zeros
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings

# Marks some of a column's values. It must pickle.
ValueTest = Callable[[Column], np.ndarray]


def holding(name: str, kinds: Collection[str], test: ValueTest) -> Filter:
    """The records in which the feature has a value, of one of these kinds, that `test` marks."""
    return Filter(partial(_holds, name, kinds, test), features=[name])


def outside(name: str, low: float, high: float, but_for: Sequence[float] = ()) -> Filter:
    """The records with a finite number below `low` or above `high`."""
    return holding(name, ("int", "float"), partial(_is_outside, low, high, but_for))


def among_numbers(name: str, values: Sequence[float]) -> Filter:
    return holding(name, ("int", "float"), partial(_is_one_of, values))


def among_strings(name: str, values: Sequence[bytes]) -> Filter:
    strings = Strings.of(values)
    hashes = strings.hashes()
    return holding(name, ("bytes",), partial(_is_among, hashes))


def only_zeros(name: str) -> Filter:
    return Filter(partial(_has_only_zeros, name), features=[name])


def lacking(key: FeatureKey, or_empty: bool) -> Filter:
    """The Examples in which a feature has no kind, or a feature list does not exist."""
    return Filter(partial(_lacks, key, or_empty), features=[key[0]])


def with_hashes(identity: Identity, hashes: np.ndarray, having: str | None = None) -> Filter:
    """The records whose content has one of these hashes, and that have the feature `having`."""
    needed = Identity((having,)) if having is not None else EVERYTHING
    features = None if identity.inverted else (*identity.names, *needed.names)
    return Filter(partial(_has_hash, identity, hashes, needed), features=features)


def in_files(paths: Collection[str]) -> Filter:
    return Filter(partial(_is_in_files, frozenset(paths)), features=())


def any_of(masks: Mapping[str | None, Sequence[Filter]]) -> Filter:
    """The records that any mask of their split picks."""
    every = [mask for each in masks.values() for mask in each]
    by_index = any(mask.by_index for mask in every)
    return Filter(partial(_any_picks, masks), features=features_of(every), by_index=by_index)


def _holds(name: str, kinds: Collection[str], test: ValueTest, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_named(name):
        if column.kind in kinds:
            mask[column.rows_of(np.flatnonzero(test(column)))] = True
    return mask


def _is_outside(low: float, high: float, but_for: Sequence[float], column: Column) -> np.ndarray:
    values = column.values.astype(np.float64)
    return ((values < low) | (values > high)) & np.isfinite(values) & ~np.isin(values, but_for)


def _is_one_of(values: Sequence[float], column: Column) -> np.ndarray:
    return np.isin(column.values.astype(np.float64), np.array(values, np.float64))


def _is_among(hashes: np.ndarray, column: Column) -> np.ndarray:
    return np.isin(column.values.hashes(), hashes)


def _has_only_zeros(name: str, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_for((name, False)):
        if column.kind in ("int", "float"):
            mask[column.rows[all_zeros(column)]] = True
    return mask


def _lacks(key: FeatureKey, or_empty: bool, batch: Batch) -> np.ndarray:
    mask, (name, sequence) = np.full(len(batch), not batch.opaque), key
    if sequence and name in batch.steps:
        mask[batch.steps[name].rows] = False
    for column in batch.columns_for(key):
        if column.kind is not None:
            mask[column.rows[column.lengths > 0] if or_empty else column.rows] = False
    return mask


def _has_hash(identity: Identity, wanted: np.ndarray, needed: Identity, batch: Batch) -> np.ndarray:
    rows, hashes = BatchHashes.of(batch, identity).for_identity(identity)
    rows = rows[np.isin(hashes, wanted)]
    if needed != EVERYTHING:
        rows = np.intersect1d(rows, BatchHashes.of(batch, needed).for_identity(needed)[0])
    return np.bincount(rows, minlength=len(batch)) > 0


def _is_in_files(wanted: Collection[str], batch: Batch) -> np.ndarray:
    paths, codes = batch.files()
    return np.array([path in wanted for path in paths])[codes]


def _any_picks(masks: Mapping[str | None, Sequence[Filter]], batch: Batch) -> np.ndarray:
    picked = np.zeros(len(batch), bool)
    for mask in masks.get(batch.origin.split, ()):
        picked |= mask.keep(batch)
    return picked
