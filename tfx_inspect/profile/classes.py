"""A label's classes, and their counts in each split."""

from __future__ import annotations

import struct
from collections import Counter
from dataclasses import dataclass

from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.feature import MAX_CLASSES, FeatureProfile
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.util.printing import quoted_value

# More values than this are classes only if they are numbered from 0 or 1, or are names that recur.
FEW_CLASSES = 50


@dataclass(frozen=True)
class Classes:
    """Each split's classes as they read in a message, commonest first.

    An unlabelled split has no entry.
    """

    splits: dict[str, dict[str, RecordHits]]
    totals: Counter[str]


def classes_of(label: FeatureAcrossSplits) -> Classes | None:
    """None if the label is an amount or free text."""
    splits: dict[str, dict[str, RecordHits]] = {}
    totals = Counter[str]()
    for name, profile in label.splits.items():
        if profile.value_count:
            if (classes := label_classes(profile, MAX_CLASSES)) is None:
                return None
            splits |= {name: classes} if classes else {}
            totals.update({each: hits.count for each, hits in classes.items()})
    if label.strings():
        are_classes = label.role.is_categorical and len(totals) <= totals.total() / 2
    else:
        numbered = sum(count for each, count in totals.items() if 0 <= int(each) < 2 * len(totals))
        are_classes = len(totals) <= FEW_CLASSES or numbered >= 0.9 * totals.total()
    return Classes(splits, totals) if totals and are_classes else None


def label_classes(profile: FeatureProfile, limit: int = 1000) -> dict[str, RecordHits] | None:
    """Each class of a label, as it reads in a message. None if the label is not categorical."""
    counter = (
        profile.strings.values if profile.main_strings and profile.strings else profile.classes
    )
    if counter is None or not counter.exact or counter.distinct > limit:
        return None
    classes = {}
    for value, times, first_id in counter.top(limit):
        if not value:  # An empty string is a gap.
            continue
        if profile.kind == "bytes":
            name = quoted_value(value)
        elif (number := struct.unpack("<d", value)[0]).is_integer():
            name = f"{number:.0f}"
        elif number == number:
            return None
        else:
            continue
        classes[name] = RecordHits(times, [first_id])
    return classes
