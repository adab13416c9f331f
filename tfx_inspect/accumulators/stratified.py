"""A sample that keeps every class."""

from __future__ import annotations

from collections import Counter

import numpy as np

from tfx_inspect.accumulators.sample import SAMPLE_BYTES, Sample, Sampled, sampled
from tfx_inspect.errors import InspectError
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.membership import Group, membership

MAX_STRATA = 4096


class StratifiedSample(Sample):
    """One record of each class, and then more in proportion to the classes' sizes, up to `size`.

    The classes are the values of the feature `by`, and its absence. The sizes are known only at the
    end, so the rest are drawn from a larger uniform sample.
    """

    def __init__(self, size: int, seed: int, by: str, max_bytes: int | None = SAMPLE_BYTES) -> None:
        super().__init__(4 * size + 100, seed, max_bytes)
        self._wanted, self._by = size, by
        self._counts: Counter[Group] = Counter()
        self._firsts: dict[Group, Sampled] = {}  # The record with the lowest key in each class.
        self._classes: dict[int, Group] = {}  # Of the records in the uniform sample, by key.

    def add(self, batch: Batch) -> None:
        super().add(batch)
        members, keys = membership(batch, self._by), self.keys_of(batch)
        self._counts.update(members.counts())
        self._check_classes()
        member_keys = keys[members.rows]
        order = np.argsort(member_keys, kind="stable")
        for at in order[np.unique(members.codes[order], return_index=True)[1]].tolist():
            group, key = members.groups[members.codes[at]], int(member_keys[at])
            if group not in self._firsts or key < self._firsts[group].key:
                self._firsts[group] = sampled(batch, int(members.rows[at]), key)
        for at in np.flatnonzero(member_keys < np.uint64(self._cutoff)).tolist():
            self._classes.setdefault(int(member_keys[at]), members.groups[members.codes[at]])
        self._forget_classes()

    def merge(self, other: Sample) -> None:
        assert isinstance(other, StratifiedSample)
        super().merge(other)
        self._counts.update(other._counts)
        self._check_classes()
        for group, item in other._firsts.items():
            if group not in self._firsts or item.key < self._firsts[group].key:
                self._firsts[group] = item
        self._classes |= other._classes
        self._forget_classes()

    @property
    def candidates(self) -> list[Sampled]:
        return list({item.key: item for item in (*self._items, *self._firsts.values())}.values())

    @property
    def items(self) -> list[Sampled]:
        """One of each class first. There are more than `size` if there are more classes."""
        firsts = {item.key: item for item in self._firsts.values()}
        taken: Counter[Group] = Counter()
        ranked = []
        for item in self._items:
            if item.key not in firsts:
                taken[group := self._classes[item.key]] += 1
                # Sainte-Laguë's rule for giving out seats.
                ranked.append(((taken[group] + 0.5) / self._counts[group], item.key, item))
        rest = sorted(ranked)[: max(0, self._wanted - len(firsts))]
        return [*(firsts[key] for key in sorted(firsts)), *(item for *_, item in rest)]

    def _forget_classes(self) -> None:
        self._classes = {item.key: self._classes[item.key] for item in self._items}

    def _check_classes(self) -> None:
        if len(self._counts) > MAX_STRATA:
            raise InspectError(
                f"{self._by!r} has more than {MAX_STRATA:,} values, which is too many to keep one "
                "record of each. Stratify by a label or a category."
            )


def new_sample(
    size: int, seed: int, stratify: str | None, max_bytes: int | None = SAMPLE_BYTES
) -> Sample:
    if stratify is None or not size:
        return Sample(size, seed, max_bytes)
    return StratifiedSample(size, seed, stratify, max_bytes)
