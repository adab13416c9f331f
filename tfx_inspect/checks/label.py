"""Checks of the label's classes."""

from __future__ import annotations

import math
from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Grouping, Observation, Recount, observe, unless_filtered
from tfx_inspect.checks.masks import among_numbers, only_zeros
from tfx_inspect.checks.scope import Scope, combined_scope, skipped, with_classes, with_splits
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.classes import FEW_CLASSES, Classes
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.printing import counted, share_text

_MIN_RECORDS = 50
_SKEWED, _DOMINANT = 0.85, 0.95
_RAREST_TO_COMMONEST = 1 / 100

# Labels outside the run of class ids are a mistake up to this share. More are a class of their own.
_FEW = 0.05
_MARKER_GAP = 50  # But one or two values that lie so far out, as 99 or 255 do, never are.
_MIN_IN_RANGE = 20
IGNORE_INDEX = -100  # PyTorch's mark for a token that has no label.
# Chance may leave a class out of a split this often, over all classes and splits together.
_FALSE_ALARMS = 0.005
_LISTED = 5


def _label_and_classes(scan: Scan) -> tuple[FeatureAcrossSplits, Classes]:
    assert scan.label and scan.classes  # `with_classes` sees to it.
    return scan.label, scan.classes


def _imbalance(scan: Scan) -> Iterator[Observation]:
    feature, known = _label_and_classes(scan)
    split = scan.training or next(iter(feature.splits))
    classes = known.splits.get(split, {})
    count = sum(hits.count for hits in classes.values())
    if count < _MIN_RECORDS or (feature.numbers() and len(classes) > FEW_CLASSES):
        return
    (commonest, most), (rarest, least) = (
        next(iter(classes.items())),
        next(reversed(classes.items())),
    )
    share = most.count / count
    if share < _SKEWED and least.count > most.count * _RAREST_TO_COMMONEST:
        return
    severity: Severity = "warning" if share >= _DOMINANT else "info"
    if len(classes) == 1:
        detail = f"The label {feature.quoted} is always {feature.named(commonest)}."
        advice = "A model cannot learn from one class. Check how it is written, and the split."
    else:
        detail = (
            f"The label {feature.quoted} is {feature.named(commonest)} in "
            f"{share_text(most.count, count)} of the records, and {feature.named(rarest)} "
            f"in only {counted(least.count, 'record')}."
        )
        advice = (
            "Accuracy will mislead, and a model may ignore rare classes. Use class weights or "
            "resampling, and watch the recall of each class."
        )
    yield from observe(feature, {split: least}, detail, advice, severity)


def _out_of_range(scan: Scan) -> Iterator[Observation | Recount]:
    label, classes = _label_and_classes(scan)
    if label.is_one_hot:
        yield from _without_a_class(label, classes)
        return
    unlabelled = [split for split, own in classes.splits.items() if set(own) == {"-1"}]
    counts: dict[int, int] = {}
    for own in (own for split, own in classes.splits.items() if split not in unlabelled):
        counts |= {int(name): counts.get(int(name), 0) + hits.count for name, hits in own.items()}
    if label.is_list:
        counts.pop(IGNORE_INDEX, None)
    if (run := _run_of_ids(counts, label.is_list)) is None:
        return
    odd = sorted((value for value in counts if value not in run), key=lambda value: -counts[value])
    if label.role.class_list:  # Then the list says which of the others are ids.
        odd = [value for value in odd if value < 0]
    ids = f"The label {label.quoted} runs from {run.start} to {run[-1]}"
    if unlabelled:
        yield from observe(
            label,
            {split: label.splits[split].present for split in unlabelled},
            f"{ids}, but is -1 in all of {quoted_list(unlabelled)}.",
            "That marks a split with no labels. Compute no metric on it.",
            "warning" if scan.training in unlabelled else "info",
        )

    def observations(cases: dict[str, RecordHits]) -> Iterator[Observation]:
        cases = {split: hits for split, hits in cases.items() if split not in unlabelled}
        values = " or ".join(map(str, odd[:_LISTED])) + (" and more" if odd[_LISTED:] else "")
        advice = (
            "A sparse loss fails on such a label on a CPU, and is NaN on a GPU. It probably "
            "stands for an unknown class: drop those records, or give them an id in the run."
        )
        return observe(label, cases, f"{ids}, but is {values} in {label.how_many(cases)}.", advice)

    if odd:
        yield Recount(label.name, among_numbers(label.name, odd), observations)


def _without_a_class(label: FeatureAcrossSplits, classes: Classes) -> Iterator[Recount]:
    def observations(cases: dict[str, RecordHits]) -> Iterator[Observation]:
        # A split that is all so has no labels.
        cases = {s: hits for s, hits in cases.items() if s in classes.splits or training_split([s])}
        detail = f"The label {label.quoted} is one-hot, but all zeros in {label.how_many(cases)}."
        advice = (
            "A softmax loss learns nothing from them. tf.one_hot gives zeros for an id that is "
            "negative or not below its depth, as when ids start at 1. Unless they stand for a "
            "class of their own, correct or drop them."
        )
        return observe(label, cases, detail, advice)

    if classes.totals.total() < sum(profile.present.count for profile in label.splits.values()):
        yield Recount(label.name, only_zeros(label.name), observations)


def _run_of_ids(counts: dict[int, int], is_list: bool) -> range | None:
    """The class ids, if the values are such a run with a few exceptions at most.

    The tail of a count thins out by degrees. So a gap ends the run only if it is longer than the
    run itself, or if the id before it is as common as the others.
    """
    values = sorted(value for value in counts if value >= 0)
    if len(values) < 2 or values[0] > 1:
        return None
    end, inside = 1, counts[values[0]]
    while end < len(values):
        last, gap = values[end - 1], values[end] - values[end - 1] - 1
        is_common = counts[last] >= max(_MIN_IN_RANGE, inside / end / 4)
        is_far = gap >= 2 if is_common else gap > max(10, 2 * last) and end >= 2
        is_marker = len(values) - end <= 2 <= end and gap > max(_MARKER_GAP, 5 * last)
        beyond = sum(counts[value] for value in values[end:]) if is_far else 0
        if is_far and beyond <= max(1, inside if is_marker else _FEW * inside):
            break
        inside, end = inside + counts[values[end]], end + 1
    if inside < _MIN_IN_RANGE or not 2 <= end >= values[end - 1] / 2:
        return None
    negative = [count for value, count in counts.items() if value < 0]
    is_few = sum(negative) <= max(1, _FEW * inside) and 3 * sum(negative) <= counts[values[0]]
    # Beside three ids or more, one negative value is no class, however common. But it pads lists.
    is_marker = len(negative) == 1 and end >= 3 and not is_list
    if negative and not is_few and not is_marker:
        return None
    return range(values[0], values[end - 1] + 1)


def _missing_classes(scan: Scan) -> Iterator[Observation]:
    label, classes = _label_and_classes(scan)
    sizes = {name: sum(h.count for h in own.values()) for name, own in classes.splits.items()}
    # The values of one record are no independent draws.
    per_record = sum(sizes.values()) / sum(label.splits[name].present.count for name in sizes)
    limit = math.log(_FALSE_ALARMS / len(classes.totals) / len(sizes))
    for split, own in classes.splits.items():
        share = sizes[split] / sum(sizes.values())
        missing = [
            name
            for name, count in classes.totals.most_common()
            if name not in own and count / max(per_record, 1) * math.log1p(-share) < limit
            if name != "-1" or "0" not in classes.totals
        ]
        if not missing or set(own) == {"-1"}:
            continue
        expected = round(sum(classes.totals[name] for name in missing) * share / (1 - share))
        names = ", ".join(map(label.named, missing[:_LISTED])) + (
            " and more" if missing[_LISTED:] else ""
        )
        detail = (
            f"{quoted_list([split])} lacks {counted(len(missing), 'class', 'classes')} of the "
            f"label {label.quoted}: {names}. At the rate of the other splits it would have "
            f"{expected:,}."
        )
        harm = "The model cannot learn" if split == scan.training else "Metrics say nothing of"
        advice = f"{harm} a class that is not there. Shuffle before splitting, or split by class."
        elsewhere = tuple(
            next(
                (other, theirs[name].ids[0])
                for other, theirs in classes.splits.items()
                if name in theirs
            )
            for name in missing[:_LISTED]
        )
        yield Observation(
            split, label.name, RecordHits(len(missing)), detail, advice, shown=elsewhere
        )


def _with_one_class_a_record(scan: Scan) -> Scope:
    is_varied = scan.classes and len(scan.classes.totals) > 1
    is_list = scan.label and scan.label.is_list and not scan.label.is_one_hot and is_varied
    return combined_scope(
        with_classes(scan), skipped("The label is a list.") if is_list else Scope()
    )


def _with_class_ids(scan: Scan) -> Scope:
    is_text = scan.label and scan.label.strings()
    return combined_scope(with_classes(scan), skipped("The label is text.") if is_text else Scope())


def _with_labelled_splits(scan: Scan) -> Scope:
    scope = combined_scope(with_classes(scan), with_splits(scan))
    if scope.applies and scan.classes and len(scan.classes.splits) < 2:
        return skipped("Only one split has labels.")
    return scope


CHECKS = (
    Check(
        "class-missing",
        183,
        "warning",
        "Classes that a split lacks",
        unless_filtered(_missing_classes),
        Grouping(per_split=True),
        _with_labelled_splits,
        blames=False,
    ),
    Check(
        "label-out-of-range",
        185,
        "warning",
        "Labels far from the class ids",
        _out_of_range,
        scope=_with_class_ids,
    ),
    Check(
        "label-imbalance",
        260,
        "warning",
        "One class that swamps the others",
        unless_filtered(_imbalance),
        scope=_with_one_class_a_record,
        blames=False,
    ),
)
