"""Checks for the marks that a misread CSV file leaves."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tfx_inspect.checks import csv_losses
from tfx_inspect.checks.base import Check, Grouping, Observation, observe
from tfx_inspect.checks.masks import among_strings
from tfx_inspect.errors import quoted_list
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.strings import bare_name
from tfx_inspect.records.example import is_escaped
from tfx_inspect.sketches.hits import RecordHits, combined

_DELIMITERS = {";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_DECIMAL = re.compile(r"-?\d*\.\d+")
_HELPER = "tfx_inspect.csv_example_gen() reads such files properly."


def _wrong_delimiters(scan: Scan) -> Iterator[Observation]:
    for feature in scan.features:
        yield from _wrong_delimiter(feature, len(scan.features))


def _suspect_names(scan: Scan) -> Iterator[Observation]:
    for feature in scan.features:
        if not any(_wrong_delimiter(feature, len(scan.features))):
            yield from _suspect_name(feature)
    yield from _data_as_header(scan.features)


def _wrong_delimiter(feature: FeatureAcrossSplits, feature_count: int) -> Iterator[Observation]:
    for mark, marks in _DELIMITERS.items():
        if mark not in feature.name or feature_count > 2 * feature.name.count(mark):
            continue
        values = [row.value for s in feature.strings().values() for row in s.values.top(20)]
        if sum(mark.encode() in value for value in values) > len(values) / 2:
            detail = f"{feature.quoted} holds whole rows, with {marks} between the columns."
            advice = f"CsvExampleGen splits only at commas. {_HELPER}"
            cases = feature.gather(lambda profile: profile.present)
            yield from observe(feature, cases, detail, advice)
            return


def _suspect_name(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    name = feature.name
    if is_escaped(name):
        detail = f"The name {name} is not UTF-8."
        advice = (
            "Protobuf and TFX refuse such records, and no feature spec can ask for it. The name "
            "probably came from a file in another encoding: decode it before writing."
        )
        yield from observe(feature, _once(feature), detail, advice)
        return
    if not name:
        detail = "A feature's name is empty."
    elif name.startswith(("\ufeff", "ï»¿")):
        detail = f"The name {feature.quoted} starts with a byte order mark."
    elif name.strip().startswith('"') or name.strip().endswith('"') or name[0] == name[-1] == "'":
        detail = f"The name {feature.quoted} includes its quote marks."
    elif name != name.strip():
        detail = f"The name {feature.quoted} has a space at its start or end."
    else:
        return
    advice = (
        "Code that asks for the plain name will not find it. CsvExampleGen takes a header as it "
        f"stands; {_HELPER}"
    )
    yield from observe(feature, _once(feature), detail, advice)


def _data_as_header(features: Sequence[FeatureAcrossSplits]) -> Iterator[Observation]:
    decimal = [feature for feature in features if _DECIMAL.fullmatch(feature.name)]
    if len(decimal) < max(2, len(features) / 2) or len(features) > 100:  # Spectra are named so.
        return
    advice = "The CSV file probably has no header, so its first row became the names. Add one."
    for feature in decimal:
        detail = f"The name {feature.quoted} looks like a value."
        yield from observe(feature, _once(feature), detail, advice)


def _once(feature: FeatureAcrossSplits) -> dict[str, RecordHits]:
    """A name counts once, however many records have it."""
    split, profile = next((s, p) for s, p in feature.splits.items() if p.shape.records)
    return {split: RecordHits(1, combined([profile.present, profile.no_kind]).ids[:1])}


def _header_as_record(scan: Scan) -> Iterator[Observation]:
    features = scan.features
    named = [(f, f.gather(lambda p: p.strings.own_name if p.strings else None)) for f in features]
    named = [(feature, cases) for feature, cases in named if cases]
    # One feature alone may hold its name by chance, as "word" does in a list of words.
    if not named or len(named) < max(min(2, len(features)), len(features) / 2):
        return
    names = quoted_list((feature.name for feature, _ in named), 4)
    for split in named[0][0].splits:
        if all(split in cases for _, cases in named):
            rarest, cases = min(named, key=lambda pair: pair[1][split].count)
            spellings = [rarest.name.encode(), bare_name(rarest.name).encode()]
            yield Observation(
                split,
                None,
                cases[split],
                f"A record holds the features' own names as its values: {names}.",
                "CSV files were probably joined with their headers. That also turns columns of "
                "numbers into text. Remove the repeated header rows.",
                mask=among_strings(rarest.name, spellings),
            )


CHECKS = (
    Check(
        "wrong-delimiter",
        70,
        "error",
        "CSV rows that were not split",
        _wrong_delimiters,
        blames=False,
    ),
    Check(
        "suspect-name",
        80,
        "warning",
        "Names with stray marks",
        _suspect_names,
        Grouping(merge_from=1),
        blames=False,
    ),
    Check("header-as-record", 90, "warning", "CSV headers among the records", _header_as_record),
    *csv_losses.CHECKS,
)
