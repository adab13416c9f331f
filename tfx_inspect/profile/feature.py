"""All that is gathered about one feature in one split."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from tfx_inspect.profile.one_hot import hot_places
from tfx_inspect.profile.shapes import Shape
from tfx_inspect.profile.strings import StringProfile
from tfx_inspect.records.columns import Column, Steps, Strings, counting_up
from tfx_inspect.records.example import ValueKind
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.hits import RecordHits, Tally, combined
from tfx_inspect.sketches.numbers import NumberProfile

MAX_CLASSES = 4096
_FEW_RECORDS = 4096


@dataclass
class FeatureProfile:
    """The statistics of one feature. `capacity` bounds the distinct strings that are kept."""

    name: str
    sequence: bool
    capacity: int
    shape: Shape = field(default_factory=Shape)
    absent: RecordHits = field(default_factory=RecordHits)
    no_kind: RecordHits = field(default_factory=RecordHits)
    kinds: dict[ValueKind, RecordHits] = field(default_factory=dict)
    empty: RecordHits = field(default_factory=RecordHits)
    lengths: Tally[int] = field(default_factory=lambda: Tally(limit=16))  # Of lists with values.
    # The values in each list. Lists from batches that have one value in all are only counted.
    _counts: NumberProfile = field(default_factory=NumberProfile)
    _singles: int = 0
    steps: NumberProfile | None = None  # For a feature list: the steps in each record.
    totals: NumberProfile | None = None  # And the values in each record.
    numbers: dict[ValueKind, NumberProfile] = field(default_factory=dict)
    strings: StringProfile | None = None
    classes: ValueCounter | None = None  # A numeric label's values, as doubles.
    one_hot: bool = False  # Then `classes` has the place of each list's 1.
    # Wide data has few records in a batch, so its plain columns wait to be taken as one.
    _waiting: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)

    def add(self, column: Column, ids: np.ndarray) -> np.ndarray | None:
        """Takes the batch's record ids. For bytes, returns each value's hash."""
        waits = len(ids) < _FEW_RECORDS and column.is_plain(len(ids))
        if self._waiting and not (waits and column.values.dtype == self._waiting[0][0].dtype):
            self._add_waiting()
        if not waits:
            return self._add(column, ids)
        self._waiting.append((column.values, ids))
        return None

    def _add_waiting(self) -> None:
        values, ids = map(np.concatenate, zip(*self._waiting, strict=True))
        kind: ValueKind = "float" if values.dtype.kind == "f" else "int"
        ends, self._waiting = counting_up(len(ids) + 1), []
        self._add(Column(self.name, kind, False, ends[:-1], ends, values, single=True), ids)

    def _add(self, column: Column, ids: np.ndarray) -> np.ndarray | None:
        entry_ids = ids if len(column.rows) == len(ids) and not self.sequence else ids[column.rows]
        self.shape.add(column)
        if not self.sequence:
            self.shape.records += len(column.rows)
        if column.kind is None:
            self.no_kind.add(entry_ids)
            return None
        here = RecordHits.of(entry_ids, distinct=not self.sequence)
        self.kinds.setdefault(column.kind, RecordHits()).merge(here)
        if column.single:
            self._singles += len(entry_ids)
            self.lengths.of(1).merge(here)
        else:
            self._add_lengths(column.lengths, entry_ids)
        if column.kind == "bytes":
            return self._add_strings(column.values, _value_ids(column, entry_ids))
        numbers = self.numbers.get(column.kind) or self.numbers.setdefault(
            column.kind, NumberProfile()
        )
        numbers.add(column.values, entry_ids, None if column.single else column.lengths)
        if self.classes is not None:
            if self.one_hot:
                column = hot_places(column)
                entry_ids = ids[column.rows]
            doubles = column.values.astype(np.float64) + 0.0  # The sum turns -0.0 into 0.0.
            values = Strings(doubles.tobytes(), counting_up(len(doubles) + 1) * 8)
            self.classes.add(values, _value_ids(column, entry_ids))
        return None

    def add_steps(self, steps: Steps, columns: list[Column], ids: np.ndarray) -> None:
        self.shape.records += len(steps.rows)
        self.steps, self.totals = self.steps or NumberProfile(), self.totals or NumberProfile()
        self.steps.add(steps.counts)
        totals = np.zeros(len(ids), np.int64)
        for column in columns:
            totals += np.bincount(column.rows, column.lengths, len(ids)).astype(np.int64)
        self.totals.add(totals[steps.rows])

    def flush(self) -> None:
        """Frees the batches that wait to be counted."""
        if self._waiting:
            self._add_waiting()
        for waiting in (self._counts, *self.numbers.values(), self.strings, self.classes):
            if waiting is not None:
                waiting.flush()

    def seal(self) -> None:
        self.flush()
        for part in (self._counts, *self.numbers.values(), self.strings, self.steps, self.totals):
            if part is not None:
                part.seal()

    def merge(self, other: FeatureProfile) -> None:
        self.shape.merge(other.shape)
        self.absent.merge(other.absent)
        self.no_kind.merge(other.no_kind)
        self.empty.merge(other.empty)
        self.lengths.merge(other.lengths)
        self._counts.merge(other._counts)
        self._singles += other._singles
        for kind, hits in other.kinds.items():
            self.kinds.setdefault(kind, RecordHits()).merge(hits)
        for kind, numbers in other.numbers.items():
            self.numbers.setdefault(kind, NumberProfile()).merge(numbers)
        for name in ("steps", "totals", "strings", "classes"):
            mine, theirs = getattr(self, name), getattr(other, name)
            if mine is None:
                setattr(self, name, theirs)
            elif theirs is not None:
                mine.merge(theirs)

    @property
    def kind(self) -> ValueKind | None:
        """The commonest kind."""
        if len(self.kinds) < 2:
            return next(iter(self.kinds), None)
        return max(sorted(self.kinds), key=lambda kind: self.kinds[kind].count)

    @property
    def main_numbers(self) -> NumberProfile | None:
        return self.numbers.get(kind) if (kind := self.kind) else None

    @property
    def main_strings(self) -> StringProfile | None:
        return self.strings if self.strings and self.kind == "bytes" else None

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
        numbers = sum(n.count + n.nan + n.infinite for n in self.numbers.values())
        return numbers + (self.strings.values.total if self.strings else 0)

    def counts(self) -> NumberProfile:
        """The distribution of the count of values in each list that has a kind."""
        counts = NumberProfile()
        counts.merge(self._counts)
        counts.add_repeated(1, self._singles)
        return counts

    def _add_lengths(self, lengths: np.ndarray, ids: np.ndarray) -> None:
        self._counts.add(lengths)
        self.empty.add(ids[lengths == 0])
        distinct, times = np.unique(lengths, return_counts=True)
        rest = lengths > 0
        # The commonest come first, so that they are sure of a place in the tally.
        for length in distinct[np.argsort(-times, kind="stable")][: self.lengths.limit].tolist():
            if length:
                self.lengths.of(length).add(ids[lengths == length])
                rest &= lengths != length
        self.lengths.rest.add(ids[rest])

    def _add_strings(self, strings: Strings, ids: np.ndarray) -> np.ndarray:
        self.strings = self.strings or StringProfile(self.name, ValueCounter(self.capacity))
        hashes = strings.hashes()
        self.strings.add(strings, ids, hashes)
        return hashes


def _value_ids(column: Column, entry_ids: np.ndarray) -> np.ndarray:
    return entry_ids if column.single else np.repeat(entry_ids, column.lengths)


def class_counter() -> ValueCounter:
    return ValueCounter(MAX_CLASSES)
