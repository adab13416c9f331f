"""Finds the label by its name."""

from __future__ import annotations

import re

from tfx_inspect.profile.shapes import Shapes

# In order of preference.
_LABELS = [
    re.compile(p, re.IGNORECASE)
    for p in ("label", "target", "(.*/)?(class/)?label|image[_/](class|label)", "labels|class|y")
]


def obvious_label(shapes: Shapes) -> str | None:
    names = [
        name for (name, sequence), shape in shapes.features.items() if not sequence and shape.kinds
    ]
    for pattern in _LABELS:
        found = [name for name in names if pattern.fullmatch(name.strip("\"' "))]
        if pattern.pattern.endswith("|y"):  # Beside an x, it is a coordinate.
            found = [
                name for name in found if name.lower() != "y" or "x" not in map(str.lower, names)
            ]
        if found:
            return min(found, key=lambda name: (len(name), name))
    return None
