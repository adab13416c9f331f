"""Some records as a table with one number for each feature, for statistics that compare them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.checks.base import Scope
from tfx_inspect.first_look.label import is_form_of
from tfx_inspect.first_look.one_hot import hot_places
from tfx_inspect.first_look.shapes import FeatureKey, Shapes
from tfx_inspect.measures.config import ScanConfig
from tfx_inspect.measures.needs import FirstLook
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.column_table import NO_KIND
from tfx_inspect.records.columns import Column

# With more features than this, only the commonest are tabled.
MAX_TABLED = 2000
# And this many places of lists, in all.
MAX_PLACES = 256


def tabled_features(look: FirstLook) -> frozenset[str] | None:
    """The features that are compared by label and by file. None means all."""
    wanted, shapes = look.config.options.features, look.presample.shapes.features
    if wanted is None and len(shapes) <= MAX_TABLED:
        return None
    ranked = sorted(shapes, key=lambda key: (-shapes[key].records, key))
    return frozenset(list(wanted or (name for name, _ in ranked))[:MAX_TABLED])


def within_feature_limit(scan: Scan) -> Scope:
    if len(scan.features) <= MAX_TABLED:
        return Scope()
    reason = f"Only the {MAX_TABLED:,} commonest features were compared by label and by file."
    return Scope(True, reason, notable=True)


def packed_lists(shapes: Shapes, config: ScanConfig) -> dict[str, int]:
    """Short lists of numbers in which each place may be a feature of its own, with their lengths.

    The shortest come first, for as long as there is room.
    """
    label, roles = config.label, config.roles
    known = {label, *roles, *(name for role in roles.values() for name in role.judged_features)}
    lists = sorted(
        (shape.longest, name)
        for (name, sequence), shape in shapes.features.items()
        if shape.is_list and shape.fixed_length and not sequence and "bytes" not in shape.kinds
        if name not in known and not (label and is_form_of(name, label))
    )
    totals = accumulate(length for length, _ in lists)
    return {name: n for (n, name), total in zip(lists, totals, strict=True) if total <= MAX_PLACES}


def labels_of(batch: Batch, label: str, one_hot: bool) -> np.ndarray:
    """A number for each record's label, or NaN. A list counts by its first, unless one-hot."""
    labels = np.full(len(batch), np.nan)
    for column in batch.columns_for((label, False)):
        if column.kind is None or (one_hot and column.kind == "bytes"):
            continue
        column = hot_places(column) if one_hot else column
        filled = np.flatnonzero(column.lengths)
        numbers = _numbers(column, column.offsets[filled], hashed=True)
        if column.kind == "int":  # A double would not tell large ids apart.
            hashes = (mixed(numbers.view(np.uint64)) >> np.uint64(11)).view(np.int64)
            numbers = np.where(np.abs(numbers) < 1 << 53, numbers, hashes)
        labels[column.rows[filled]] = numbers
    return labels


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
    table = batch.table
    chosen = (table.kinds != NO_KIND) & ~table.sequence
    chosen = chosen if names is None else chosen & table.named(names)
    keys = [*((n, False) for n in table.names[chosen].tolist()), *((n, True) for n in batch.steps)]
    keys = [key for key in dict.fromkeys(keys) if names is None or key[0] in names][:MAX_TABLED]
    lines = {key: at for at, key in enumerate(keys)}
    values, counts = np.full((len(keys), len(rows)), np.nan), np.zeros((len(keys), len(rows)))
    # Most columns have one number in each record, and those of one type are taken together.
    is_plain = table.scalar & (table.entries == len(batch)) & (len(keys) < MAX_TABLED)
    for letter in set(table.letters[chosen & is_plain].tolist()):
        own = chosen & is_plain & (table.letters == letter)
        at = [lines[name, False] for name in table.names[own].tolist()]
        block = np.frombuffer(b"".join(table.values[own].tolist()), letter).reshape(len(at), -1)
        values[at], counts[at] = block.take(rows, axis=1), 1
    for column in batch.columns_where(chosen & ~is_plain):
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
    strings = column.values  # Their hashes are worked out once, for all that ask.
    # A double holds 53 bits. An empty string is 0 either way.
    return (strings.hashes()[positions] >> np.uint64(11)) * (strings.lengths[positions] > 0)
