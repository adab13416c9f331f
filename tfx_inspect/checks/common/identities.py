"""Decides which features are compared, in the search for copies and for labels that conflict.

This is settled once, from the first records. A row id is a feature that is named or shaped like
one, and differs in nearly all distinct records. Every key feature is compared between splits, and
so are the first four features of images or text.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hashes import EVERYTHING, BatchHashes, Identity
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.measures.needs import FirstLook
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.util.names import named_like_a_file, named_like_a_time, named_like_an_id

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
    records: Identity | None
    # Features that are matched between splits one by one.
    features: tuple[Identity, ...]
    # What should settle the label: all other features, and the images and texts alone.
    inputs: tuple[Identity, ...]
    label: Identity

    def hashes(self, batch: Batch) -> BatchHashes:
        """The hashes of a batch by all of them, worked out once for the measures that ask."""
        every = (self.records or EVERYTHING, *self.features, *self.inputs, self.label)
        names = tuple({name: None for identity in every for name in identity.names})
        return batch.shared(names, lambda: BatchHashes.of(batch, names))


def choose_identities(look: FirstLook) -> Identities:
    """What makes two records the same. It is settled once, from the input."""
    config, options, label = look.config, look.config.options, look.config.label
    pairs = config.class_features
    labels = [] if label is None else [label, *(n for pair in pairs if label in pair for n in pair)]
    chosen = Identity(options.identity) if options.identity else None
    base = chosen or Identity(row_ids(look.presample, config.roles, labels), inverted=True)
    roles = config.roles.items()
    least = {n: k.identity_bytes for n, k in roles if k.identity_bytes and base.covers(n)}
    alone = dict.fromkeys(options.key_features, 1)
    alone |= {name: least[name] for name in config.content if not chosen and name not in alone}
    media = Identity(tuple(least), least=min(least.values(), default=1))
    inputs = [each.without(labels) for each in ([chosen] if chosen else [base, media])]
    has_splits = len(look.known.whole.source.splits) > 1
    return Identities(
        base if base.names else None,
        tuple(Identity((name,), least=size) for name, size in alone.items() if has_splits),
        tuple(each for each in inputs if labels and each.names),
        Identity(tuple(labels[:1])),
    )


def row_ids(
    presample: Presample, encoded: Collection[str], labels: Sequence[str]
) -> tuple[str, ...]:
    """The features that only tell the records of a split apart, such as a number or a time."""
    shapes, firsts = presample.shapes, dict[str, Column]()
    dense = (key for key, shape in shapes.features.items() if shape.records * 2 > shapes.records)
    wanted = {name for name, sequence in dense if not sequence} - {*encoded, *labels}
    for batch in presample.batches:
        if lacking := wanted - firsts.keys():
            picked = batch.table.single & ~batch.table.sequence & batch.table.named(lacking)
            firsts = {column.name: column for column in batch.columns_where(picked)} | firsts
    names = [name for name, column in firsts.items() if _may_name_rows(column)]
    by_split: dict[str, list[BatchHashes]] = defaultdict(list)
    for batch in presample.batches if names else ():
        by_split[batch.origin.split].append(BatchHashes.of(batch, [*names, *labels]))
    unlabelled = EVERYTHING.without(labels)
    return tuple(sorted(n for n in names if _is_unique(n, unlabelled, by_split.values())))


def _may_name_rows(column: Column) -> bool:
    name = column.name
    if named_like_an_id(name) or named_like_a_file(name):
        return True
    if column.kind == "bytes":
        return named_like_a_time(name) or all(map(_ROW_NAME.fullmatch, islice(column.values, 16)))
    first = column.values[:16].tolist()
    # A small float that is named like a time is a duration, and so a measurement.
    if named_like_a_time(name) and (column.kind == "int" or abs(first[0]) > 1e8):
        return True
    return len(first) >= _MIN_RECORDS and all(b - a == 1 for a, b in pairwise(map(float, first)))


def _is_unique(name: str, whole: Identity, splits: Iterable[list[BatchHashes]]) -> bool:
    """Whether each distinct record has a value of its own. So copies do not hide an id."""
    records = values = 0
    for split in splits:
        found = [each.for_identity(Identity((name,))) for each in split]
        wholes = [
            each.for_identity(whole)[1][own[0]] for each, own in zip(split, found, strict=True)
        ]
        records += len(kernels.group_keys(np.concatenate(wholes))[1])
        values += len(kernels.group_keys(np.concatenate([own for _, own in found]))[1])
    return records >= _MIN_RECORDS and values >= _UNIQUE * records
