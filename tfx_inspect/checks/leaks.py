"""Checks for a feature that gives the label away.

Each feature alone predicts the label in a sample. A score runs from 0, for a guess, to 1.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.base import Check, Grouping, Observation
from tfx_inspect.checks.scope import (
    Scope,
    combined_scope,
    skipped,
    with_label,
    within_feature_limit,
)
from tfx_inspect.errors import quoted_list
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.classes import FEW_CLASSES
from tfx_inspect.profile.label import is_form_of
from tfx_inspect.profile.label_sample import LabelSample
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.predictions import OUTPUT_PREFIX
from tfx_inspect.sketches.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.util.names import named_like_a_file
from tfx_inspect.util.printing import counted, share_text

_GIVES_AWAY = 0.9
# A feature with about one value for each class is a copy from this score, whatever the others do.
_COPY = 0.95
# If another feature reaches this, the task is easy, and a high score no surprise.
_EASY = 0.5
# For an amount: the rank correlation of a copy in other units.
_SAME_ORDER = 0.995
# Or of one with some wrong values, if all others keep their rank within this share of the records.
_MOSTLY_SAME_ORDER, _SAME_RANK = 0.9, 0.02
_MIN_RECORDS, _MIN_IN_CLASS = 30, 8

_LEAK = (
    "A model will use it and learn nothing else. If it is unknown at the time of a prediction, or "
    "was computed from the label, leave it out of the inputs."
)
_EASY_TASK = (
    "Other features do well too, so the task may just be easy. Check that it is a real input."
)
_NO_INPUT = "That is harmless as long as the model does not get it as an input."


class Score(NamedTuple):
    """How well a feature does, and the sample's records where it is right.

    `subject` and `figures` are the words before and after the label's name.
    """

    score: float
    subject: str
    figures: str
    right: np.ndarray
    is_copy: bool = False


class Tried(NamedTuple):
    """A feature in the sample, or one place of it. If not `single`, only its presence counts."""

    quoted: str
    values: np.ndarray
    single: bool


def _leaks(scan: Scan) -> Iterator[Observation]:
    label, split = scan.label, _labelled_split(scan)
    profile = scan.splits[split].label
    assert label and profile
    sample, codes = profile.sample, _class_codes(profile.sample.labels, bool(scan.classes))
    is_amount = _may_be_an_amount(label, sample)
    names = {name for pair in scan.config.class_features if label.name in pair for name in pair}
    if label.is_one_hot:
        names |= {each.name for each in scan.features if is_form_of(each.name, label.name)}
    scores = []
    for feature in scan.features:
        is_input = not feature.is_label and not feature.name.startswith(OUTPUT_PREFIX)
        for tried in _tried(feature, sample) if is_input and feature.name not in names else ():
            found = _class_scores(feature, tried, codes) if codes.max() > 0 else []
            found += _order_scores(feature, tried, sample) if is_amount else []
            scores += [(feature, max(found, key=lambda each: each.score))] if found else []
    high = [(feature, each) for feature, each in scores if each.score >= _GIVES_AWAY]
    is_easy = any(_EASY <= each.score < _GIVES_AWAY for _, each in scores)
    is_easy |= sum(not each.is_copy and not feature.is_id for feature, each in high) > 1
    # Beside pictures, strings are names and notes, which no model is given.
    has_media = any(feature.role.is_media for feature in scan.features)
    for _, own in groupby(high, lambda pair: (pair[0].name, pair[0].sequence)):
        feature, each = max(own, key=lambda pair: pair[1].score)  # A list is told by one place.
        advice = _LEAK
        if feature.is_id or named_like_a_file(feature.name) or (has_media and feature.strings()):
            advice = _LEAK if each.is_copy and not feature.strings() else _NO_INPUT
        elif is_easy and not each.is_copy:
            advice = _EASY_TASK
        yield Observation(
            split,
            feature.name,
            RecordHits(len(sample.ids), sorted(sample.ids[each.right][:MAX_HIT_IDS].tolist())),
            f"{each.subject} the label {label.quoted}{each.figures}.",
            advice,
            "warning" if advice == _LEAK else "info",
        )


def _tried(feature: FeatureAcrossSplits, sample: LabelSample) -> Iterator[Tried]:
    if (values := sample.columns.get((feature.name, feature.sequence))) is not None:
        yield Tried(feature.quoted, values, not feature.is_list and not feature.sequence)
    for place in range(feature.config.packed.get(feature.name, 0)):
        if (values := sample.columns.get((feature.name, feature.sequence, place))) is not None:
            yield Tried(f"{feature.quoted}[{place}]", values, True)


def _may_be_an_amount(label: FeatureAcrossSplits, sample: LabelSample) -> bool:
    return not label.strings() and len(np.unique(sample.labels)) > FEW_CLASSES / 2


def _class_codes(labels: np.ndarray, are_classes: bool) -> np.ndarray:
    """Each record's class from 0 up, or -1 if the class is too rare to be judged."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    common = counts >= (_MIN_IN_CLASS if len(counts) <= FEW_CLASSES else 4)
    if not are_classes or counts[common].sum() < max(_MIN_RECORDS, len(labels) / 2):
        return np.full(len(labels), -1)
    return np.where(common, np.cumsum(common) - 1, -1)[codes]


def _class_scores(feature: FeatureAcrossSplits, tried: Tried, codes: np.ndarray) -> list[Score]:
    """The scores of its being missing, zero or empty, and of its value. The simplest wins a tie."""
    quoted, values, single = tried
    classes, missing = int(codes.max()) + 1, np.isnan(values)
    has_values = single and feature.name not in feature.config.encoded
    views = [(f"Whether {quoted} is missing", missing * 1.0)] if missing.any() else []
    if (has_values or feature.strings()) and len(np.unique(values)) > 2 and (values == 0).any():
        blank = "empty" if feature.strings() else "zero"
        views.append((f"Whether {quoted} is {blank}", (values == 0) * 1.0))
    if has_values:
        views.append((f"{quoted} alone", values))
    scores = []
    for subject, view in views:
        view = np.nan_to_num(view, nan=-1e301, posinf=1e300, neginf=-1e300)
        judged = np.flatnonzero(codes >= 0)
        right = judged[
            _predicted(view[judged], codes[judged], not feature.strings()) == codes[judged]
        ]
        recall = float(
            (np.bincount(codes[right], None, classes) / np.bincount(codes[judged])).mean()
        )
        score = (recall * classes - 1) / (classes - 1)
        figures = (
            f" in {share_text(recall, 1)} of the records, class for class, where a guess gets "
            f"{share_text(1, classes)}"
        )
        is_copy = score >= _COPY and len(np.unique(view[judged])) <= classes + 1
        scores.append(Score(score + 0.02 * is_copy, f"{subject} gives", figures, right, is_copy))
    return scores


def _predicted(values: np.ndarray, codes: np.ndarray, ordered: bool) -> np.ndarray:
    """For each half, the commonest class of the same value in the other half, or of the nearest."""
    predicted, classes = np.full(len(values), -1), int(codes.max()) + 1
    order = np.argsort(codes, kind="stable")
    for learn, test in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        known, places = np.unique(values[learn], return_inverse=True)
        pairs, counts = np.unique(places * classes + codes[learn], return_counts=True)
        pairs = pairs[np.argsort(counts, kind="stable")]
        best = np.zeros(len(known), np.int64)
        best[pairs // classes] = pairs % classes  # The commonest is written last.
        nearest = np.searchsorted(known[:-1] / 2 + known[1:] / 2, values[test])
        predicted[test] = np.where(ordered | (known[nearest] == values[test]), best[nearest], -1)
    return predicted


def _order_scores(feature: FeatureAcrossSplits, tried: Tried, sample: LabelSample) -> list[Score]:
    """Spearman's correlation with a label that is an amount."""
    quoted, values, single = tried
    filled = np.flatnonzero(np.isfinite(values))
    is_number = feature.numbers() and single
    if (
        not is_number
        or len(filled) < max(_MIN_RECORDS, len(values) / 2)
        or not np.ptp(values[filled])
    ):
        return []
    ranks = [_ranks(each[filled]) for each in (values, sample.labels)]
    correlation = float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if np.ptp(ranks[1]) else 0
    turned = ranks[0] if correlation > 0 else 2 * len(filled) - ranks[0]
    kept = np.abs(turned - ranks[1]) / 2 <= _SAME_RANK * len(filled) + 1
    if abs(correlation) < (_MOSTLY_SAME_ORDER if kept.mean() >= _GIVES_AWAY else _SAME_ORDER):
        return []
    subject = f"{quoted} {'rises' if correlation > 0 else 'falls'} in step with"
    figures = f": their rank correlation is {correlation:.3f} in {counted(len(filled), 'record')}"
    return [Score(1, subject, figures, filled, is_copy=not feature.is_id)]


def _ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")


def _labelled_split(scan: Scan) -> str:
    """The training split, or else that with the most labels."""
    counts = {
        name: split.label.order.count if split.label else 0 for name, split in scan.splits.items()
    }
    return (
        scan.main_split if counts[scan.main_split] else max(counts, key=lambda name: counts[name])
    )


def _with_a_sample(scan: Scan) -> Scope:
    if not (scope := with_label(scan)).applies or not scan.label:
        return scope
    profile = scan.splits[_labelled_split(scan)].label
    if scan.label.is_list and not scan.label.is_one_hot:
        return skipped("The label is a list, so leaks and imbalance were not looked for.", True)
    if not profile or profile.order.count < _MIN_RECORDS:
        return skipped(f"It needs {_MIN_RECORDS} labelled records.")
    codes = _class_codes(profile.sample.labels, bool(scan.classes))
    if codes.max() < 1 and not _may_be_an_amount(scan.label, profile.sample):
        return skipped(f"It needs two classes with {_MIN_IN_CLASS} records each.")
    lists = [
        f.name for f in scan.features if f.is_list and not f.is_label
        if f.name not in scan.config.packed and not f.role.is_media
    ]  # fmt: skip
    untried = f"The values of {quoted_list(lists, 3)} were not tried." if lists else ""
    return combined_scope(within_feature_limit(scan), Scope(True, untried))


CHECKS = (
    Check(
        "label-leak",
        95,
        "warning",
        "A feature that gives the label away",
        _leaks,
        Grouping(add_features=False),
        _with_a_sample,
        blames=False,
    ),
)
