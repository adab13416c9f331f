"""TFDV's anomalies as cases, with the records behind them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from google.protobuf import text_format
from tensorflow_metadata.proto.v0 import anomalies_pb2, schema_pb2

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits, combined
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.checks.base import Case, Check, Scope
from tfx_inspect.checks.catalog.schema_anomaly import ANOMALY, CHECK
from tfx_inspect.component.validation import Validation
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.split import SplitProfile
from tfx_inspect.records.columns import Strings
from tfx_inspect.sources.statistics import SEQUENCE
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file

_MAX_DESCRIPTION = 400

# Some records, and whether their count is only an estimate.
Evidence = tuple[RecordHits, bool]


def read_schema(uri: str) -> Any:
    uri = files.plain_path(uri)
    found = files.children(uri)[0] if files.is_folder(uri) else [files.file_at(uri)]
    paths = [file.path for file in found if file]
    paths = [path for path in paths if files.base_name(path) == "schema.pbtxt"] or paths
    if len(paths) != 1:
        raise InspectError(f"The schema artifact at {uri} must hold a file named schema.pbtxt.")
    try:
        return text_format.Parse(read_file(paths[0]).decode(), schema_pb2.Schema())
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise InspectError(f"{paths[0]} is not a schema in text format: {error}") from error


def schema_check(validations: Mapping[str, Validation]) -> Check:
    """The check that reports TFDV's anomalies for each split."""
    find = partial(_anomalies, validations=validations)
    reasons = dict.fromkeys(text for each in validations.values() for text in each.not_applied)
    scope = Scope(True, " ".join(reasons), notable=bool(reasons))
    return replace(CHECK, find=find, scope=lambda scan: scope)


def _anomalies(scan: Scan, validations: Mapping[str, Validation]) -> Iterator[Case]:
    for name, split in scan.splits.items():
        anomalies, schema = validations[name].anomalies, validations[name].schema
        infos = [info for _, info in sorted(anomalies.anomaly_info.items())]
        if anomalies.HasField("dataset_anomaly_info"):
            infos.append(anomalies.dataset_anomaly_info)
        for info in infos:
            path = tuple(info.path.step)
            kinds = [anomalies_pb2.AnomalyInfo.Type.Name(reason.type) for reason in info.reason]
            hits, approximate = _evidence(split, path, kinds, schema)
            subject = quoted_list(path[-1:]) if path else "The dataset"
            yield Case(
                ANOMALY,
                path[-1] if path else None,
                {name: hits},
                figures={"subject": subject},
                values={"description": _description(info)},
                severity="warning" if info.severity == info.WARNING else None,
                approximate=approximate,
                cause=tuple(sorted(kinds)),
            )


def _description(info: Any) -> str:
    text = " ".join((info.description or info.short_description).split())
    return text[:_MAX_DESCRIPTION].rstrip(". ") + ("..." if len(text) > _MAX_DESCRIPTION else ".")


def _evidence(
    split: SplitProfile, path: tuple[str, ...], kinds: list[str], schema: Any
) -> Evidence:
    feature = split.features.get((path[-1], path[0] == SEQUENCE)) if path else None
    if feature is None:
        return split.examples, False
    expected = declared_feature(schema, path)
    found = [
        evidence
        for evidence in _breaches(feature, expected, " ".join(kinds), schema)
        if evidence[0]
    ]
    if not found:
        return feature.present or split.examples, False
    return combined(hits for hits, _ in found), any(rough for _, rough in found)


def declared_feature(schema: Any, path: Iterable[str]) -> Any:
    """A schema's Feature at a path. It is empty if there is none, or no schema."""
    features, found = schema.feature if schema else (), schema_pb2.Feature()
    for step in path:
        found = next((f for f in features if f.name == step), schema_pb2.Feature())
        features = found.struct_domain.feature
    return found


def _breaches(
    feature: FeatureProfile, expected: Any, reasons: str, schema: Any
) -> Iterator[Evidence]:
    """`reasons` holds the names of TFDV's anomaly types."""
    if "_PRESENT" in reasons or "FEATURE_SHAPE" in reasons:
        yield combined((feature.absent, feature.no_kind)), False
    if "NUMBER_VALUES" in reasons or "FEATURE_SHAPE" in reasons:
        yield _wrong_counts(feature, expected)
    if "UNEXPECTED_STRING" in reasons and feature.strings:
        yield _outside_domain(feature.strings.values, _allowed_strings(expected, schema))
    if numbers := feature.main_numbers:
        if "HAS_NAN" in reasons or "HAS_INF" in reasons:
            yield numbers.non_finite, False
        domain = expected.int_domain if expected.HasField("int_domain") else expected.float_domain
        is_bool = "BOOL_TYPE" in reasons
        if "_SMALL_" in reasons:
            yield _beyond(numbers, 0 if is_bool else domain.min, above=False)
        if "_BIG_" in reasons:
            yield _beyond(numbers, 1 if is_bool else domain.max, above=True)


def _wrong_counts(feature: FeatureProfile, expected: Any) -> Evidence:
    if expected.HasField("shape"):
        low = high = math.prod(dimension.size for dimension in expected.shape.dim)
    else:
        counts = (expected.value_counts.value_count or [expected.value_count])[-1]
        low, high = counts.min, counts.max if counts.HasField("max") else math.inf
    lengths = {0: feature.empty, **feature.lengths.cases}
    wrong = combined(found for length, found in lengths.items() if not low <= length <= high)
    # Only the commoner lengths keep their records, but the count of each is known.
    if feature.lengths.rest and not feature.sequence:
        points = feature.counts().points()
        count = points.weights[(points.values < low) | (points.values > high)].sum()
        return RecordHits(max(round(count), wrong.count), wrong.ids), not points.exact
    return wrong, False


def _allowed_strings(expected: Any, schema: Any) -> list[str]:
    shared = (domain for domain in schema.string_domain if domain.name == expected.domain)
    domain = next(shared, None) if expected.domain else None
    booleans = expected.bool_domain.true_value, expected.bool_domain.false_value
    return list((domain or expected.string_domain).value) or list(booleans)


def _outside_domain(values: ValueCounter, allowed: list[str]) -> Evidence:
    domain = ValueCounter(capacity=1 << 30)
    domain.add(Strings.of([value.encode() for value in allowed]))
    domain.flush()
    count, rows = values.lacking_from(domain, MAX_HIT_IDS)
    return RecordHits(count, sorted({row.first_id for row in rows})), not values.exact


def _beyond(numbers: NumberProfile, limit: float, above: bool) -> Evidence:
    """The records are those of the most extreme value."""
    extreme = numbers.highest if above else numbers.lowest
    if extreme is None or not (extreme.value > limit if above else extreme.value < limit):
        return numbers.non_finite, False
    points = numbers.points()
    below = float(points.count_below(np.array([limit]), inclusive=above)[0])
    count = round(points.total - below if above else below)
    return RecordHits(max(count, extreme.records.count), extreme.records.ids), not points.exact
