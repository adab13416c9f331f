"""Row masks: filters that pick the records which are to blame for a finding."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import uncounted
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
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


def records_at(feature: ScannedFeature, value: float) -> dict[str, RecordHits]:
    """The `hits` of a number. The statistics have those of the ends, and others are uncounted."""
    assert feature.points
    if value not in feature.points.values[[0, -1]].tolist():
        return uncounted(feature.splits)
    return {
        split: extreme.records
        for split, numbers in feature.numbers().items()
        for extreme in (numbers.lowest, numbers.highest)
        if extreme and extreme.value == value
    }


def among_strings(name: str, values: Sequence[bytes]) -> Filter:
    return holding(name, ("bytes",), partial(_is_among, Strings.of(values).hashes()))


def lacking(key: FeatureKey, or_empty: bool) -> Filter:
    """The Examples in which a feature has no kind, or a feature list does not exist."""
    return Filter(partial(_lacks, key, or_empty), features=[key[0]])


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
    """Whole numbers are compared as they are, since doubles would not tell large ones apart."""
    is_whole = column.kind == "int" and all(isinstance(value, int) for value in values)
    exact = np.int64 if is_whole else np.float64
    return np.isin(column.values.astype(exact), np.array(values, exact))


def _is_among(hashes: np.ndarray, column: Column) -> np.ndarray:
    return np.isin(column.values.hashes(), hashes)


def _lacks(key: FeatureKey, or_empty: bool, batch: Batch) -> np.ndarray:
    mask, (name, sequence) = np.full(len(batch), not batch.opaque), key
    if sequence and name in batch.steps:
        mask[batch.steps[name].rows] = False
    for column in batch.columns_for(key):
        if column.kind is not None:
            mask[column.rows[column.lengths > 0] if or_empty else column.rows] = False
    return mask
