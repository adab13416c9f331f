"""Divides a split into units of work, the same way on every machine and runner."""

from __future__ import annotations

from dataclasses import dataclass

from tfx_inspect.formats.tfrecord.frames import HEADER, starts_with_record
from tfx_inspect.records import kernels
from tfx_inspect.sources.source import SplitFiles
from tfx_inspect.storage.files import DataFile, open_binary
from tfx_inspect.util.limits import MAX_RECORD_BYTES

# A plain file over twice this size is cut into parts. Compressed streams cannot be.
PART_BYTES = 64 << 20
MAX_PARTS_IN_FILE = 4096

# Small files share a unit, so that thousands of them do not make thousands of summaries.
UNIT_BYTES = 8 << 20
UNIT_FILES = 256


@dataclass(frozen=True)
class Part:
    """A file, or the records from byte `start` to `stop` of one. `number` counts in its split."""

    number: int
    file: DataFile
    start: int = 0
    stop: int | None = None
    opaque: bool = False
    in_artifact: bool = False
    max_record_bytes: int = MAX_RECORD_BYTES

    @property
    def size(self) -> int:
        return (self.file.size if self.stop is None else self.stop) - self.start


def parts_of(
    split: SplitFiles, max_record_bytes: int = MAX_RECORD_BYTES, cut_files: bool = False
) -> list[Part]:
    parts: list[Part] = []
    for file in split.files:
        cuts = _cuts(file) if cut_files and file.size >= 2 * PART_BYTES else []
        for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
            parts.append(
                Part(
                    len(parts), file, start, stop, split.opaque, split.in_artifact, max_record_bytes
                )
            )
    return parts


def units_of(parts: list[Part]) -> list[tuple[Part, ...]]:
    """Runs of parts that one worker reads together. An empty split has one empty unit."""
    units: list[list[Part]] = [[]]
    size = 0
    for part in parts:
        if units[-1] and (size + part.size > UNIT_BYTES or len(units[-1]) == UNIT_FILES):
            units.append([])
            size = 0
        units[-1].append(part)
        size += part.size
    return [tuple(unit) for unit in units]


def _cuts(file: DataFile) -> list[int]:
    """Record headers at even spaces. One may lie inside a payload, which reading then detects."""
    spacing = file.size // min(file.size // PART_BYTES, MAX_PARTS_IN_FILE)
    cuts = []
    try:
        with open_binary(file.path) as stream:
            if not starts_with_record(stream.read(HEADER)):
                return []
            for position in range(spacing, file.size - spacing // 2, spacing):
                for window in (spacing // 1024, spacing // 32, spacing // 2):
                    stream.seek(position)
                    data = stream.read(min(window, PART_BYTES))
                    if (found := kernels.find_header(data, 0, len(data))) is not None:
                        cuts.append(position + found)
                        break
    except OSError:
        return []  # Reading the file will report it.
    return cuts
