"""Classes that a split lacks.

Why it hurts: The model cannot learn a class that training lacks, and metrics say nothing of one
that their split lacks.

Example: The data was sorted by class and then cut, so `test` has only the last two of ten.

Remedy: Split again by class, unless the splits are a benchmark's own. The count is that of the
classes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits, combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.scopes import (
    combined_scope,
    resting_on_label,
    unless_filtered,
    with_classes,
    with_splits,
)
from tfx_inspect.checks.fixes import is_cell, resplit
from tfx_inspect.measures.classes import ClassCounts, Classes, ClassValue
from tfx_inspect.measures.scan import RecordKey, Scan

# Chance may leave a class out of a split this often, over all classes and splits together.
_FALSE_ALARMS = 0.005

MISSING = Problem(
    "missing",
    "warning",
    "A split lacks a class that chance would have put there.",
    "{split} lacks {count:#class/classes} of the label {feature}: {names}. At the rate of the "
    "other splits it would have {expected}.",
    "{harm} a class that is not there. Shuffle before splitting, or split by class.",
    "none",
    fix="split again by class",
)


@unless_filtered
@resting_on_label
def find(scan: Scan) -> Iterator[Case]:
    label, classes = scan.label, scan.classes
    assert label and classes
    sizes = {name: combined(own.values()).count for name, own in classes.splits.items()}
    if label.is_multi_hot:  # Each class is then a question of its own to every record.
        sizes = {name: label.splits[name].present.count for name in sizes}
    # The values of one record are no independent draws.
    per_record = sum(sizes.values()) / sum(label.splits[name].present.count for name in sizes)
    limit = math.log(_FALSE_ALARMS / len(classes.totals) / len(sizes))
    can_stratify = not scan.config.options.key_features and (is_cell(label) or label.is_one_hot)
    for split, own in classes.splits.items():
        share = sizes[split] / sum(sizes.values())
        missing = [
            value
            for value, count in classes.totals.most_common()
            if value not in own and count / max(per_record, 1) * math.log1p(-share) < limit
            if value != -1 or 0 not in classes.totals
        ]
        if not missing or set(own) == {-1}:
            continue
        expected = round(sum(classes.totals[value] for value in missing) * share / (1 - share))
        harm = "The model cannot learn" if split == scan.training else "Metrics say nothing of"
        told = missing[:MAX_HIT_IDS]
        names = ", ".join(map(label.named, told)) + (" and more" if told != missing else "")
        yield Case(
            MISSING,
            label.name,
            {split: RecordHits(len(missing))},
            figures={"expected": expected, "harm": harm},
            values={"names": names},
            shown=tuple(_first_record(classes, value) for value in told),
            fix=resplit(scan, stratify=label.name) if can_stratify else None,
        )


def _first_record(classes: Classes, value: ClassValue) -> RecordKey:
    return next((name, own[value].ids[0]) for name, own in classes.splits.items() if value in own)


def scope(scan: Scan) -> Scope:
    found = combined_scope(with_classes(scan), with_splits(scan))
    if found.applies and scan.classes and len(scan.classes.splits) < 2:
        return skipped("Only one split has labels.")
    return found


CHECK = Check("class-missing", __doc__, (MISSING,), find, (ClassCounts,), scope, per_split=True)
