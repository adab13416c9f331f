"""What a scan gathers."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING

from tfx_inspect.profile.identities import Identities, choose_identities
from tfx_inspect.profile.label import ClassFeatures, class_features, is_form_of
from tfx_inspect.profile.one_hot import is_one_hot
from tfx_inspect.profile.parallel_lists import ListGroup, parallel_lists
from tfx_inspect.profile.presample import Presample
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.profile.table import MAX_PLACES, MAX_TABLED

if TYPE_CHECKING:
    from tfx_inspect.kinds.base import FeatureKind
    from tfx_inspect.options.declarations import Options

# All string features of a split share a budget of distinct values, within these bounds for each.
_ALL_DISTINCT = 1 << 21
MAX_DISTINCT = 1 << 18
MIN_DISTINCT = 1 << 11

# Data that the presample holds whole is checked as with `deep`, up to this many images.
_FEW_IMAGES = 10_000

_WIDE = 400


@dataclass(frozen=True)
class ScanConfig:
    """What to gather in a scan. It is small, since every worker gets a copy."""

    options: Options
    label: str | None
    kinds: dict[str, FeatureKind]  # Those that were recognised, by the feature's name.
    capacity: int  # The distinct strings kept for each feature.
    wide: bool  # With so many features, the time goes on Python's work for each column.
    known_sizes: dict[str, int] | None = None  # See `LateRecords`.
    features: int = 0  # How many the presample has.
    thorough: bool = False  # Every image is decoded, and edited copies of texts are looked for.
    identities: Identities = Identities()
    class_features: tuple[ClassFeatures, ...] = ()
    list_groups: tuple[ListGroup, ...] = ()
    tabled: frozenset[str] | None = None  # The features that are compared by label and by file.
    exact: frozenset[str] = frozenset()  # Codes for which no sketch may leave a record out.
    one_hot: bool = False  # The label is.
    # Short lists of numbers in which each place may be a feature of its own, with their lengths.
    packed: dict[str, int] = field(default_factory=dict)

    @property
    def encoded(self) -> set[str]:
        """The features whose values, such as images or texts, are no numbers or categories."""
        return {name for name, kind in self.kinds.items() if kind.class_list is None}


def scan_config(
    options: Options,
    presample: Presample,
    kinds: dict[str, FeatureKind],
    label: str | None,
    splits: int,
    exact: frozenset[str] = frozenset(),
) -> ScanConfig:
    """The config for data with this many splits, whose presample shows these kinds."""
    shapes = presample.shapes
    strings = sum("bytes" in shape.kinds for shape in shapes.features.values())
    media = {name for name, kind in kinds.items() if kind.is_media}
    images = sum(
        s.strings or s.lists
        for (name, _), s in shapes.features.items()
        if name in media and kinds[name].role == "image"
    )
    pairs = class_features(shapes, label)
    labels = [] if label is None else [label, *(n for pair in pairs if label in pair for n in pair)]
    return ScanConfig(
        options,
        label,
        kinds,
        min(MAX_DISTINCT, max(MIN_DISTINCT, _ALL_DISTINCT // max(strings, 1))),
        wide=len(shapes.features) >= _WIDE,
        known_sizes=presample.known_sizes,
        features=len(shapes.features),
        thorough=options.deep or (presample.complete and images <= _FEW_IMAGES),
        identities=choose_identities(options, presample, kinds, labels, splits),
        class_features=pairs,
        list_groups=parallel_lists(presample, media),
        tabled=_tabled(options, shapes),
        exact=exact,
        one_hot=label is not None and label not in media and is_one_hot(presample, label),
        packed=_packed(shapes, kinds, label),
    )


def _tabled(options: Options, shapes: Shapes) -> frozenset[str] | None:
    """None means all."""
    if options.features is None and len(shapes.features) <= MAX_TABLED:
        return None
    ranked = sorted(shapes.features, key=lambda key: (-shapes.features[key].records, key))
    return frozenset(list(options.features or (name for name, _ in ranked))[:MAX_TABLED])


def _packed(shapes: Shapes, kinds: dict[str, FeatureKind], label: str | None) -> dict[str, int]:
    """The shortest come first, for as long as there is room."""
    known = {label, *kinds, *(name for kind in kinds.values() for name in kind.judged_features)}
    lists = sorted(
        (shape.longest, name)
        for (name, sequence), shape in shapes.features.items()
        if shape.is_list and shape.fixed_length and not sequence and "bytes" not in shape.kinds
        if name not in known and not (label and is_form_of(name, label))
    )
    totals = accumulate(length for length, _ in lists)
    return {name: n for (n, name), total in zip(lists, totals, strict=True) if total <= MAX_PLACES}
