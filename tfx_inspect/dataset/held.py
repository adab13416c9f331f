"""Records that are held in memory: a head, a slice or a sample."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from tfx_inspect.accumulators.stratified import new_sample
from tfx_inspect.passes.record_set import RecordSet
from tfx_inspect.passes.selection import Filter, Selection
from tfx_inspect.records.batch import Batch, Origin, RowFilter, record_id
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import SplitFiles


def held_batches(records: Sequence[StoredRecord]) -> Iterator[Batch]:
    """The batches have the records' addresses. Their `positions` are those in `records`."""
    first = 0
    for (split, _), group in groupby(records, lambda r: (r.address.split, r.example is None)):
        run = list(group)
        paths = dict.fromkeys(record.address.file for record in run)
        numbers = {path: number for number, path in enumerate(paths)}
        yield replace(
            batch_of(run),
            ids=np.array([record_id(numbers[r.address.file], r.address.index) for r in run]),
            origin=Origin(split, dict(enumerate(paths))),
            positions=np.arange(first, first + len(run)),
        )
        first += len(run)


def held_sample(
    records: Sequence[StoredRecord], size: int, seed: int, stratify: str | None
) -> list[StoredRecord]:
    if stratify is None:
        order = sorted(
            range(len(records)), key=lambda at: hashlib.sha256(f"{seed}/{at}".encode()).digest()
        )
        return [records[at] for at in sorted(order[:size])]
    sample, keys = new_sample(size, seed, stratify, max_bytes=None), []
    for batch in held_batches(records):
        sample.add(batch)
        keys += sample.keys_of(batch).tolist()
    chosen = {item.key for item in sample.items}
    return [record for record, key in zip(records, keys, strict=True) if key in chosen]


def slice_text(positions: range, total: int | None = None) -> str:
    """Such as `the first 5`, `the last 5` or `positions 10 to 19`."""
    if not positions:
        return "an empty slice"
    if positions.step == 1 and (positions.start == 0 or positions.stop == total):
        return f"the {'last' if positions.start else 'first'} {len(positions):,}"
    steps = "" if positions.step == 1 else f" in steps of {positions.step:,}"
    return f"positions {positions[0]:,} to {positions[-1]:,}{steps}"


def selection_of(records: Sequence[StoredRecord], within: Selection) -> Selection:
    """Reads just these records again, from only their files, and no further than it must."""
    indices: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        indices[record.address.split][record.address.file].append(record.address.index)
    source = within.source.only(name for name in within.source.splits if name in indices)
    source = source if records else within.source
    splits = {name: _narrowed(split, indices[name]) for name, split in source.splits.items()}
    wanted = {(s, p): np.unique(at) for s, files in indices.items() for p, at in files.items()}
    among = _Held(RecordSet(wanted).only(splits, "").keep, within.filters)
    return replace(within, source=replace(source, splits=splits, strays=()), filters=(among,))


class _Held(Filter):
    """Keeps held records. They have `passed` some filters, which lend their words and features."""

    def __init__(self, keep: RowFilter, passed: Sequence[Filter]) -> None:
        words = " and ".join([*(each.description for each in passed), "in a head, slice or sample"])
        features = {name for each in passed for name in each.features or ()}
        super().__init__(keep, words, features, by_index=True)
        self._passed = passed

    def redacted(self) -> _Held:
        return _Held(self.keep, [each.redacted() for each in self._passed])


def _narrowed(split: SplitFiles, indices: Mapping[str, list[int]]) -> SplitFiles:
    files = tuple(file for file in split.files if file.path in indices)
    last_indices = tuple(max(indices[file.path]) for file in files)
    return replace(split, files=files, faults=(), artifacts=(), last_indices=last_indices)
