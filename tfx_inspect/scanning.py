"""Runs a scan: recognises the features, reads every record, and settles each feature's role."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

from tfx_inspect.engine.fetch import Locator
from tfx_inspect.engine.passes import (
    A,
    Pass,
    Runner,
    Summary,
    merge_group,
    run_on_threads,
    run_pass,
)
from tfx_inspect.engine.record_set import RecordSet
from tfx_inspect.engine.selection import Filter, Selection
from tfx_inspect.formats.reader import CHUNK_BYTES
from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.kinds.plain import role_of
from tfx_inspect.kinds.registry import recognise
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.features import check_feature_names, named_features, warn_of_unseen_names
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.config import ScanConfig, scan_config
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.features import FeatureProfiles
from tfx_inspect.profile.groups import MAX_GROUPS, GroupProfiles
from tfx_inspect.profile.label import obvious_label
from tfx_inspect.profile.late import with_late_records
from tfx_inspect.profile.presample import Presample, take_presample
from tfx_inspect.profile.scan import Scan, ScannedGroups
from tfx_inspect.profile.shapes import FeatureKey, Shapes, feature_order
from tfx_inspect.profile.split import SplitProfile, shapes_of
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.membership import ADDRESS_GROUPS
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sketches.group_counts import commonest, group_names
from tfx_inspect.sources.source import Source
from tfx_inspect.util.collector import no_full_collections
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.threads import MAX_WORKERS

# A report shows this many of each split's sampled records, or fewer where they have many
# features or steps, or there are many splits.
_SHOWN_RECORDS, _SHOWN_VALUES, _FEWEST_SHOWN = 1000, 40_000, 10
_STEPS_A_CELL = 10

# Summaries hold their faults, so they list fewer than `verify` does.
_LISTED_FAULTS = 100
_WIDE_UNITS = 32


@no_full_collections()
def scan_source(
    source: Source,
    options: Options,
    runner: Runner = run_on_threads,
    filters: Iterable[Filter] = (),
    exact: frozenset[str] = frozenset(),
    dropped: RecordSet | None = None,
    only_figures: bool = False,
) -> Scan:
    """Inspects the records that pass the `filters`, and then the option `where`.

    For the codes in `exact` it keeps what it takes to find every record, whatever the memory.
    Records that were `dropped` count as if they were not in the files. With `only_figures` no
    check may be run on the scan, which then need not decode features that were not asked for.
    """
    presample = take_presample(source, options.max_record_bytes)
    if presample.complete:
        check_feature_names(options, presample.shapes.names)
    elif not presample.shapes.is_sparse:
        warn_of_unseen_names(options, presample.shapes.names)
    # Checks need every column even if few are wanted, since duplicates are judged by all.
    whole = Selection(source, max_record_bytes=options.max_record_bytes)
    filters = (each.redacted() if options.redact else each for each in filters)
    shapes, selection = presample.shapes, whole.filtered(*filters)
    if dropped is not None:
        selection = selection.filtered(dropped.others())
        presample = presample.narrowed(dropped.others().keep)
    kinds = recognise(presample, options)
    known = KnownShapes(whole, shapes, presample.complete, SimpleNamespace(kinds=kinds))
    selection = _with_expressions(selection, options, known)
    config, summaries = _read(selection, options, presample, kinds, runner, exact, only_figures)
    splits = {name: summary.accumulator for name, summary in summaries.items()}
    logs = {name: summary.logs for name, summary in summaries.items()}
    features = _features(splits, config)
    others = {name for split in splits.values() for name in split.other_names}
    names = [*(feature.name for feature in features), *sorted(others)]
    if selection.filters and not set(named_features(options)) <= {*names, *known.shapes.names}:
        known.settle()  # The records that have it may all have been left out.
    check_feature_names(options, list(dict.fromkeys([*names, *known.shapes.names])))
    shown = {
        (name, identifier): record
        for name, split in splits.items()
        for identifier, record in _shown_records(split, Locator(name, logs[name]), len(splits))
    }
    for (name, identifier), record in shown.items():
        for accumulator in splits[name].accumulators.values():
            if record.example is not None:
                accumulator.add_sampled(identifier, record.example)
    groups = _groups(selection, config, splits, features, runner)
    return Scan(
        selection, config, splits, logs, features, shown, groups, runner, presample.companions
    )


def _with_expressions(selection: Selection, options: Options, known: KnownShapes) -> Selection:
    """With the filter `where`, and a mask for each rule."""
    if options.where is None and not options.rules:
        return selection
    from tfx_inspect.query.where import Breaks, Where

    hidden = bool(options.redact)
    if options.where is not None:
        selection = selection.filtered(Where(options.where, (), known, hidden))
    rules = tuple(Breaks(rule.expression, (), known, hidden) for rule in options.rules)
    return replace(selection, masks=rules)


def _inspection_pass(selection: Selection, config: ScanConfig, make: Callable[[], A]) -> Pass[A]:
    """Wide data gets larger batches and units, since each costs some work for every feature."""
    return Pass(
        "Inspecting",
        selection,
        partial(_for_any_split, make),
        MAX_LISTED_FAULTS if config.exact else _LISTED_FAULTS,
        chunk_bytes=CHUNK_BYTES * (min(8, 3 + config.features // 2000) if config.wide else 1),
        max_workers=1 if config.wide else MAX_WORKERS,  # More would fight for the GIL.
        unit_scale=_WIDE_UNITS if config.wide else 1,
    )


def _for_any_split(make: Callable[[], A], split: str) -> A:
    return make()


def _read(
    selection: Selection,
    options: Options,
    presample: Presample,
    kinds: dict[str, FeatureKind],
    runner: Runner,
    exact: frozenset[str],
    only_figures: bool,
) -> tuple[ScanConfig, dict[str, Summary[SplitProfile]]]:
    """Reads all again if a label, or a feature of some kind, first appears past the presample."""

    def read(config: ScanConfig) -> dict[str, Summary[SplitProfile]]:
        make = partial(SplitProfile, config, selection.masks)
        chosen = _for_figures(selection, config) if only_figures else selection
        return run_pass(_inspection_pass(chosen, config, make), runner)

    count = len(selection.source.splits)
    config = scan_config(
        options, presample, kinds, _label(options, presample.shapes, kinds), count, exact
    )
    presample.drop_examples()
    summaries = read(config)
    splits = [summary.accumulator for summary in summaries.values()]
    if extended := with_late_records(presample, [split.late for split in splits], kinds):
        presample, kinds = extended, recognise(extended, options)
    label = _label(options, shapes_of(splits), kinds)
    if (kinds, label) == (config.kinds, config.label):
        return config, summaries
    del summaries, splits
    config = replace(scan_config(options, presample, kinds, label, count, exact), known_sizes=None)
    return config, read(config)


def _for_figures(selection: Selection, config: ScanConfig) -> Selection:
    """With only the features that were asked for, unless a kind or a filter draws on others."""
    names = config.options.features
    if names is None or selection.filters or config.kinds.keys() & set(names):
        return selection
    return replace(selection, columns=tuple(named_features(config.options)))


def _label(options: Options, shapes: Shapes, kinds: Mapping[str, FeatureKind]) -> str | None:
    tokens = {name for name, kind in kinds.items() if not kind.can_be_label}
    return obvious_label(shapes, tokens) if options.label is None else options.label


def _groups(
    selection: Selection,
    config: ScanConfig,
    splits: Mapping[str, SplitProfile],
    features: list[FeatureAcrossSplits],
    runner: Runner,
) -> ScannedGroups | None:
    """The groups, with all splits together. Past MAX_GROUPS values, it reads the data again."""
    if (by := config.options.by) is None:
        return None
    parts = [split.groups for split in splits.values() if split.groups]
    if kept := commonest((part.counter for part in parts), MAX_GROUPS):
        again = _inspection_pass(selection, config, partial(GroupProfiles, config, by, kept))
        parts = [summary.accumulator for summary in run_pass(again, runner).values()]
    whole = merge_group(Summary(part, []) for part in parts).accumulator
    names = group_names(whole.counter.counts, by)
    if by not in ADDRESS_GROUPS and config.options.hides(by):
        commonest_first = sorted(names, key=lambda group: -whole.counter.counts[group])
        names = {group: f"group {at}" for at, group in enumerate(commonest_first, 1)}
    profiles = {name: whole.profiles[g] for g, name in names.items() if g in whole.profiles}
    roles = {(feature.name, feature.sequence): feature.role for feature in features}
    return ScannedGroups(
        by,
        {name: whole.counter.counts[group] for group, name in names.items()},
        _features(profiles, config, roles),
        pooled=bool(kept),
    )


def _features(
    splits: Mapping[str, FeatureProfiles],
    config: ScanConfig,
    roles: Mapping[FeatureKey, FeatureKind] | None = None,
) -> list[FeatureAcrossSplits]:
    """Each feature's role is decided here, unless it is among the `roles`."""
    splits = {name: split for name, split in splits.items() if split.examples}
    records = sum(split.examples.count for split in splits.values())
    keys = {key for split in splits.values() for key in split.features}
    features = []
    for name, sequence in sorted(keys, key=feature_order):
        profiles = {
            split: each.features.get((name, sequence))
            or FeatureProfile(name, sequence, 0, absent=each.examples)
            for split, each in splits.items()
        }
        role = (
            roles[name, sequence] if roles else role_of(profiles.values(), config.kinds.get(name))
        )
        gathered = {split: each.accumulators.get(name) for split, each in splits.items()}
        features.append(
            FeatureAcrossSplits(name, sequence, role, profiles, gathered, records, config)
        )
    return features


def _shown_records(
    split: SplitProfile, locator: Locator, splits: int
) -> Iterator[tuple[int, StoredRecord]]:
    steps = sum(f.steps.mean * f.steps.count for f in split.features.values() if f.steps)
    cells = len(split.features) + steps / max(split.records, 1) / _STEPS_A_CELL
    limit = min(_SHOWN_RECORDS, int(_SHOWN_VALUES / max(cells, 1) / max(1, splits / 2)))
    for item in sorted(split.sample.items[: max(_FEWEST_SHOWN, limit)], key=lambda item: item.id):
        yield item.id, item.stored(locator)
