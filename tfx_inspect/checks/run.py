"""Runs every check over a finished scan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from tfx_inspect.checks.codes import CODES, is_ignored
from tfx_inspect.checks.csv_damage import csv_observations
from tfx_inspect.checks.damage import fault_findings, file_observations
from tfx_inspect.checks.drift import drift_observations
from tfx_inspect.checks.grouping import Draft, grouped
from tfx_inspect.checks.label import label_observations
from tfx_inspect.checks.observation import Observation
from tfx_inspect.checks.repeats import repeat_observations
from tfx_inspect.checks.spec import spec_observations
from tfx_inspect.checks.structure import structure_observations
from tfx_inspect.checks.values import value_observations
from tfx_inspect.kinds.image.checks import box_observations, image_observations
from tfx_inspect.model.finding import SEVERITIES
from tfx_inspect.profile.across import features_across
from tfx_inspect.profile.scan import Scan

FEATURE_CHECKS = (
    structure_observations,
    value_observations,
    label_observations,
    drift_observations,
)
SCAN_CHECKS = (file_observations, spec_observations, repeat_observations)


def run_checks(scan: Scan, extra: Iterable[Observation] = ()) -> list[Draft]:
    """The findings, worst first. `extra` are observations made elsewhere, such as by TFDV."""
    ignore = scan.plan.recipe.options.ignore
    observations = (
        seen
        for seen in chain(_observations(scan), extra)
        if not is_ignored(ignore, seen.code, seen.feature)
    )
    drafts = [Draft(f, []) for f in fault_findings(scan) if not is_ignored(ignore, f.code)]
    drafts += grouped(observations)
    return sorted(
        drafts, key=lambda d: (SEVERITIES.index(d.finding.severity), CODES.index(d.finding.code))
    )


def _observations(scan: Scan) -> Iterator[Observation]:
    for check in SCAN_CHECKS:
        yield from check(scan)
    features = features_across(scan)
    yield from csv_observations(features)
    for feature in features:
        for feature_check in FEATURE_CHECKS:
            yield from feature_check(feature)
    for name, split in scan.splits.items():
        for images in split.images.values():
            yield from image_observations(name, images)
        if boxes := scan.plan.recipe.lone_boxes:
            yield from box_observations(name, boxes, split.box_faults)
