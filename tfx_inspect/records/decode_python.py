"""Serialized Examples to columns, through the protobuf runtime: the fallback and the oracle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Steps, Strings, offsets_of
from tfx_inspect.records.decode import Decoded, column_order
from tfx_inspect.records.example import Example, ValueKind, parse_with_protobuf
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

_Entries = list[tuple[int, list[Any]]]


def decode_python(
    data: bytes, starts: np.ndarray, sizes: np.ndarray, with_lists: bool = True
) -> Decoded:
    bounds = zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
    return columns_of(parse_with_protobuf(data[start:end], with_lists) for start, end in bounds)


def batch_of(records: Sequence[StoredRecord]) -> Batch:
    """Records that are already in memory: all of them Examples, or none."""
    opaque = records[0].example is None
    decoded = Decoded() if opaque else columns_of(record.example for record in records)
    return Batch(
        np.arange(len(records)),
        np.array([record.address.place for record in records]),
        np.array([len(record.payload) for record in records]),
        lambda row: records[row].payload,
        lambda row: records[row].example,
        decoded.columns,
        decoded.steps,
        opaque,
        records[0].converted,
    )


def columns_of(examples: Iterable[Example | None]) -> Decoded:
    invalid = []
    entries: dict[tuple[str, ValueKind | None, bool], _Entries] = defaultdict(list)
    steps: dict[str, list[tuple[int, int]]] = defaultdict(list)
    names: set[tuple[str, bool]] = set()
    for row, example in enumerate(examples):
        if example is None:
            invalid.append(row)
            continue
        for name, values in example.features.items():
            names.add((name, False))
            entries[name, values.kind, False].append((row, values.items))
        for name, feature_list in example.feature_lists.items():
            names.add((name, True))
            steps[name].append((row, len(feature_list)))
            for values in feature_list:
                entries[name, values.kind, True].append((row, values.items))
        if len(names) > MAX_FEATURES:
            raise too_many_features()
    if invalid:
        return Decoded(invalid)
    return Decoded(
        columns=sorted((_column(*key, lists) for key, lists in entries.items()), key=column_order),
        steps={name: Steps(*np.array(pairs, np.int64).T) for name, pairs in sorted(steps.items())},
    )


def _column(name: str, kind: ValueKind | None, sequence: bool, entries: _Entries) -> Column:
    flat = [item for _, items in entries for item in items]
    lengths = [len(items) for _, items in entries]
    return Column(
        name,
        kind,
        sequence,
        np.array([row for row, _ in entries], np.int32),
        offsets_of(lengths),
        _values(kind, flat),
        single=set(lengths) == {1},
    )


def _values(kind: ValueKind | None, items: list[Any]) -> Any:
    if kind != "float":
        return Strings.of(items) if kind == "bytes" else np.array(items, np.int64)
    doubles = np.array(items, np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        floats = doubles.astype(np.float32)
    return floats if np.array_equal(floats, doubles, equal_nan=True) else doubles
