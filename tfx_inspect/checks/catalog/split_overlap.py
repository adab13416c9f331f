"""Records that are in training and in another split.

Why it hurts: The model is tested on what it has seen, so its metrics look better than they are.

Example: Rows were doubled before they were split, and 80 of the 1,000 in `eval` are in `train` too.

Remedy: Drop copies from the other split, which loses nothing. For a key feature, split again by it.
The count is that of the records outside training. With no split named for training, the largest
counts as it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.accumulators.hashes import EVERYTHING, Identity
from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope
from tfx_inspect.checks.common.copies import (
    BY_CHANCE,
    HARMLESS_SHARE,
    REPETITIVE_SHARE,
    RUINED_SHARE,
    TOO_FEW,
    Copies,
    going_by,
    with_all_content,
)
from tfx_inspect.checks.common.distinct_records import DistinctRecords
from tfx_inspect.checks.common.equal_by_chance import overlap_is_chance, ties_are_chance
from tfx_inspect.checks.common.scopes import combined_scope, with_splits
from tfx_inspect.checks.fixes import resplit
from tfx_inspect.measures.scan import Scan

_ADVICE = "Metrics on {split} will look better than they are. "
COPIES = Problem(
    "copies",
    "warning",
    "Records of another split are also in training. Under 0.1% of the split is a note.",
    "In {split}, {count} of the {size} records {count:is|are} also in {training}{going_by}.",
    _ADVICE + "Remove those records from one of the splits.",
)
SHARED_VALUE = Problem(
    "shared-value",
    "warning",
    "Records of another split share a key feature, an image, or a text of 20 bytes or more with a "
    "training record.",
    "In {split}, {count} of the {size} records {count:has|have} the same {feature} as a "
    "record in {training}.",
    _ADVICE + "Split by {feature}, as ExampleGen's partition_feature_name does.",
    fix="split again by the key",
)
CHANCE = replace(
    COPIES,
    name="by-chance",
    severity="info",
    when="Chance explains the equal records: the features are coarse, or only common rows recur.",
    advice=BY_CHANCE,
    remedy="keep",
)


def find(scan: Scan) -> Iterator[Case]:
    for name in scan.splits:
        if name != scan.main_split:
            yield from _overlap(scan, name)


def _overlap(scan: Scan, name: str) -> Iterator[Case]:
    copies = scan.measured(Copies)
    train, split = copies[scan.main_split], copies[name]
    identity, whole = _fullest(scan, name, train, split)
    explained = whole.count
    if whole:
        is_chance = identity == EVERYTHING and overlap_is_chance(scan, name, explained)
        explained = 0 if is_chance else explained
        yield _case(scan, name, CHANCE if is_chance else COPIES, identity, whole)
    for identity in train.identities.features:
        matches = split.by[identity].shared
        is_key = identity.names[0] in scan.config.options.key_features
        if is_key and matches:
            yield _case(scan, name, SHARED_VALUE, identity, matches)
        elif matches.count > explained and not _is_template(train, identity):
            explained = matches.count
            yield _case(scan, name, SHARED_VALUE, identity, matches)


def _fullest(scan: Scan, name: str, train: Copies, split: Copies) -> tuple[Identity, RecordHits]:
    """By the user's identity; or without row ids, if that shows more than chance; or else whole."""
    identity, profile = train.identities.records, scan.splits[scan.main_split]
    if identity and scan.config.options.identity:
        return identity, split.by[identity].shared
    whole = split.by[EVERYTHING].shared
    if identity:
        found = split.by[identity].shared
        more, pairs = found.count - whole.count, profile.records * scan.splits[name].records
        if more > 0 and not ties_are_chance(scan, scan.main_split, identity, pairs, more):
            return identity, found
    return EVERYTHING, whole


def _is_template(train: Copies, identity: Identity) -> bool:
    """Whether the feature's values recur in training by nature, and not as copies of records."""
    copies = train.by[train.identities.records or EVERYTHING].copies.count
    repeats, values = train.by[identity].copies.count, train.by[identity].total
    return repeats - copies > REPETITIVE_SHARE * max(values - copies, 0)


def _case(scan: Scan, name: str, problem: Problem, identity: Identity, found: RecordHits) -> Case:
    copies, training, size = scan.measured(Copies), scan.main_split, scan.splits[name].records
    own, theirs = copies[name].by[identity], copies[training].by[identity]
    feature = identity.names[0] if problem == SHARED_VALUE else None
    is_few = problem != CHANCE and found.count < HARMLESS_SHARE * size
    return Case(
        replace(problem, severity="info", advice=TOO_FEW) if is_few else problem,
        feature,
        {name: found},
        figures={"size": size, "going_by": going_by(identity)},
        lister=lambda _, gone: own.all_shared(theirs, gone.get(training)),
        pairs=tuple(((training, twin), (name, id_)) for id_, twin in own.twins.items()),
        urgent=problem != CHANCE and found.count >= RUINED_SHARE * size,
        fix=resplit(scan) if feature in scan.config.options.key_features else None,
    )


def scope(scan: Scan) -> Scope:
    return combined_scope(with_splits(scan), with_all_content(scan))


_PROBLEMS, _NEEDS = (COPIES, SHARED_VALUE, CHANCE), (Copies, DistinctRecords)
CHECK = Check(
    "split-overlap", __doc__, _PROBLEMS, find, _NEEDS, scope, per_split=True, about_copies=True
)
