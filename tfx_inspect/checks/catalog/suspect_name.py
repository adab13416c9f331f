"""Names with stray marks.

Why it hurts: Code that asks for the plain name does not find the feature.

Example: A header that Excel saved starts with a byte order mark, which stays in the first name.

Remedy: Read the file with `tfx_inspect.csv_example_gen()`, or mend the header. The count is that of
the names.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfx_inspect.accumulators.hits import RecordHits, combined
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.catalog.wrong_delimiter import delimiter_in
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.example import is_escaped

_DECIMAL = re.compile(r"-?\d*\.\d+")
_SPECTRUM = 100  # With more features than this, decimal names are wavelengths or the like.

MARKED = Problem(
    "marked",
    "warning",
    "A name is empty, or has quote marks, a byte order mark, or spaces at its ends.",
    "The name {feature} {flaw}.",
    "Code that asks for the plain name will not find it. CsvExampleGen takes a header as it "
    "stands; tfx_inspect.csv_example_gen() reads such files properly.",
    "none",
)
NOT_UTF8 = Problem(
    "not-utf8",
    "warning",
    "A name is not UTF-8.",
    "The name {name} is not UTF-8.",
    "Protobuf and TFX refuse such records, and no feature spec can ask for it. The name probably "
    "came from a file in another encoding: decode it before writing.",
    "none",
)
NO_HEADER = Problem(
    "no-header",
    "warning",
    "Most names are decimals.",
    "The name {feature} looks like a value.",
    "The CSV file probably has no header, so its first row became the names. Add one.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    features = scan.features
    for feature in features.where(features.by_name(lambda name: _flaw(name) or is_escaped(name))):
        if is_escaped(feature.name):
            yield Case(NOT_UTF8, feature.name, _once(feature), figures={"name": feature.name})
        elif (flaw := _flaw(feature.name)) and not delimiter_in(feature, len(features)):
            yield Case(MARKED, feature.name, _once(feature), figures={"flaw": flaw})
    if len(features) <= _SPECTRUM:
        decimal = [feature for feature in features if _DECIMAL.fullmatch(feature.name)]
        if len(decimal) >= max(2, len(features) / 2):
            yield from (Case(NO_HEADER, feature.name, _once(feature)) for feature in decimal)


def _flaw(name: str) -> str | None:
    if not name:
        return "is empty"
    if name.startswith(("\ufeff", "ï»¿")):
        return "starts with a byte order mark"
    if name.strip().startswith('"') or name.strip().endswith('"') or name[0] == name[-1] == "'":
        return "includes its quote marks"
    return "has a space at its start or end" if name != name.strip() else None


def _once(feature: ScannedFeature) -> dict[str, RecordHits]:
    """A name counts once, however many records have it."""
    split, profile = next((s, p) for s, p in feature.splits.items() if p.shape.records)
    return {split: RecordHits(1, combined([profile.present, profile.no_kind]).ids[:1])}


CHECK = Check("suspect-name", __doc__, (MARKED, NOT_UTF8, NO_HEADER), find, merge_from=1)
