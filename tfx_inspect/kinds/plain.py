"""The kinds of a feature that no other kind has recognised. Its values alone choose among them."""

from __future__ import annotations

from collections.abc import Collection

from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.kinds.charts import Charted, category_chart, number_chart
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.shapes import Shape

_MIN_FOR_IDENTIFIER = 5
_DISTINCT_FOR_IDENTIFIER = 0.95


class Empty(FeatureKind):
    role = "empty"


class Number(FeatureKind):
    role = "number"
    listed_values = 50

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        return number_chart("value", feature.numbers())


class Category(FeatureKind):
    role = "category"
    is_categorical = True
    listed_values = 50

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        return category_chart({name: each.values for name, each in feature.strings().items()})


class Identifier(FeatureKind):
    role = "identifier"
    is_categorical = True
    listed_values = 5


class Binary(FeatureKind):
    role = "binary"
    can_be_label = False


PLAIN_KINDS: tuple[type[FeatureKind], ...] = (Empty, Number, Category, Identifier, Binary)


def role_of(profiles: Collection[FeatureProfile], recognised: FeatureKind | None) -> FeatureKind:
    """The kind that a feature is treated as, given its profile in each split."""
    if not any(profile.value_count for profile in profiles):
        return Empty()
    strings = [profile.main_strings for profile in profiles if profile.main_strings]
    numbers = [profile.main_numbers for profile in profiles if profile.main_numbers]
    count = sum(each.values.total for each in strings)
    mostly_numbers = count <= sum(each.count + each.nan for each in numbers)
    if recognised and recognised.fits(mostly_numbers):
        return recognised
    if mostly_numbers:
        return Number()
    if sum(each.not_utf8 + each.binary for each in strings) * 2 > count:
        return Binary()
    unique = sum(each.values.distinct for each in strings) >= _DISTINCT_FOR_IDENTIFIER * count
    return Identifier() if unique and count >= _MIN_FOR_IDENTIFIER else Category()


def likely_role(shape: Shape, recognised: FeatureKind | None) -> FeatureKind:
    """As `role_of`, for a preview, which knows only the first records."""
    if recognised:
        return recognised
    if "bytes" in shape.kinds:
        return Binary() if shape.binary else Category()
    return Number() if shape.kinds else Empty()
