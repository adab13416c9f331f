"""Counts the words that reach a vocabulary, from the counts of the raw values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tfx_inspect.lineage.steps import Configured, Fill, Lookup, Raw, Step
from tfx_inspect.measures.lineage import Lineage
from tfx_inspect.statistics.feature import FeatureProfile

# What a step makes of one value.
Change = Callable[[bytes], Iterable[bytes]]

_PLAIN: dict[str, Change] = {
    "string_lower": lambda text: [text.decode(errors="replace").lower().encode()],
    "string_upper": lambda text: [text.decode(errors="replace").upper().encode()],
    "string_strip": lambda text: [text.strip()],
    "as_string": lambda text: [text],
}


class Words(NamedTuple):
    """The counts of words, out of `total`. Gaps and empty strings are none."""

    counts: Counter[bytes]
    total: int
    is_exact: bool

    def size_for(self, share: float) -> int | None:
        """The smallest vocabulary that covers this share. None if the counts do not reach it."""
        covered = 0
        for size, (_, count) in enumerate(self.counts.most_common(), 1):
            if (covered := covered + count) >= share * self.total:
                return size
        return None


def words_by_split(lookup: Lookup, lineage: Lineage) -> dict[str, Words]:
    """Empty if some step before the lookup is one that only TensorFlow can take."""
    first, *steps = lookup.inputs[0].chain
    changes = [_change(step) for step in steps if not isinstance(step, Fill)]
    raw = lineage.feature(first.name) if isinstance(first, Raw) else None
    if raw is None or None in changes:
        return {}
    found = {split: _counted(profile) for split, profile in raw.splits.items()}
    changed = {s: _changed(each, [*filter(None, changes)]) for s, each in found.items() if each}
    return {split: each for split, each in changed.items() if each.total}


def _change(step: Step) -> Change | None:
    if not isinstance(step, Configured) or None in step.settings:
        return _PLAIN.get(step.name) if len(step.inputs) == 1 else None
    settings = step.settings
    if step.name == "string_split":
        return lambda text: text.split(settings[0] or None)
    if step.name == "static_regex_replace" and b"[:" not in settings[0]:
        try:
            pattern = re.compile(settings[0])
        except re.error:  # TensorFlow's patterns are RE2's.
            return None
        return lambda text: [pattern.sub(settings[1], text)]
    return None


def _counted(profile: FeatureProfile) -> Words | None:
    if strings := profile.main_strings:
        counter = strings.values
        counts = Counter(dict(zip(counter.values, counter.counts.tolist(), strict=True)))
        return Words(counts, counter.total, counter.exact)
    numbers = profile.numbers.get("int")
    if not numbers or not (points := numbers.points()).exact:
        return None
    pairs = zip(points.values.tolist(), points.weights.tolist(), strict=True)
    return Words(
        Counter({b"%d" % value: round(times) for value, times in pairs}), numbers.count, True
    )


def _changed(words: Words, changes: list[Change]) -> Words:
    """Where values are split, those that the counts hold stand for all."""
    counts = words.counts
    for change in changes:
        before, counts = counts, Counter()
        for value, times in before.items():
            for word in change(value):
                counts[word] += times
    is_split = counts.total() != words.counts.total()
    lost = 0 if is_split else words.total - words.counts.total()
    counts.pop(b"", None)
    return Words(counts, counts.total() + lost, words.is_exact)
