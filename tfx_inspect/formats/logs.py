"""What the logs of several parts say together: indices, faults and compression."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.base import PartLog
from tfx_inspect.records.faults import Fault
from tfx_inspect.storage.files import DataFile

EXAMPLE, SEQUENCE_EXAMPLE = "tf.Example", "tf.SequenceExample"


def with_first_indices(logs: Iterable[PartLog]) -> Iterator[tuple[PartLog, int]]:
    """Each log of a split, in order, with the index in its file at which its part starts."""
    first = 0
    for log in logs:
        first = first if log.part.start else 0
        yield log, first
        first += log.indices


def faults_of(logs: Iterable[PartLog]) -> list[Fault]:
    """The kept faults of a split, with indices that count from the start of each file."""
    return [
        fault if fault.index is None else replace(fault, index=fault.index + first)
        for log, first in with_first_indices(logs)
        for fault in log.faults
    ]


def by_compression(logs: Iterable[PartLog]) -> dict[str, list[DataFile]]:
    """The files that have records, with the commonest compression first."""
    groups: dict[str, dict[DataFile, None]] = {}
    for log in logs:
        if log.records and log.compression:
            groups.setdefault(log.compression, {})[log.part.file] = None
    return {name: list(groups[name]) for name in sorted(groups, key=lambda n: -len(groups[n]))}


def compression_text(groups: dict[str, list[DataFile]]) -> str:
    parts = [
        f"{'plain' if name == 'none' else name} in {quoted_list([f.name for f in files], 2)}"
        for name, files in groups.items()
    ]
    return f"The compression differs: it is {'; '.join(parts)}."
