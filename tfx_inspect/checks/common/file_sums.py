"""A few figures of every feature in every file, by which one file can be told from the others."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.common.tabulation import table_of, tabled_features
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.records.batch import INDEX_BITS, Batch, part_and_index

# The sums that are kept over a file's sampled records. A count is that of a record's values.
FILLED, ZEROS, LOGS, SQUARED_LOGS, LISTS, COUNTS, SQUARED_COUNTS = range(7)

# Of a file's records in one batch, about this many are sampled. Wide data gets fewer.
_MOST_SAMPLED, _FEWEST_SAMPLED, _SAMPLED_VALUES = 512, 128, 200_000
# Past this many pairs of a file and a feature, later files are left out.
_MAX_CELLS = 1_000_000
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Shard:
    """One file. `sums` has a line for each feature that was known by then."""

    records: RecordHits
    sampled: int
    sums: np.ndarray


class FileSums(Measure):
    """The files of a split, in order. `lines` has each feature's place in their sums."""

    def __init__(self, names: Collection[str] | None) -> None:
        self._names = names
        self.lines: dict[FeatureKey, int] = {}
        self.shards: dict[str, Shard] = {}
        self.complete = True

    @classmethod
    def planned(cls, look: FirstLook) -> Start:
        return partial(cls, look.shared(tabled_features))

    def add(self, batch: Batch) -> None:
        first, last = (part_and_index(int(batch.ids[end]))[0] for end in (0, -1))
        starts = np.unique(batch.ids.searchsorted(np.arange(first, last + 1) << INDEX_BITS))
        sizes = np.diff(starts, append=len(batch))
        # Multiples of the golden ratio spread evenly, and keep step with no pattern in the data.
        draws = (batch.ids.view(np.uint64) * _GOLDEN >> np.uint64(48)).view(np.int64)
        wanted = max(_FEWEST_SAMPLED, _SAMPLED_VALUES // max(len(batch.columns), 1))
        picked = draws * np.repeat(sizes, sizes) < min(wanted, _MOST_SAMPLED) << 16
        picked[starts] = True
        rows = np.flatnonzero(picked)
        table = table_of(batch, rows, self._names, lambda name: False)
        firsts = np.searchsorted(rows, starts)
        sums = np.stack([np.add.reduceat(term, firsts, axis=1) for term in _terms(*table[1:])], 2)
        lines = self._lines_of(table.keys)
        for at, sampled in enumerate(np.diff(firsts, append=len(rows)).tolist()):
            records = RecordHits.of(batch.ids[starts[at] : starts[at] + sizes[at]], distinct=True)
            path = batch.origin.files[part_and_index(records.ids[0])[0]]
            self._add_shard(path, Shard(records, sampled, sums[:, at]), lines)

    def merge(self, other: FileSums) -> None:
        self.complete &= other.complete
        lines = self._lines_of(other.lines)
        for path, shard in other.shards.items():
            self._add_shard(path, shard, lines[: len(shard.sums)])

    def sums(self) -> np.ndarray:
        """By file, then by feature's line, then by the kind of sum."""
        return np.array([self._padded(shard.sums) for shard in self.shards.values()])

    def _lines_of(self, keys: Collection[FeatureKey]) -> np.ndarray:
        return np.array([self.lines.setdefault(key, len(self.lines)) for key in keys], np.int64)

    def _add_shard(self, path: str, new: Shard, lines: np.ndarray) -> None:
        if path not in self.shards and len(self.shards) * len(self.lines) > _MAX_CELLS:
            self.complete = False
            return
        shard = self.shards.setdefault(path, Shard(RecordHits(), 0, new.sums[:0]))
        shard.records.merge(new.records)
        shard.sampled += new.sampled
        shard.sums = self._padded(shard.sums)
        shard.sums[lines] += new.sums

    def _padded(self, sums: np.ndarray) -> np.ndarray:
        return np.concatenate((sums, np.zeros((len(self.lines) - len(sums), sums.shape[1]))))


def _terms(values: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    """A change of unit moves every logarithm alike, however heavy the tail."""
    filled, zeros = np.isfinite(values), values == 0
    logs = np.log(np.abs(values), out=np.zeros(values.shape), where=filled & ~zeros)
    return [filled * 1.0, zeros * 1.0, logs, logs**2, (counts > 0) * 1.0, counts, counts**2]
