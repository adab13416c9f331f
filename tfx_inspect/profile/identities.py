"""Decides which features are compared, in the search for copies and for labels that conflict."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tfx_inspect.profile.hashes import Identity
from tfx_inspect.profile.presample import Presample
from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Column
from tfx_inspect.sketches.fingerprints import entry_hashes
from tfx_inspect.util.names import named_like_a_file, named_like_a_time, named_like_an_id

if TYPE_CHECKING:
    from tfx_inspect.kinds.base import FeatureKind
    from tfx_inspect.options.declarations import Options

# Each compared feature costs 8 bytes a record.
MAX_CONTENT = 4

_MIN_RECORDS = 5
_UNIQUE = 0.99
# A UUID, a date with a time, or a file's name.
_ROW_NAME = re.compile(
    rb"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*"
    rb"|.{1,300}\.(jpe?g|png|bmp|gif|webp|tiff?|wav|flac|mp[34]|txt|json|xml|npy|csv)",
    re.IGNORECASE,
)


class Identities(NamedTuple):
    """The ways in which a scan compares records, besides whole."""

    # Without row ids, or by the features that the user named. None if that is the whole record.
    records: Identity | None = None
    # Features that are matched between splits one by one.
    features: tuple[Identity, ...] = ()
    # What should settle the label: all other features, and the images and texts alone.
    inputs: tuple[Identity, ...] = ()
    # The images and texts in which near-copies are looked for.
    content: tuple[str, ...] = ()


def choose_identities(
    options: Options,
    presample: Presample,
    kinds: Mapping[str, FeatureKind],
    labels: Collection[str],
    splits: int,
) -> Identities:
    """`labels` are the label and the features that name its classes."""
    chosen = Identity(options.identity) if options.identity else None
    base = chosen or Identity(_row_ids(presample, {*kinds, *labels}), inverted=True)
    least = {n: k.identity_bytes for n, k in kinds.items() if k.identity_bytes and base.covers(n)}
    content = tuple(least)[:MAX_CONTENT]
    alone = {name: least[name] for name in (() if chosen else content)}
    alone = dict.fromkeys(options.key_features, 1) | {
        name: size for name, size in alone.items() if name not in options.key_features
    }
    media = Identity(tuple(least), least=min(least.values(), default=1))
    inputs = [each.without(labels) for each in ([chosen] if chosen else [base, media])]
    return Identities(
        base if base.names else None,
        tuple(Identity((name,), least=size) for name, size in alone.items() if splits > 1),
        tuple(each for each in inputs if labels and each.names),
        content,
    )


def _row_ids(presample: Presample, but_for: Collection[str]) -> tuple[str, ...]:
    """The features that only tell the records of a split apart, such as a number or a time."""
    shapes = presample.shapes
    by_split: dict[str, dict[str, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for batch in presample.batches:
        for column in batch.columns:
            is_dense = shapes.features[column.name, column.sequence].records * 2 > shapes.records
            if is_dense and column.single and not column.sequence and column.name not in but_for:
                by_split[column.name][batch.origin.split].append(column)
    return tuple(
        name
        for name, splits in sorted(by_split.items())
        if _may_name_rows(next(iter(splits.values()))[0]) and _is_unique(list(splits.values()))
    )


def _may_name_rows(column: Column) -> bool:
    name, first = column.name, column.values.take(np.arange(min(len(column.rows), 16)))
    if named_like_an_id(name) or named_like_a_file(name):
        return True
    if column.kind == "bytes":
        return named_like_a_time(name) or all(map(_ROW_NAME.fullmatch, first))
    # A small float that is named like a time is a duration, and so a measurement.
    if named_like_a_time(name) and (column.kind == "int" or abs(first[0]) > 1e8):
        return True
    return len(first) >= _MIN_RECORDS and all(b - a == 1 for a, b in pairwise(map(float, first)))


def _is_unique(splits: list[list[Column]]) -> bool:
    hashes = [np.concatenate([_value_hashes(column) for column in split]) for split in splits]
    count = sum(map(len, hashes))
    distinct = sum(len(kernels.group_keys(each)[1]) for each in hashes)
    return count >= _MIN_RECORDS and distinct >= _UNIQUE * count


def _value_hashes(column: Column) -> np.ndarray:
    if column.kind == "bytes":
        return column.values.hashes()
    return entry_hashes(column, None)[1]
