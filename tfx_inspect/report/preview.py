"""The contents of a quick look at some records, with no scan."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from tfx_inspect.first_look.shapes import FeatureKey, Shape, Shapes, feature_order, keys_in
from tfx_inspect.formats.base import PartLog
from tfx_inspect.records.faults import with_next_step
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.build import split_summary, working_directory
from tfx_inspect.report.features import stored_kind
from tfx_inspect.report.rows import build_rows
from tfx_inspect.results.report import Contents, Feature
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.plain import likely_role
from tfx_inspect.sources.source import Source


def preview_contents(
    source: Source,
    records: Sequence[StoredRecord],
    logs: Mapping[str, Sequence[PartLog]],
    shapes: Shapes,
    roles: Mapping[str, FeatureRole],
    selected: Collection[str] | None,
    described_by: Sequence[StoredRecord] = (),
) -> Contents:
    """The features are those of `shapes`, of the records, and of any that it is `described_by`."""
    keys = shapes.features.keys() | keys_in(each.example for each in (*records, *described_by))
    wanted = [
        key for key in sorted(keys, key=feature_order) if selected is None or key[0] in selected
    ]
    features = [
        _feature(key, shapes.features.get(key, Shape()), roles.get(key[0])) for key in wanted
    ]
    rows, notes = build_rows([(record, "first") for record in records], features, roles)
    faults = [
        *source.strays,
        *(fault for split in source.splits.values() for fault in split.faults),
    ]
    faults += [fault for name in source.splits for log in logs[name] for fault in log.faults]
    splits = [
        split_summary(name, split, logs[name], None, sum(row.address.split == name for row in rows))
        for name, split in source.splits.items()
    ]
    notes = [*map(with_next_step, faults[:3]), *notes]
    return Contents(
        source.description,
        splits,
        features,
        rows,
        faults=faults,
        preview=True,
        notes=notes,
        working_directory=working_directory(source),
    )


def _feature(key: FeatureKey, shape: Shape, recognised: FeatureRole | None) -> Feature:
    (name, sequence), role = key, likely_role(shape, recognised)
    kind = stored_kind(shape.kinds)
    return Feature(name, kind, role.name, sequence, shape.is_list, None, {}, role.describe())
