"""Checks that the other splits resemble training."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.distance import category_distance, numeric_distance
from tfx_inspect.checks.label import label_classes
from tfx_inspect.checks.observation import Observation
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits, shown
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.sources.source import training_split
from tfx_inspect.util.printing import counted, number_text, share_text

_COMPARED_CATEGORIES = 30
# Categories that training lacks are news only if those that it has look like the whole set.
_MAX_CATEGORIES = 1000
_MIN_EACH = 5


def drift_observations(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    training = training_split(feature.splits)
    if (
        training is None
        or feature.named_like_an_id
        or feature.name in feature.scan.plan.recipe.text
    ):
        return
    if feature.name in feature.scan.plan.recipe.options.key_features:
        return
    train = feature.splits[training]
    for name, other in feature.splits.items():
        if (
            name != training
            and other.kind == train.kind
            and other.value_count
            and train.value_count
        ):
            splits = quoted_list([training]), quoted_list([name])
            shift = list(_shift(feature, name, train, other, splits))
            yield from list(_new_categories(feature, name, train, other, splits)) or shift


def _shift(
    feature: FeatureAcrossSplits,
    split: str,
    train: FeatureProfile,
    other: FeatureProfile,
    names: tuple[str, str],
) -> Iterator[Observation]:
    sizes = train.present.count, other.present.count
    if (before := train.main_numbers) and (after := other.main_numbers):
        if not before.count or not after.count:
            return
        sizes = min(sizes[0], before.count), min(sizes[1], after.count)
        distance = numeric_distance(before.points(), after.points(), sizes)
        if not distance.is_drift:
            return
        change = (
            f"has mean {number_text(after.mean)} and deviation {number_text(after.deviation)} in "
            f"{names[1]}, against {number_text(before.mean)} and {number_text(before.deviation)}"
        )
        far = after.highest if after.mean > before.mean else after.lowest
        ids = far.records.ids if far else []
    elif train.strings and other.strings:
        shares = _shares(train.strings.values, other.strings.values)
        distance = category_distance(*shares, sizes)
        if not distance.is_drift:
            return
        value = max(shares[0], key=lambda value: shares[1][value] - shares[0][value])
        if shares[1][value] <= shares[0][value]:
            value = max(shares[0], key=lambda value: shares[0][value] - shares[1][value])
        change = (
            f"is {quoted_list([value])} in {share_text(shares[1][value], 1)} of {names[1]}, "
            f"against {share_text(shares[0][value], 1)}"
        )
        top = other.strings.values.top(_COMPARED_CATEGORIES)
        ids = [row.first_id for row in top if _text(row.value) == value]
    else:
        return
    detail = f"{feature.quoted} {change} in {names[0]} (distance {distance.value:.2f})."
    severity: Severity = "info" if feature.named_like_a_time else "warning"
    advice = (
        f"Unless the data is split by time or source on purpose, metrics on {names[1]} will "
        "mislead. Shuffle before splitting, and prepare all splits the same way."
    )
    cases = {split: RecordHits(other.present.count, ids)}
    yield from feature.observe("split-drift", severity, cases, detail, advice)


def _shares(one: ValueCounter, other: ValueCounter) -> tuple[dict[str, float], dict[str, float]]:
    """Each counter's shares of the values that are common in either."""
    # Values that occur once are left to the remainder, or identifiers would all seem to differ.
    top = [row for counter in (one, other) for row in counter.top(_COMPARED_CATEGORIES)]
    values = sorted({row.value for row in top if row.times >= _MIN_EACH})
    first, second = (
        {_text(v): n / c.total for v, n in zip(values, c.counts_of(values), strict=True)}
        for c in (one, other)
    )
    return first, second


def _text(value: bytes) -> str:
    return value.decode(errors="backslashreplace")


def _new_categories(
    feature: FeatureAcrossSplits,
    split: str,
    train: FeatureProfile,
    other: FeatureProfile,
    names: tuple[str, str],
) -> Iterator[Observation]:
    counter = train.strings.values if train.main_strings and train.strings else train.classes
    if counter is None or not counter.exact or counter.distinct > _MAX_CATEGORIES:
        return
    if feature.is_media or (train.strings and (train.strings.not_utf8 or train.strings.binary)):
        return
    if train.main_strings and other.strings:
        count, rows = other.strings.values.lacking_from(counter)
        new = {shown(row.value): RecordHits(row.times, [row.first_id]) for row in rows}
    else:
        known, classes = label_classes(train), label_classes(other)
        if known is None or classes is None:
            return
        new = {name: hits for name, hits in classes.items() if name not in known}
        count = combined(new.values()).count
    # By Good and Turing, new values are as likely as those that training saw only once.
    rare = int((counter.counts < _MIN_EACH).sum())
    expected = int((counter.counts == 1).sum()) / counter.total * other.value_count
    if not count or rare > counter.distinct / 2 or (rare and count < 3 * expected + 10):
        return
    detail = (
        f"{feature.quoted} has {counted(count, 'value')} in {names[1]} that {names[0]} never has: "
        f"{', '.join(list(new)[:5])}."
    )
    advice = (
        f"The model will not know them when it meets {names[1]}. Check their spelling and the "
        "split, and give the vocabulary an out-of-vocabulary bucket."
    )
    cases = {split: RecordHits(count, combined(new.values()).ids)}
    yield from feature.observe("split-drift", "warning", cases, detail, advice)
