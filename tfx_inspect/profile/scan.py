"""Summarises units of work and merges them. The library and the Beam job both do it this way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

from tfx_inspect.formats.logs import PartLog
from tfx_inspect.formats.reader import CHUNK_BYTES, no_progress, read_batches
from tfx_inspect.formats.tfrecord.streams import Progress
from tfx_inspect.options import Options
from tfx_inspect.profile.plan import Plan, ScanConfig, Unit, make_plan
from tfx_inspect.profile.split import SplitProfile
from tfx_inspect.sources.source import Source
from tfx_inspect.util.progress import progress_bar
from tfx_inspect.util.threads import MAX_WORKERS, ordered_map

# Summaries merge in a tree whose shape depends only on the count of units: neighbours, in groups
# of this many. So even rounding and sketch errors are the same on every runner.
FAN_IN = 8


@dataclass(frozen=True)
class Scan:
    """A finished scan: a profile for each split of the plan, in the same order."""

    plan: Plan
    splits: dict[str, SplitProfile]

    @property
    def cut_badly(self) -> bool:
        """Whether a file was divided inside a record, so that it must be read again whole."""
        return any(log.cut_badly for split in self.splits.values() for log in split.logs)


def scan_unit(unit: Unit, recipe: ScanConfig, progress: Progress = no_progress) -> SplitProfile:
    profile = SplitProfile.empty(recipe)
    profile.logs = [PartLog.of(part) for part in unit.parts]
    chunk_bytes = 3 * CHUNK_BYTES if recipe.wide else CHUNK_BYTES
    for batch in read_batches(profile.logs, progress, chunk_bytes, threads=True):
        profile.add(batch)
    return profile.seal()


def merge_group(profiles: Iterable[SplitProfile]) -> SplitProfile:
    """Merges one node of the tree: neighbours, in order. The first is changed and returned."""
    profiles = iter(profiles)
    merged = next(profiles)
    for profile in profiles:
        merged.merge(profile)
    return merged.seal()


def tree_depth(units: int) -> int:
    """How many rounds of `merge_group`, by `position // FAN_IN`, leave one summary."""
    depth = 1
    while FAN_IN**depth < units:
        depth += 1
    return depth


def merge_tree(profiles: Iterator[SplitProfile], units: int) -> SplitProfile:
    """Merges a split's summaries as they arrive, holding one for each level of the tree."""
    for _ in range(tree_depth(units)):
        groups = groupby(enumerate(profiles), lambda pair: pair[0] // FAN_IN)
        profiles = (merge_group(profile for _, profile in group) for _, group in groups)
    return next(profiles)


def run_plan(plan: Plan) -> Scan:
    """Scans on this machine's cores."""
    counts = {name: len(list(units)) for name, units in groupby(plan.units, lambda u: u.split)}
    with progress_bar("Inspecting", sum(file.size for file in plan.source.files)) as progress:
        profiles = ordered_map(
            lambda unit, advance: scan_unit(unit, plan.recipe, advance),
            plan.units,
            progress,
            max_workers=1 if plan.recipe.wide else MAX_WORKERS,  # More would fight for the GIL.
        )
        try:
            return Scan(
                plan, {name: merge_tree(islice(profiles, n), n) for name, n in counts.items()}
            )
        finally:
            profiles.close()


def scan_source(source: Source, options: Options) -> Scan:
    scan = run_plan(make_plan(source, options))
    return run_plan(make_plan(source, options, cut_files=False)) if scan.cut_badly else scan
