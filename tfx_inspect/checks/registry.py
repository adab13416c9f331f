"""The list of checks. Those of a feature kind are listed by the kind."""

from tfx_inspect.checks import (
    class_names,
    companions,
    conflicts,
    csv_damage,
    damage,
    drift,
    label,
    leaks,
    lengths,
    malformed,
    near_copies,
    order,
    outliers,
    personal,
    repeats,
    rules,
    shards,
    spec,
    spelling,
    structure,
    tfx_readers,
    values,
    zeros,
)
from tfx_inspect.checks.base import Check

_FAMILIES = (
    *(damage, companions, tfx_readers, csv_damage, structure, lengths, malformed, spec, rules),
    *(values, outliers, spelling, zeros, personal),
    *(label, leaks, conflicts, class_names, order),
    *(repeats, near_copies, shards, drift),
)

CHECKS: list[Check] = [check for family in _FAMILIES for check in family.CHECKS]
