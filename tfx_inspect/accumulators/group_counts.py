"""The count of records in each group, in bounded memory."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from tfx_inspect.passes.driver import Accumulator
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.membership import MISSING, OTHER, Group, Membership, membership

# Past twice this many values, the counts become a Misra-Gries summary of this many.
_CAPACITY = 20_000


class GroupCounts(Accumulator):
    """Counts by the feature `by`. With `kept`, every other value counts as OTHER.

    Without it, the counts of a feature with very many values serve only to find the commonest.
    """

    def __init__(self, by: str, kept: Collection[Group] | None = None) -> None:
        self.by, self.kept = by, kept
        self.counts: Counter[Group] = Counter()

    def add(self, batch: Batch) -> None:
        self.count(batch)

    def count(self, batch: Batch) -> Membership:
        members = membership(batch, self.by)
        members = members if self.kept is None else members.pooled(self.kept)
        self._update(members.counts())
        return members

    def merge(self, other: GroupCounts) -> None:
        self._update(other.counts)

    def exceeds(self, limit: int) -> bool:
        """Whether there are more values than this."""
        return len(self.counts) - (MISSING in self.counts) - (OTHER in self.counts) > limit

    def _update(self, counts: Mapping[Group, int]) -> None:
        self.counts.update(counts)
        if len(self.counts) > 2 * _CAPACITY:
            top = self.counts.most_common(_CAPACITY)
            self.counts = Counter({group: count - top[-1][1] for group, count in top})


def commonest(parts: Iterable[GroupCounts], limit: int) -> frozenset[Group] | None:
    """The values to keep, if all parts together have more than `limit`. None if they do not."""
    counts: Counter[Group] = Counter()
    for part in parts:
        counts.update(part.counts)
    del counts[MISSING]
    if len(counts) <= limit:
        return None
    return frozenset(sorted(counts, key=lambda group: (-counts[group], group))[:limit])


def group_names(counts: Mapping[Group, int], by: str) -> dict[Group, str]:
    """Each group's name, in order: numbers and files by their value, and all else by size."""
    values = sorted(group for group in counts if isinstance(group, str))
    try:
        values.sort(key=lambda text: (math.isnan(number := float(text)), number))
    except ValueError:
        if by != "_file":
            values.sort(key=lambda group: -counts[group])
    names: dict[Group, str] = {value: value for value in values}
    for group, name in ((OTHER, "other"), (MISSING, "(missing)")):
        while name in counts:
            name = f"({name})"
        if group in counts:
            names[group] = name
    return names
