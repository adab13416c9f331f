"""Checks for ids and names that a list of classes lacks. They widen two general checks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tfx_inspect.checks.base import Observation, Recount, Widening, observe
from tfx_inspect.checks.masks import among_strings
from tfx_inspect.kinds.examined import observe_trait
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.util.printing import quoted_value, visible

_LISTED = 3


def _unnamed_ids(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    classes = feature.role.class_list
    assert classes
    found = [n for each in feature.accumulators.values() if (n := each.numbers["unnamed"]).count]
    if not found:
        return
    low, high = min(each.minimum for each in found), max(each.maximum for each in found)
    ids, origin = classes.names, visible(classes.origin)
    yield from observe_trait(
        feature,
        ("unnamed", None),
        f"is {low if low == high else f'from {low} to {high}'}",
        "A model with an output for each listed class fails on such a label. Correct the list, "
        "or drop those records.",
        after=f", which {origin} lacks: it has {len(ids):,} ids, from {min(ids)} to {max(ids)}",
    )


def _unlisted_names(feature: FeatureAcrossSplits) -> Iterator[Recount]:
    classes = feature.role.class_list
    assert classes
    values = dict.fromkeys(
        value for each in feature.strings().values() for value in each.values.values
    )
    unlisted = [value for value in values if value and not classes.has_name(value)]

    def observations(cases: dict[str, RecordHits]) -> Iterator[Observation]:
        told = " or ".join(map(quoted_value, unlisted[:_LISTED]))
        told += " and more" if len(unlisted) > _LISTED else ""
        detail = (
            f"{feature.quoted} is {told} in {feature.how_many(cases)}, which "
            f"{visible(classes.origin)} lacks."
        )
        advice = (
            "A lookup gives such a name no class of its own. Correct it, or add it to the list."
        )
        return observe(feature, cases, detail, advice)

    if unlisted:
        yield Recount(feature.name, among_strings(feature.name, unlisted), observations)


def _is_listed(role: str, feature: FeatureAcrossSplits) -> bool:
    return feature.role.class_list is not None and feature.role.role == role


CHECKS = (
    Widening("label-out-of-range", partial(_is_listed, "number"), _unnamed_ids),
    Widening("class-mismatch", partial(_is_listed, "category"), _unlisted_names),
)
