"""CSV headers among the records.

Why it hurts: Such a record is nonsense, and it turns every column of numbers into text.

Example: Twelve monthly files were joined with `cat`, so eleven records have `fare` as their fare.

Remedy: Remove the repeated headers, and convert the file again. Dropping the records is safe, but
leaves the numbers as text.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.masks import among_strings
from tfx_inspect.measures.scan import Scan
from tfx_inspect.statistics.strings import bare_name

HEADER = Problem(
    "header",
    "warning",
    "At least half of the features hold their own name as a value.",
    "A record holds the features' own names as its values: {names:q4}.",
    "CSV files were probably joined with their headers. That also turns columns of numbers into "
    "text. Remove the repeated header rows.",
)


def find(scan: Scan) -> Iterator[Case]:
    features = scan.features
    named = {
        feature.name: hits
        for feature in features.where(features.has_strings)
        if (hits := feature.gather(lambda p: p.strings.own_name if p.strings else None))
    }
    # One feature alone may hold its name by chance, as "word" does in a list of words.
    if not named or len(named) < max(min(2, len(features)), len(features) / 2):
        return
    splits = [split for split in scan.splits if all(split in hits for hits in named.values())]
    rarest = min(named, key=lambda name: sum(named[name][split].count for split in splits))
    mask = among_strings(rarest, [rarest.encode(), bare_name(rarest).encode()])
    hits = {split: named[rarest][split] for split in splits}
    yield Case(HEADER, None, hits, mask, {"names": list(named)})


CHECK = Check("header-as-record", __doc__, (HEADER,), find)
