"""Files of another format.

Why it hurts: A pattern that matches such a file makes TensorFlow raise a DataLossError.

Example: A log file lies among the shards of a split.

Remedy: Move it away, or narrow the pattern. `clean --drop not-tfrecord` leaves it out, which is
safe unless it holds data in another form. The count is that of the files.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Check
from tfx_inspect.checks.common.damage import damage_cases, damage_problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan

FOREIGN = damage_problem(
    "foreign",
    "A file is something else. That is a warning if it is not named like a record file, and other "
    "files have records.",
    "A pattern that matches it will make TensorFlow raise a DataLossError. Move it away from the "
    "records, or leave it out of the pattern.",
)


def find(scan: Scan) -> Iterator[Case]:
    problem = FOREIGN if scan.records else replace(FOREIGN, advice="No record was read.")
    return damage_cases(scan, "not-tfrecord", problem)


CHECK = Check("not-tfrecord", __doc__, (FOREIGN,), find, scope=always)
