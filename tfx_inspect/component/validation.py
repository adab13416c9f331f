"""Has TFDV validate a split's statistics, in an environment and against a baseline."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import tensorflow_data_validation as tfdv

from tfx_inspect.errors import InspectError, quoted_list, unknown_name
from tfx_inspect.sources.statistics import counterpart, features_by_path, is_redacted


@dataclass(frozen=True)
class Validation:
    """TFDV's Anomalies for one split. `not_applied` has a sentence for rules that could not be."""

    schema: Any
    anomalies: Any
    not_applied: tuple[str, ...]


def environments_by_split(
    given: str | Mapping[str, str] | None, splits: Collection[str], schema: Any
) -> Mapping[str, str]:
    """The `environment` argument, checked against the data and the schema."""
    by_split = dict.fromkeys(splits, given) if isinstance(given, str) else given or {}
    for split, environment in by_split.items():
        if split not in splits:
            raise InspectError(f"In environment: {unknown_name('split', split, splits)}")
        if environment not in schema.default_environment:
            wrong = unknown_name("environment", environment, schema.default_environment)
            raise InspectError(f"In the schema's default_environment: {wrong}")
    return by_split


def label_in(schema: Any) -> str | None:
    """The only feature that the schema keeps out of serving, which is how TFDV marks a label."""
    names = [
        feature.name
        for feature in schema.feature
        if any(name.upper().startswith("SERV") for name in feature.not_in_environment)
    ]
    return names[0] if len(names) == 1 else None


def validate(
    split: str,
    statistics: Any,
    schema: Any,
    environment: str | None,
    baseline: Mapping[str, Any] | None,
) -> Validation:
    """A comparator with nothing to compare is taken out, where TFDV might see drift from it."""
    rules = type(schema)()
    rules.CopyFrom(schema)
    earlier = counterpart(baseline, split) if baseline else None
    previous = type(statistics)(datasets=[earlier]) if earlier and earlier.num_examples else None
    before = features_by_path(earlier) if previous else {}
    now = features_by_path(statistics.datasets[0])
    drift, skew = [], []
    for path, feature in _nested(rules.feature):
        if feature.HasField("skew_comparator"):
            skew.append(path[-1])
        if feature.HasField("drift_comparator") and (
            previous is None or not _comparable(before.get(path), now.get(path))
        ):
            feature.ClearField("drift_comparator")
            drift.append(path[-1])
    not_applied = []
    if drift:
        why = (
            "no statistics like theirs are in the baseline" if previous else "there is no baseline"
        )
        not_applied.append(f"Drift comparators on {quoted_list(drift)} were not applied: {why}.")
    if skew:
        not_applied.append(
            f"Skew comparators on {quoted_list(skew)} were not applied: they need serving data."
        )
    # Another split's size says nothing about this one's.
    if rules.dataset_constraints.HasField("num_examples_drift_comparator") and not (
        previous and baseline and split in baseline
    ):
        rules.dataset_constraints.ClearField("num_examples_drift_comparator")
        not_applied.append(
            f"The size of {split!r} was not compared, as no baseline has that split."
        )
    anomalies = tfdv.validate_statistics(statistics, rules, environment, previous)
    return Validation(schema, anomalies, tuple(not_applied))


def _comparable(before: Any, now: Any) -> bool:
    """A feature that one side lacks is for TFDV to judge."""
    if before is None or now is None:
        return True
    return not is_redacted(before) and before.WhichOneof("stats") == now.WhichOneof("stats")


def _nested(
    features: Iterable[Any], parent: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for feature in features:
        yield (*parent, feature.name), feature
        yield from _nested(feature.struct_domain.feature, (*parent, feature.name))
