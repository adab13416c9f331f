"""How a report's types, cells and groups read, wherever they are shown as plain text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.groups import MAX_GROUPS
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.records.membership import ADDRESS_GROUPS
from tfx_inspect.results.report import Feature, FeatureStats, Groups
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.plain import PLAIN_ROLES
from tfx_inspect.util.printing import between_items, clipped, visible
from tfx_inspect.util.values import ABSENT, NO_KIND, list_parts

_SHAPED = ("image", "tensor", "audio")  # One list of numbers is one of these.
_STORED_AS = {**KIND_NAMES, "none": NO_KIND}


def type_text(feature: Feature, splits: Iterable[FeatureStats]) -> str:
    """Such as `float`, `int64[4]`, `image`, or `bytes[1-9]` for lists of varied length."""
    is_plain = feature.role in {role.name for role in PLAIN_ROLES}
    name = _STORED_AS.get(feature.kind, feature.kind) if is_plain else feature.role
    if feature.sequence:
        return f"{name} steps"
    if not feature.is_list or (feature.role in _SHAPED and feature.kind != "bytes"):
        return name
    filled = [stats for stats in splits if stats.present]
    if not filled:
        return f"{name} list"
    low, high = min(s.min_count for s in filled), max(s.max_count for s in filled)
    return f"{name}[{low}]" if low == high else f"{name}[{low}-{high}]"


def class_text(feature: Feature, value: str) -> str:
    """A printed value, with its class's name if it has one."""
    name = (feature.class_names or {}).get(value)
    return f"{value} ({visible(name)})" if name else value


def gap_text(cell: Cell | None) -> str | None:
    """What stands in a cell that has no value."""
    if cell is None:
        return ABSENT
    if cell.kind is None and cell.step_count is None:
        return NO_KIND
    return None if cell.count else "[]"


def cell_text(cell: Cell, characters: int) -> str:
    """A cell's values in about this many characters."""
    if cell.text or cell.clips:
        clip = cell.clips[0] if cell.clips else None
        return clipped(
            cell.text or (clip and (clip.error or f"<audio {clip.seconds:.3g} s>")) or "",
            characters,
        )
    if cell.count == 1 and cell.names:
        return clipped(f"{cell.values[0]} ({cell.names[0]})", characters)
    if cell.count == 1 and cell.step_count is None:
        return clipped(cell.values[0] if cell.values else "", characters) or '""'
    start, end = list_parts(cell.values, cell.count)
    short = clipped(start, characters - len(end))
    return (short if short == start else between_items(short)) + end


def groups_text(groups: Groups, splits: int) -> str:
    """A sentence that says what the groups are."""
    text = f"By {quoted_list([groups.by])}"
    text += ", in all splits together." if splits > 1 and groups.by not in ADDRESS_GROUPS else "."
    if groups.pooled:
        text += f" Only the {MAX_GROUPS} commonest values have groups of their own."
    if any(f.name == groups.by and (f.is_list or f.sequence) for f in groups.features):
        text += " A record is in the group of each of its values."
    return text


def group_titles(groups: Groups, names: Sequence[str]) -> list[str]:
    """As `group_labels`, with the names of classes."""
    by = next((feature for feature in groups.features if feature.name == groups.by), None)
    return [class_text(by, each) if by else each for each in group_labels(names, groups.by)]


def group_labels(names: Sequence[str], by: str) -> list[str]:
    """The names as they are shown: files without the folder that they share."""
    paths = [name for name in names if "/" in name] if by == "_file" else []
    shared = os.path.commonprefix(paths).rpartition("/")[0] + "/" if paths else ""
    labels = [name.removeprefix(shared) for name in names]
    return [f'"{label}"' if not label or label != label.strip() else label for label in labels]
