"""Hashes of records' content, for finding duplicates and overlap between splits."""

from __future__ import annotations

import functools
import zlib

import numpy as np

from tfx_inspect.records import kernels, summaries
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.column_table import ColumnTable
from tfx_inspect.records.columns import Column, Strings
from tfx_inspect.records.example import KINDS


def entry_hashes(column: Column, value_hashes: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have the column, and a hash of its name and content in each."""
    seed = _seed(column.name, column.kind, column.sequence)
    values = column.values if value_hashes is None else value_hashes
    hashes = kernels.hash_runs(values, column.offsets, seed)
    if not column.sequence:
        return column.rows, hashes
    starts = np.flatnonzero(np.diff(column.rows, prepend=-1))
    return column.rows[starts], kernels.hash_runs(hashes, np.append(starts, len(hashes)), seed)


def scalar_hashes(table: ColumnTable, records: int) -> np.ndarray:
    """For each record, the sum of the `entry_hashes` of these `scalar` columns."""
    seeds = _seeds(tuple(table.names.tolist()), tuple(table.kinds.tolist()))
    return summaries.summed_hashes(table, seeds, records)


@functools.lru_cache(maxsize=1)  # The batches of wide data tend to have the same columns.
def _seeds(names: tuple[str, ...], kinds: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(map(_seed, names, map(KINDS.__getitem__, kinds)), np.uint64, len(names))


def _seed(name: str, kind: str | None, sequence: bool = False) -> int:
    return zlib.crc32(f"{name}/{kind}/{sequence}".encode())


def step_hashes(batch: Batch, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Rows, and a hash of what the columns of a feature list do not show in each.

    That is the order of the steps' kinds, if it has several, or else that it has no steps.
    """
    steps = batch.steps[name]
    rows = steps.rows[steps.counts == 0]
    columns = [column for column in batch.columns_named(name) if column.sequence]
    if len(columns) > 1:
        kinds = np.bincount(np.concatenate([np.unique(column.rows) for column in columns]))
        rows = np.concatenate((rows, np.flatnonzero(kinds > 1)))
    lists = (
        example.feature_lists[name] for example in map(batch.example, rows.tolist()) if example
    )
    orders = Strings.of([repr((name, [step.kind for step in each])).encode() for each in lists])
    return rows, orders.hashes()


def payload_hashes(batch: Batch) -> np.ndarray:
    payloads = Strings.of([batch.payload(row) for row in range(len(batch))])
    return payloads.hashes()
