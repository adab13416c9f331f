"""All that is gathered about one feature in one split."""

from __future__ import annotations

from functools import cached_property

from tfx_inspect.accumulators.hit_arrays import record_hits
from tfx_inspect.accumulators.hits import RecordHits, Tally, combined
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.first_look.shapes import FeatureKey, Shape
from tfx_inspect.records.column_table import BYTES, FLOAT, INT, NO_KIND
from tfx_inspect.records.example import ValueKind
from tfx_inspect.statistics import table as measures
from tfx_inspect.statistics.strings import StringProfile
from tfx_inspect.statistics.table import StatisticsTable

_KINDS: dict[ValueKind, int] = {"bytes": BYTES, "float": FLOAT, "int": INT}


class FeatureProfile:
    """The statistics of one feature, read from its row of a sealed table. It may have none."""

    def __init__(self, key: FeatureKey, table: StatisticsTable) -> None:
        self.name, self.sequence = key
        self._table, self._row = table, table.rows.get(key, 0)
        self._streams: list[int] = table.streams[self._row].tolist()

    @property
    def absent(self) -> RecordHits:
        return self._hits(measures.ABSENT)

    @property
    def no_kind(self) -> RecordHits:
        return self._hits(NO_KIND)

    @property
    def empty(self) -> RecordHits:
        return self._hits(measures.EMPTY)

    @property
    def kinds(self) -> dict[ValueKind, RecordHits]:
        return {kind: self._hits(at) for kind, at in _KINDS.items() if self._streams[at]}

    @property
    def numbers(self) -> dict[ValueKind, NumberProfile]:
        return {kind: n for kind, at in _KINDS.items() if at != BYTES and (n := self._numbers(at))}

    @property
    def steps(self) -> NumberProfile | None:
        """For a feature list: the steps in each record."""
        return self._numbers(measures.STEPS)

    @property
    def totals(self) -> NumberProfile | None:
        """For a feature list: the values in each record."""
        return self._numbers(measures.TOTALS)

    @property
    def strings(self) -> StringProfile | None:
        if strings := self._table.strings.get(self._row):
            strings.lengths = NumberProfile(self._table.numbers, self._streams[BYTES])
        return strings

    @cached_property
    def lengths(self) -> Tally[int]:
        """The records by the length of each list that has values."""
        lengths: Tally[int] = Tally(limit=measures.TALLIED_LENGTHS)
        if singles := self._hits(measures.SINGLE):
            lengths.of(1).merge(singles)
        lengths.merge(self._table.lengths.get(self._row, Tally()))
        return lengths

    @cached_property
    def shape(self) -> Shape:
        return self._table.shapes([self._row])[0]

    @property
    def kind(self) -> ValueKind | None:
        """The commonest kind."""
        kinds = [kind for kind, at in _KINDS.items() if self._streams[at]]
        if len(kinds) < 2:
            return next(iter(kinds), None)
        return max(kinds, key=lambda kind: self.kinds[kind].count)

    @property
    def main_numbers(self) -> NumberProfile | None:
        return self._numbers(_KINDS[kind]) if (kind := self.kind) and kind != "bytes" else None

    @property
    def main_strings(self) -> StringProfile | None:
        return self.strings if self.kind == "bytes" else None

    @property
    def present(self) -> RecordHits:
        """The records where the feature has a kind, or where the feature list exists."""
        found = combined(self.kinds.values())
        return RecordHits(self.shape.records, found.ids) if self.sequence else found

    @property
    def lacking(self) -> RecordHits:
        """The records where the feature has no kind, or where the feature list does not exist."""
        return self.absent if self.sequence else combined((self.absent, self.no_kind))

    @property
    def empty_records(self) -> int:
        """The records where it is present, but has no values."""
        return (self.totals.zeros if self.totals else 0) if self.sequence else self.empty.count

    @property
    def value_count(self) -> int:
        streams = filter(None, map(self._numbers, _KINDS.values()))
        return sum(each.count + each.nan + each.infinite for each in streams)

    def counts(self) -> NumberProfile:
        """The distribution of the count of values in each list that has a kind."""
        counts = NumberProfile()
        if lengths := self._numbers(measures.LENGTHS):
            counts.merge(lengths)
        counts.add_repeated(1, self._table.counts.item(self._row, measures.SINGLES))
        return counts

    def _hits(self, column: int) -> RecordHits:
        return record_hits(self._table.hits[self._row, column])

    def _numbers(self, column: int) -> NumberProfile | None:
        stream = self._streams[column]
        return NumberProfile(self._table.numbers, stream) if stream else None
