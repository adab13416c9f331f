"""Turns record ids back into addresses and records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import with_first_indices
from tfx_inspect.formats.reader import read_part
from tfx_inspect.records.address import Address
from tfx_inspect.records.batch import part_and_index
from tfx_inspect.records.payloads import stored_record
from tfx_inspect.records.stored import StoredRecord

_CHUNK_BYTES = 1 << 20


class Locator:
    """An index from one split's record ids to their places, made from the logs of a pass."""

    def __init__(self, split: str, logs: Sequence[PartLog]) -> None:
        self._split = split
        self._modes = {log.part.number: log.mode for log in logs}
        self._parts = {
            log.part.number: (log.part, first) for log, first in with_first_indices(logs)
        }

    def address(self, identifier: int, offset: int) -> Address:
        number, index = part_and_index(identifier)
        part, first = self._parts[number]
        return Address.at(self._split, part.file.path, first + index, offset)

    def record(self, identifier: int, offset: int, payload: bytes) -> StoredRecord:
        mode = self._modes[part_and_index(identifier)[0]]
        return stored_record(self.address(identifier, offset), payload, mode)

    def fetch(self, ids: Iterable[int]) -> Iterator[tuple[int, StoredRecord]]:
        """Reads each part that holds one of the records again, as far as its last one."""
        by_part: dict[int, list[int]] = defaultdict(list)
        for identifier in sorted(set(ids)):
            by_part[part_and_index(identifier)[0]].append(identifier)
        for number, wanted in by_part.items():
            for chunk in read_part(PartLog.of(self._parts[number][0]), chunk_bytes=_CHUNK_BYTES):
                for row in np.flatnonzero(np.isin(chunk.ids, wanted)).tolist():
                    identifier = int(chunk.ids[row])
                    address = self.address(identifier, int(chunk.offsets[row]))
                    yield identifier, StoredRecord(address, chunk.payload(row), chunk.example(row))
                if chunk.ids[-1] >= wanted[-1]:
                    break
