"""Checks for one category that is written in several ways."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Observation, Recount, each_plain_feature, observe
from tfx_inspect.checks.masks import among_strings
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.util.printing import quoted_value

# Each split's commonest values are compared. A list with more than a few is made of words.
_VALUES, _VALUES_IN_LISTS = 2000, 100
# If this many values have variants, and this share, then case tells them apart, as in an alphabet.
_BY_DESIGN, _BY_DESIGN_SHARE = 10, 0.02
_LISTED = 3
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])|\s+")


def _variants(feature: FeatureAcrossSplits) -> Iterator[Recount]:
    if feature.role.role != "category" or feature.is_id:
        return
    counters = [strings.values for strings in feature.strings().values()]
    if (feature.is_list or feature.sequence) and any(
        c.distinct > _VALUES_IN_LISTS for c in counters
    ):
        return
    groups: dict[str, Counter[bytes]] = defaultdict(Counter)
    for row in (row for counter in counters for row in counter.top(_VALUES)):
        groups[_plain(row.value)][row.value] += row.times
    varied = [group.most_common() for plain, group in groups.items() if plain and len(group) > 1]
    if not varied:
        return
    varied.sort(key=lambda group: -group[1][1])
    only_case = all(len({len(value) for value, _ in group}) == 1 for group in varied)
    is_meant = only_case and len(varied) >= max(_BY_DESIGN, _BY_DESIGN_SHARE * len(groups))

    def observations(cases: dict[str, RecordHits]) -> Iterator[Observation]:
        told = "; ".join(
            " and ".join(f"{quoted_value(value)} ({times:,})" for value, times in group[:4])
            for group in varied[:_LISTED]
        )
        more = f"; and {len(varied) - _LISTED:,} more" if len(varied) > _LISTED else ""
        advice = (
            "Each spelling gets its own place in a vocabulary. Unless they differ in meaning, "
            "trim them and put them in one case."
        )
        detail = f"{feature.quoted} has values that differ only in case or spacing: {told}{more}."
        return observe(feature, cases, detail, advice, "info" if is_meant else None)

    rarer = [value for group in varied for value, _ in group[1:]]
    yield Recount(feature.name, among_strings(feature.name, rarer), observations)


def _plain(value: bytes) -> str:
    return _BETWEEN_WORDS.sub(" ", value.decode(errors="replace").casefold().strip())


CHECKS = (
    Check(
        "category-variants",
        242,
        "warning",
        "One category in several spellings",
        each_plain_feature(_variants),
    ),
)
