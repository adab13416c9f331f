"""Embeddings that are all zeros.

Why it hurts: Normalising one, or taking a cosine, gives NaN.

Example: An encoder timed out on 14 documents, and its wrapper returned zeros.

Remedy: Encode them again, or mask them where zeros stand for a missing value. Dropping is safe if
the embedding is the record's main input.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import with_role
from tfx_inspect.checks.common.traits import trait_case
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan

ALL_ZEROS = Problem(
    "all-zeros",
    "warning",
    "An embedding is all zeros.",
    "{feature} is all zeros in {some}.",
    "Normalising it, or a cosine, gives NaN. The encoder probably failed or had no input.",
)


def find(scan: Scan) -> Iterator[Case]:
    return (trait_case(ALL_ZEROS, each, ("zero", None)) for each in scan.with_roles("embedding"))


scope = with_role("embedding", "No feature holds embeddings.")
CHECK = Check("zero-vector", __doc__, (ALL_ZEROS,), find, (Extra.ROLES,), scope)
