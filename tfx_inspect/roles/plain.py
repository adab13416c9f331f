"""The roles of a feature that no other role has recognised. Its values alone choose among them."""

from __future__ import annotations

from tfx_inspect.first_look.shapes import Shape
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.charts import Charted, category_chart, number_chart
from tfx_inspect.statistics.across import FeatureAcrossSplits


class Empty(FeatureRole):
    name = "empty"


class Number(FeatureRole):
    name = "number"
    listed_values = 50

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        return number_chart("value", feature.numbers())


class Category(FeatureRole):
    name = "category"
    is_categorical = True
    listed_values = 50

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        return category_chart({name: each.values for name, each in feature.strings().items()})


class Identifier(FeatureRole):
    name = "identifier"
    is_categorical = True
    listed_values = 5


class Binary(FeatureRole):
    name = "binary"
    can_be_label = False


PLAIN_ROLES: tuple[type[FeatureRole], ...] = (Empty, Number, Category, Identifier, Binary)


def likely_role(shape: Shape, recognised: FeatureRole | None) -> FeatureRole:
    """The role that a feature is treated as in a preview, which knows only the first records."""
    if recognised:
        return recognised
    if "bytes" in shape.kinds:
        return Binary() if shape.binary else Category()
    return Number() if shape.kinds else Empty()
