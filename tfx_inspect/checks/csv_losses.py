"""Checks for what CsvExampleGen would lose of a CSV file's values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.checks.base import Check, Grouping, Observation, Recount
from tfx_inspect.checks.masks import holding
from tfx_inspect.checks.scope import Scope, skipped
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.columns import Column
from tfx_inspect.records.rounding import is_rounded
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.csv_files import csv_tables
from tfx_inspect.util.names import named_like_a_time

# Every model takes float32, so its rounding is told of only where it is coarse: where its step is
# over a cent, or over this share of the feature's standard deviation.
_CENT = 0.01
_SHARE_OF_SPREAD = 0.01
_LARGEST = float(np.finfo(np.float32).max)
_CODE = re.compile(rb"\s*[-+]?(0[0-9]|[0-9]+_)")


def _losses(scan: Scan) -> Iterator[Recount]:
    tables = csv_tables(scan.source)
    codes = {name for table in tables for name in table.codes}
    floats = {name for table in tables for name, kind in table.kinds.items() if kind == "float"}
    for feature in scan.features:
        if feature.name in codes:
            mask = holding(feature.name, ("bytes",), _is_code)
            yield Recount(feature.name, mask, partial(_lost_codes, feature))
        elif feature.name in floats:
            yield from _rounding(feature)


def _rounding(feature: FeatureAcrossSplits) -> Iterator[Recount]:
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
    observer = partial(_lost_digits, feature, effect, "warning" if matters else "info")
    yield Recount(feature.name, holding(feature.name, ("float",), is_rounded), observer)


def _lost_digits(
    feature: FeatureAcrossSplits, effect: str, severity: Severity, cases: dict[str, RecordHits]
) -> Iterator[Observation]:
    detail = (
        f"TFX would change the values of {feature.quoted} in {feature.how_many(cases)}: {effect}."
    )
    advice = (
        "They are read whole here, but CsvExampleGen stores float32, which keeps about 7 digits. "
        "If the rest matter, write the values as whole numbers, such as cents, or subtract a base."
    )
    return _observed(feature, cases, detail, advice, severity)


def _is_code(column: Column) -> np.ndarray:
    return np.array([_CODE.match(value) is not None for value in column.values], bool)


def _lost_codes(
    feature: FeatureAcrossSplits, cases: dict[str, RecordHits]
) -> Iterator[Observation]:
    detail = (
        f"TFX would read {feature.quoted} as numbers, and drop the leading zeros or underscores in "
        f"{feature.how_many(cases)}."
    )
    advice = (
        "They are read as text here. If they are codes, put a letter before them, so that "
        "CsvExampleGen reads text too."
    )
    return _observed(feature, cases, detail, advice, "info")


def _observed(
    feature: FeatureAcrossSplits,
    cases: dict[str, RecordHits],
    detail: str,
    advice: str,
    severity: Severity,
) -> Iterator[Observation]:
    """The records are sound, so no line offers to drop them."""
    for split, hits in cases.items():
        yield Observation(split, feature.name, hits, detail, advice, severity, harmless=True)


def with_csv(scan: Scan) -> Scope:
    return Scope() if csv_tables(scan.source) else skipped("The data is not CSV.")


CHECKS = (
    Check(
        "lost-by-tfx",
        95,
        "warning",
        "CSV values that TFX would change",
        _losses,
        Grouping(merge_from=2, add_features=False),
        with_csv,
        blames=False,
    ),
)
