"""Records that are not Examples.

Why it hurts: `tf.io.parse_example` fails on them, or finds no features.

Example: A file of TensorBoard events has been copied into a folder of training data.

Remedy: Parse them as what they are, and keep them apart. Dropping them loses no Example.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.damage import damage_cases, damage_problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch

_SAYS = "The records of {files:q3} are not Examples: they look like {payloads}."
_ADVICE = (
    "tf.io.parse_example will fail on them or find nothing. Parse them as what they are, and keep "
    "them apart from Examples."
)
UNPARSED = damage_problem("unparsed", "A payload does not parse, in a file of Examples.")
AMONG_EXAMPLES = Problem(
    "among-examples", "error", "Files of other payloads lie among Examples.", _SAYS, _ADVICE
)
ALL = Problem("all", "info", "No record is an Example.", _SAYS, _ADVICE, "none")


def find(scan: Scan) -> Iterator[Case]:
    yield from damage_cases(scan, "not-example", UNPARSED)
    has_examples = any(each.records > each.foreign.count for each in scan.splits.values())
    problem = AMONG_EXAMPLES if has_examples else ALL
    mask = Filter(_is_foreign, features=()) if has_examples else None
    for name, split in scan.splits.items():
        if split.foreign:
            logs = [log for log in scan.logs[name] if log.opaque]
            figures = {
                "files": list(dict.fromkeys(log.part.file.name for log in logs)),
                "payloads": " and ".join(dict.fromkeys(str(log.payload) for log in logs)),
            }
            yield Case(problem, None, {name: split.foreign}, mask, figures)


def _is_foreign(batch: Batch) -> np.ndarray:
    return np.full(len(batch), batch.foreign)


CHECK = Check("not-example", __doc__, (UNPARSED, AMONG_EXAMPLES, ALL), find, scope=always)
