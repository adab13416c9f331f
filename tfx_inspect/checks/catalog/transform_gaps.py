"""Gaps that Transform fills before it scales, or leaves in.

Why it hurts: A 0 in place of a weight moves the mean and widens the variance, so the real values
are squeezed together and the gaps lie far out. And a sparse tensor does not fit a dense input.

Example: `weight` is near 70, and missing in a tenth of the records. Filled with 0, its mean is 63.

Remedy: Scale the sparse tensor first, and then fill its gaps with 0, which is then the mean. No
record need go.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits, combined
from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.checks.common.traced import (
    gaps_of,
    raw_behind,
    traced,
    traced_case,
    transform_check,
)
from tfx_inspect.lineage.recognition import NAN
from tfx_inspect.lineage.steps import Fill, Scale, Step
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.statistics.across import total

# A filler is far from the real values at so many of their deviations from the nearest, or the mean.
_FROM_NEAREST, _FROM_MEAN = 0.5, 3
# Or it moves the mean by so many, and is not what this share of the real values is.
_MOVED, _REAL = 0.1, 0.05
# It does harm if it widens the scale this many times, or fills this share.
_WIDER, _MANY = 1.05, 0.01
_FEW_GAPS = 0.05

FILLED = Problem(
    "filled-before-scaling",
    "warning",
    "What fills the gaps lies far from the real values or moves their mean, and is scaled with "
    "them.",
    "{feature} is scaled after the gaps in {raw:q} are filled with {filler}, in {some}. They now "
    "lie at {at}, and the real values from {low} to {high}. They moved the mean from {real_mean} "
    "to {mean}, and made the {spread} {wider:.1f} times as wide.",
    "In preprocessing_fn, scale first, since the analyzers pass over gaps. Then fill them with the "
    "scaled mean, which is 0 for a z-score.",
    "none",
)
HARMLESS = replace(
    FILLED,
    name="few-filled",
    severity="info",
    when=f"Gaps are filled before scaling in under {_MANY:.0%} of the records, to little effect.",
)
SPARSE = Problem(
    "sparse-scalar",
    "info",
    f"Gaps in up to {_FEW_GAPS:.0%} of the records leave a single value sparse.",
    "{feature} is a sparse tensor, though it never has more than one value, because {raw:q} has "
    "none in {some}.",
    "So the schema gives it no shape, and a dense input of a model will not take it. In "
    "preprocessing_fn, make it dense with tf.sparse.to_dense.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature, last in traced(scan):
        for step in last.every(Scale):
            if step.learnt and step.slope.size == 1 and not step.is_spoiled:
                yield from _filled(scan, feature, step)
        yield from _sparse(scan, feature, last)


def _filled(scan: Scan, feature: ScannedFeature, step: Scale) -> Iterator[Case]:
    fill, raw = step.inputs[0], raw_behind(scan, step.inputs[0])
    if not (isinstance(fill, Fill) and isinstance(fill.value, (int, float)) and raw and raw.points):
        return
    real = raw.numbers().get(scan.main_split)
    gaps = _filled_records(raw, fill)
    if not (real and real.deviation and math.isfinite(fill.value)) or raw.is_list:
        return
    ends = float(real.minimum), float(real.maximum)
    beyond = max(ends[0] - fill.value, fill.value - ends[1])
    filled = gaps.get(scan.main_split, RecordHits()).count
    mean = (real.mean * real.count + fill.value * filled) / (real.count + filled)
    is_real = raw.points.weights[raw.points.values == fill.value].sum() > _REAL * raw.points.total
    has_moved = abs(mean - real.mean) > _MOVED * real.deviation and not is_real
    is_far = beyond > _FROM_NEAREST * real.deviation
    if not (is_far or has_moved or abs(fill.value - real.mean) > _FROM_MEAN * real.deviation):
        return
    if not gaps and not (scan.lineage and scan.lineage.is_preliminary):
        return
    if "variance" in step.learnt:
        spread, wider = "deviation", math.sqrt(step.learnt["variance"].item()) / real.deviation
        mean = step.learnt["mean"].item()
    else:
        spread, wider = "range", float(np.ptp([*step.learnt.values()])) / (ends[1] - ends[0])
    at, low, high = (step.slope * [fill.value, *ends] + step.offset).tolist()
    values = {"filler": fill.value, "at": at, "low": low, "high": high}
    values |= {"real_mean": real.mean, "mean": mean}
    does_harm = wider >= _WIDER or total(gaps) >= _MANY * raw.records
    yield traced_case(
        scan,
        FILLED if does_harm else HARMLESS,
        feature,
        step,
        gaps,
        figures={"spread": spread, "wider": wider},
        values=values,
        explains=("outlier",),
    )


def _filled_records(raw: ScannedFeature, fill: Fill) -> dict[str, RecordHits]:
    fills = {each.name for each in fill.every(Fill)}
    gaps = gaps_of(raw) if fills != {NAN} else {}
    nans = {split: each.non_finite for split, each in raw.numbers().items() if NAN in fills}
    both = {s: combined(side[s] for side in (gaps, nans) if s in side) for s in raw.splits}
    return {split: hits for split, hits in both.items() if hits}


def _sparse(scan: Scan, feature: ScannedFeature, step: Step) -> Iterator[Case]:
    assert scan.lineage
    graph = scan.lineage.graph
    if len(step.sources) != 1 or feature.is_list or graph.inputs[step.sources[0]].form == "dense":
        return
    raw = scan.lineage.feature(step.sources[0])
    if not raw or raw.is_list or not 0 < total(gaps_of(feature)) <= _FEW_GAPS * feature.records:
        return
    if (gaps := gaps_of(raw)) or scan.lineage.is_preliminary:
        explains = () if feature.is_label else ("missing-values",)
        yield traced_case(scan, SPARSE, feature, step, gaps, explains=explains)


CHECK = transform_check("transform-gaps", __doc__, (FILLED, HARMLESS, SPARSE), find)
