"""A record's values as the units that a layout describes."""

from __future__ import annotations

from typing import Any

from tfx_inspect.records.example import Example
from tfx_inspect.roles.image.layout import Layout, declared_shape


def stored_values(example: Example, name: str) -> list[Any]:
    """Each byte string of a feature, or its list of numbers. A feature list has one a step."""
    if name in example.features:
        steps = [example.features[name]]
    else:
        steps = example.feature_lists.get(name, [])
    values: list[Any] = []
    for kind, items in steps:
        if kind == "bytes":
            values.extend(items)
        elif items:
            values.append(items)
    return values


def shape_in(example: Example, layout: Layout, index: int, count: int) -> tuple[int, ...] | None:
    """The shape that the record declares for value `index` of `count`."""
    siblings = {name: example.items_of(name) for name in layout.shape_features}
    return declared_shape(layout, siblings, index, count)
