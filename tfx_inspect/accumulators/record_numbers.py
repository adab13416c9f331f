"""A few numbers for each record, or for a uniform sample of the records where they are many."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfx_inspect.accumulators.keyed import Keyed, KeyedRecords
from tfx_inspect.accumulators.sample import mixed

MAX_RECORDS = 1 << 17


class RecordNumbers(KeyedRecords):
    """A row of float32 for each record. Past MAX_RECORDS, a hash of the id picks those to keep."""

    def __init__(self, columns: int) -> None:
        super().__init__(4 * columns)

    def add_rows(self, ids: np.ndarray, rows: np.ndarray) -> None:
        keys = mixed(ids.astype(np.uint64))
        self.add(ids, keys, keys, np.ascontiguousarray(rows, np.float32).view(np.uint8))

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids that were kept, and their rows."""
        table = self.table(self.halvings)
        return table.ids, table.signatures.view(np.float32)

    def _extend(self, parts: Sequence[Keyed], halvings: int) -> None:
        super()._extend(parts, halvings)
        while self._count > MAX_RECORDS:
            self._thin(self.halvings + 1)
