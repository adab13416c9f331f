"""Images or texts with a near-copy in training.

Why it hurts: The model is tested on what it has all but seen, so its metrics look better than they
are.

Example: A photo is in `train` as a PNG, and in `test` as a smaller JPEG.

Remedy: Keep each original and its copies in one split. Dropping takes those outside training.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfx_inspect.checks.base import Check, Problem
from tfx_inspect.checks.common.copies import TOO_FEW
from tfx_inspect.checks.common.near_copies import NEEDS, near_copies, with_content
from tfx_inspect.checks.common.scopes import combined_scope, with_splits

NEAR_COPIES = Problem(
    "near-copies",
    "warning",
    "A record of another split is a near-copy of one in training, as `near-duplicates` defines "
    "that.",
    "In {split}, {about}{some} {count:has|have} the same {feature} as a record in {training}, "
    "{how}.",
    "Metrics on {split} will look better than they are. Keep each original and its copies in one "
    "split.",
)
FEW = replace(
    NEAR_COPIES,
    name="few",
    severity="info",
    when="The near-copies are under 0.1% of a split.",
    advice=TOO_FEW,
)

CHECK = Check(
    "near-overlap",
    __doc__,
    (NEAR_COPIES, FEW),
    partial(near_copies, NEAR_COPIES, FEW, True),
    NEEDS,
    lambda scan: combined_scope(with_splits(scan), with_content(scan)),
    per_split=True,
    adds_counts=False,
    about_copies=True,
)
