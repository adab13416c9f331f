"""Checks that a split resembles training, or an earlier run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tfx_inspect.checks.base import Check, Grouping, Observation, each_feature, observe
from tfx_inspect.checks.comparison import Shift, share_has_moved, shifts
from tfx_inspect.checks.distributions import (
    COMMON_VALUES,
    MIN_COUNT,
    Distribution,
    Numbers,
    distribution_of,
    number_categories,
)
from tfx_inspect.checks.scope import Scope, combined_scope, skipped, with_training_split
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.classes import label_classes
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.names import named_like_a_time
from tfx_inspect.util.printing import counted, number_text, quoted_value, share_text

# Categories that training lacks are news only if those that it has look like the whole set.
_MAX_CATEGORIES = 1000


class Drift(NamedTuple):
    """A shift in words that follow the feature's name, and records that show it."""

    text: str
    hits: RecordHits
    severity: Severity | None = None
    cause: str = "values"  # What has changed. Only like changes are grouped.


def drift_from(
    before: Distribution, feature: FeatureAcrossSplits, split: str, here: str | None, there: str
) -> Drift | None:
    """How a split differs from another distribution, in the first measure that has drifted.

    `here` names the split in the text, if it should be named, and `there` the other side.
    """
    profile, after = feature.splits[split], distribution_of(feature, split)
    if before.categories and (numbers := profile.main_numbers) and numbers.count:
        after = replace(after, categories=number_categories(numbers.points()))
    shift = next((each for each in shifts(before, after, feature.is_id) if each.is_drift), None)
    if shift is None:
        return None
    if shift.measure == "missing":
        return _gaps(profile, before, after, here, there)
    if shift.measure == "NaN":
        text = f"is NaN in {_against(shift.after, shift.before, here or 'its values')} in {there}"
        more = profile.main_numbers if shift.after > shift.before else None
        return Drift(text, more.non_finite if more else profile.present, cause="NaN")
    if isinstance(shift.before, Numbers):
        text, ids = _moved_numbers(profile, shift, here)
    else:
        text, ids = _moved_categories(profile, shift, here)
    return Drift(
        f"{text} in {there} (distance {shift.distance:.2f})",
        RecordHits(profile.present.count, ids),
        "info" if named_like_a_time(feature.name) else None,
    )


def _against(share: float, other: float, whole: str) -> str:
    return f"{share_text(share, 1)} of {whole}, against {share_text(other, 1)}"


def _gaps(
    profile: FeatureProfile, before: Distribution, after: Distribution, here: str | None, there: str
) -> Drift:
    """CsvExampleGen writes an empty cell as an empty list, so that is told apart from absence."""
    absent = [side.absent / side.records for side in (before, after)]
    empty = [(side.empty or 0) / side.records for side in (before, after)]
    whole = here or "the records"
    if before.empty is not None and abs(empty[1] - empty[0]) > abs(absent[1] - absent[0]):
        text = f"is empty in {_against(empty[1], empty[0], whole)}"
        hits = RecordHits(profile.empty_records, profile.empty.ids) if empty[1] > empty[0] else None
    else:
        text = f"is in {_against(1 - absent[1], 1 - absent[0], whole)}"
        hits = profile.lacking if absent[1] > absent[0] else None
    return Drift(f"{text} in {there}", hits or RecordHits(profile.present.count), cause="gaps")


def _moved_numbers(
    profile: FeatureProfile, shift: Shift, here: str | None
) -> tuple[str, list[int]]:
    before, after = shift.before, shift.after
    what = {"values": "mean", "bytes": "mean size"}.get(shift.measure, f"mean {shift.measure}")
    text = (
        f"has {what} {number_text(after.mean)} and deviation {number_text(after.deviation)}"
        f"{f' in {here}' if here else ''}, against {number_text(before.mean)} and "
        f"{number_text(before.deviation)}"
    )
    lengths = profile.strings.lengths if profile.strings else None
    numbers = {"values": profile.main_numbers, "bytes": lengths}.get(shift.measure)
    far = numbers and (numbers.highest if after.mean > before.mean else numbers.lowest)
    return text, far.records.ids if far else profile.present.ids


def _moved_categories(
    profile: FeatureProfile, shift: Shift, here: str | None
) -> tuple[str, list[int]]:
    """It names the value that rose most, since that one has records to show."""
    rise = {value: shift.after[value] - share for value, share in shift.before.items()}
    value = max(rise, key=lambda value: (rise[value] > 0, abs(rise[value])))
    shares = _against(shift.after[value], shift.before[value], here or "its values")
    top = profile.strings.values.top(COMMON_VALUES) if profile.strings else []
    ids = [row.first_id for row in top if row.value == value.encode()]
    return f"is {quoted_list([value])} in {shares}", ids


def _split_drift(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    training = training_split(feature.splits)
    if training is None or len(feature.splits) < 2:
        return
    train, before = feature.splits[training], distribution_of(feature, training)
    for name, other in feature.splits.items():
        # Other checks report a split with another kind, or with no value at all.
        if name == training or other.kind != train.kind:
            continue
        if not other.value_count or not train.value_count:
            continue
        if feature.is_label and set(label_classes(other) or ()) == {"-1"}:  # It has no labels.
            continue
        names = quoted_list([training]), quoted_list([name])
        if new := list(_new_categories(feature, name, train, other, names)):
            yield from new
        elif drift := _class_drift(feature, train, other, names) or drift_from(
            before, feature, name, names[1], names[0]
        ):
            advice = (
                f"Unless the data is split by time or source on purpose, metrics on {names[1]} "
                "will mislead. Shuffle before splitting, and prepare all splits the same way."
            )
            detail = f"{feature.quoted} {drift.text}."
            yield Observation(
                name, feature.name, drift.hits, detail, advice, drift.severity, cause=drift.cause
            )


def _class_drift(
    feature: FeatureAcrossSplits,
    train: FeatureProfile,
    other: FeatureProfile,
    names: tuple[str, str],
) -> Drift | None:
    """The label is held to more than other features, since every metric moves with its shares."""
    if not feature.is_label or (feature.is_list and not feature.is_one_hot):
        return None
    before, after = label_classes(train), label_classes(other)
    if not before or not after:
        return None
    sizes = combined(before.values()).count, combined(after.values()).count
    counts = {
        name: (hits.count, after[name].count) for name, hits in before.items() if name in after
    }
    moved = [name for name in counts if share_has_moved(counts[name], sizes, len(before))]
    if not moved:
        return None
    shares = {name: (counts[name][1] / sizes[1], counts[name][0] / sizes[0]) for name in moved}
    name = max(moved, key=lambda name: max(shares[name]) / min(shares[name]))
    shown = feature.named(name) if feature.is_one_hot else name
    text = f"is {shown} in {_against(*shares[name], names[1])} in {names[0]}"
    return Drift(text, RecordHits(other.present.count, after[name].ids), cause="label")


def _new_categories(
    feature: FeatureAcrossSplits,
    split: str,
    train: FeatureProfile,
    other: FeatureProfile,
    names: tuple[str, str],
) -> Iterator[Observation]:
    if feature.is_id or (train.main_strings and not feature.role.is_categorical):
        return
    counter = train.strings.values if train.main_strings and train.strings else train.classes
    if counter is None or not counter.exact or counter.distinct > _MAX_CATEGORIES:
        return
    if feature.role.is_media or (
        train.strings and (train.strings.not_utf8 or train.strings.binary)
    ):
        return
    if train.main_strings and other.strings:
        count, rows = other.strings.values.lacking_from(counter)
        new = {quoted_value(row.value): RecordHits(row.times, [row.first_id]) for row in rows}
    else:
        known, classes = label_classes(train), label_classes(other)
        if known is None or classes is None:
            return
        new = {name: hits for name, hits in classes.items() if name not in known}
        count = combined(new.values()).count
    # By Good and Turing, new values are as likely as those that training saw only once.
    rare = int((counter.counts < MIN_COUNT).sum())
    expected = int((counter.counts == 1).sum()) / max(counter.total, 1) * other.value_count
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
    # A lone value may be a rare one that happened to land there.
    yield from observe(
        feature, cases, detail, advice, None if count > 1 or feature.is_label else "info"
    )


def _within_lists(scan: Scan) -> Scope:
    """It matters where such lists hold most of the inputs."""
    if not (packed := scan.config.packed):
        return Scope()
    reason = f"Drift in {quoted_list(packed, 3)} was judged by all values together."
    is_most = sum(packed.values()) > len(scan.features) and not scan.config.encoded
    return Scope(True, reason, notable=is_most)


_LARGEST_COUNT = Grouping(add_features=False)

# It needs an earlier run's statistics, so the component gives it a finder.
BASELINE_DRIFT = Check(
    "baseline-drift",
    280,
    "warning",
    "Changes since an earlier run",
    lambda scan: (),
    _LARGEST_COUNT,
    lambda scan: skipped("It needs ExampleInspector with a baseline."),
    blames=False,
)

CHECKS = (
    Check(
        "split-drift",
        270,
        "warning",
        "A split unlike training",
        each_feature(_split_drift),
        _LARGEST_COUNT,
        lambda scan: combined_scope(with_training_split(scan), _within_lists(scan)),
        blames=False,
    ),
    BASELINE_DRIFT,
)
