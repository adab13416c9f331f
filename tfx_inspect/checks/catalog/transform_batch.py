"""Features that depend on the other records of their batch.

Why it hurts: The same record gets another value in each batch. When it is served alone, its mean
is its own value, so the feature is always the same.

Example: `km - tf.reduce_mean(km)` is 0 for any single request.

Remedy: Use Transform's analyzers, such as `tft.mean` and `tft.max`, which go over all records.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.checks.common.traced import traced, traced_case, transform_check
from tfx_inspect.lineage.steps import OverBatch
from tfx_inspect.measures.scan import Scan

OVER_BATCH = Problem(
    "over-batch",
    "warning",
    "A mean, sum, minimum or maximum is taken across records.",
    "{feature} is made with tf.{reduction} of {raw:q}, which goes over one batch of records.",
    "A record's value then depends on its batch, and is another when it is served alone. In "
    "preprocessing_fn, use tft.{analyzer}, which goes over all records, or give the reduction an "
    "axis.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature, last in traced(scan):
        for step in last.every(OverBatch)[:1]:
            figures = {"reduction": step.name, "analyzer": step.name.removeprefix("reduce_")}
            yield traced_case(scan, OVER_BATCH, feature, step, figures=figures)


CHECK = transform_check("transform-batch", __doc__, (OVER_BATCH,), find)
