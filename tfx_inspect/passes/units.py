"""Divides a source into units of work, the same way on every machine and runner."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tfx_inspect.formats.base import HEAD_BYTES, Part, PartLog
from tfx_inspect.formats.registry import format_of
from tfx_inspect.records.batch import INDEX_BITS, INDEX_MASK, Batch, record_id
from tfx_inspect.sources.source import Source, SplitFiles
from tfx_inspect.storage.reading import open_data
from tfx_inspect.util.limits import MAX_RECORD_BYTES

# A file of LARGE_FILE_BYTES or more is cut into parts, if its format and compression allow.
LARGE_FILE_BYTES = 128 << 20
PART_BYTES = 64 << 20

# Small files share a unit, so that thousands of them do not make thousands of summaries.
UNIT_BYTES = 8 << 20
UNIT_FILES = 256


@dataclass(frozen=True)
class Unit:
    """The parts that one worker reads together: the `position`-th piece of work in its split."""

    split: str
    position: int
    parts: tuple[Part, ...]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


def units_of(source: Source, max_record_bytes: int, cut_files: bool, scale: int = 1) -> list[Unit]:
    """The units of every split, in order. An empty split has one empty unit.

    Small files share a unit of `scale` times the usual size.
    """
    return [
        Unit(name, position, parts)
        for name, split in source.splits.items()
        for position, parts in enumerate(
            _grouped(parts_of(split, max_record_bytes, cut_files), scale)
        )
    ]


def parts_of(
    split: SplitFiles, max_record_bytes: int = MAX_RECORD_BYTES, cut_files: bool = False
) -> list[Part]:
    parts: list[Part] = []
    for file_number, file in enumerate(split.files):
        whole = Part(
            len(parts),
            file,
            opaque=split.opaque,
            any_format=split.any_format,
            max_record_bytes=max_record_bytes,
            file_number=file_number,
            in_large_file=file.size >= LARGE_FILE_BYTES,
            last_index=split.last_indices[file_number] if split.last_indices else None,
        )
        cuts = _cuts(whole) if cut_files and whole.in_large_file else []
        if not cuts:
            parts.append(whole)
            continue
        for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
            parts.append(replace(whole, number=len(parts), start=start, stop=stop))
    return parts


def stable_positions(batch: Batch, logs: Mapping[int, PartLog]) -> np.ndarray | None:
    """A number for each record that does not depend on where files were cut. None if its id is.

    It is the file's number and the record's index. A worker that starts in the middle of a file
    cannot know the index, so in a file that may be cut the offset takes its place.
    """
    numbers = batch.ids >> INDEX_BITS
    positions = None
    for number in range(int(numbers[0]), int(numbers[-1]) + 1):
        log = logs[number]
        by_offset = log.part.in_large_file and log.compression == "none"
        if by_offset or log.part.file_number != number:
            positions = batch.ids.copy() if positions is None else positions
            rows = slice(*np.searchsorted(numbers, [number, number + 1]))
            # A TFRecord takes at least 16 bytes, so the shift loses nothing and leaves room.
            places = batch.offsets[rows] >> 4 if by_offset else batch.ids[rows] & INDEX_MASK
            positions[rows] = record_id(log.part.file_number, 0) + places
    return positions


def _grouped(parts: list[Part], scale: int) -> list[tuple[Part, ...]]:
    groups: list[list[Part]] = [[]]
    size = 0
    for part in parts:
        if groups[-1] and (size + part.size > scale * UNIT_BYTES or len(groups[-1]) == UNIT_FILES):
            groups.append([])
            size = 0
        groups[-1].append(part)
        size += part.size
    return [tuple(group) for group in groups]


def _cuts(whole: Part) -> list[int]:
    if whole.file.is_streamed:
        return []
    with open_data(whole.file) as stream:
        found = format_of(stream.read(HEAD_BYTES), whole)
        return found.cuts(stream, whole.file.size, PART_BYTES)
