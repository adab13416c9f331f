"""Records that show a feature which the presample lacks, so that its role can be judged too."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from tfx_inspect.first_look.presample import LARGE_VALUE, Presample, entry_sizes, one_number_each
from tfx_inspect.passes.driver import Accumulator
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.chunks import Chunk, decode_chunk

_RECORDS_A_FEATURE = 16
# Past these, a feature gets only its first record, and only if the value could be an image or text.
_ALL_RECORDS, _ALL_BYTES = 1024, 16 << 20


class LateRecords(Accumulator):
    """The first few records in which each feature is larger than `known_sizes` says.

    A feature that it does not name has size 0. With None, the presample had every record.
    """

    def __init__(self, known_sizes: Mapping[str, int] | None) -> None:
        self._known_sizes = known_sizes
        self._payloads: dict[int, bytes] = {}
        self._ids: dict[str, list[tuple[int, int]]] = {}  # Each with the size of the value there.
        self._bytes = 0

    def add(self, batch: Batch) -> None:
        if self._known_sizes is None:
            return
        table = batch.table
        is_small = one_number_each(table)
        is_known = np.fromiter(map(self._known_sizes.__contains__, table.names), bool)
        for at in np.flatnonzero(~(is_small & is_known)).tolist():
            room = _RECORDS_A_FEATURE - len(self._ids.get(table.names[at], ()))
            if room <= 0 or (is_small[at] and self._is_full()):
                continue
            column = batch.columns[at]
            known = self._known_sizes.get(column.name, 0)
            sizes = entry_sizes(column)
            for entry in np.flatnonzero(sizes > known)[:room].tolist():
                row = int(column.rows[entry])
                if self._has_room(column.name, int(sizes[entry])):
                    self._keep(
                        column.name,
                        int(batch.ids[row]),
                        int(sizes[entry]),
                        batch.serialized_example(row),
                    )

    def merge(self, other: LateRecords) -> None:
        for name, found in other._ids.items():
            for identifier, size in found:
                if self._has_room(name, size):
                    self._keep(name, identifier, size, other._payloads[identifier])

    def payloads(self, but_for: Collection[str]) -> list[bytes]:
        """The records, except those that were kept only for these features."""
        ids = {i for name, found in self._ids.items() if name not in but_for for i, _ in found}
        return [self._payloads[identifier] for identifier in sorted(ids)]

    def _is_full(self) -> bool:
        return len(self._payloads) >= _ALL_RECORDS or self._bytes >= _ALL_BYTES

    def _has_room(self, name: str, size: int) -> bool:
        if not self._is_full():
            return len(self._ids.get(name, ())) < _RECORDS_A_FEATURE
        largest = max((size for _, size in self._ids.get(name, ())), default=0)
        return size >= LARGE_VALUE > largest

    def _keep(self, name: str, identifier: int, size: int, payload: bytes) -> None:
        self._ids.setdefault(name, []).append((identifier, size))
        if identifier not in self._payloads:
            self._payloads[identifier] = payload
            self._bytes += len(payload)


def with_late_records(
    presample: Presample, splits: Collection[LateRecords], recognised: Collection[str]
) -> Presample | None:
    """The presample and the late records of features not yet recognised. None if there are none."""
    found = [payloads for late in splits if (payloads := late.payloads(recognised))]
    batches = [decode_chunk(Chunk.of(each, 0, [0] * len(each)))[0] for each in found]
    return (
        Presample([*batches, *presample.batches], False, presample.companions) if batches else None
    )
