"""Images or texts that are nearly the same.

Why it hurts: They weigh more in training, as copies do, and a hash does not find them.

Example: One review was scraped twice, once in capitals. `-15 degrees` and `15 degrees` are not
alike, nor are `C` and `C++`: signs, decimal marks and symbols count.

Remedy: Keep one of each. Dropping takes the later ones, and is safe unless they are meant, as
augmented pictures are.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfx_inspect.checks.base import Check, Problem
from tfx_inspect.checks.common.copies import TOO_FEW
from tfx_inspect.checks.common.near_copies import NEEDS, near_copies, with_content

NEAR_COPIES = Problem(
    "near-copies",
    "warning",
    "A text equals an earlier one of its split but for case, spacing or punctuation. With `deep`, "
    "it has a small edit, or an image was re-encoded or resized.",
    "{about}{some} of {split} {count:has|have} the same {feature} as an earlier one, {how}.",
    "Such copies weigh more in training. Unless they are meant, keep one of each.",
)
FEW = replace(
    NEAR_COPIES,
    name="few",
    severity="info",
    when="The near-copies are under 0.1% of a split.",
    advice=TOO_FEW,
)

CHECK = Check(
    "near-duplicates",
    __doc__,
    (NEAR_COPIES, FEW),
    partial(near_copies, NEAR_COPIES, FEW, False),
    NEEDS,
    with_content,
    adds_counts=False,
    about_copies=True,
)
