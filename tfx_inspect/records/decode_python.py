"""Serialized Examples to columns, through the protobuf runtime: the fallback and the oracle."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from tfx_inspect.records.columns import Column, Steps, Strings, offsets_of
from tfx_inspect.records.decode import Decoded, column_order
from tfx_inspect.records.example import Kind, parse_example
from tfx_inspect.records.limits import MAX_FEATURES, too_many_features

_Entries = list[tuple[int, list[Any]]]


def decode_python(
    data: bytes, starts: np.ndarray, sizes: np.ndarray, with_lists: bool = True
) -> Decoded:
    invalid = []
    entries: dict[tuple[str, Kind | None, bool], _Entries] = defaultdict(list)
    steps: dict[str, list[tuple[int, int]]] = defaultdict(list)
    names: set[tuple[str, bool]] = set()
    for row, (start, size) in enumerate(zip(starts.tolist(), sizes.tolist(), strict=True)):
        example = parse_example(data[start : start + size], with_lists)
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


def _column(name: str, kind: Kind | None, sequence: bool, entries: _Entries) -> Column:
    flat = [item for _, items in entries for item in items]
    lengths = [len(items) for _, items in entries]
    return Column(
        name,
        kind,
        sequence,
        np.array([row for row, _ in entries], np.int32),
        offsets_of(lengths),
        Strings.of(flat)
        if kind == "bytes"
        else np.array(flat, np.float32 if kind == "float" else np.int64),
        single=set(lengths) == {1},
    )
