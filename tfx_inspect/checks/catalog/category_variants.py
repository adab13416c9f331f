"""One category in several spellings.

Why it hurts: Each spelling gets its own place in a vocabulary, and the rarer ones are hardly
learnt.

Example: `city` is `Oslo` in 900 records, `OSLO` in 12, and `Oslo ` with a space in 3.

Remedy: Give each value its commonest spelling, unless case has a meaning. The count is that of the
records with a rarer one. They are otherwise sound, so dropping them is a loss. Among hundreds of
values, names such as `MacDonald` and `Macdonald` are exempt.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.checks.base import Case, Check, Problem, Scope, uncounted, with_features
from tfx_inspect.checks.common.masks import among_strings
from tfx_inspect.checks.fixes import Fix, Rewrite, Stage, is_cell, is_plain_text, sql_text
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Strings
from tfx_inspect.util.names import sql_name
from tfx_inspect.util.printing import quoted_value

# A list with more values than this is made of words.
_VALUES_IN_LISTS = 100
# Case has a meaning if this many single letters have variants, or if this share of all values mix
# their cases as random codes do.
_ALPHABET, _CODED_SHARE = 10, 0.2
# Among so many values, `MacDonald` and `Macdonald` are two names.
_OPEN_SET = 200
_LISTED = 3
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])|\s+")
_MIXED_CASE = re.compile(rb"[a-z]\d*[A-Z]")
_SPACING = b" \t\n\r\x0b\x0c\x1c\x1d\x1e\x1f_-"
_IS_SPACING = np.isin(np.arange(256), list(_SPACING))

SPELLINGS = Problem(
    "spellings",
    "warning",
    "Categories differ only in case, spaces, hyphens or underscores.",
    "{feature} has values that differ only in case or spacing: {variants}{more}.",
    "Each spelling gets its own place in a vocabulary. Unless they differ in meaning, trim them "
    "and put them in one case.",
    fix="use the commonest spelling",
)
BY_DESIGN = replace(
    SPELLINGS,
    name="by-design",
    severity="info",
    when="Categories differ in case alone, and are letters or codes of mixed case.",
    remedy="keep",
)


def find(scan: Scan) -> Iterator[Case]:
    for at, counters in _compared(scan.features):
        values = Strings.joined([counter.values for counter in counters])
        groups = _variants(values, np.concatenate([counter.counts for counter in counters]))
        if max(counter.distinct for counter in counters) >= _OPEN_SET:
            groups = [group for group in groups if not _are_proper_names(group)]
        if groups:
            yield _case(scan.features[at], groups, _is_by_design(groups, values))


def _compared(table: FeatureTable) -> Iterator[tuple[int, list[ValueCounter]]]:
    """The position of each feature of categories, and its values in each split."""
    is_words = (table.is_list | table.sequence) & (table.distinct > _VALUES_IN_LISTS).any(axis=1)
    for at in np.flatnonzero(table.has_role("category") & ~is_words & ~table.is_id).tolist():
        if counters := [each.values for each in table.strings(at)]:
            yield at, counters


def _variants(values: Strings, counts: np.ndarray) -> list[list[tuple[bytes, int]]]:
    """The spellings of each category that has several, with their counts, commonest first."""
    if not values.data.isascii():
        folded = Strings.of([_plain(value).encode() for value in values])
    elif (lower := values.data.lower()) != values.data or any(m in lower for m in _SPACING):
        folded = Strings(lower, values.offsets)
    else:
        return []
    # A rough comparison of all values leaves few for the exact one.
    data = np.frombuffer(folded.data, np.uint8)
    is_spacing = _IS_SPACING[data]
    offsets = folded.offsets - np.searchsorted(np.flatnonzero(is_spacing), folded.offsets)
    codes, firsts = kernels.group_keys(Strings(data[~is_spacing].tobytes(), offsets).hashes())
    hashes = values.hashes()
    rows = np.flatnonzero(np.isin(codes, codes[hashes != hashes[firsts][codes]]))
    groups: dict[str, Counter[bytes]] = defaultdict(Counter)
    for value, count in zip(values.take(rows), counts[rows].tolist(), strict=True):
        groups[_plain(value)][value] += count
    varied = [group.most_common() for plain, group in groups.items() if plain and len(group) > 1]
    return sorted(varied, key=lambda group: -group[1][1])


def _plain(value: bytes) -> str:
    return _BETWEEN_WORDS.sub(" ", value.decode(errors="replace").casefold().strip())


def _are_proper_names(group: list[tuple[bytes, int]]) -> bool:
    """Whether they differ in case alone, and each is written with both cases."""
    texts = [value.decode(errors="replace") for value, _ in group]
    is_mixed = not any(text.isupper() or text.islower() for text in texts)
    return is_mixed and len({text.casefold() for text in texts}) == 1


def _is_by_design(groups: list[list[tuple[bytes, int]]], values: Strings) -> bool:
    if any(len({len(value) for value, _ in group}) > 1 for group in groups):
        return False
    letters = sum(len(_plain(group[0][0])) == 1 for group in groups)
    some = list(values.take(np.arange(0, len(values), len(values) // 1000 + 1)))
    coded = sum(bool(_MIXED_CASE.search(value)) for value in some)
    return letters >= _ALPHABET or (len(groups) >= _ALPHABET and coded >= _CODED_SHARE * len(some))


def _case(feature: ScannedFeature, groups: list[list[tuple[bytes, int]]], meant: bool) -> Case:
    told = "; ".join(
        " and ".join(f"{quoted_value(value)} ({times:,})" for value, times in group[:4])
        for group in groups[:_LISTED]
    )
    return Case(
        BY_DESIGN if meant else SPELLINGS,
        feature.name,
        uncounted(feature.splits),
        among_strings(feature.name, [value for group in groups for value, _ in group[1:]]),
        {"more": f"; and {len(groups) - _LISTED:,} more" if groups[_LISTED:] else ""},
        {"variants": told},
        fix=_respelling(feature, groups),
    )


def _respelling(feature: ScannedFeature, groups: list[list[tuple[bytes, int]]]) -> Fix | None:
    if feature.sequence or not all(is_plain_text(value) for own in groups for value, _ in own):
        return None
    pairs = ((value, group[0][0]) for group in groups for value, _ in group[1:])
    cases = "".join(f" when {sql_text(old)} then {sql_text(new)}" for old, new in pairs)
    if feature.is_list:
        after = f"{cases} else item end for item in "
        return Fix((Rewrite(Stage.SPELLING, f"[case item{after}", "]"),))
    rewrite = Rewrite(Stage.SPELLING, f"case {sql_name(feature.name)}{cases} else ", " end")
    return Fix((rewrite,)) if is_cell(feature) else None


def scope(scan: Scan) -> Scope:
    table = scan.features
    cut = [table.names[at] for at, own in _compared(table) if not all(c.exact for c in own)]
    reason = f"Spellings were compared among only the commonest values of {quoted_list(cut, 3)}."
    return Scope(True, reason, notable=True) if cut else with_features(scan)


CHECK = Check("category-variants", __doc__, (SPELLINGS, BY_DESIGN), find, scope=scope)
