"""Measures that hash each record, and the step that finds equal hashes once a scan has ended.

A scan holds the hashes while they are few. Otherwise a second read deals them into groups by their
value, and each group is searched alone. Both ways give the same, exact, result.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.accumulators.repeats import HashRun, Listing, Repeats, joined, repeats_in
from tfx_inspect.errors import InspectError
from tfx_inspect.measures.needs import Measure
from tfx_inspect.measures.scan import Scan, scan_pass
from tfx_inspect.passes import shuffle
from tfx_inspect.passes.driver import Accumulator, Pass, Summary, run_pass
from tfx_inspect.passes.shuffle import Dealing, Dealt, Place, values_at
from tfx_inspect.passes.units import Unit
from tfx_inspect.records.batch import Batch
from tfx_inspect.util.progress import Progress, no_progress

# A scan holds this many hashes of one kind in a split, at 8 bytes each, and 8 more to sort them.
MAX_HELD = 12_000_000
_DEALT_BYTES = 16  # A hash and an id.

# One kind of hash: the number of its measure, and its key there.
Kind = tuple[int, Hashable]


class Fingerprints(Measure):
    """A measure that gives each record a hash under each of some keys.

    When the scan has ended, `by` has what recurs under each key.
    """

    def __init__(self, listings: Mapping[Any, Listing]) -> None:
        self.listings = listings
        self.totals = dict.fromkeys(listings, 0)
        self.held: dict[Any, list[HashRun]] = {key: [] for key in listings}
        self.by: dict[Any, Repeats] = {}

    def hashes(self, batch: Batch) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
        """Each key, with the hashes and the ids of the records that have one."""
        raise NotImplementedError

    def runs(self, batch: Batch) -> Iterator[tuple[Any, HashRun]]:
        found = self.hashes(batch) if self.sees_any_payload or not batch.opaque else ()
        return ((key, HashRun.of(hashes, ids)) for key, hashes, ids in found if len(ids))

    def add(self, batch: Batch) -> None:
        for key, run in self.runs(batch):
            self._extend(key, [run], len(run.hashes))

    def merge(self, other: Fingerprints) -> None:
        for key, count in other.totals.items():
            self._extend(key, other.held[key], count)

    def _extend(self, key: Any, runs: list[HashRun], count: int) -> None:
        self.totals[key] += count
        self.held[key] += runs
        if self.totals[key] > MAX_HELD:
            self.held[key] = []


def find_repeats(scan: Scan) -> None:
    """Fills `by` in each of the scan's `Fingerprints`, and frees their hashes."""
    needs = [n for n in scan.needs if isinstance(n, type) and issubclass(n, Fingerprints)]
    measures = [each for need in sorted(needs, key=repr) if (each := scan.measured(need))]
    found: dict[Kind, dict[str, Repeats]] = {}
    counts: dict[Kind, int] = {}
    for number, splits in enumerate(measures):
        for key, listing in splits[scan.main_split].listings.items():
            held = {name: each.held.pop(key) for name, each in splits.items()}
            if all(each.totals[key] <= MAX_HELD for each in splits.values()):
                found[number, key] = repeats_in(held, scan.main_split, listing)
            else:
                counts[number, key] = sum(each.totals[key] for each in splits.values())
    if counts:
        found |= _by_shuffle(scan, [splits[scan.main_split] for splits in measures], counts)
    for (number, key), by_split in found.items():
        for name, repeats in by_split.items():
            if repeats.total != measures[number][name].totals[key]:
                raise InspectError(f"The split {name!r} changed while it was read. Try again.")
            measures[number][name].by[key] = repeats


class _Groups(NamedTuple):
    """The groups that one kind of hash is dealt to."""

    kind: Kind
    numbers: range
    listing: Listing


def _by_shuffle(
    scan: Scan, measures: Sequence[Fingerprints], counts: Mapping[Kind, int]
) -> dict[Kind, dict[str, Repeats]]:
    sizes = (count * _DEALT_BYTES // shuffle.GROUP_BYTES + 1 for count in counts.values())
    groups = [
        _Groups(kind, range(*ends), measures[kind[0]].listings[kind[1]])
        for kind, ends in zip(counts, pairwise(accumulate(sizes, initial=0)), strict=True)
    ]
    read = scan_pass("Finding copies", scan.selection, scan.config, _dealt)
    like_the_scan = {each.name: getattr(read, each.name) for each in fields(read)}
    with scan.runner.scratch() as scratch:
        dealing = _Hashing(**like_the_scan, scratch=scratch, measures=measures, groups=groups)
        dealt = Dealt()
        for summary in run_pass(dealing, scan.runner).values():
            dealt.merge(summary.accumulator)
        searching = _Searching(
            **like_the_scan,
            groups=groups,
            places=dealing.places(dealt),
            splits=list(scan.splits),
            training=scan.main_split,
        )
        units = [Unit("", group, ()) for group in range(groups[-1].numbers.stop)]
        return scan.runner(searching, units, no_progress)[""].accumulator.repeats


def _dealt(split: str) -> Dealt:
    return Dealt()


@dataclass(frozen=True)
class _Hashing(Dealing[Dealt]):
    """The pass that deals each hash to a group, with its record's split and id."""

    measures: Sequence[Fingerprints] = ()
    groups: Sequence[_Groups] = ()

    def deal(
        self, unit: Unit, summary: Summary[Dealt], progress: Progress
    ) -> Iterator[tuple[int, tuple[str, HashRun]]]:
        waiting: dict[Kind, list[HashRun]] = {each.kind: [] for each in self.groups}
        count = 0
        for batch in self.read(unit, summary, progress):
            for number in {number for number, _ in waiting}:
                for key, run in self.measures[number].runs(batch):
                    waiting.get((number, key), []).append(run)
            if (count := count + len(batch)) * _DEALT_BYTES >= shuffle.GROUP_BYTES:
                yield from self._divided(unit.split, waiting)
                count = 0
        yield from self._divided(unit.split, waiting)

    def _divided(
        self, split: str, waiting: Mapping[Kind, list[HashRun]]
    ) -> Iterator[tuple[int, tuple[str, HashRun]]]:
        """It empties the lists."""
        for kind, numbers, listing in self.groups:
            run = HashRun(*joined(waiting[kind]))
            waiting[kind].clear()
            run = run if any(listing) else run.folded()
            owners = run.hashes % np.uint64(len(numbers))
            owners = owners.astype(np.min_scalar_type(len(numbers)))  # Small types sort faster.
            order = np.argsort(owners, kind="stable")
            ends = np.cumsum(np.bincount(owners, minlength=len(numbers))).tolist()
            for group, (start, stop) in zip(numbers, pairwise([0, *ends]), strict=True):
                if start < stop:
                    yield group, (split, run.take(order[start:stop]))


@dataclass
class _Found(Accumulator):
    repeats: dict[Kind, dict[str, Repeats]]

    def merge(self, other: _Found) -> None:
        for kind, splits in other.repeats.items():
            own = self.repeats.setdefault(kind, defaultdict(Repeats))
            for name, repeats in splits.items():
                own[name].merge(repeats)


@dataclass(frozen=True)
class _Searching(Pass[Any]):
    """The pass that searches the groups. A unit's position is the number of its group."""

    groups: Sequence[_Groups] = ()
    places: Mapping[int, list[Place]] = field(default_factory=dict)
    splits: Sequence[str] = ()
    training: str = ""

    def summarise(self, unit: Unit, progress: Progress = no_progress) -> Summary[_Found]:
        kind, _, listing = next(each for each in self.groups if unit.position in each.numbers)
        runs: dict[str, list[HashRun]] = {name: [] for name in self.splits}
        for split, run in values_at(self.places.get(unit.position, ())):
            runs[split].append(run)
        return Summary(_Found({kind: repeats_in(runs, self.training, listing)}), [])
