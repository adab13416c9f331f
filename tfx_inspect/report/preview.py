"""The contents of a quick look at some records, with no scan."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tfx_inspect.formats.logs import PartLog
from tfx_inspect.model.report import Contents, Feature, Role
from tfx_inspect.profile.shapes import FeatureKey, feature_order
from tfx_inspect.profile.survey import Survey
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.build import split_summary
from tfx_inspect.report.rows import build_rows
from tfx_inspect.sources.source import Source


def preview_contents(
    source: Source,
    records: Sequence[StoredRecord],
    logs: Mapping[str, Sequence[PartLog]],
    survey: Survey,
    selected: Collection[str] | None,
) -> Contents:
    keys = set(survey.shapes.features)
    for example in filter(None, (record.example for record in records)):
        keys |= {(name, False) for name in example.features}
        keys |= {(name, True) for name in example.feature_lists}
    wanted = [
        key for key in sorted(keys, key=feature_order) if selected is None or key[0] in selected
    ]
    features = [_feature(key, survey) for key in wanted]
    rows, notes = build_rows(
        [(record, "first") for record in records], features, survey.layouts, survey.annotations
    )
    faults = [
        *source.strays,
        *(fault for split in source.splits.values() for fault in split.faults),
    ]
    faults += [fault for name in source.splits for log in logs[name] for fault in log.faults]
    splits = [
        split_summary(name, split, logs[name], None, sum(row.address.split == name for row in rows))
        for name, split in source.splits.items()
    ]
    notes = [*(str(fault) for fault in faults[:3]), *notes]
    return Contents(
        source.description, splits, features, rows, faults=faults, preview=True, notes=notes
    )


def _feature(key: FeatureKey, survey: Survey) -> Feature:
    name, sequence = key
    shape, layout = survey.shapes.features.get(key), survey.layouts.get(name)
    kinds = shape.kinds if shape else set()
    kind: Any = "mixed" if len(kinds) > 1 else next(iter(kinds), "none")
    role: Role = "empty" if not kinds else "category" if "bytes" in kinds else "number"
    if layout:
        role = "image" if layout.is_image else "tensor"
    elif name in survey.text:
        role = "text"
    elif shape and shape.binary:
        role = "binary"
    is_list = bool(shape and shape.is_list)
    return Feature(
        name, kind, role, sequence, is_list, None, {}, layout.describe() if layout else None
    )
