"""Checks for records that repeat, within a split or between splits."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Grouping, Observation
from tfx_inspect.checks.coincidence import duplicates_are_chance, overlap_is_chance
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.fingerprints import Matches
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.printing import counted, share_text

# A text or image that repeats this much within training is a template, and not an identity.
_REPETITIVE = 0.3
_BY_CHANCE = "The features are few and coarse, so rows are bound to coincide. No action is needed."


def _overlaps(scan: Scan) -> Iterator[Observation]:
    training = training_split(scan.splits)
    if training is None and len(scan.splits) > 1:
        training = max(scan.splits, key=lambda name: scan.splits[name].records)
    for name in scan.splits:
        if training is not None and name != training:
            yield from _overlap(scan, training, name)


def _duplicates(scan: Scan) -> Iterator[Observation]:
    found = {name: split.fingerprints.duplicates() for name, split in scan.splits.items()}
    by_chance = {
        name: duplicates_are_chance(scan.splits[name], matches.hits.count)
        for name, matches in found.items()
        if matches.hits
    }
    count = sum(matches.hits.count for matches in found.values())
    records = sum(split.records for split in scan.splits.values())
    about = "About " if any(matches.approximate for matches in found.values()) else ""
    verb = "is a copy of another" if count == 1 else "are copies of others"
    detail = f"{about}{counted(count, 'record')} ({share_text(count, records)}) {verb}."
    severity: Severity = "warning"
    advice = (
        "Copies weigh more in training and in metrics. Data may have been appended twice, or "
        "multiplied by a join; unless the repeats are real, remove them."
    )
    if all(by_chance.values()):
        severity, advice = "info", _BY_CHANCE
    for name in by_chance:
        hits, approximate = found[name]
        yield Observation(name, None, hits, detail, advice, severity, approximate)


def _overlap(scan: Scan, training: str, name: str) -> Iterator[Observation]:
    train, split = scan.splits[training], scan.splits[name]
    here, there = quoted_list([name]), quoted_list([training])

    def observation(feature: str | None, matches: Matches, coarse: bool, fix: str) -> Observation:
        count = matches.hits.count
        how_many = (
            f"{'about ' if matches.approximate else ''}{count:,} of the {split.records:,} records"
        )
        what = "also" if feature is None else f"the same {quoted_list([feature])} as a record"
        verb = ("is", "are")[count > 1] if feature is None else ("has", "have")[count > 1]
        detail = f"In {here}, {how_many} {verb} {what} in {there}."
        advice = (
            _BY_CHANCE if coarse else f"Metrics on {here} will look better than they are. {fix}"
        )
        severity: Severity = "info" if coarse else "warning"
        return Observation(
            name, feature, matches.hits, detail, advice, severity, matches.approximate
        )

    whole = split.fingerprints.also_in(train.fingerprints)
    explained = 0
    if whole.hits:
        coarse = overlap_is_chance(train, split, whole.hits.count)
        explained = 0 if coarse else whole.hits.count
        yield observation(None, whole, coarse, "Remove those records from one of the splits.")
    for feature, fingerprints in split.compared.items():
        matches = fingerprints.also_in(train.compared[feature])
        is_key = feature in scan.config.options.key_features
        if matches.hits.count <= (0 if is_key else explained):
            continue
        repeats = 0 if is_key else train.compared[feature].duplicates().hits.count
        if repeats <= _REPETITIVE * train.compared[feature].total:
            explained = explained if is_key else matches.hits.count
            fix = f"Split by {quoted_list([feature])}, as ExampleGen's partition_feature_name does."
            yield observation(feature, matches, False, fix)


CHECKS = (
    Check("split-overlap", 190, "warning", _overlaps, Grouping(per_split=True)),
    Check("duplicates", 200, "warning", _duplicates, Grouping(paired_records=True)),
)
