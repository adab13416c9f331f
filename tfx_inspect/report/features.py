"""Each feature's profile as the figures that a report stores."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from msgspec import UNSET

from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.kinds.figures import number_frequencies, spread_of, string_frequencies
from tfx_inspect.model.report import Bars, Feature, FeatureStats, Frequencies
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.records.example import ValueKind
from tfx_inspect.report.redaction import redacted_feature
from tfx_inspect.sketches.numbers import NumberProfile

_QUANTILES = 100
_NAMED_CLASSES = 100
# With hundreds of features, a report keeps this many quantiles and top values of each.
_FEW_QUANTILES, _FEW_VALUES = 20, 10
_NO_NUMBERS = NumberProfile()


def describe_feature(feature: FeatureAcrossSplits, detailed: bool = True) -> Feature:
    """Without `detailed`, lists of quantiles and top values are short, as wide data needs."""
    role = feature.role
    chart, bars = role.chart(feature)
    splits = {
        name: role.statistics(_stats(profile, role, bars.get(name), detailed), feature, name)
        for name, profile in feature.splits.items()
    }
    kind = stored_kind({kind for profile in feature.splits.values() for kind in profile.kinds})
    described = Feature(
        feature.name,
        kind,
        role.role,
        feature.sequence,
        feature.is_list,
        chart,
        splits,
        role.describe(),
        class_names=_class_names(feature) or UNSET,
        caption=role.caption_feature or UNSET,
    )
    return redacted_feature(described, feature)


def _class_names(feature: FeatureAcrossSplits) -> dict[str, str]:
    listed = feature.role.class_list
    if listed is None or (points := feature.points) is None:
        return {}
    commonest = points.values[np.argsort(-points.weights, kind="stable")[:_NAMED_CLASSES]]
    return {
        str(id_): name for id_ in sorted(commonest.tolist()) if (name := listed.shown_name(id_))
    }


def stored_kind(kinds: Collection[ValueKind]) -> Any:
    """A `Feature.kind`, from all the kinds that its values have."""
    return "mixed" if len(kinds) > 1 else next(iter(kinds), "none")


def _stats(
    profile: FeatureProfile, role: FeatureKind, bars: Bars | None, detailed: bool
) -> FeatureStats:
    numbers, strings = profile.main_numbers or _NO_NUMBERS, profile.main_strings
    counts = profile.totals or _NO_NUMBERS
    top = role.listed_values if detailed else min(role.listed_values, _FEW_VALUES)
    if strings:
        frequencies: Frequencies | None = string_frequencies(strings.values, top)
    else:
        frequencies = number_frequencies(numbers, top) if top else None
    return FeatureStats(
        present=profile.present.count,
        absent=profile.absent.count,
        no_kind=0 if profile.sequence else profile.no_kind.count,
        empty=profile.empty_records,
        values=profile.value_count,
        min_count=int(counts.minimum) if profile.sequence else profile.shape.shortest,
        max_count=int(counts.maximum) if profile.sequence else profile.shape.longest,
        nan=numbers.nan,
        infinite=numbers.infinite,
        zeros=numbers.zeros,
        bars=bars,
        numbers=spread_of(numbers, _QUANTILES if detailed else _FEW_QUANTILES),
        lengths=spread_of(strings.lengths) if strings else None,
        frequencies=frequencies,
    )
