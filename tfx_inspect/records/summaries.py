"""Typed access to the loops that take a whole table of features in one call.

A distribution is passed as bytes, or as None if it is empty. They are a header of 8 with the letter
of its type, whether it is exact and whether it has weights; then the weights as doubles, unless all
are 1; then the distinct values in order.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.column_table import ColumnTable, objects

# Up to EXACT_POINTS distinct values are kept exactly. Past that, each thinning moves a rank by
# at most 1 / (2 * THINNED_POINTS), and a value is thinned once for each doubling of the data.
EXACT_POINTS = 2048
THINNED_POINTS = 1024
# This many of the lowest and highest values are never thinned, so that outliers can be seen.
TAIL_POINTS = 128
# Past this, float32 cannot hold every whole number.
FLOAT32_EXACT = 1 << 24

# Hits are a count of records and then the lowest ids among them, with NO_ID in the places left.
HIT_IDS, NO_ID = 5, np.iinfo(np.int64).max
NO_HITS = np.array([0] + [NO_ID] * HIT_IDS)

# A double cannot hold every int64, so an integer is kept as both.
VALUE = np.dtype([("number", "f8"), ("whole", "i8"), ("is_whole", "i8")])
COUNTS = ("count", "zeros", "nan", "positive_infinity", "negative_infinity")
AT_LOWEST, AT_HIGHEST, NON_FINITE, PAST_FLOAT32 = range(4)
# Of a stream of numbers. `count` and the moments cover finite values. `squares` is the sum of
# squared distances from the mean. `mean` is a distance from the `origin`, one of the values, since
# doubles would round nanosecond times before subtracting them.
FIGURES = np.dtype(
    [
        *((name, "i8") for name in COUNTS),
        *((name, "f8") for name in ("mean", "squares", "pairs", "equal_pairs")),
        *((name, VALUE) for name in ("origin", "lowest", "highest")),
        ("hits", "i8", (4, len(NO_HITS))),
    ]
)

# One point of a distribution. `before` is the weight of all lower ones. Past the last point, it
# has the last value and no weight.
READING = np.dtype(
    [("number", "f8"), ("whole", "i8"), ("position", "i8"), ("weight", "f8"), ("before", "f8")]
)
BY_POSITION, BY_SHARE, BY_VALUE = range(3)

_HEADER = 8


def pack(values: np.ndarray, weights: np.ndarray, exact: bool) -> bytes:
    (values, letter), has_weights = kernels.typed(values), bool((weights != 1).any())
    header = bytes((ord(letter), exact, has_weights)).ljust(_HEADER, b"\0")
    return (
        header + (weights.astype(np.float64).tobytes() if has_weights else b"") + values.tobytes()
    )


def unpack(packed: bytes) -> tuple[np.ndarray, np.ndarray, bool]:
    dtype, weight = np.dtype(kernels.TYPES[chr(packed[0])]), 8 * packed[2]
    count = (len(packed) - _HEADER) // (dtype.itemsize + weight)
    weights = np.frombuffer(packed, np.float64, count, _HEADER) if weight else np.ones(count)
    return np.frombuffer(packed, dtype, count, _HEADER + count * weight), weights, bool(packed[1])


def buffers_of(table: ColumnTable, ids: np.ndarray | None = None) -> np.ndarray:
    """For each column of numbers: its values, offsets and rows, and its batch's record ids."""
    buffers = np.empty((len(table.names), 4), object)
    buffers[:, 0], buffers[:, 1], buffers[:, 2] = table.values, table.offsets, table.rows
    buffers[:, 3] = objects([ids])
    return buffers


def summarise(
    buffers: np.ndarray, letters: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The FIGURES and the thinned distribution of each run of columns that `bounds` marks."""
    figures, packed = kernels.backend().summarise(_listed(buffers), letters.tobytes(), bounds)
    return np.frombuffer(figures, FIGURES), objects(packed)


def find_records(table: ColumnTable, bounds: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Two hits for each column: the records in it, and those in no column of its run."""
    found = kernels.backend().find_records(_listed(table.rows), table.entries, bounds, ids)
    return np.frombuffer(found, np.int64).reshape(-1, 2, len(NO_HITS))


def summed_hashes(table: ColumnTable, seeds: np.ndarray, records: int) -> np.ndarray:
    """For each record, the sum of the `hash_runs` of its numbers in these `scalar` columns."""
    arguments = _listed(buffers_of(table)), table.letters.tobytes(), seeds.astype(np.uint64)
    return np.frombuffer(kernels.backend().summed_hashes(*arguments, records), np.uint64)


def join_points(packed: np.ndarray, bounds: np.ndarray, thin: bool) -> np.ndarray:
    """Each run of distributions as one. None may be empty. Unlike types become doubles."""
    return objects(kernels.backend().join_points(_listed(packed), bounds, thin))


def describe_points(packed: np.ndarray) -> np.ndarray:
    """For each distribution: whether it is of integers, whether exact, its points, its weight."""
    found = np.frombuffer(kernels.backend().describe_points(_listed(packed)))
    return found.reshape(*packed.shape, 4)


def read_points(packed: np.ndarray, by: int, queries: Any) -> np.ndarray:
    """A READING for each query. The last axis of `queries` has those of one distribution."""
    wanted = np.empty((*packed.shape, np.shape(queries)[-1]))
    wanted[...] = queries
    found = kernels.backend().read_points(_listed(packed), by, wanted)
    return np.frombuffer(found, READING).reshape(wanted.shape)


def commonest(packed: np.ndarray, count: int) -> np.ndarray:
    """The positions of each distribution's heaviest points, and then of its end."""
    found = np.frombuffer(kernels.backend().commonest(_listed(packed), count), np.int64)
    return found.reshape(*packed.shape, count)


def distances(packed: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Kolmogorov and Smirnov's distance for each pair, or 0 if either is empty."""
    packed, others = np.broadcast_arrays(packed, others)
    found = kernels.backend().distances(_listed(packed), _listed(others))
    return np.frombuffer(found).reshape(packed.shape)


def _listed(cells: np.ndarray) -> list[Any]:
    return cells.ravel().tolist()
