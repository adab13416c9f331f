"""Companion files that do not parse or fit.

Why it hurts: The data was not checked against the file, and code that relies on it may go wrong.

Example: `labels.txt` lists 3 classes, and the label has 40.

Remedy: Mend the file, or name the right one with `class_names=` or `tokens=`.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan
from tfx_inspect.storage.files import base_name

UNUSED = Problem(
    "unused",
    "info",
    "A companion file does not parse, or does not fit the data.",
    "{problem}",
    "It was not used, so the data was not checked against it.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    """A parser's complaint may quote the file, so a redacted report gets only its name."""
    for path, complaint in scan.companions.problems.items():
        text = f"{base_name(path)} does not fit." if scan.config.options.redact else complaint
        yield Case(UNUSED, None, {None: RecordHits(1)}, figures={"problem": text}, cause=path)


CHECK = Check("unused-companion", __doc__, (UNUSED,), find, scope=always)
