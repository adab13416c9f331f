"""Gaps in a numbered set of files.

Why it hurts: A pattern still matches the other shards, so training goes on with part of the data.

Example: `train-00002-of-00004` does not exist, and the other three do.

Remedy: Copy or write the set again. `clean --drop missing-shard` goes on without it. The count is
that of the faults.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Check
from tfx_inspect.checks.common.damage import damage_cases, damage_problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan

MISSING = damage_problem(
    "missing", "A member of an `-of-N` set does not exist.", "Copy or write the set again."
)


def find(scan: Scan) -> Iterator[Case]:
    return damage_cases(scan, "missing-shard", MISSING)


CHECK = Check("missing-shard", __doc__, (MISSING,), find, scope=always)
