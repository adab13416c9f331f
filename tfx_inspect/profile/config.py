"""What a scan gathers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfx_inspect.profile.label import obvious_label
from tfx_inspect.profile.presample import Presample

if TYPE_CHECKING:
    from tfx_inspect.kinds.base import FeatureKind
    from tfx_inspect.options.declarations import Options

# All string features of a split share a budget of distinct values, within these bounds for each.
_ALL_DISTINCT = 1 << 21
MAX_DISTINCT = 1 << 18
MIN_DISTINCT = 1 << 11

# Each compared feature costs 8 bytes a record.
_MAX_COMPARED = 4

_WIDE = 400


@dataclass(frozen=True)
class ScanConfig:
    """What to gather in a scan. It is small, since every worker gets a copy."""

    options: Options
    label: str | None
    kinds: dict[str, FeatureKind]  # Those that were recognised, by the feature's name.
    compared: tuple[str, ...]  # Features that are matched between splits one by one.
    capacity: int  # The distinct strings kept for each feature.
    wide: bool  # With so many features, the time goes on Python's work for each column.
    known_sizes: dict[str, int] | None = None  # See `LateRecords`.


def scan_config(
    options: Options, presample: Presample, kinds: dict[str, FeatureKind], splits: int
) -> ScanConfig:
    """The config for data with this many splits, whose presample shows these kinds."""
    shapes = presample.shapes
    content = [name for name, kind in kinds.items() if kind.identity_bytes][:_MAX_COMPARED]
    compared = (*options.key_features, *content) if splits > 1 else ()
    strings = sum("bytes" in shape.kinds for shape in shapes.features.values())
    return ScanConfig(
        options,
        options.label if options.label is not None else obvious_label(shapes),
        kinds,
        tuple(dict.fromkeys(compared)),
        min(MAX_DISTINCT, max(MIN_DISTINCT, _ALL_DISTINCT // max(strings, 1))),
        wide=len(shapes.features) >= _WIDE,
        known_sizes=presample.known_sizes,
    )
