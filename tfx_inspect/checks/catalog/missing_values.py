"""Features with gaps.

Why it hurts: A `FixedLenFeature` fails on a gap, and a record with no label cannot be trained on.
Gaps in other features are usual in tf.Example, so they are a note at any share. Give a `spec`, a
schema or a baseline to say that a value is expected.

Example: 100 of 1,000 training records have no `label`.

Remedy: Parse with `VarLenFeature`, and fill the gaps in Transform. Dropping is safe only for
records with no label: the others are sound, and gaps are seldom at random. An empty list counts as
a gap only in a feature of single values.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from tfx_inspect.accumulators.hit_arrays import record_hits
from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.masks import among_strings, lacking
from tfx_inspect.checks.fixes import without_feature
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.statistics.across import total
from tfx_inspect.util.names import PER_OBJECT_WORDS

_ENOUGH_RECORDS = 10

_GAPS, _NEVER = "{feature} has no value in {some}.", "{feature} never has a value."
_WHOLE_SPLIT = "{feature} has no value in all of {split}."
NO_FEATURES = Problem(
    "no-features",
    "error",
    "A split's records have no features at all.",
    "The records of {split} have no features.",
    "Their writer probably serialized each Example before filling it.",
    "none",
)
NEVER = Problem(
    "never",
    "warning",
    "A feature never has a value.",
    _NEVER,
    "A feature that is never filled has nothing to learn from. Fill it, or drop it.",
    "none",
    fix="drop the feature",
)
WHOLE_SPLIT = Problem(
    "whole-split",
    "warning",
    "A feature has no value in a whole split.",
    _WHOLE_SPLIT,
    "One feature spec will not fit all splits. Write the same features to each.",
    "none",
)
IN_LABEL = Problem(
    "in-label",
    "warning",
    "The label has gaps.",
    f"The label {_GAPS}",
    "Those records cannot be trained on. Filter them out, or fill in the label.",
)
EMPTY_LABEL = Problem(
    "empty-label",
    "warning",
    "The label is an empty string.",
    "The label {feature} is an empty string in {some}.",
    "It will be learnt as a class. Filter those records out, or fill in the label.",
)
EMPTY_INPUT = Problem(
    "empty-input",
    "warning",
    "A text that is the only input is an empty string.",
    "{feature} is an empty string in {some}.",
    "Such a text has no tokens. Unless it is optional, fill it in or drop the records.",
)
EMPTY_TEXT = replace(
    EMPTY_INPUT,
    name="empty-text",
    severity="info",
    when="A text that is neither the label nor the only input is empty.",
    remedy="keep",
)
GAPS = Problem(
    "gaps",
    "info",
    "A feature other than the label has gaps.",
    _GAPS,
    "Parse with VarLenFeature, and fill the gaps before training.",
    "keep",
)
NO_SIZE = Problem(
    "no-size",
    "info",
    "An image's declared size has gaps.",
    _GAPS,
    "Where it is missing, the size that the others have is used.",
    "keep",
)
UNLABELLED = Problem(
    "unlabelled",
    "info",
    "A split other than training has no label.",
    _WHOLE_SPLIT,
    "That is as it should be only if the split is unlabelled.",
    "none",
)
OPTIONAL = Problem(
    "optional",
    "info",
    "An annotation of objects never has a value.",
    _NEVER,
    "Optional annotations are often left so.",
    "none",
)
TOO_FEW_RECORDS = Problem(
    "few-records",
    "info",
    f"A feature is an empty list in all of fewer than {_ENOUGH_RECORDS} records.",
    _NEVER,
    "With so few records, that may be chance.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for name, split in scan.splits.items():
        if split.examples and not split.features and not split.other_names:
            yield Case(NO_FEATURES, None, {name: split.examples})
    table = scan.features
    optional = {name for role in scan.config.roles.values() for name in role.optional_features}
    is_optional, has_gaps = table.by_name(optional.__contains__), table.gaps[..., 0].any(axis=1)
    # Sparse data has such gaps in every feature, so they are told from the columns alone.
    is_usual = table.values.all(axis=1) & ~table.is_label & ~is_optional
    for at in np.flatnonzero(has_gaps).tolist():
        gaps = {
            split: record_hits(each)
            for split, each in zip(table.splits, table.gaps[at], strict=True)
            if each[0]
        }
        mask = lacking(table.keys[at], or_empty=not table.is_list[at])
        case = Case(GAPS, table.names[at], gaps, mask)
        yield from [case] if is_usual[at] else _unusual(scan, case, table[at], is_optional[at])
    is_alone = np.count_nonzero(~table.is_label & ~table.is_id) == 1
    for feature in table.where(table.is_label | table.has_role("text")):
        problem = EMPTY_LABEL if feature.is_label else EMPTY_INPUT if is_alone else EMPTY_TEXT
        yield _empty_strings(problem, feature)


def _unusual(scan: Scan, case: Case, feature: ScannedFeature, is_optional: bool) -> Iterator[Case]:
    """A split that lacks the feature wholly is told apart, and hides no gaps of the others."""
    gaps = case.hits
    unfilled = [split for split, profile in feature.splits.items() if not profile.value_count]
    if len(unfilled) == len(feature.splits):
        problem = _never(feature)
        fix = without_feature(scan, feature) if problem.fix else None
        yield Case(problem, feature.name, gaps, fix=fix)
        return
    bare = {s: gaps[s] for s in unfilled if not is_optional and _is_bare(feature, s, gaps)}
    is_unlabelled = feature.is_label and training_split(bare) is None
    yield Case(UNLABELLED if is_unlabelled else WHOLE_SPLIT, feature.name, bare)
    problem = IN_LABEL if feature.is_label else NO_SIZE if is_optional else GAPS
    yield replace(
        case, problem=problem, hits={s: hits for s, hits in gaps.items() if s not in bare}
    )


def _never(feature: ScannedFeature) -> Problem:
    if feature.words & PER_OBJECT_WORDS:
        return OPTIONAL
    has_a_kind = any(profile.kinds for profile in feature.splits.values())
    is_chance = feature.records < _ENOUGH_RECORDS and has_a_kind and not feature.is_label
    return TOO_FEW_RECORDS if is_chance else NEVER


def _is_bare(feature: ScannedFeature, split: str, gaps: Mapping[str, RecordHits]) -> bool:
    """Whether the split would have had values, at the rate that the others have them."""
    if split not in gaps:
        return False
    elsewhere = feature.records - gaps[split].count
    return gaps[split].count * (feature.records - total(gaps)) >= _ENOUGH_RECORDS * elsewhere > 0


def _empty_strings(problem: Problem, feature: ScannedFeature) -> Case:
    """A split in which every label is empty is unlabelled, which only training must not be."""
    hits = {
        split: shortest.records
        for split, strings in feature.strings().items()
        if (shortest := strings.lengths.lowest) and shortest.value == 0
        if strings.lengths.maximum or not feature.is_label or training_split([split])
        if not feature.is_list and not feature.sequence
    }
    return Case(problem, feature.name, hits, among_strings(feature.name, [b""]))


_SERIOUS = (NO_FEATURES, NEVER, WHOLE_SPLIT, IN_LABEL, EMPTY_LABEL, EMPTY_INPUT)
_NOTES = (GAPS, EMPTY_TEXT, NO_SIZE, UNLABELLED, OPTIONAL, TOO_FEW_RECORDS)
CHECK = Check("missing-values", __doc__, (*_SERIOUS, *_NOTES), find)
