"""The settings of a scan, which its options and its first records decide."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tfx_inspect.first_look.label import ClassFeatures, class_features
from tfx_inspect.first_look.label_guess import LabelChoice
from tfx_inspect.first_look.one_hot import is_multi_hot, is_one_hot
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.options.declarations import Options
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.gathering import Effort
from tfx_inspect.sources.class_lists import ClassList

# All string features of a split share a budget of distinct values, within these bounds for each.
_ALL_DISTINCT = 1 << 21
MAX_DISTINCT = 1 << 18
MIN_DISTINCT = 1 << 11

# Data that the presample holds whole is checked as with `deep`, up to this many images.
_FEW_IMAGES = 10_000
# The images and texts that are searched for copies. Each costs 8 bytes a record.
_MAX_COMPARED = 4

_WIDE = 400


class Extra(Enum):
    """Work that the profiles of the features do only if a check or an output needs it."""

    ROLES = auto()  # Each role's own accumulator, such as that of image sizes.
    RECORDS = auto()  # The records of extremes and thin bars, which a report shows.
    LIKENESSES = auto()  # The roles' sketches of near-copies.
    PIXELS = auto()  # Every image decoded, in a scan that is `exact`.
    LINEAGE = auto()  # If Transform made the data: its graph, and figures of the raw records.


@dataclass(frozen=True)
class ScanConfig:
    """The settings of a scan. It is small, since every worker gets a copy."""

    options: Options
    label_choice: LabelChoice
    roles: dict[str, FeatureRole]  # Those that were recognised, by the feature's name.
    capacity: int  # The distinct strings kept for each feature.
    wide: bool  # With so many features, the time goes on Python's work for each column.
    known_sizes: dict[str, int] | None = None  # See `LateRecords`.
    features: int = 0  # How many the presample has.
    splits: int = 1
    thorough: bool = False  # Every image is decoded, and edited copies of texts are looked for.
    extras: frozenset[Extra] = frozenset()
    exact: bool = False  # No sketch may leave a record out, whatever the memory.
    one_hot: bool = False  # The label is one-hot.
    multi_hot: bool = False
    class_features: tuple[ClassFeatures, ...] = ()

    @property
    def label(self) -> str | None:
        """The feature that the checks of labels judge, even if that is a weak guess."""
        return self.label_choice.name

    @property
    def encoded(self) -> set[str]:
        """The features whose values, such as images or texts, are no numbers or categories."""
        return {name for name, role in self.roles.items() if role.class_list is None}

    @property
    def content(self) -> tuple[str, ...]:
        """The images and texts that are searched for copies."""
        identity = self.options.identity
        names = (name for name, role in self.roles.items() if role.identity_bytes)
        return tuple(name for name in names if not identity or name in identity)[:_MAX_COMPARED]

    @property
    def decodes_all(self) -> bool:
        return self.thorough or (self.exact and Extra.PIXELS in self.extras)

    @cached_property
    def class_lists(self) -> dict[str, ClassList]:
        return {name: role.class_list for name, role in self.roles.items() if role.class_list}

    def effort(self, name: str) -> Effort:
        likenesses = Extra.LIKENESSES in self.extras and name in self.content
        return Effort(self.capacity, likenesses, self.thorough, self.decodes_all)


def scan_config(
    options: Options,
    presample: Presample,
    roles: dict[str, FeatureRole],
    choice: LabelChoice,
    extras: frozenset[Extra],
    exact: bool,
    splits: int,
) -> ScanConfig:
    """The config for data whose presample shows these roles."""
    shapes, label = presample.shapes, choice.name
    strings = sum("bytes" in shape.kinds for shape in shapes.features.values())
    media = {name for name, role in roles.items() if role.is_media}
    images = sum(
        s.strings or s.lists
        for (name, _), s in shapes.features.items()
        if name in media and roles[name].name == "image"
    )
    one_hot = label is not None and label not in media and is_one_hot(presample, label)
    is_plain = label is not None and label not in media and not one_hot
    return ScanConfig(
        options,
        choice,
        roles,
        min(MAX_DISTINCT, max(MIN_DISTINCT, _ALL_DISTINCT // max(strings, 1))),
        wide=len(shapes.features) >= _WIDE,
        known_sizes=presample.known_sizes,
        features=len(shapes.features),
        splits=splits,
        thorough=options.deep or (presample.complete and images <= _FEW_IMAGES),
        extras=extras,
        exact=exact,
        one_hot=one_hot,
        multi_hot=is_plain and is_multi_hot(presample, str(label)),
        class_features=class_features(shapes, choice.sure_name),
    )
