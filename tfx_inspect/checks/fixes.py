"""Fixes: how a case is mended with no record lost, in the terms of `clean`'s own arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.names import sql_name

_SHARE_DIGITS = 3


class Stage(IntEnum):
    """The order in which the rewrites of one feature are nested, from the inside out."""

    SPELLING = 0
    GAP = 1
    KIND = 2
    VALUE = 3


class Rewrite(NamedTuple):
    """An expression for a feature's new value: the text before the value so far, and after it."""

    stage: Stage
    before: str
    after: str


@dataclass(frozen=True)
class Fix:
    """It rewrites its case's feature, or drops that feature, or gives `clean` more `arguments`."""

    rewrites: tuple[Rewrite, ...] = ()
    drops_feature: bool = False
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def changes_records(self) -> bool:
        return bool(self.rewrites) or self.drops_feature


def sql_text(value: bytes) -> str:
    return "'" + value.decode().replace("'", "''") + "'"


def is_plain_text(value: bytes) -> bool:
    """Whether `sql_text` can write it."""
    return b"\0" not in value and value.decode(errors="ignore").encode() == value


def without_feature(scan: Scan, feature: ScannedFeature) -> Fix | None:
    """Not for the label, or for the only other feature."""
    inputs = len(scan.features) - bool(scan.label)
    return Fix(drops_feature=True) if inputs > 1 and not feature.is_label else None


def gap_where(feature: ScannedFeature, condition: str) -> Fix | None:
    """Makes a cell a gap. A label's record is dropped instead, and a list has no cells."""
    return _gaps(feature, Rewrite(Stage.GAP, f"case when {condition} then null else ", " end"))


def gap_among(feature: ScannedFeature, literals: Iterable[str]) -> Fix | None:
    if len(literals := list(dict.fromkeys(literals))) == 1:
        return _gaps(feature, Rewrite(Stage.GAP, "nullif(", f", {literals[0]})"))
    return gap_where(feature, f"{sql_name(feature.name)} in ({', '.join(literals)})")


def _gaps(feature: ScannedFeature, rewrite: Rewrite) -> Fix | None:
    return Fix((rewrite,)) if is_cell(feature) and not feature.is_label else None


def is_cell(feature: ScannedFeature) -> bool:
    """Whether each record has at most one value of it, and all are of one kind."""
    kinds = {kind for profile in feature.splits.values() for kind in profile.kinds}
    return not (feature.is_list or feature.sequence) and len(kinds) == 1


def resplit(scan: Scan, **more: Any) -> Fix | None:
    """Divides the records again in their present shares.

    Not if a split lacks a feature or the label: pooling would spread its gaps over the others.
    """
    filled, label = scan.features.values > 0, scan.label
    is_usual = scan.features.present.sum(axis=1) * 2 > scan.records
    if (filled.any(axis=1) & ~filled.all(axis=1) & (is_usual | scan.features.is_label)).any():
        return None
    if label and any(each.maximum == -1 for each in label.numbers().values()):
        return None
    least = 10**-_SHARE_DIGITS
    shares = {
        name: max(round(split.records / scan.records, _SHARE_DIGITS), least)
        for name, split in scan.splits.items()
        if split.records
    }
    largest = max(shares, key=shares.__getitem__)
    shares[largest] = round(1 + shares[largest] - sum(shares.values()), _SHARE_DIGITS)
    return Fix(arguments={"resplit": shares, **more})
