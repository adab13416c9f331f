"""What changed between two reports, judged from the figures that they store."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import UNSET, UnsetType

from tfx_inspect.checks.common.comparison import Shift, shifts
from tfx_inspect.checks.common.distributions import Numbers
from tfx_inspect.errors import quoted_list
from tfx_inspect.report.distributions import stored_distribution
from tfx_inspect.results.report import Contents, Feature
from tfx_inspect.roles.registry import is_categorical
from tfx_inspect.util.names import named_like_an_id
from tfx_inspect.util.printing import number_text, share_text


@dataclass(frozen=True)
class Retyped:
    feature: str
    before: str
    after: str


@dataclass(frozen=True)
class Move:
    """A measure whose `distance`, from 0 to 1, is above what chance would give at these sizes.

    With `drift`, it is also large enough to matter. `before` and `after` are for people to read.
    """

    feature: str
    measure: str
    distance: float
    by_chance: float
    drift: bool
    before: str
    after: str


@dataclass(frozen=True)
class Difference:
    """The result of `diff`. `records` has "before" and "after", each by split."""

    records: dict[str, dict[str, int]]
    added: list[str]
    removed: list[str]
    retyped: list[Retyped]
    moved: list[Move]
    redacted: list[str] | UnsetType = UNSET  # Features whose values could not be compared.


def compare(before: Contents, after: Contents) -> Difference:
    """Compares two reports, each with its splits pooled. The largest move comes first."""
    old, new = _by_name(before), _by_name(after)
    shared = [(name, old[name], new[name]) for name in old if name in new]
    moves = [move for name, one, other in shared for move in _moves(name, one, other)]
    return Difference(
        {
            side: {split.name: split.records or 0 for split in contents.splits}
            for side, contents in (("before", before), ("after", after))
        },
        [name for name in new if name not in old],
        [name for name in old if name not in new],
        [
            Retyped(name, _type(one), _type(other))
            for name, one, other in shared
            if _type(one) != _type(other) and "none" not in (one.kind, other.kind)
        ],
        sorted(moves, key=lambda move: (not move.drift, -move.distance)),
        [name for name, one, other in shared if one.redacted or other.redacted] or UNSET,
    )


def _by_name(contents: Contents) -> dict[str, Feature]:
    features: dict[str, Feature] = {}
    for feature in contents.features:
        if any(stats.present or stats.no_kind for stats in feature.splits.values()):
            taken = feature.name in features
            features[f"{feature.name} (steps)" if taken else feature.name] = feature
    return features


def _type(feature: Feature) -> str:
    return feature.kind + (" steps" if feature.sequence else " list" if feature.is_list else "")


def _moves(name: str, one: Feature, other: Feature) -> Iterator[Move]:
    # Identifiers are compared as categories, but with other strings only their lengths can be.
    by_category = all(is_categorical(feature.role) for feature in (one, other))
    before, after = (stored_distribution(feature, by_category) for feature in (one, other))
    is_content = any(stats.measured or stats.images for stats in one.splits.values())
    for shift in shifts(before, after, named_like_an_id(name) and not is_content):
        if shift.distance > shift.by_chance:
            before_text, after_text = _texts(shift)
            figures = round(shift.distance, 4), round(shift.by_chance, 4)
            yield Move(name, shift.measure, *figures, shift.is_drift, before_text, after_text)


def _texts(shift: Shift) -> list[str]:
    sides = one, other = shift.before, shift.after
    if isinstance(one, Numbers):
        return [f"{number_text(side.mean)} ± {number_text(side.deviation)}" for side in sides]
    if isinstance(one, dict):
        moved = max(one, key=lambda value: (round(abs(other[value] - one[value]), 9), other[value]))
        return [f"{quoted_list([moved])} {share_text(side[moved], 1)}" for side in sides]
    return [share_text(side, 1) for side in sides]
