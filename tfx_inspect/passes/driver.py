"""The pass driver: feeds every selected record to an accumulator, on threads or on Beam."""

from __future__ import annotations

import contextlib
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import Any, Generic, TypeVar

from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.reader import CHUNK_BYTES
from tfx_inspect.passes.selection import Selection, StaleTypesError
from tfx_inspect.passes.units import UNIT_FILES, Unit, units_of
from tfx_inspect.records.batch import Batch
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import is_uri
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.progress import Progress, no_progress, progress_bar
from tfx_inspect.util.threads import MAX_WORKERS, ordered_map, worker_count

# Summaries merge in a tree whose shape depends only on the count of units: neighbours, in groups
# of this many. So even rounding and sketch errors are the same on every runner.
FAN_IN = 8

# Files this small cost mostly Python and system calls, so threads would only fight for the GIL.
_TINY_FILE_BYTES = 16 << 10


class Accumulator:
    """Something that is worked out from batches, in bounded memory. It must pickle.

    This base gathers nothing, which is all that a count needs.
    """

    def add(self, batch: Batch) -> None:
        """Takes the next batch."""

    def merge(self, other: Any) -> None:
        """Takes in an accumulator of the same class, which saw later records."""

    def flush(self) -> None:
        """Frees any batches that wait to be counted."""

    def seal(self) -> None:
        """Finishes all waiting work. It is called before a merge, and before any reading."""


A = TypeVar("A", bound=Accumulator)


@dataclass
class Summary(Generic[A]):
    """The result of reading some of one split: an accumulator, and a log for each part."""

    accumulator: A
    logs: list[PartLog]


@dataclass(frozen=True)
class Pass(Generic[A]):
    """One read of a selection. `start` makes an empty accumulator, given a split's name."""

    action: str  # Such as "Verifying", for the progress bar.
    selection: Selection
    start: Callable[[str], A]
    listed_faults: int = MAX_LISTED_FAULTS  # In each part.
    chunk_bytes: int = CHUNK_BYTES
    max_workers: int = MAX_WORKERS
    unit_scale: int = 1  # Above 1 for summaries that take long to finish and to merge.
    pipelined: bool = True  # Inflating, decoding and accumulating each have a thread.

    def summarise(self, unit: Unit, progress: Progress = no_progress) -> Summary[A]:
        """Reads one unit."""
        summary = Summary(self.start(unit.split), [])
        for batch in self.read(unit, summary, progress):
            summary.accumulator.add(batch)
        summary.accumulator.seal()
        return summary

    def read(self, unit: Unit, summary: Summary[A], progress: Progress) -> Iterator[Batch]:
        """The unit's batches. What reading meets goes to the summary's logs."""
        logs = summary.logs = [PartLog.of(part, self.listed_faults) for part in unit.parts]
        return self.selection.read(unit.split, logs, progress, self.chunk_bytes, self.pipelined)

    def counts(self, summary: Summary[A]) -> dict[str, int]:
        """Figures of one unit, for a cluster's page."""
        faults = sum(log.fault_counts.total() for log in summary.logs)
        return {"records_read": sum(log.records for log in summary.logs), "faults_met": faults}

    def on_this_machine(self, units: list[Unit]) -> Pass[A]:
        """The pass with no more threads than help. Remote files need them all, to hide waiting."""
        parts = [part for unit in units for part in unit.parts]
        if any(is_uri(part.file.path) for part in parts):
            return self
        cores, sizes = worker_count(sys.maxsize), [unit.size for unit in units]
        if len(parts) > UNIT_FILES and sum(sizes) < _TINY_FILE_BYTES * len(parts):
            return replace(self, max_workers=1, pipelined=False)
        # Where units keep every core busy, one thread for each keeps its data in the cache.
        is_even = cores <= self.max_workers and sum(sizes) >= 0.9 * cores * max(sizes, default=0)
        return replace(self, pipelined=not is_even)

    def for_workers(self) -> Pass[A]:
        """The pass without its list of files, which a worker gets unit by unit."""
        source = Source(self.selection.source.description)
        return replace(self, selection=replace(self.selection, source=source))


class Runner:
    """What runs passes. This one uses threads, and the components have one that uses Beam."""

    def __call__(
        self, work: Pass[A], units: list[Unit], progress: Progress
    ) -> dict[str, Summary[A]]:
        """Summarises each unit, and merges those of each split as `merge_tree` does."""
        counts = Counter(unit.split for unit in units)
        work = work.on_this_machine(units)
        summaries = ordered_map(work.summarise, units, progress, work.max_workers)
        with contextlib.closing(summaries):
            return {name: merge_tree(islice(summaries, n), n) for name, n in counts.items()}

    def scratch(self) -> contextlib.AbstractContextManager[str]:
        """A temporary folder that the workers reach."""
        import tempfile

        return tempfile.TemporaryDirectory(prefix="tfx-inspect-")


run_on_threads = Runner()


def run_pass(work: Pass[A], runner: Runner = run_on_threads) -> dict[str, Summary[A]]:
    """A summary of each split. It starts again if a filter had the features' types wrong."""
    try:
        return _run_whole(work, runner)
    except StaleTypesError:
        work.selection.settle()
    return _run_whole(work, runner)


def _run_whole(work: Pass[A], runner: Runner) -> dict[str, Summary[A]]:
    """If a file was cut inside a record, all are read again uncut."""
    selection = work.selection
    by_index = any(each.by_index for each in (*selection.filters, *selection.masks))
    for cut_files in (not by_index, False):
        units = units_of(selection.source, selection.max_record_bytes, cut_files, work.unit_scale)
        with progress_bar(work.action, selection.size) as progress:
            summaries = runner(work, units, progress)
        if not any(log.cut_badly for summary in summaries.values() for log in summary.logs):
            break
    return summaries


def merge_group(summaries: Iterable[Summary[A]]) -> Summary[A]:
    """Merges one node of the tree: neighbours, in order. The first is changed and returned."""
    summaries = iter(summaries)
    merged = next(summaries)
    for summary in summaries:
        merged.accumulator.merge(summary.accumulator)
        merged.logs += summary.logs
    merged.accumulator.seal()
    return merged


def tree_depth(units: int) -> int:
    """How many rounds of `merge_group`, by `position // FAN_IN`, leave one summary."""
    depth = 1
    while FAN_IN**depth < units:
        depth += 1
    return depth


def merge_tree(summaries: Iterator[Summary[A]], units: int) -> Summary[A]:
    """Merges a split's summaries as they arrive, holding one for each level of the tree."""
    for _ in range(tree_depth(units)):
        groups = groupby(enumerate(summaries), lambda pair: pair[0] // FAN_IN)
        summaries = (merge_group(summary for _, summary in group) for _, group in groups)
    return next(summaries)
