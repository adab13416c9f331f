"""CSV values that TFX would change.

Why it hurts: CsvExampleGen stores float32, and reads `007` as 7, so distinct values become one.
And one `?` among numbers makes it store the whole column as text.

Example: Amounts from 1234567.00 to 1234567.99 are stored in steps of 0.125.

Remedy: Write such numbers as integers, such as cents, and put a letter before codes, and leave a
cell with no value empty. The records are sound, so do not drop them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, uncounted
from tfx_inspect.checks.common.masks import holding
from tfx_inspect.checks.common.scopes import with_csv
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.columns import Column
from tfx_inspect.records.rounding import is_rounded
from tfx_inspect.sources.csv_files import csv_tables
from tfx_inspect.util.names import named_like_a_time

# Every model takes float32, so its rounding is told of only where it is coarse: where its step is
# over a cent, or over this share of the feature's standard deviation.
_CENT = 0.01
_SHARE_OF_SPREAD = 0.01
_LARGEST = float(np.finfo(np.float32).max)
_CODE = re.compile(rb"\s*[-+]?(0[0-9]|[0-9]+_)")

DIGITS = Problem(
    "digits",
    "warning",
    "float32 would overflow, blur the feature's spread, or round an id or a time. Any other step "
    "of over 0.01 is a note.",
    "TFX would change the values of {feature} in {some}: {effect}.",
    "They are read whole here, but CsvExampleGen stores float32, which keeps about 7 digits. If "
    "the rest matter, write the values as whole numbers, such as cents, or subtract a base.",
    "keep",
)
CODES = Problem(
    "codes",
    "info",
    "A column of integers has leading zeros or underscores.",
    "TFX would read {feature} as numbers, and drop the leading zeros or underscores in {some}.",
    "They are read as text here. If they are codes, put a letter before them, so that "
    "CsvExampleGen reads text too.",
    "keep",
)
WORDS = Problem(
    "words-for-gaps",
    "warning",
    "A column of numbers has cells such as `?`, `NA` or a space.",
    "{feature} holds numbers, but not in {some}: line {line} has {first}.",
    "Such cells are read as gaps here, but stock CsvExampleGen would store the whole column as "
    "text. Leave them empty, as `tfx-inspect run` does for CsvExampleGen.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    tables = csv_tables(scan.source)
    blanked = {name for table in tables for name in table.blanked}
    for feature in scan.features.where(scan.features.by_name(blanked.__contains__)):
        yield from _words(scan, feature)
    codes = {name for table in tables for name in table.codes}
    floats = {name for table in tables for name, kind in table.kinds.items() if kind == "float"}
    for feature in scan.features.where(scan.features.by_name((codes | floats).__contains__)):
        if feature.name in codes:
            mask = holding(feature.name, ("bytes",), _is_code)
            yield Case(CODES, feature.name, uncounted(feature.splits), mask)
        elif feature.name in floats:
            yield from _rounding(feature)


def _words(scan: Scan, feature: ScannedFeature) -> Iterator[Case]:
    """The records are known only where no cell is empty besides. A filter may leave none."""
    hits, first = {}, None
    for name, profile in feature.splits.items():
        tables = (file.prepared for file in scan.source.splits[name].files)
        own = [t.blanked[feature.name] for t in tables if feature.name in getattr(t, "blanked", ())]
        if cells := min(sum(each.cells for each in own), profile.empty.count):
            is_all = cells == profile.empty.count
            hits[name], first = profile.empty if is_all else RecordHits(cells), first or own[0]
    if first:
        values = {"first": first.first.encode()}
        yield Case(WORDS, feature.name, hits, None, {"line": first.line}, values)


def _rounding(feature: ScannedFeature) -> Iterator[Case]:
    numbers = [each for each in feature.numbers().values() if each.count]
    if not numbers:
        return
    largest = max(max(each.maximum, -each.minimum) for each in numbers)
    step = float(np.spacing(np.float32(min(largest, _LARGEST / 2))))
    spread = max(each.deviation for each in numbers)
    blurs = 0 < _SHARE_OF_SPREAD * spread < step
    if not blurs and step < _CENT:
        return
    effect = (
        "they overflow float32, and become infinite"
        if largest > _LARGEST
        else f"float32 rounds them to steps of up to {step:.3g}"
    )
    # Ids and times matter to the last digit, however far apart they lie.
    matters = blurs or largest > _LARGEST or feature.is_id or named_like_a_time(feature.name)
    yield Case(
        DIGITS,
        feature.name,
        uncounted(feature.splits),
        holding(feature.name, ("float",), is_rounded),
        values={"effect": effect},
        severity=None if matters else "info",
    )


def _is_code(column: Column) -> np.ndarray:
    return np.array([_CODE.match(value) is not None for value in column.values], bool)


CHECK = Check(
    "lost-by-tfx",
    __doc__,
    (DIGITS, WORDS, CODES),
    find,
    scope=with_csv,
    merge_from=2,
    adds_counts=False,
)
