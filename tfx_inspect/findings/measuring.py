"""Runs a scan: recognises the features, reads every record, and settles each feature's role."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

from tfx_inspect.accumulators.group_counts import commonest, group_names
from tfx_inspect.checks.base import Check
from tfx_inspect.checks.registry import all_checks, selectors, validate_codes
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.findings.tracing import first_lineage, in_transformed_names, transformed_label
from tfx_inspect.first_look.label import obvious_label
from tfx_inspect.first_look.label_guess import LabelChoice, guess_label
from tfx_inspect.first_look.late import with_late_records
from tfx_inspect.first_look.presample import Presample, take_presample
from tfx_inspect.measures.classes import ClassCounts
from tfx_inspect.measures.config import Extra, ScanConfig, scan_config
from tfx_inspect.measures.deciding import feature_table
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.groups import MAX_GROUPS, GroupProfiles
from tfx_inspect.measures.needs import FirstLook, Need
from tfx_inspect.measures.repeats import find_repeats
from tfx_inspect.measures.scan import Scan, ScannedGroups, scan_pass
from tfx_inspect.measures.split import SplitProfile, shapes_of
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.features import check_feature_names, named_features, warn_of_unseen_names
from tfx_inspect.passes.driver import (
    A,
    Runner,
    Summary,
    merge_group,
    run_on_threads,
    run_pass,
)
from tfx_inspect.passes.fetch import Locator
from tfx_inspect.passes.selection import Filter, Selection
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.membership import ADDRESS_GROUPS
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.registry import recognise
from tfx_inspect.sources.csv_files import csv_tables
from tfx_inspect.sources.source import Source
from tfx_inspect.util.collector import no_full_collections

# A report shows this many of each split's sampled records, or fewer where they have many
# features or steps, or there are many splits.
_SHOWN_RECORDS, _SHOWN_VALUES, _FEWEST_SHOWN = 1000, 40_000, 10
_STEPS_A_CELL = 10

FOR_STATISTICS: tuple[Need, ...] = (Extra.ROLES, ClassCounts)
FOR_A_REPORT: tuple[Need, ...] = (*FOR_STATISTICS, Extra.RECORDS, Extra.LINEAGE)


@no_full_collections()
def scan_source(
    source: Source,
    options: Options,
    runner: Runner = run_on_threads,
    filters: Iterable[Filter] = (),
    checks: Sequence[Check] | None = None,
    outputs: Collection[Need] = FOR_A_REPORT,
    exact: bool = False,
    schema_label: str | None = None,
) -> Scan:
    """Measures what the `checks` and the `outputs` need, in the records that pass the `filters`.

    The option `where` is one more filter. The checks are by default all but the ignored.
    An `exact` scan keeps what it takes to find every record, whatever the memory.
    `schema_label` stands in for the option `label`, if the data has that feature.
    """
    validate_codes(options)
    ignored = selectors(options, options.ignore)
    checks = all_checks(options) if checks is None else checks
    checks = [check for check in checks if Selector(check.code) not in ignored]
    needs = frozenset({*outputs, *(need for check in checks for need in check.needs)})
    presample = take_presample(source, options.max_record_bytes)
    is_traced = Extra.LINEAGE in needs and not exact
    lineage, problem = first_lineage(source, presample, options) if is_traced else (None, "")
    options = in_transformed_names(options, presample)
    if options.label is None and schema_label in presample.shapes.names:
        options = replace(options, label=schema_label)
    if presample.complete:
        check_feature_names(options, presample.shapes.names)
    elif not presample.shapes.is_sparse:
        warn_of_unseen_names(options, presample.shapes.names)
    whole = Selection(source, max_record_bytes=options.max_record_bytes)
    roles = recognise(presample, options)
    known = KnownShapes(whole, presample.shapes, presample.complete, SimpleNamespace(roles=roles))
    selection = whole.filtered(*filters_for(options, filters, known))
    codes = frozenset(check.code for check in checks)
    read = partial(_read, selection, options, known, needs, codes, runner, exact)
    label = _label(source, options, presample, roles, exact)
    if lineage and options.label is None:
        label = transformed_label(label, lineage, presample)
    selection, config, summaries = read(presample, roles, label)
    if later := _later_look(config, presample, [each.accumulator for each in summaries.values()]):
        del summaries
        selection, config, summaries = read(*later, is_last=True)
    splits = {name: summary.accumulator for name, summary in summaries.items()}
    logs = {name: summary.logs for name, summary in summaries.items()}
    features = feature_table(splits, config)
    others = {name for split in splits.values() for name in split.other_names}
    names = [*features.names, *sorted(others)]
    if selection.filters and not set(named_features(options)) <= {*names, *known.shapes.names}:
        known.settle()  # The records that have it may all have been left out.
    names = list(dict.fromkeys([*names, *known.shapes.names]))
    check_feature_names(options, names)
    shown = {
        (name, identifier): record
        for name, split in splits.items()
        for identifier, record in _shown_records(split, Locator(name, logs[name]), len(splits))
    }
    for (name, identifier), record in shown.items():
        for accumulator in splits[name].accumulators.values():
            if record.example is not None:
                accumulator.add_sampled(identifier, record.example)
    is_uncut = sum(map(len, logs.values())) == len(source.files)
    scan = Scan(
        selection,
        config,
        splits,
        logs,
        features,
        shown,
        _groups(selection, config, splits, features, runner),
        runner,
        presample.companions,
        names,
        presample.shapes,
        needs,
        presample.batches if presample.complete and is_uncut else None,
        lineage,
        problem,
    )
    find_repeats(scan)
    return _with_suspects_read(scan, checks)


def _with_suspects_read(scan: Scan, checks: Sequence[Check]) -> Scan:
    """Reads all raw records, if the first ones hint at a fault. Only its features are decoded."""
    if not (lineage := scan.lineage) or lineage.first.complete:
        return scan
    of_transform = (check for check in checks if Extra.LINEAGE in check.needs)
    cases = (case for each in of_transform if each.scope(scan).applies for case in each.find(scan))
    if not (names := {name for case in cases for name in case.quotes} & {*lineage.raw.names}):
        return scan
    options = replace(lineage.raw.config.options, features=tuple(sorted(names)), sample_size=0)
    whole = scan_source(lineage.source, options, scan.runner, checks=(), outputs=())
    locators = {split: Locator(split, logs) for split, logs in whole.logs.items()}
    return replace(scan, lineage=replace(lineage, whole=whole.features, locators=locators))


def filters_for(
    options: Options, given: Iterable[Filter], known: KnownShapes
) -> tuple[Filter, ...]:
    """The given filters and the option `where`, redacted if the options say so."""
    filters = [each.redacted() if options.redact else each for each in given]
    if options.where is not None:
        from tfx_inspect.query.where import Where

        filters.append(Where(options.where, (), known, bool(options.redact)))
    return tuple(filters)


def _read(
    selection: Selection,
    options: Options,
    known: KnownShapes,
    needs: frozenset[Need],
    codes: frozenset[str],
    runner: Runner,
    exact: bool,
    presample: Presample,
    roles: dict[str, FeatureRole],
    label: LabelChoice,
    is_last: bool = False,
) -> tuple[Selection, ScanConfig, dict[str, Summary[SplitProfile]]]:
    extras = frozenset(need for need in needs if isinstance(need, Extra))
    config = scan_config(
        options, presample, roles, label, extras, exact, len(selection.source.splits)
    )
    config = replace(config, known_sizes=None) if is_last else config
    look = FirstLook(presample, config, known, codes)
    measures = sorted((need for need in needs if not isinstance(need, Extra)), key=repr)
    starts = {need: made for need in measures if (made := need.planned(look))}
    presample.drop_examples()
    selection = replace(selection, masks=tuple(m for s in starts.values() for m in s().masks))
    start = partial(_for_any_split, partial(SplitProfile, config, starts))
    # Checks need every column even if few are wanted, since duplicates are judged by all.
    read = selection if codes else _for_figures(selection, config)
    return selection, config, run_pass(scan_pass("Inspecting", read, config, start), runner)


def _later_look(
    config: ScanConfig, presample: Presample, splits: list[SplitProfile]
) -> tuple[Presample, dict[str, FeatureRole], LabelChoice] | None:
    """What to read all again with, if a label or a role first appears past the presample."""
    roles, label, first_names = config.roles, config.label_choice, set(presample.shapes.names)
    if extended := with_late_records(presample, [split.late for split in splits], roles):
        presample, roles = extended, recognise(extended, config.options)
    if config.options.label is None:
        named = obvious_label(shapes_of(splits), tokens := _no_labels(roles))
        if label.name in tokens or (named and named not in first_names):
            label = LabelChoice(named, "strong" if named else None)
    is_same = (roles, label) == (config.roles, config.label_choice)
    return None if is_same else (presample, roles, label)


def _for_any_split(make: Callable[[], A], split: str) -> A:
    return make()


def _for_figures(selection: Selection, config: ScanConfig) -> Selection:
    """With only the features that were asked for, unless a role or a filter draws on others."""
    names = config.options.features
    if names is None or selection.filters or config.roles.keys() & set(names):
        return selection
    return replace(selection, columns=tuple(named_features(config.options)))


def _label(
    source: Source,
    options: Options,
    presample: Presample,
    roles: Mapping[str, FeatureRole],
    exact: bool,
) -> LabelChoice:
    """An `exact` scan picks records to act on, and so makes no weak guess."""
    if options.label is not None:
        return LabelChoice(options.label)
    header = max(([*table.kinds] for table in csv_tables(source)), key=len, default=[])
    guess = guess_label(presample, _no_labels(roles), header)
    return guess.without_weak_guess() if exact else guess


def _no_labels(roles: Mapping[str, FeatureRole]) -> set[str]:
    return {name for name, role in roles.items() if not role.can_be_label}


def _groups(
    selection: Selection,
    config: ScanConfig,
    splits: Mapping[str, SplitProfile],
    features: FeatureTable,
    runner: Runner,
) -> ScannedGroups | None:
    """The groups, with all splits together. Past MAX_GROUPS values, it reads the data again."""
    if (by := config.options.by) is None:
        return None
    parts = [split.groups for split in splits.values() if split.groups]
    if kept := commonest((part.counter for part in parts), MAX_GROUPS):
        start = partial(_for_any_split, partial(GroupProfiles, config, by, kept))
        again = scan_pass("Grouping", selection, config, start)
        parts = [summary.accumulator for summary in run_pass(again, runner).values()]
    whole = merge_group(Summary(part, []) for part in parts).accumulator
    names = group_names(whole.counter.counts, by)
    if by not in ADDRESS_GROUPS and config.options.hides(by):
        commonest_first = sorted(names, key=lambda group: -whole.counter.counts[group])
        names = {group: f"group {at}" for at, group in enumerate(commonest_first, 1)}
    profiles = {name: whole.profiles[g] for g, name in names.items() if g in whole.profiles}
    roles = dict(zip(features.keys, features.roles, strict=True))
    return ScannedGroups(
        by,
        {name: whole.counter.counts[group] for group, name in names.items()},
        feature_table(profiles, config, roles),
        pooled=bool(kept),
    )


def _shown_records(
    split: SplitProfile, locator: Locator, splits: int
) -> Iterator[tuple[int, StoredRecord]]:
    lists = (split.features[key].steps for key in split.features if key[1])
    steps = sum(each.mean * each.count for each in lists if each)
    cells = len(split.features) + steps / max(split.records, 1) / _STEPS_A_CELL
    limit = min(_SHOWN_RECORDS, int(_SHOWN_VALUES / max(cells, 1) / max(1, splits / 2)))
    for item in sorted(split.sample.items[: max(_FEWEST_SHOWN, limit)], key=lambda item: item.id):
        yield item.id, item.stored(locator)
