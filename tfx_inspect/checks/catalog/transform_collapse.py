"""Features that varied before Transform, and hardly do after it.

Why it hurts: The model gets nothing of what the raw feature knew.

Example: `share` runs from 0 to 0.99, and is 0 in every record once it is cast to an integer.

Remedy: Look for a cast, a whole division, a clip or a comparison in `preprocessing_fn` that does
not fit the raw values. A comparison that leaves two values is taken to be meant.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.checks.common.masks import records_at
from tfx_inspect.checks.common.traced import (
    OF_VALUES,
    gaps_of,
    raw_behind,
    traced,
    traced_case,
    transform_check,
)
from tfx_inspect.lineage.recognition import TRUNCATE
from tfx_inspect.lineage.steps import Configured, Step
from tfx_inspect.lineage.wording import step_texts
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.statistics.across import total
from tfx_inspect.util.printing import counted

_MIN_RECORDS, _MANY_VALUES = 20, 20
# The commonest value has this share afterwards, and had at most that before.
_NEARLY_ALL, _VARIED = 0.9, 0.5
_FEW_LEFT = 2  # Values, after a cast that cuts off fractions.
# These are meant to leave few values.
_COARSE = (
    *("greater", "less", "equal", "not_equal", "is_", "logical_", "static_regex_full_match"),
    *("one_hot", "buckets", "vocabulary", "lookup_", "round"),
)

CONSTANT = Problem(
    "constant",
    "warning",
    "An output has one value, where a raw feature that it is made from has several.",
    "{feature} is always {value}, though {source:q} has {before}. It is made by: {steps}.",
    "A model learns nothing from it. In preprocessing_fn, look for a cast, a whole division, a "
    "clip or a comparison that does not fit the raw values.",
    "none",
)
NEARLY = replace(
    CONSTANT,
    name="nearly-constant",
    when=f"One value fills {_NEARLY_ALL:.0%} of an output, or a cast left {_FEW_LEFT} of many.",
    says="{feature} has {after}, and is {value} in {share:%} of them, though {source:q} has "
    "{before}. It is made by: {steps}.",
    advice=CONSTANT.advice.replace("nothing", "little"),
)
EMPTIED = replace(
    CONSTANT,
    name="emptied",
    when=f"An output is empty in {_NEARLY_ALL:.0%} of records, and its raw feature in under half.",
    says="{feature} has no value in {share:%} of the records, and {source:q} in only {was:%}. It "
    "is made by: {steps}.",
    advice="In preprocessing_fn, look for a mask, a split or a pattern that does not fit the raw "
    "values.",
)
ALL_ZEROS = Problem(
    "past-one-hot",
    "warning",
    "A raw value has no place in `tf.one_hot`.",
    "{feature} is one-hot with {depth:#place}, and {raw:q} reaches {highest}. So it is all zeros "
    "for {about}{count:#value}.",
    "The places count from 0. In preprocessing_fn, subtract the lowest value, or add places.",
    "none",
)


class _Spread(NamedTuple):
    """How varied a feature is. `share` is that of its commonest `value`."""

    distinct: int
    share: float
    value: float | bytes
    is_exact: bool

    def __str__(self) -> str:
        return ("" if self.is_exact else "at least ") + counted(self.distinct, "distinct value")


def find(scan: Scan) -> Iterator[Case]:
    for feature, step in traced(scan):
        # A constant is meant if only a shape goes into it, and so is a flag of NaN that stays off.
        if feature.records >= _MIN_RECORDS and not step.name.startswith(("constant", "is_")):
            yield from _cases(scan, feature, step)
        for each in step.every(Configured):
            if each.name == "one_hot" and isinstance(depth := each.settings[0], int):
                yield from _past_one_hot(scan, feature, each, depth)


def _past_one_hot(scan: Scan, feature: ScannedFeature, step: Step, depth: int) -> Iterator[Case]:
    raw = raw_behind(scan, step.inputs[0])
    if raw and raw.points and (highest := raw.points.values.item(-1)) >= depth:
        past = {s: n.points() for s, n in raw.numbers().items() if n.count}
        hits = {s: RecordHits(round(p.weights[p.values >= depth].sum())) for s, p in past.items()}
        yield traced_case(
            scan,
            ALL_ZEROS,
            feature,
            step,
            records_at(raw, highest),
            hits={split: each for split, each in hits.items() if each},
            figures={"depth": depth},
            values={"highest": highest},
            approximate=not raw.points.exact,
            explains=("zero-vector",),
        )


def _cases(scan: Scan, feature: ScannedFeature, step: Step) -> Iterator[Case]:
    assert scan.lineage
    raws = {
        raw: s for raw in map(scan.lineage.feature, step.sources) if raw and (s := _spread(raw))
    }
    if not raws:
        return
    raw = min(raws, key=lambda each: raws[each].share)
    before, after = raws[raw], _spread(feature)
    empty, was = (total(gaps_of(each)) / each.records for each in (feature, raw))
    figures = {"source": raw.name, "before": str(before), "after": str(after), "was": was}
    if empty >= _NEARLY_ALL and was < _VARIED and len(raws) == 1:
        problem, figures["share"] = EMPTIED, empty
    elif after and after.distinct == 1 < before.distinct and not (feature.is_list and empty):
        problem = CONSTANT
    elif (
        after and len(raws) == 1 and not feature.is_list and _is_flattened(step, before, after, was)
    ):
        problem, figures["share"] = NEARLY, after.share
    else:
        return
    values = {"value": after.value if after else "", "steps": ", ".join(step_texts(step))}
    yield traced_case(
        scan, problem, feature, step, figures=figures, values=values, explains=OF_VALUES
    )


def _is_flattened(step: Step, before: _Spread, after: _Spread, gaps: float) -> bool:
    names = [each.name for each in step.chain if each.inputs]
    if before.distinct < _MANY_VALUES or any(name.startswith(_COARSE) for name in names):
        return False
    is_cut = TRUNCATE in names and after.distinct <= _FEW_LEFT and "floor" not in names
    # Filled gaps are one value too, and are not what a step lost.
    return is_cut or (after.share >= _NEARLY_ALL and before.share <= _VARIED and gaps < _VARIED)


def _spread(feature: ScannedFeature) -> _Spread | None:
    if points := feature.points:
        at = int(points.weights.argmax())
        share = points.weights.item(at) / points.total
        return _Spread(len(points.values), share, points.values.item(at), points.exact)
    counters = [each.values for each in feature.strings().values() if each.values.total]
    if not counters:
        return None
    [top] = max(counters, key=lambda each: each.total).top(1)
    share = sum(each.counts_of([top.value])[0] for each in counters) / sum(
        c.total for c in counters
    )
    distinct = max(1 + (share < 1), *(each.distinct for each in counters))
    return _Spread(distinct, share, top.value, len(counters) == 1 and counters[0].exact)


CHECK = transform_check("transform-collapse", __doc__, (CONSTANT, NEARLY, EMPTIED, ALL_ZEROS), find)
