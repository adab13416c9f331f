"""Finds the label, and the features that name its classes, by their names."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from tfx_inspect.first_look.shapes import Shape, Shapes
from tfx_inspect.records.predictions import OUTPUT_PREFIX
from tfx_inspect.util.names import word_list, words_in

# In order of preference.
_LABELS = [
    re.compile(p, re.IGNORECASE)
    for p in ("label", "target", "(.*/)?(class/)?label|image[_/](class|label)", "labels")
]
_CLASS_OR_Y = re.compile("class|y", re.IGNORECASE)
_ANY_LABEL = re.compile("|".join(each.pattern for each in (*_LABELS, _CLASS_OR_Y)), re.IGNORECASE)
# These go by a name's words, and count only if just one feature has such a name.
_CLASS_ID = re.compile(r"(.* )?(labels?|class) (ids?|idx|index)|(labels?|target|class) xf")
_ENDS_IN_LABEL = re.compile(r".* labels?( xf)?")
_YES_OR_NO = re.compile(r"is (\w+).*")
# What "is" says of a record's place in the data, or of an everyday attribute.
_NO_OUTCOME = frozenset({
    "real", "first", "last", "terminal", "crowd", "annotated", "valid", "val", "train", "training",
    "test", "eval", "padding", "padded", "weekend", "weekday", "holiday", "male", "female",
    "active", "new", "deleted", "mobile", "member", "impossible",
})  # fmt: skip

# The Object Detection API's name. TFDS numbers its classes from 0, under other names.
DETECTION_IDS = "image/object/class/label"

_CLASS_WORDS = {"class", "classes", "label", "labels", "category", "target"}
_ID_WORDS = {"id", "ids", "idx", "index"}
_NAME_WORDS = {"name", "names", "text", "str", "string", "synset"}
_ONE_HOT_WORDS = {"one", "hot", "onehot"}
_MAX_PAIRS = 8


class ClassFeatures(NamedTuple):
    """A feature of class ids, and one that seems to hold the same classes' names."""

    ids: str
    names: str


def conventional_label(shapes: Shapes, but_for: Collection[str] = ()) -> str | None:
    """A feature whose name all but says that it is the label."""
    return _first_named(_LABELS, _possible(shapes, but_for))


def obvious_label(shapes: Shapes, but_for: Collection[str] = ()) -> str | None:
    """As `conventional_label`, or else one that is named as labels often are."""
    found = _possible(shapes, but_for)
    # Beside an x, a y is a coordinate.
    has_x = "x" in map(str.lower, found)
    names = [name for name in found if not has_x or name.lower() != "y"]
    return _first_named([*_LABELS, _CLASS_OR_Y], names) or _likely_label(found)


def _possible(shapes: Shapes, but_for: Collection[str]) -> dict[str, Shape]:
    found = {n: s for (n, sequence), s in shapes.features.items() if not sequence and s.kinds}
    return {n: s for n, s in found.items() if n not in but_for and not n.startswith(OUTPUT_PREFIX)}


def _first_named(patterns: list[re.Pattern[str]], names: Collection[str]) -> str | None:
    likely = [name for name in names if _ANY_LABEL.fullmatch(name.strip("\"' "))]
    for pattern in patterns:
        if fitting := [name for name in likely if pattern.fullmatch(name.strip("\"' "))]:
            return min(fitting, key=lambda name: (len(name), name))
    return None


def _likely_label(shapes: dict[str, Shape]) -> str | None:
    """Floats are passed over: NaN in a label is an error, which a guess should not raise."""
    words = {n: " ".join(word_list(n)) for n, shape in shapes.items() if "float" not in shape.kinds}
    single = {name: text for name, text in words.items() if not shapes[name].is_list}
    yes_or_no = {name: _YES_OR_NO.fullmatch(text) for name, text in single.items()}
    for names in (
        [name for name, text in words.items() if _CLASS_ID.fullmatch(text)],
        [name for name, text in single.items() if _ENDS_IN_LABEL.fullmatch(text)],
        [name for name, match in yes_or_no.items() if match and match[1] not in _NO_OUTCOME],
    ):
        if names:
            return names[0] if len(names) == 1 else None
    return None


def class_features(shapes: Shapes, label: str | None) -> tuple[ClassFeatures, ...]:
    """Such as `label` and `label_name`, or `species_id` and `species`."""
    if not any("bytes" in shape.kinds for shape in shapes.features.values()):
        return ()
    kinds = {name: shape.kinds for (name, _), shape in sorted(shapes.features.items())}
    stems = {name: _stem(name) for name in kinds if name == label or words_in(name) & _CLASS_WORDS}
    if label in stems and not words_in(label) & _CLASS_WORDS and stems[label]:
        stems |= {name: stem for name in kinds if (stem := _stem(name)) == stems[label]}
    numbers = [name for name in stems if "int" in kinds[name]]
    strings = [name for name in stems if kinds[name] == {"bytes"}]
    pairs = [ClassFeatures(a, b) for a in numbers for b in strings if stems[a] == stems[b]]
    return tuple(sorted(pairs, key=lambda pair: label not in pair)[:_MAX_PAIRS])


def is_form_of(name: str, label: str) -> bool:
    """Whether it is named as the label in another encoding, as `label_one_hot` or `class_id` is."""
    stems = [_stem(each) - _ONE_HOT_WORDS for each in (name, label)]
    return stems[0] == stems[1] and bool(stems[0] or words_in(name) & _CLASS_WORDS)


def _stem(name: str) -> frozenset[str]:
    return words_in(name) - _CLASS_WORDS - _ID_WORDS - _NAME_WORDS
