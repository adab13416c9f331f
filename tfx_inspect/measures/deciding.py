"""Decides the role that each feature is treated as, once all its values are known."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.config import ScanConfig
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.features import FeatureProfiles
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.plain import Binary, Category, Empty, Identifier, Number
from tfx_inspect.statistics.strings import StringProfile

_MIN_FOR_IDENTIFIER = 5
_DISTINCT_FOR_IDENTIFIER = 0.95


def feature_table(
    splits: Mapping[str, FeatureProfiles],
    config: ScanConfig,
    roles: Mapping[FeatureKey, FeatureRole] | None = None,
) -> FeatureTable:
    """The features of these splits or groups. Their roles are decided here, unless given."""
    table = FeatureTable(splits, config)
    if roles:
        table.roles[:] = [roles[key] for key in table.keys]
        return table
    has_values, numbers = table.values.any(axis=1), table.numbers
    strings = table.string_lengths.count.sum(axis=1)
    mostly_numbers = strings <= (numbers.count + numbers.nan).sum(axis=1)
    table.roles[has_values], table.roles[~has_values] = Number(), Empty()
    for at in np.flatnonzero(has_values & (table.is_recognised | ~mostly_numbers)).tolist():
        recognised = config.roles.get(table.names[at])
        if recognised and recognised.fits(mostly_numbers.item(at)):
            table.roles[at] = recognised
        elif not mostly_numbers[at]:
            table.roles[at] = _role_of_strings(table.strings(at))
    return table


def _role_of_strings(splits: list[StringProfile]) -> FeatureRole:
    count = sum(each.values.total for each in splits)
    if sum(each.not_utf8 + each.binary for each in splits) * 2 > count:
        return Binary()
    unique = sum(each.values.distinct for each in splits) >= _DISTINCT_FOR_IDENTIFIER * count
    return Identifier() if unique and count >= _MIN_FOR_IDENTIFIER else Category()
