"""Some records as a table with one number for each feature, for statistics that compare them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column

# With more features than this, only the commonest are tabled.
MAX_TABLED = 2000
# And this many places of lists, in all.
MAX_PLACES = 256


class Table(NamedTuple):
    """A line for each of `keys`, and in it an item for each record.

    `values` has a feature's first value, or NaN. `counts` has its values, or its steps.
    """

    keys: list[FeatureKey]
    values: np.ndarray
    counts: np.ndarray


def table_of(
    batch: Batch, rows: np.ndarray, names: Collection[str] | None, hashed: Callable[[str], bool]
) -> Table:
    """Takes ascending rows. A string stands as a hash if `hashed` says so, else as its length."""
    columns = [c for c in batch.columns if c.kind and not c.sequence]
    keys = [*((c.name, False) for c in columns), *((name, True) for name in batch.steps)]
    keys = [key for key in dict.fromkeys(keys) if names is None or key[0] in names][:MAX_TABLED]
    lines = {key: at for at, key in enumerate(keys)}
    values, counts = np.full((len(keys), len(rows)), np.nan), np.zeros((len(keys), len(rows)))
    for column in columns:
        if (line := lines.get((column.name, False))) is None:
            continue
        if column.single and len(column.rows) == len(batch):
            values[line], counts[line] = _numbers(column, rows, hashed(column.name)), 1
            continue
        places, entries = _entries(column.rows, rows)
        counts[line, places] = lengths = column.lengths[entries]
        firsts = column.offsets[entries[lengths > 0]]
        values[line, places[lengths > 0]] = _numbers(column, firsts, hashed(column.name))
    for name, steps in batch.steps.items():
        if (line := lines.get((name, True))) is not None:
            places, entries = _entries(steps.rows, rows)
            counts[line, places], values[line, places] = steps.counts[entries], 1
    return Table(keys, values, counts)


def places_of(batch: Batch, rows: np.ndarray, name: str, length: int) -> np.ndarray:
    """A line for each place in a list of numbers. A record with another length has NaN."""
    values = np.full((length, len(rows)), np.nan)
    for column in batch.columns_for((name, False)):
        if column.kind in ("int", "float"):
            at, entries = _entries(column.rows, rows)
            fits = column.lengths[entries] == length
            starts = column.offsets[entries[fits]]
            values[:, at[fits]] = column.values[starts + np.arange(length)[:, None]]
    return values


def _entries(owners: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the rows are among `owners`, and where there."""
    entries = np.minimum(np.searchsorted(owners, rows), len(owners) - 1)
    places = np.flatnonzero(owners[entries] == rows)
    return places, entries[places]


def _numbers(column: Column, positions: np.ndarray, hashed: bool) -> np.ndarray:
    if column.kind != "bytes":
        return column.values[positions]
    if not hashed:
        return column.values.lengths[positions]
    strings = column.values.take(positions)
    # A double holds 53 bits. An empty string is 0 either way.
    return (strings.hashes() >> np.uint64(11)) * (strings.lengths > 0)
