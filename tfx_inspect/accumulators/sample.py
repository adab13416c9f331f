"""A uniform sample that does not depend on how the work was divided."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfx_inspect.passes.driver import Accumulator
from tfx_inspect.passes.fetch import Locator
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example, serialize_example
from tfx_inspect.records.stored import StoredRecord

SAMPLE_BYTES = 32_000_000

_NO_CUTOFF = (1 << 64) - 1


class Sampled(NamedTuple):
    """A record in a sample, with its random key."""

    key: int
    id: int
    offset: int
    payload: bytes
    example: Example | None  # Kept only where the payload would lose some of it.

    def stored(self, locator: Locator) -> StoredRecord:
        if self.example is None:
            return locator.record(self.id, self.offset, self.payload)
        return StoredRecord(locator.address(self.id, self.offset), self.payload, self.example)


def sampled(batch: Batch, row: int, key: int) -> Sampled:
    example = None if batch.serialized else batch.example(row)
    payload = batch.payload(row) if example is None else serialize_example(example)
    return Sampled(key, int(batch.ids[row]), int(batch.offsets[row]), payload, example)


@dataclass
class Sample(Accumulator):
    """The records with the lowest keys: `size` of them, or fewer if they exceed `max_bytes`.

    A key is a hash of the seed and the record's position. One record is kept whatever its size.
    """

    size: int
    seed: int
    max_bytes: int | None = SAMPLE_BYTES
    _items: list[Sampled] = field(default_factory=list)
    _cutoff: int = _NO_CUTOFF  # The lowest key that has been turned away.

    def keys_of(self, batch: Batch) -> np.ndarray:
        positions = batch.ids if batch.positions is None else batch.positions
        salt = mixed(np.array([self.seed % (1 << 64)], np.uint64))
        return mixed(positions.view(np.uint64) ^ salt)

    def add(self, batch: Batch) -> None:
        keys = self.keys_of(batch)
        rows = np.flatnonzero(keys < np.uint64(self._cutoff))
        if len(rows) > self.size:
            rows = rows[np.argpartition(keys[rows], self.size)]
            self._cutoff, rows = int(keys[rows[self.size]]), rows[: self.size]
        self._items += [sampled(batch, row, int(keys[row])) for row in rows.tolist()]
        self._trim()

    def merge(self, other: Sample) -> None:
        self._items += other._items
        self._cutoff = min(self._cutoff, other._cutoff)
        self._trim()

    @property
    def items(self) -> list[Sampled]:
        """In order of key, so that any first few are a uniform sample too."""
        return self._items

    @property
    def candidates(self) -> list[Sampled]:
        """Every record that it holds. Any of them may be an item once it is merged with others."""
        return self._items

    def _trim(self) -> None:
        self._items.sort(key=lambda item: item.key)
        used = 0
        for count, item in enumerate(self._items):
            used += len(item.payload)
            too_big = count > 0 and self.max_bytes is not None and used > self.max_bytes
            if count == self.size or too_big or item.key >= self._cutoff:
                self._cutoff = min(self._cutoff, item.key)
                del self._items[count:]
                return


def mixed(numbers: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser. It is one to one, so no two records share a key."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    numbers = (numbers ^ numbers >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ numbers >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return numbers ^ numbers >> np.uint64(31)
