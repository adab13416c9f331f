"""NaN and infinities that Transform spreads or makes.

Why it hurts: One NaN makes `tft.min`, `tft.max` and `tft.sum` NaN. All that is computed from them
is then NaN too, or with `tft.scale_to_0_1` a sigmoid in place of the scaled value.

Example: `ratio` is NaN in 3 records, and `ratio / tft.max(ratio)` in all.

Remedy: Replace NaN in `preprocessing_fn`, before any analyzer sees it. Guard logarithms and
divisions. No record need go.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.accumulators.hits import RecordHits, combined
from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.checks.common.masks import records_at
from tfx_inspect.checks.common.traced import (
    OF_VALUES,
    raw_behind,
    traced,
    traced_case,
    transform_check,
)
from tfx_inspect.errors import quoted_list
from tfx_inspect.lineage.recognition import NAN
from tfx_inspect.lineage.steps import Buckets, Fill, Scale, Step
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.statistics.across import total
from tfx_inspect.util.printing import counted, share_text

_SPREAD = 2  # NaN has spread if this many times as many records have it as before.
_RISKY = ("log", "log1p", "sqrt", "rsqrt", "divide", "reciprocal", "pow", "exp")
_SIGMOID = "the sigmoid of its input, and is not scaled: its minimum and maximum are NaN"
_REPLACE = (
    "In preprocessing_fn, replace them before anything else, as with "
    "tf.where(tf.math.is_finite(x), x, a_usual_value)."
)

SPOILED = Problem(
    "spoiled",
    "error",
    "A few raw values that are not finite spoiled an analyzer, and so the whole feature.",
    "{feature} is {what}. The cause is {raw:q}, which is not finite in {cause:#raw record}{where}.",
    _REPLACE,
    "none",
)
PASSED_ON = Problem(
    "passed-on",
    "warning",
    "Raw values that are not finite reach the output, in their own records alone.",
    "{feature} is NaN or infinite in {some}, as {raw:q} is.",
    "One such value turns the loss into NaN. " + _REPLACE,
    "none",
)
MADE = Problem(
    "made",
    "warning",
    "The raw values are finite, and a logarithm, a division or the like is not.",
    "{feature} is {what}, though the values of {raw:q} are finite{through}{zeros}.",
    "One such value turns the loss into NaN. In preprocessing_fn, keep the argument in range, or "
    "use tf.math.log1p or tf.math.divide_no_nan.",
    "none",
)
IN_TOP_BUCKET = Problem(
    "in-top-bucket",
    "warning",
    "NaN goes into buckets.",
    "{feature} is the highest bucket in {some}, where {raw:q} is NaN or infinite.",
    "A model takes those for the largest values. " + _REPLACE,
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature, step in traced(scan):
        hits, is_spoiled = _non_finite(feature), any(each.is_spoiled for each in step.every(Scale))
        if hits or is_spoiled:
            yield _case(scan, feature, step, hits, is_spoiled)
        for each in step.every(Buckets):
            raw = raw_behind(scan, each.inputs[0])
            is_filled = any(fill.name == NAN for fill in each.every(Fill))
            if raw and not is_filled and any(own.nan for own in raw.numbers().values()):
                yield traced_case(scan, IN_TOP_BUCKET, feature, each, _non_finite(raw))


def _case(
    scan: Scan, feature: ScannedFeature, step: Step, hits: dict[str, RecordHits], is_spoiled: bool
) -> Case:
    assert scan.lineage
    raws = [_non_finite(raw) for raw in map(scan.lineage.feature, step.sources) if raw]
    cause = {s: h for s in scan.splits if (h := combined(own[s] for own in raws if s in own))}
    if is_spoiled and scan.main_split in cause:  # Analyzers read the training split.
        cause = {scan.main_split: cause[scan.main_split]}
    count, records = total(hits), feature.records
    is_sigmoid = 2 * count < records and any(
        each.is_spoiled and each.name == "min-max" for each in step.every(Scale)
    )
    what = f"NaN or infinite in {counted(count, 'record')} ({share_text(count, records)})"
    what = what if count else "scaled by a figure that is not finite"
    risky = dict.fromkeys(each.name for each in step.chain if each.name in _RISKY)
    outside, source = ({}, "") if cause else _outside_log(scan, step)
    figures = {
        "what": _SIGMOID if is_sigmoid else what,
        "cause": total(cause),
        "where": f" of {quoted_list(cause)}" if len(scan.splits) > 1 else "",
        "through": f": it goes through {' and '.join(risky)}" if risky else "",
        "zeros": f", and {quoted_list([source])} is 0 or less in some raw records" * bool(outside),
    }
    is_spread = is_spoiled or (bool(cause) and count > _SPREAD * total(cause))
    # Where raw records are the cause, those are shown.
    counts = (
        {split: RecordHits(own.count) for split, own in hits.items()} if cause or outside else hits
    )
    everywhere = {split: RecordHits(scan.splits[split].records) for split in feature.splits}
    return traced_case(
        scan,
        MADE if not cause else SPOILED if is_spread else PASSED_ON,
        feature,
        step,
        cause or outside,
        hits=everywhere if is_spoiled else counts,
        figures=figures,
        severity="error" if feature.is_label or is_spread else None,
        explains=(*OF_VALUES, "transform-collapse") if is_spread else ("non-finite",),
    )


def _outside_log(scan: Scan, last: Step) -> tuple[dict[str, RecordHits], str]:
    """The raw records with the lowest value, if that has no logarithm, and their feature."""
    for step in (each for each in last.chain if each.name == "log"):
        raw = raw_behind(scan, step.inputs[0])
        if raw and raw.points and (lowest := raw.points.values.item(0)) <= 0:
            return records_at(raw, lowest), raw.name
    return {}, ""


def _non_finite(feature: ScannedFeature) -> dict[str, RecordHits]:
    return {split: each.non_finite for split, each in feature.numbers().items() if each.non_finite}


CHECK = transform_check("transform-nan", __doc__, (SPOILED, PASSED_ON, MADE, IN_TOP_BUCKET), find)
