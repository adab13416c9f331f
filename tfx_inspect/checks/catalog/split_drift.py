"""A split unlike training.

Why it hurts: Metrics on it say little about the model, unless the data is split that way on
purpose.

Example: `test` was prepared by another script, which scaled `age` to between 0 and 1.

Remedy: Shuffle before splitting, and prepare all splits the same way. The count is that of the
split's records, or of the values that are new.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits, combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.comparison import share_has_moved
from tfx_inspect.checks.common.distributions import MIN_COUNT, distribution_of
from tfx_inspect.checks.common.drift import drift_from, drift_problems, may_have_drifted
from tfx_inspect.checks.common.scopes import combined_scope, with_splits
from tfx_inspect.checks.common.tabulation import packed_lists
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.classes import ClassCounts, ClassValue
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.statistics.feature import FeatureProfile

# Categories that training lacks are news only if those that it has look like the whole set.
_MAX_CATEGORIES = 1000

_ADVICE = (
    "Unless the data is split by time or source on purpose, metrics on {split} will mislead. "
    "Shuffle before splitting, and prepare all splits the same way."
)
DRIFT = drift_problems("{training}", _ADVICE)
CLASS_SHARE = Problem(
    "class-share",
    "warning",
    "A class of the label has another share.",
    "{feature} is {value} in {after:%} of {split}, against {before:%} in {training}.",
    _ADVICE,
    "none",
)
NEW_VALUES = Problem(
    "new-values",
    "warning",
    "A split has categories that training lacks. A single one outside the label is a note.",
    "{feature} has {count:#value} in {split} that {training} never has: {new}.",
    "The model will not know them when it meets {split}. Check their spelling and the split, and "
    "give the vocabulary an out-of-vocabulary bucket.",
    "none",
)

_Classes = dict[ClassValue, RecordHits]


def find(scan: Scan) -> Iterator[Case]:
    table = scan.features
    if scan.main_split in table.splits:
        picked = may_have_drifted(table, table.splits.index(scan.main_split))
        for at in np.flatnonzero(picked.any(axis=1)).tolist():
            yield from _of_feature(scan, table[at], compress(table.splits, picked[at]))


def _of_feature(scan: Scan, feature: ScannedFeature, splits: Iterable[str]) -> Iterator[Case]:
    train, known = feature.splits[scan.main_split], _classes(scan, feature, scan.main_split)
    before = distribution_of(feature, scan.main_split)
    for name in splits:
        other = feature.splits[name]
        # Other checks report a split with another kind, or with no value at all.
        if other.kind != train.kind or not other.value_count or not train.value_count:
            continue
        if set(classes := _classes(scan, feature, name)) == {-1}:  # It has no labels.
            continue
        found = (
            _new_values(feature, train, name, known, classes)
            or _class_share(feature, train, name, known, classes)
            or drift_from(before, feature, name, DRIFT)
        )
        yield from filter(None, [found])


def _classes(scan: Scan, feature: ScannedFeature, split: str) -> _Classes:
    """The label's classes in a split. Any other feature has none."""
    is_text = feature.splits[split].kind == "bytes"
    found = scan.measured(ClassCounts)[split].classes(is_text) if feature.is_label else None
    return found if found and len(found) <= _MAX_CATEGORIES else {}


def _class_share(
    feature: ScannedFeature, train: FeatureProfile, split: str, before: _Classes, after: _Classes
) -> Case | None:
    """The label is held to more than other features, since every metric moves with its shares."""
    is_hot = feature.is_one_hot or feature.is_multi_hot
    if not before or not after or (feature.is_list and not is_hot):
        return None
    sizes = combined(before.values()).count, combined(after.values()).count
    if feature.is_multi_hot:
        sizes = train.present.count, feature.splits[split].present.count
    counts = {
        each: (hits.count, after[each].count) for each, hits in before.items() if each in after
    }
    shares = {
        each: (pair[0] / sizes[0], pair[1] / sizes[1])
        for each, pair in counts.items()
        if share_has_moved(pair, sizes, len(before))
    }
    if not shares:
        return None
    moved = max(shares, key=lambda each: max(shares[each]) / min(shares[each]))
    hits = {split: RecordHits(feature.splits[split].present.count, after[moved].ids)}
    figures = dict(zip(("before", "after"), shares[moved], strict=True))
    return Case(CLASS_SHARE, feature.name, hits, None, figures, {"value": feature.named(moved)})


def _new_values(
    feature: ScannedFeature, train: FeatureProfile, split: str, known: _Classes, own: _Classes
) -> Case | None:
    other, strings = feature.splits[split], train.main_strings
    if feature.is_id or feature.role.is_media:
        return None
    if strings and other.strings:
        is_closed = strings.values.exact and strings.values.distinct <= _MAX_CATEGORIES
        if not feature.role.is_categorical or not is_closed or strings.not_utf8 or strings.binary:
            return None
        count, rows = other.strings.values.lacking_from(strings.values)
        new: _Classes = {row.value: RecordHits(row.times, [row.first_id]) for row in rows}
        counts = strings.values.counts
    else:
        new = {value: hits for value, hits in own.items() if known and value not in known}
        count, counts = combined(new.values()).count, np.array([h.count for h in known.values()])
    # By Good and Turing, new values are as likely as those that training saw only once.
    rare = int((counts < MIN_COUNT).sum())
    expected = int((counts == 1).sum()) / max(counts.sum(), 1) * other.value_count
    if not count or rare > len(counts) / 2 or (rare and count < 3 * expected + 10):
        return None
    return Case(
        NEW_VALUES,
        feature.name,
        {split: RecordHits(count, combined(new.values()).ids)},
        values={"new": ", ".join(map(feature.named, list(new)[:MAX_HIT_IDS]))},
        # A lone value may be a rare one that happened to land there.
        severity=None if count > 1 or feature.is_label else "info",
    )


def scope(scan: Scan) -> Scope:
    if not (found := combined_scope(with_features(scan), with_splits(scan))).applies:
        return found
    if not scan.training:
        return skipped("No split is named as training, so drift was not checked.", notable=True)
    if not (packed := packed_lists(scan.first_shapes, scan.config)):
        return Scope()
    # That matters where such lists hold most of the inputs.
    is_most = sum(packed.values()) > len(scan.features) and not scan.config.encoded
    reason = f"Drift in {quoted_list(packed, 3)} was judged by all values together."
    return Scope(True, reason, notable=is_most)


CHECK = Check(
    "split-drift",
    __doc__,
    (*DRIFT, CLASS_SHARE, NEW_VALUES),
    find,
    (ClassCounts, Extra.ROLES),
    scope,
    per_split=True,
    adds_counts=False,
)
