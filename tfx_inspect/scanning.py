"""Runs a scan: recognises the features, reads every record, and settles each feature's role."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from tfx_inspect.engine.fetch import Locator
from tfx_inspect.engine.passes import Pass, Runner, Summary, run_on_threads, run_pass
from tfx_inspect.engine.selection import Selection
from tfx_inspect.errors import unknown_name
from tfx_inspect.formats.reader import CHUNK_BYTES
from tfx_inspect.kinds.image.layout import features_named_in
from tfx_inspect.kinds.plain import role_of
from tfx_inspect.kinds.registry import recognise
from tfx_inspect.options.declarations import Options
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.config import ScanConfig, scan_config
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.label import obvious_label
from tfx_inspect.profile.late import with_late_records
from tfx_inspect.profile.presample import take_presample
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shapes import feature_order
from tfx_inspect.profile.split import SplitProfile, shapes_of
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source
from tfx_inspect.util.threads import MAX_WORKERS

# A report shows this many of each split's sampled records, or fewer if they have many features.
_SHOWN_RECORDS, _SHOWN_VALUES, _FEWEST_SHOWN = 1000, 100_000, 10

# Summaries hold their faults, so they list fewer than `verify` does.
_LISTED_FAULTS = 100


def scan_source(source: Source, options: Options, runner: Runner = run_on_threads) -> Scan:
    config, summaries = _read(source, options, runner)
    splits = {name: summary.accumulator for name, summary in summaries.items()}
    logs = {name: summary.logs for name, summary in summaries.items()}
    features = _features(splits, config)
    others = {name for split in splits.values() for name in split.other_names}
    _check_names(options, [*(feature.name for feature in features), *sorted(others)])
    shown = {
        (name, identifier): record
        for name, split in splits.items()
        for identifier, record in _shown_records(split, Locator(name, logs[name]))
    }
    for (name, identifier), record in shown.items():
        for accumulator in splits[name].accumulators.values():
            if record.example is not None:
                accumulator.add_sampled(identifier, record.example)
    return Scan(source, config, splits, logs, features, shown)


def inspection_pass(source: Source, config: ScanConfig) -> Pass[SplitProfile]:
    """It reads every column even if few are wanted, since duplicates are judged by all."""
    return Pass(
        "Inspecting",
        Selection(source, max_record_bytes=config.options.max_record_bytes),
        partial(_empty_profile, config),
        _LISTED_FAULTS,
        chunk_bytes=3 * CHUNK_BYTES if config.wide else CHUNK_BYTES,
        max_workers=1 if config.wide else MAX_WORKERS,  # More would fight for the GIL.
    )


def _empty_profile(config: ScanConfig, split: str) -> SplitProfile:
    return SplitProfile(config)


def _read(
    source: Source, options: Options, runner: Runner
) -> tuple[ScanConfig, dict[str, Summary[SplitProfile]]]:
    """Reads all again if a label, or a feature of some kind, first appears past the presample."""
    presample = take_presample(source, options.max_record_bytes)
    if presample.complete:
        _check_names(options, presample.shapes.names)
    config = scan_config(options, presample, recognise(presample, options), len(source.splits))
    summaries = run_pass(inspection_pass(source, config), runner)
    splits = [summary.accumulator for summary in summaries.values()]
    kinds = config.kinds
    if extended := with_late_records(presample, [split.late for split in splits], kinds):
        presample, kinds = extended, recognise(extended, options)
    label = obvious_label(shapes_of(splits)) if options.label is None else options.label
    if (kinds, label) == (config.kinds, config.label):
        return config, summaries
    del summaries, splits
    config = scan_config(options, presample, kinds, len(source.splits))
    config = replace(config, label=label, known_sizes=None)
    return config, run_pass(inspection_pass(source, config), runner)


def _check_names(options: Options, names: list[str]) -> None:
    """Raises an error if an option names a feature that the data lacks."""
    label = [] if options.label is None else [options.label]
    known = set(names)
    in_images = features_named_in(options.images)
    for name in (*label, *options.key_features, *in_images, *(options.features or ())):
        if known and name not in known:
            raise unknown_name("feature", name, names)


def _features(splits: Mapping[str, SplitProfile], config: ScanConfig) -> list[FeatureAcrossSplits]:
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
        role = role_of(profiles.values(), config.kinds.get(name))
        gathered = {split: each.accumulators.get(name) for split, each in splits.items()}
        features.append(
            FeatureAcrossSplits(name, sequence, role, profiles, gathered, records, config)
        )
    return features


def _shown_records(split: SplitProfile, locator: Locator) -> Iterator[tuple[int, StoredRecord]]:
    limit = min(_SHOWN_RECORDS, _SHOWN_VALUES // max(len(split.features), 1))
    for item in sorted(split.sample.items[: max(_FEWEST_SHOWN, limit)], key=lambda item: item.id):
        yield item.id, item.stored(locator)
