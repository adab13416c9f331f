"""The list of checks. Those of a feature kind are listed by the kind."""

from tfx_inspect.checks import (
    csv_damage,
    damage,
    drift,
    label,
    repeats,
    spec,
    structure,
    tfx_readers,
    values,
)
from tfx_inspect.checks.base import Check

CHECKS: list[Check] = [
    *damage.CHECKS,
    *tfx_readers.CHECKS,
    *csv_damage.CHECKS,
    *structure.CHECKS,
    *spec.CHECKS,
    *repeats.CHECKS,
    *values.CHECKS,
    *label.CHECKS,
    *drift.CHECKS,
]
