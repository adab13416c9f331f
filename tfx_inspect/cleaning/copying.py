"""The pass that edits each record and sends it to its file. Beam's workers run it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.cleaning.edits import EditCounts, Edits, with_changes
from tfx_inspect.cleaning.regrouping import Blocks, Piece
from tfx_inspect.errors import InspectError
from tfx_inspect.formats.base import Format, Part, PartLog
from tfx_inspect.formats.reader import read_part
from tfx_inspect.formats.stored import Run, StoredRows
from tfx_inspect.formats.tfrecord.payloads import Payloads
from tfx_inspect.passes.driver import Summary
from tfx_inspect.passes.record_set import FileKey, RecordSet
from tfx_inspect.passes.shuffle import Dealing, Dealt
from tfx_inspect.passes.units import Unit
from tfx_inspect.records.batch import INDEX_MASK, Batch, Origin
from tfx_inspect.records.chunks import Chunk, decode_chunk
from tfx_inspect.records.columns import Strings
from tfx_inspect.records.rounding import rounded_features
from tfx_inspect.storage.output import new_file
from tfx_inspect.util.progress import Progress
from tfx_inspect.util.threads import prefetch


class Target(NamedTuple):
    """Where the records of one file go. There is no path for a side that gets none.

    `kept` has a path for each split, and `codes` each kept record's split, if there are several.
    Records with `positions` go to the shards instead.
    """

    format: Format
    records: int  # Those that are kept.
    rejected: str | None
    kept: tuple[str | None, ...] = ()
    codes: np.ndarray | None = None
    positions: np.ndarray | None = None


@dataclass
class FileTrace:
    """The places of a file's dropped records, and the indices and places of its changed ones."""

    dropped: list[np.ndarray] = field(default_factory=list)
    changed: dict[str, list[tuple[np.ndarray, np.ndarray]]] = field(default_factory=dict)
    counts: EditCounts = field(default_factory=EditCounts)


class Trace(Dealt):
    """What was done to each file, the features that were rounded, and where pieces wait."""

    def __init__(self, split: str) -> None:
        super().__init__()
        self.by_file: dict[FileKey, FileTrace] = {}
        self.rounded: set[str] = set()

    def merge(self, other: Trace) -> None:
        super().merge(other)
        self.by_file |= other.by_file
        self.rounded |= other.rounded


@dataclass(frozen=True)
class Copying(Dealing[Trace]):
    """The files must be uncut. With `blocks`, it deals the kept records out to those."""

    targets: Mapping[FileKey, Target] = field(default_factory=dict)
    dropped: RecordSet = field(default_factory=RecordSet)
    edits: Edits = Edits()
    blocks: Blocks | None = None

    def deal(
        self, unit: Unit, summary: Summary[Trace], progress: Progress
    ) -> Iterator[tuple[int, Piece]]:
        placed = self._placed(unit, summary.accumulator, progress)
        return (self.blocks or Blocks.of((), 0)).dealt(placed)

    def counts(self, summary: Summary[Trace]) -> dict[str, int]:
        traces = summary.accumulator.by_file
        return {
            "records_kept": sum(self.targets[key].records for key in traces),
            "records_rejected": sum(len(at) for each in traces.values() for at in each.dropped),
        }

    def _placed(self, unit: Unit, trace: Trace, progress: Progress) -> Iterator[Piece]:
        """Writes the records that have a file of their own, and gives those with positions."""
        for part in unit.parts:
            if not (target := self.targets.get(key := (unit.split, part.file.path))):
                continue
            trace.by_file[key], done = FileTrace(), 0
            runs = runs_of(part, target.format, progress, self.chunk_bytes)
            divided = map(partial(self._divided, unit.split, part, trace), runs)
            with _writers() as write:
                for kept, rejected in prefetch(divided):
                    own, done = slice(done, done + len(kept)), done + len(kept)
                    if done > target.records:
                        break
                    write(target.rejected, rejected)
                    if target.positions is not None:
                        yield kept, target.positions[own]
                    for code, path in enumerate(target.kept):
                        is_own = True if target.codes is None else target.codes[own] == code
                        write(path, kept.take(np.flatnonzero(np.full(len(kept), is_own))))
                if done != target.records:
                    raise InspectError(f"{part.file.path} changed while it was read. Try again.")

    def _divided(
        self, split: str, part: Part, trace: Trace, run: Run
    ) -> tuple[StoredRows, StoredRows]:
        """The run's kept records, edited, and the others."""
        key = split, part.file.path
        is_dropped, own = self.dropped.has(key, run.ids & INDEX_MASK), trace.by_file[key]
        own.dropped.append(run.places[is_dropped])
        kept, rejected = (run.rows.take(np.flatnonzero(m)) for m in (~is_dropped, is_dropped))
        if not (self.edits or run.is_narrowed):
            return kept, rejected
        whole = run.decode(self.edits.features)
        whole = replace(whole, origin=Origin(split, {part.number: part.file.path}))
        is_kept = ~self.dropped.has(key, whole.ids & INDEX_MASK)
        changes = self.edits.changes(batch := whole.subset(is_kept), own.counts)
        for change in changes:
            found = batch.ids[change.rows] & INDEX_MASK, batch.offsets[change.rows]
            own.changed.setdefault(change.name, []).append(found)
        if run.is_narrowed:
            trace.rounded.update(rounded_features(whole.subset(~is_kept)))
            rounded = set(rounded_features(with_changes(batch, changes)))
            trace.rounded |= rounded.difference(self.edits.removed)
        return (self.edits.stored(kept, batch, changes) if self.edits else kept), rejected


def runs_of(part: Part, of: Format, progress: Progress, chunk_bytes: int) -> Iterator[Run]:
    """A file's records as they will be stored. The first run is empty, and shows their form."""
    if of.tfx_payload_format:
        for run in of.runs(part.file, part.number):
            progress(0)
            yield run
        progress(part.size)
        return
    yield _run(Chunk.of([], 0, np.empty(0, np.int64)))
    yield from map(_run, read_part(PartLog.of(part), progress, chunk_bytes))


def _run(item: Chunk | Batch) -> Run:
    if isinstance(item, Chunk):
        rows = Payloads(item.data, item.starts, item.sizes, item.mode == "either")
        return Run(item.ids, item.offsets, rows, lambda wanted: decode_chunk(item, wanted)[0])
    rows = Payloads.of(Strings.of([item.payload(row) for row in range(len(item))]))
    return Run(item.ids, item.offsets, rows, lambda _: item, is_narrowed=True)


@contextlib.contextmanager
def _writers() -> Iterator[Callable[[str | None, StoredRows], None]]:
    """Gives a function that adds rows to a file, which it opens for the first."""
    opened: dict[str, Callable[[Any], object]] = {}

    def write(path: str | None, rows: StoredRows) -> None:
        if path and path not in opened:
            opened[path] = stack.enter_context(rows.writer(stack.enter_context(new_file(path))))
        if path:
            opened[path](rows)

    with contextlib.ExitStack() as stack:
        yield write
