"""The kinds of a feature that no other kind has recognised. Its values alone choose among them."""

from __future__ import annotations

from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.kinds.charts import Charted, category_chart, number_chart
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.shapes import Shape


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


def likely_role(shape: Shape, recognised: FeatureKind | None) -> FeatureKind:
    """The kind that a feature is treated as in a preview, which knows only the first records."""
    if recognised:
        return recognised
    if "bytes" in shape.kinds:
        return Binary() if shape.binary else Category()
    return Number() if shape.kinds else Empty()
