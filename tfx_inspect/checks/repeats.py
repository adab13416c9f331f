"""Checks for records that repeat, within a split or between splits."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tfx_inspect.checks.base import HARMLESS_SHARE, Check, Grouping, Observation
from tfx_inspect.checks.coincidence import duplicates_are_chance, overlap_is_chance, ties_are_chance
from tfx_inspect.checks.scope import Scope, always, combined_scope, with_splits
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.hashes import EVERYTHING, Identity
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.split import SplitProfile
from tfx_inspect.sketches.fingerprints import Matches
from tfx_inspect.util.printing import counted, share_text

# A text or image that repeats this much within training is a template, and not an identity.
_REPETITIVE = 0.3
# With this share of a split in training its metrics mean nothing, and no warning matters more.
RUINED_SHARE, _FIRST = 0.5, 0
TOO_FEW = "So few will not move a metric."
_BY_CHANCE = "The features are few and coarse, so rows are bound to coincide. No action is needed."


def _duplicates(scan: Scan) -> Iterator[Observation]:
    identity, found = _fullest_duplicates(scan)
    count = sum(matches.hits.count for matches in found.values())
    records = scan.records
    about = "About " if any(matches.approximate for matches in found.values()) else ""
    verb = "is a copy of another" if count == 1 else "are copies of others"
    detail = (
        f"{about}{counted(count, 'record')} ({share_text(count, records)}) {verb}"
        f"{_going_by(identity)}."
    )
    severity: Severity = "warning"
    advice = (
        "Copies weigh more in training and in metrics. Data may have been appended twice, or "
        "multiplied by a join; unless the repeats are real, remove them."
    )
    if identity == EVERYTHING and all(
        duplicates_are_chance(scan.splits[name], each.hits.count) for name, each in found.items()
    ):
        severity, advice = "info", _BY_CHANCE
    elif all(
        m.hits.count < HARMLESS_SHARE * scan.splits[name].records for name, m in found.items()
    ):
        severity, advice = "info", TOO_FEW
    for name, (hits, approximate) in found.items():
        yield Observation(
            name,
            None,
            hits,
            detail,
            advice,
            severity,
            approximate,
            all_ids=scan.splits[name].copies.fingerprints[identity].all_duplicates,
            harmless=advice == _BY_CHANCE,
        )


def _fullest_duplicates(scan: Scan) -> tuple[Identity, dict[str, Matches]]:
    """By the user's identity; or without row ids, if that shows more than chance; or else whole."""

    def by(identity: Identity) -> dict[str, Matches]:
        found = {n: s.copies.fingerprints[identity].duplicates() for n, s in scan.splits.items()}
        return {name: matches for name, matches in found.items() if matches.hits}

    identity = scan.config.identities.records
    if identity and scan.config.options.identity:
        return identity, by(identity)
    whole = by(EVERYTHING)
    if identity:
        found = by(identity)
        for name, matches in found.items():
            split = scan.splits[name]
            more = matches.hits.count - (whole[name].hits.count if name in whole else 0)
            if more > 0 and not ties_are_chance(split, identity, split.records**2 / 2, more):
                return identity, found
    return EVERYTHING, whole


def _going_by(identity: Identity) -> str:
    names = quoted_list(identity.names, 4)
    return f", {'but for' if identity.inverted else 'going by'} {names}" if names else ""


def _overlaps(scan: Scan) -> Iterator[Observation]:
    for name in scan.splits:
        if name != scan.main_split:
            yield from _overlap(scan, scan.main_split, name)


def _overlap(scan: Scan, training: str, name: str) -> Iterator[Observation]:
    train, split = scan.splits[training], scan.splits[name]
    here, there = quoted_list([name]), quoted_list([training])

    def observation(
        feature: str | None, by: Identity, matches: Matches, what: str, fix: str | None
    ) -> Observation:
        count, about = matches.hits.count, "about " if matches.approximate else ""
        verb = ("is", "are")[count > 1] if feature is None else ("has", "have")[count > 1]
        severity: Severity = "warning"
        advice = f"Metrics on {here} will look better than they are. {fix}"
        if not fix or count < HARMLESS_SHARE * split.records:
            severity, advice = "info", TOO_FEW if fix else _BY_CHANCE
        twins = split.copies.fingerprints[by].twins(matches.hits.ids, train.copies.fingerprints[by])
        return Observation(
            name,
            feature,
            matches.hits,
            f"In {here}, {about}{count:,} of the {split.records:,} records {verb} {what}.",
            advice,
            severity,
            matches.approximate,
            all_ids=partial(
                split.copies.fingerprints[by].all_also_in, train.copies.fingerprints[by]
            ),
            harmless=not fix,
            twins=tuple(((training, twin), (name, own)) for own, twin in twins.items()),
            rank=_FIRST if fix and count >= RUINED_SHARE * split.records else None,
        )

    identity, whole = _fullest_overlap(scan, train, split)
    explained = 0
    if whole.hits:
        coarse = identity == EVERYTHING and overlap_is_chance(train, split, whole.hits.count)
        explained = 0 if coarse else whole.hits.count
        fix = None if coarse else "Remove those records from one of the splits."
        yield observation(None, identity, whole, f"also in {there}{_going_by(identity)}", fix)
    for identity in scan.config.identities.features:
        (feature,), known = identity.names, train.copies.fingerprints[identity]
        matches = _shared(train, split, identity)
        is_key = feature in scan.config.options.key_features
        if matches.hits.count <= (0 if is_key else explained):
            continue
        if is_key or known.duplicates().hits.count <= _REPETITIVE * known.total:
            explained = explained if is_key else matches.hits.count
            quoted = quoted_list([feature])
            fix = f"Split by {quoted}, as ExampleGen's partition_feature_name does."
            what = f"the same {quoted} as a record in {there}"
            yield observation(feature, identity, matches, what, fix)


def _fullest_overlap(
    scan: Scan, train: SplitProfile, split: SplitProfile
) -> tuple[Identity, Matches]:
    """As `_fullest_duplicates`."""
    identity = scan.config.identities.records
    if identity and scan.config.options.identity:
        return identity, _shared(train, split, identity)
    whole = _shared(train, split, EVERYTHING)
    if identity:
        found = _shared(train, split, identity)
        more = found.hits.count - whole.hits.count
        if more > 0 and not ties_are_chance(train, identity, train.records * split.records, more):
            return identity, found
    return EVERYTHING, whole


def _shared(train: SplitProfile, split: SplitProfile, identity: Identity) -> Matches:
    return split.copies.fingerprints[identity].also_in(train.copies.fingerprints[identity])


def with_all_content(scan: Scan) -> Scope:
    """Names the images and texts that were not compared one by one."""
    config = scan.config
    passed = [
        n for n, k in config.kinds.items() if k.identity_bytes and not config.options.identity
    ]
    passed += [name for name, layout in config.options.images.items() if layout is None]
    passed = [name for name in passed if name not in config.identities.content]
    reason = f"Copies were not looked for in {quoted_list(passed, 3)} alone."
    return Scope(True, reason, notable=True) if passed else Scope()


CHECKS = (
    Check(
        "split-overlap",
        190,
        "warning",
        "Records that are in training and in another split",
        _overlaps,
        Grouping(per_split=True),
        lambda scan: combined_scope(with_splits(scan), with_all_content(scan)),
    ),
    Check(
        "duplicates",
        200,
        "warning",
        "Copies of a record",
        _duplicates,
        Grouping(paired_records=True),
        always,
    ),
)
