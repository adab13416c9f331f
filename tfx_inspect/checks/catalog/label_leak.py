"""A feature, or a formula of a few, that gives the label away.

Why it hurts: A model will use it and learn nothing else, and then fail where the feature is
unknown.

Example: `tip` is 0 exactly where the label `tipped` is 0.

Remedy: Leave the feature out of the inputs, if it is unknown at the time of a prediction or was
computed from the label. The count is that of the records tried. A class's name beside its id is
exempt.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, groupby, pairwise
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.accumulators.label_sample import LabelSample, SampleKey
from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.formulas import find_formula
from tfx_inspect.checks.common.scopes import combined_scope, resting_on_label, with_label
from tfx_inspect.checks.common.tabulation import (
    MAX_PLACES,
    MAX_TABLED,
    labels_of,
    packed_lists,
    places_of,
    table_of,
    tabled_features,
    within_feature_limit,
)
from tfx_inspect.checks.fixes import Fix, without_feature
from tfx_inspect.errors import quoted_list
from tfx_inspect.first_look.label import is_form_of
from tfx_inspect.measures.classes import FEW_CLASSES, ClassCounts
from tfx_inspect.measures.config import ScanConfig
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import offsets_of
from tfx_inspect.records.predictions import OUTPUT_PREFIX
from tfx_inspect.util.names import named_like_a_file
from tfx_inspect.util.printing import counted, share_text

# The sample has this many values in all, within these bounds on its records.
_CELLS, _FEWEST, _MOST = 1_000_000, 500, 4000
# Each feature alone predicts the label of one half from the other half, by the nearest value. Its
# score is the mean recall of the classes, from 0 for a guess to 1.
_GIVES_AWAY = 0.9
# A feature with about one value for each class is a copy from this score, whatever the others do.
_COPY = 0.95
# If another feature reaches this, the task is easy, and a high score no surprise.
_EASY = 0.5
# A feature predicts by being blank if that alone comes this near to the score of its values.
_AS_WELL = 0.05
# For an amount: the rank correlation of a copy in other units.
_SAME_ORDER = 0.995
# Or of one with some wrong values, if all others keep their rank within this share of the records.
_MOSTLY_SAME_ORDER, _SAME_RANK = 0.9, 0.02
_MIN_RECORDS, _MIN_IN_CLASS = 30, 8

LEAK = Problem(
    "leak",
    "warning",
    "One feature, or whether it is missing, zero or empty, all but gives the label.",
    "{subject} the label {label}{how_well}.",
    "A model will use it and learn nothing else. If it is unknown at the time of a prediction, or "
    "was computed from the label, leave it out of the inputs.",
    "none",
    fix="drop the feature",
)
FORMULA = replace(
    LEAK,
    name="formula",
    when="The label is an amount, and a weighted sum or a product of up to 8 features.",
    says="The label {label} is {formula} in {share:%} of the {records} tried.",
    advice="A model will learn that formula and nothing else. Leave those features out, unless "
    "all are known at the time of a prediction. If they are, no model is needed.",
    fix="drop the features",
    joint=True,
)
EASY_TASK = replace(
    LEAK,
    name="easy-task",
    fix="",
    severity="info",
    when="One feature all but gives the label, and others predict it well too.",
    advice="Other features do well too, so the task may just be easy. Check that it is a real "
    "input.",
)
NO_INPUT = replace(
    LEAK,
    name="no-input",
    fix="",
    severity="info",
    when="The feature that gives the label is an id or a file's name.",
    advice="That is harmless as long as the model does not get it as an input.",
)


class LabelledSample(Measure):
    """Some labelled records as a table, with as many of each class as there is room for."""

    def __init__(
        self, config: ScanConfig, tabled: Collection[str] | None, packed: dict[str, int]
    ) -> None:
        self._config, self._tabled, self.packed = config, tabled, packed
        size = min(_MOST, max(_FEWEST, _CELLS // max(config.features, 1)))
        self.sample, self.labelled = LabelSample(size, MAX_TABLED + MAX_PLACES), 0

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        if look.config.label is None:
            return None
        packed = packed_lists(look.presample.shapes, look.config)
        return partial(cls, look.config, look.shared(tabled_features), packed)

    def add(self, batch: Batch) -> None:
        labels = labels_of(batch, str(self._config.label), self._config.one_hot)
        rows = np.flatnonzero(np.isfinite(labels))
        self.labelled += len(rows)
        positions = batch.ids if batch.positions is None else batch.positions
        keys = mixed(positions[rows].view(np.uint64))
        if len(wanted := self.sample.wanted(labels[rows], keys)):
            encoded, rows = self._config.encoded, rows[wanted]
            table = table_of(batch, rows, self._tabled, lambda name: name not in encoded)
            columns: dict[SampleKey, np.ndarray] = dict(zip(table.keys, table.values, strict=True))
            for name, length in self.packed.items():
                if (name, False) in columns:
                    lines = places_of(batch, rows, name, length)
                    columns |= {(name, False, place): line for place, line in enumerate(lines)}
            self.sample.add(labels[rows], keys[wanted], batch.ids[rows], columns)

    def merge(self, other: LabelledSample) -> None:
        self.labelled += other.labelled
        self.sample.merge(other.sample)


class Score(NamedTuple):
    """How well a feature does, and the sample's records where it is right.

    `subject` and `figures` are the words before and after the label's name.
    """

    score: float
    subject: str
    figures: str
    right: np.ndarray
    is_copy: bool = False
    of_blanks: bool = False  # It goes only by whether the feature is missing, zero or empty.


class Tried(NamedTuple):
    """A feature in the sample, or one place of it. If not `single`, only its presence counts."""

    quoted: str
    values: np.ndarray
    single: bool


@resting_on_label
def find(scan: Scan) -> Iterator[Case]:
    label, (split, measured) = scan.label, _labelled_split(scan)
    assert label
    sample, codes = measured.sample, _class_codes(measured.sample.labels, bool(scan.classes))
    is_amount, exempt = _may_be_an_amount(label, sample), _forms_of_the_label(scan, label)
    if is_amount and (cases := _formula_cases(scan, split, sample, exempt)):
        yield from cases
        exempt |= {str(case.feature) for case in cases}
    scores, blank_by_class = [], set()
    promising = _promising(sample, codes, is_amount)
    for feature in scan.features.where(scan.features.by_name(promising.__contains__)):
        is_input = feature.name not in exempt and not feature.name.startswith(OUTPUT_PREFIX)
        for tried in _tried(feature, measured) if is_input else ():
            found = _class_scores(feature, tried, codes) if codes.max() > 0 else []
            best = max((each.score for each in found), default=0)
            if any(each.of_blanks and each.score >= best - _AS_WELL for each in found):
                blank_by_class.add(feature.name)
            found += _order_scores(feature, tried, sample) if is_amount else []
            scores += [(feature, max(found, key=lambda each: each.score))] if found else []
    high = [(feature, each) for feature, each in scores if each.score >= _GIVES_AWAY]
    # Several measurements may each predict an easy label. Features that are blank by class leak.
    measures = [(feature, each) for feature, each in scores if feature.name not in blank_by_class]
    is_easy = any(_EASY <= each.score < _GIVES_AWAY for _, each in measures)
    strong = (each for f, each in measures if each.score >= _GIVES_AWAY and not f.is_id)
    is_easy |= sum(not each.is_copy for each in strong) > 1
    # Beside pictures, strings are names and notes, which no model is given.
    has_media = scan.features.is_media.any()
    for _, own in groupby(high, lambda pair: (pair[0].name, pair[0].sequence)):
        feature, each = max(own, key=lambda pair: pair[1].score)  # A list is told by one place.
        problem = EASY_TASK if is_easy and not each.is_copy else LEAK
        if feature.is_id or named_like_a_file(feature.name) or (has_media and feature.strings()):
            problem = LEAK if each.is_copy and not feature.strings() else NO_INPUT
        hits = RecordHits(len(sample.ids), sorted(sample.ids[each.right][:MAX_HIT_IDS].tolist()))
        figures = {"subject": each.subject, "how_well": each.figures}
        fix = without_feature(scan, feature) if problem.fix else None
        yield Case(problem, feature.name, {split: hits}, figures=figures, fix=fix)


def _formula_cases(scan: Scan, split: str, sample: LabelSample, exempt: set[str]) -> list[Case]:
    table = scan.features
    is_input = table.is_quantity & ~table.by_name(
        lambda n: n in exempt or n.startswith(OUTPUT_PREFIX)
    )
    inputs = {quoted_list([n]): n for n in table.names[is_input] if (n, False) in sample.columns}
    columns = {quoted: sample.columns[name, False] for quoted, name in inputs.items()}
    if not (formula := find_formula(columns, sample.labels)):
        return []
    terms = [inputs[quoted] for quoted in formula.weights]
    hits = RecordHits(len(sample.ids), sorted(sample.ids[formula.holds][:MAX_HIT_IDS].tolist()))
    figures, values = {"share": len(formula.holds) / hits.count}, {"formula": str(formula)}
    fix = Fix(drops_feature=True) if len(table) > len(terms) + 1 else None
    quotes = (*terms, str(scan.config.label))
    return [Case(FORMULA, n, {split: hits}, None, figures, values, quotes, fix=fix) for n in terms]


def _promising(sample: LabelSample, codes: np.ndarray, is_amount: bool) -> set[str]:
    """The features whose score may reach _EASY. A lower one changes no finding."""
    lines = np.array(list(sample.columns.values())).reshape(-1, len(codes))
    picked = np.zeros(len(lines), bool)
    if codes.max() > 0:
        own, classes = lines[:, codes >= 0], codes[codes >= 0]
        weights, count = 1 / np.bincount(classes)[classes], classes.max() + 1
        numbers = np.nan_to_num(own, nan=-1e301, posinf=1e300, neginf=-1e300)
        for view in (np.isnan(own) * 1.0, (own == 0) * 1.0, numbers):
            if (varies := view.min(axis=1) < view.max(axis=1)).any():
                recalls = (_predicted(view[varies], classes, True) == classes) @ weights
                picked[varies] |= (recalls - 1) / (count - 1) > _EASY - 1e-9
    labels = _ranks(sample.labels) - len(codes)
    for at, line in enumerate(lines if is_amount else ()):
        ranks = _ranks(line) - len(codes)
        least = (_MOSTLY_SAME_ORDER - 1e-9) * np.linalg.norm(ranks) * np.linalg.norm(labels)
        picked[at] |= abs(ranks @ labels) >= least or not np.isfinite(line).all()
    return {key[0] for key in compress(sample.columns, picked)}


def _forms_of_the_label(scan: Scan, label: ScannedFeature) -> set[str]:
    """The label itself, its classes' names, and its ids where it is one-hot."""
    names = {name for pair in scan.config.class_features if label.name in pair for name in pair}
    if label.is_one_hot:
        names |= {name for name in scan.features.names if is_form_of(name, label.name)}
    return {label.name, *names}


def _tried(feature: ScannedFeature, measured: LabelledSample) -> Iterator[Tried]:
    columns = measured.sample.columns
    if (values := columns.get((feature.name, feature.sequence))) is not None:
        yield Tried(feature.quoted, values, not feature.is_list and not feature.sequence)
    for place in range(measured.packed.get(feature.name, 0)):
        if (values := columns.get((feature.name, feature.sequence, place))) is not None:
            yield Tried(f"{feature.quoted}[{place}]", values, True)


def _may_be_an_amount(label: ScannedFeature, sample: LabelSample) -> bool:
    return not label.strings() and len(np.unique(sample.labels)) > FEW_CLASSES / 2


def _class_codes(labels: np.ndarray, are_classes: bool) -> np.ndarray:
    """Each record's class from 0 up, or -1 if the class is too rare to be judged."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    common = counts >= (_MIN_IN_CLASS if len(counts) <= FEW_CLASSES else 4)
    if not are_classes or counts[common].sum() < max(_MIN_RECORDS, len(labels) / 2):
        return np.full(len(labels), -1)
    return np.where(common, np.cumsum(common) - 1, -1)[codes]


def _class_scores(feature: ScannedFeature, tried: Tried, codes: np.ndarray) -> list[Score]:
    """The scores of its being missing, zero or empty, and of its value. The simplest wins a tie."""
    quoted, values, single = tried
    classes, missing = int(codes.max()) + 1, np.isnan(values)
    has_values = single and feature.name not in feature.config.encoded
    views = [(f"Whether {quoted} is missing", missing * 1.0)] if missing.any() else []
    if (has_values or feature.strings()) and len(np.unique(values)) > 2 and (values == 0).any():
        blank = "empty" if feature.strings() else "zero"
        views.append((f"Whether {quoted} is {blank}", (values == 0) * 1.0))
    blanks = {subject for subject, _ in views}
    if has_values:
        views.append((f"{quoted} alone", values))
    scores = []
    for subject, view in views:
        view = np.nan_to_num(view, nan=-1e301, posinf=1e300, neginf=-1e300)
        judged = np.flatnonzero(codes >= 0)
        right = judged[
            _predicted(view[None, judged], codes[judged], not feature.strings())[0] == codes[judged]
        ]
        recall = float(
            (np.bincount(codes[right], None, classes) / np.bincount(codes[judged])).mean()
        )
        score = (recall * classes - 1) / (classes - 1)
        figures = (
            f" in {share_text(recall, 1)} of the records of an average class, where a guess gets "
            f"{share_text(1, classes)}"
        )
        is_copy = score >= _COPY and len(np.unique(view[judged])) <= classes + 1
        score += 0.02 * is_copy
        scores.append(Score(score, f"{subject} gives", figures, right, is_copy, subject in blanks))
    return scores


def _predicted(values: np.ndarray, codes: np.ndarray, ordered: bool) -> np.ndarray:
    """For each half of each line, the commonest class of the nearest value in the other half.

    Unless the values are `ordered`, it has to be the same value.
    """
    predicted, order = np.full(values.shape, -1), np.argsort(codes, kind="stable")
    for learn, test in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        ranked = values[:, learn].argsort(axis=1, kind="stable")
        seen, classes = (
            np.take_along_axis(values[:, learn], ranked, 1),
            codes[learn][ranked].ravel(),
        )
        is_new = np.diff(seen, axis=1, prepend=np.nan) != 0
        pairs = np.flatnonzero(is_new.ravel() | (np.diff(classes, prepend=-1) != 0))
        pairs = pairs[np.argsort(np.diff(pairs, append=seen.size), kind="stable")]
        known, bounds = seen[is_new], offsets_of(is_new.sum(axis=1)).tolist()
        best = np.zeros(len(known), np.int64)
        best[is_new.cumsum()[pairs] - 1] = classes[pairs]  # The commonest is written last.
        middles, tested = known[:-1] / 2 + known[1:] / 2, values[:, test]
        spans = zip(pairwise(bounds), tested, strict=True)
        nearest = np.array([a + middles[a : b - 1].searchsorted(line) for (a, b), line in spans])
        predicted[:, test] = np.where(ordered | (known[nearest] == tested), best[nearest], -1)
    return predicted


def _order_scores(feature: ScannedFeature, tried: Tried, sample: LabelSample) -> list[Score]:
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


def _labelled_split(scan: Scan) -> tuple[str, LabelledSample]:
    """The training split, or else that with the most labels."""
    measured, main = scan.measured(LabelledSample), scan.main_split
    name = main if measured[main].labelled else max(measured, key=lambda n: measured[n].labelled)
    return name, measured[name]


def scope(scan: Scan) -> Scope:
    if not (labelled := with_label(scan)).applies or not scan.label:
        return labelled
    _, measured = _labelled_split(scan)
    if scan.label.is_list and not scan.label.is_one_hot:
        return skipped("The label is a list, so leaks were not looked for.", True)
    if measured.labelled < _MIN_RECORDS:
        return skipped(f"It needs {_MIN_RECORDS} labelled records.")
    codes = _class_codes(measured.sample.labels, bool(scan.classes))
    if codes.max() < 1 and not _may_be_an_amount(scan.label, measured.sample):
        return skipped(f"It needs two classes with {_MIN_IN_CLASS} records each.")
    lists = scan.features.where(
        scan.features.is_list & ~scan.features.is_label & ~scan.features.is_media
    )
    untried = [feature.name for feature in lists if feature.name not in measured.packed]
    reason = f"The values of {quoted_list(untried, 3)} were not tried." if untried else ""
    return combined_scope(within_feature_limit(scan), Scope(True, reason))


_PROBLEMS, _NEEDS = (LEAK, FORMULA, EASY_TASK, NO_INPUT), (LabelledSample, ClassCounts)
CHECK = Check("label-leak", __doc__, _PROBLEMS, find, _NEEDS, scope, adds_counts=False)
