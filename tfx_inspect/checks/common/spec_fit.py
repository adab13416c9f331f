"""TensorFlow's rules for whether a record fits a feature spec."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from tfx_inspect.options.spec import Expected, Partition
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example

# What is wrong, and the kind or length that was found, or the key that does not fit the values.
Misfit = tuple[Literal["absent", "kind", "length", "misfit"], str | int]


def misfits_in(batch: Batch, wanted: Expected) -> Iterator[tuple[Misfit, np.ndarray]]:
    """Each way of not fitting, with its rows."""
    found = np.zeros(len(batch), bool)
    if wanted.sequence and wanted.name in batch.steps:
        found[batch.steps[wanted.name].rows] = True
    for column in batch.columns_named(wanted.name):
        # TensorFlow takes a feature with no kind as absent, and such a step as empty.
        if column.sequence != wanted.sequence or not (column.kind or column.sequence):
            continue
        found[column.rows] = True
        if column.kind and column.kind != wanted.kind:
            yield ("kind", column.kind), column.rows
        elif (length := wanted.length) is not None:
            lengths = column.lengths
            wrong = lengths % max(length, 1) != 0 if wanted.repeats else lengths != length
            lengths, rows = lengths[wrong], column.rows[wrong]
            for each in np.unique(lengths).tolist():
                yield ("length", each), rows[lengths == each]
    if wanted.required and not found.all():
        yield ("absent", ""), np.flatnonzero(~found)
    if wanted.partitions or wanted.same_length_as:
        yield from _misfits(batch, wanted)


def _misfits(batch: Batch, wanted: Expected) -> Iterator[tuple[Misfit, np.ndarray]]:
    keys = [wanted.name, *wanted.same_length_as, *(p.key for p in wanted.partitions if p.key)]
    for row, steps in enumerate(_steps(batch, keys, wanted.sequence)):
        counts = {key: len(each) for key, each in steps.items()}
        key = next((key for key in keys if counts[key] != counts[wanted.name]), None)
        for lists in zip(*steps.values(), strict=False):
            key = key or _misfit(wanted, dict(zip(steps, lists, strict=True)))
        if key is not None:
            yield ("misfit", key), np.array([row])


def _steps(batch: Batch, keys: list[str], sequence: bool) -> Iterator[dict[str, list[list[Any]]]]:
    """For each record, each key's list at every step. A context feature is one step."""
    if not sequence:
        lists = {key: batch.lists_of(key) for key in keys}
        return ({key: [lists[key][row]] for key in lists} for row in range(len(batch)))
    examples = (batch.example(row) or Example({}) for row in range(len(batch)))
    return (
        {key: [step.items for step in example.feature_lists.get(key, ())] for key in keys}
        for example in examples
    )


def _misfit(wanted: Expected, lists: Mapping[str, list[Any]]) -> str | None:
    """The key of the indices or the partition that does not fit the values, if any."""
    count = len(lists[wanted.name])
    for key in wanted.same_length_as:
        if len(lists[key]) != count:
            return key
    for partition in reversed(wanted.partitions):
        numbers = lists[partition.key] if partition.key else []
        if not all(isinstance(number, int) for number in numbers):
            return None  # A wrong kind is a misfit of its own.
        rows = _rows(partition, numbers, count)
        if rows is None:
            return partition.key or f"UniformRowLength({partition.length})"
        count = rows
    return None


def _rows(partition: Partition, numbers: list[int], count: int) -> int | None:
    """The rows that a partition cuts `count` items into, or None if it cannot."""
    if partition.length is not None:
        rows, spare = divmod(count, partition.length) if partition.length else (0, count)
        return None if spare else rows
    if partition.form == "ValueRowIds":
        fits = len(numbers) == count and [0, *numbers] == sorted([0, *numbers])
        return max(numbers, default=-1) + 1 if fits else None
    splits = {
        "RowLengths": [0, *accumulate(numbers)],
        "RowStarts": [*numbers, count],
        "RowLimits": [0, *numbers],
    }.get(partition.form, numbers)
    fits = splits[:1] == [0] and splits[-1] == count and splits == sorted(splits)
    return len(splits) - 1 if fits else None
