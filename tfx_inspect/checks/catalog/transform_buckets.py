"""Buckets that ties leave unused.

Why it hurts: Quantiles of a feature with few or very common values fall on the same number. Values
that differ then share a bucket, and the ids between stay untrained.

Example: `stops` is 0 in 60% of the records. Of 10 buckets, 3 are used.

Remedy: Give `tft.apply_buckets` boundaries of your own, or make a vocabulary of the values.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.checks.common.traced import traced, traced_case, transform_check
from tfx_inspect.lineage.steps import Buckets
from tfx_inspect.measures.scan import Scan

_MOST_USED = 0.6

UNUSED = Problem(
    "unused",
    "warning",
    f"Boundaries are equal, and at most {_MOST_USED:.0%} of the buckets are used.",
    "{feature} was given {asked:#bucket} of {raw:q}, and {at_most}{used} {used:is|are} used, since "
    "{ties} of its boundaries {ties:is|are} {tie}.",
    "A value that is so common fills several quantiles. In preprocessing_fn, ask for fewer "
    "buckets, give tft.apply_buckets boundaries of your own, or use a vocabulary.",
    "none",
)
FEW_UNUSED = replace(
    UNUSED,
    name="few-unused",
    severity="info",
    when="Boundaries are equal, and over 60% of the buckets are used.",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature, last in traced(scan):
        for step in last.every(Buckets):
            edges, counts = np.unique(step.boundaries, return_counts=True)
            if len(edges) == len(step.boundaries):
                continue
            seen = (
                feature.points if step is last and feature.points and feature.points.exact else None
            )
            asked, used = len(step.boundaries) + 1, len(seen.values) if seen else len(edges) + 1
            figures = {"asked": asked, "used": used, "ties": int(counts.max())}
            yield traced_case(
                scan,
                UNUSED if used <= _MOST_USED * asked else FEW_UNUSED,
                feature,
                step,
                figures=figures | {"at_most": "" if seen else "at most "},
                values={"tie": float(edges[counts.argmax()])},
                explains=("constant", "transform-collapse"),
            )


CHECK = transform_check("transform-buckets", __doc__, (UNUSED, FEW_UNUSED), find)
