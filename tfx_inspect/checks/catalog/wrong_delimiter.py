"""CSV rows that were not split.

Why it hurts: The whole row is one string, so the model gets none of its columns.

Example: The only feature is named `age;city;label`, and holds `31;Oslo;1`.

Remedy: Read the file with `tfx_inspect.csv_example_gen()`, which finds the delimiter.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature

_DELIMITERS = {";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_HAS_DELIMITER = re.compile("[;\t|]")

UNSPLIT = Problem(
    "unsplit",
    "error",
    "A name and its values hold semicolons, tabs or vertical bars, and there are few other "
    "features.",
    "{feature} holds whole rows, with {marks} between the columns.",
    "CsvExampleGen splits only at commas. tfx_inspect.csv_example_gen() reads such files properly.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature in scan.features.where(scan.features.by_name(_HAS_DELIMITER.search)):
        if marks := delimiter_in(feature, len(scan.features)):
            hits = feature.gather(lambda profile: profile.present)
            yield Case(UNSPLIT, feature.name, hits, figures={"marks": marks})


def delimiter_in(feature: ScannedFeature, features: int) -> str | None:
    """What stands between the columns, if the feature holds whole rows."""
    for mark, marks in _DELIMITERS.items():
        if mark in feature.name and features <= 2 * feature.name.count(mark):
            values = [row.value for s in feature.strings().values() for row in s.values.top(20)]
            if sum(mark.encode() in value for value in values) > len(values) / 2:
                return marks
    return None


CHECK = Check("wrong-delimiter", __doc__, (UNSPLIT,), find)
