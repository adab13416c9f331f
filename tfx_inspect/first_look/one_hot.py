"""One-hot and multi-hot labels, whose classes are the places of their 1s."""

from __future__ import annotations

import numpy as np

from tfx_inspect.first_look.presample import Presample
from tfx_inspect.records.columns import Column, counting_up

# If more lists than this share have other values, the label is multi-hot, or no class at all.
_FEW = 0.01


def is_one_hot(presample: Presample, name: str) -> bool:
    """Whether most lists are equally long with a single 1, and the others are all zeros."""
    columns = [c for batch in presample.batches for c in batch.columns_for((name, False)) if c.kind]
    if not columns or any(column.kind == "bytes" for column in columns):
        return False
    lengths = np.concatenate([column.lengths for column in columns])
    usual = np.median(lengths)
    if usual < 2 or (lengths != usual).mean() > _FEW:
        return False
    hot = sum(len(hot_places(column).rows) for column in columns)
    zeros = sum(int(all_zeros(column).sum()) for column in columns)
    return hot >= zeros and hot + zeros >= (1 - _FEW) * len(lengths)


def is_multi_hot(presample: Presample, name: str) -> bool:
    """Whether all its lists are equally long, and of 0s and 1s, and some have several 1s."""
    shape = presample.shapes.features.get((name, False))
    if not shape or not shape.is_list or not shape.fixed_length or "bytes" in shape.kinds:
        return False
    columns = [c for batch in presample.batches for c in batch.columns_for((name, False)) if c.kind]
    is_binary = all(np.isin(column.values, (0, 1)).all() for column in columns)
    return is_binary and any((_non_zeros(column) > 1).any() for column in columns)


def all_hot_places(column: Column) -> Column:
    """The places of all the 1s in each list."""
    ones = np.flatnonzero(column.values == 1)
    ends = np.searchsorted(ones, column.offsets)
    places = ones - column.offsets[:-1].repeat(np.diff(ends))
    return Column(column.name, "int", False, column.rows, ends, places)


def hot_places(column: Column) -> Column:
    """The place of the 1, for each list that has one and is otherwise 0."""
    ones = np.flatnonzero(column.values == 1)
    entries = np.searchsorted(column.offsets, ones, side="right") - 1
    alone = _non_zeros(column)[entries] == 1
    ones, entries = ones[alone], entries[alone]
    places, ends = ones - column.offsets[entries], counting_up(len(ones) + 1)
    return Column(column.name, "int", False, column.rows[entries], ends, places, single=True)


def all_zeros(column: Column) -> np.ndarray:
    """Marks the lists that have values, and only zeros."""
    return (_non_zeros(column) == 0) & (column.lengths > 0)


def _non_zeros(column: Column) -> np.ndarray:
    return np.diff(np.searchsorted(np.flatnonzero(column.values), column.offsets))
