"""Every feature in every split, as columns that checks and charts read whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hit_arrays import merged_hits
from tfx_inspect.accumulators.number_table import NumberColumns
from tfx_inspect.accumulators.quantiles import Distributions
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.config import ScanConfig
from tfx_inspect.measures.features import FeatureProfiles
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.column_table import BYTES, FLOAT, INT, NO_KIND, objects
from tfx_inspect.records.summaries import NO_HITS
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.statistics import table as measures
from tfx_inspect.statistics.strings import StringProfile
from tfx_inspect.statistics.table import StatisticsTable
from tfx_inspect.util.names import named_like_an_id

# Gives a figure for each of some rows of one split's measures.
_Pick = Callable[[StatisticsTable, np.ndarray], Any]


class FeatureTable(Sequence[ScannedFeature]):
    """The features in order of name, with feature lists last, in the splits that have Examples.

    A column is an array by feature, or by feature and split. Pick features by whole columns, and
    pass the mask to `where`: an object for each of thousands of features takes long to make.
    """

    def __init__(self, splits: Mapping[str, FeatureProfiles], config: ScanConfig) -> None:
        self.config = config
        self._splits = {name: split for name, split in splits.items() if split.examples}
        self.splits = list(self._splits)
        self.records = np.array([each.examples.count for each in self._splits.values()], np.int64)
        keys = {key for split in self._splits.values() for key in split.measures.rows}
        by_form = (sorted(name for name, form in keys if form == each) for each in (False, True))
        self.keys = [(name, bool(form)) for form, names in enumerate(by_form) for name in names]
        self.names = objects([name for name, _ in self.keys])
        self.sequence = np.array([sequence for _, sequence in self.keys], bool)
        # The role that each is treated as. `feature_table` decides them.
        self.roles: np.ndarray = np.empty(len(self.keys), object)
        self._rows = [
            (split.measures, split.measures.rows_of(self.keys)) for split in self._splits.values()
        ]
        self._made: dict[int, ScannedFeature] = {}

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, at: Any) -> Any:
        if (at := range(len(self))[at]) not in self._made:
            name, sequence = key = self.keys[at]
            self._made[at] = ScannedFeature(
                name,
                sequence,
                {split: each.profile(key) for split, each in self._splits.items()},
                {split: each.accumulators.get(name) for split, each in self._splits.items()},
                self.all_records,
                self.is_list.item(at),
                self.config.class_lists,
                self.roles[at],
                self.config,
            )
        return self._made[at]

    def __iter__(self) -> Iterator[ScannedFeature]:
        return map(self.__getitem__, range(len(self)))

    def named(self, name: str | None, sequence: bool = False) -> ScannedFeature | None:
        at = self.positions.get((name, sequence)) if name is not None else None
        return None if at is None else self[at]

    def where(self, mask: np.ndarray) -> list[ScannedFeature]:
        """The features that a boolean array picks. By feature and split, any split will do."""
        picked = mask.any(axis=1) if mask.ndim == 2 else mask
        return [self[at] for at in np.flatnonzero(picked).tolist()]

    def by_name(self, test: Callable[[str], Any]) -> np.ndarray:
        """Marks the features whose name passes a test."""
        return np.fromiter(map(bool, map(test, self.names.tolist())), bool, len(self))

    def by_role(self, test: Callable[[FeatureRole], Any]) -> np.ndarray:
        """Marks the features whose role passes a test."""
        roles, codes = self._role_codes
        return np.array([bool(test(role)) for role in roles], bool)[codes]

    def has_role(self, *roles: str) -> np.ndarray:
        return self.by_role(lambda role: role.name in roles)

    def strings(self, at: int) -> list[StringProfile]:
        """A feature's strings, in each split where they are its commonest kind."""
        pairs = zip(self._rows, self.has_strings[at].tolist(), strict=True)
        return [each.strings[rows.item(at)] for (each, rows), has in pairs if has]

    @cached_property
    def positions(self) -> dict[FeatureKey, int]:
        return dict(zip(self.keys, range(len(self)), strict=True))

    @cached_property
    def all_records(self) -> int:
        return int(self.records.sum())

    # By feature.

    @cached_property
    def is_list(self) -> np.ndarray:
        return (self.longest > 1).any(axis=1)

    @cached_property
    def is_label(self) -> np.ndarray:
        """As `ScannedFeature.is_label`."""
        return self.by_name(lambda name: name == self.config.label_choice.sure_name)

    @cached_property
    def is_id(self) -> np.ndarray:
        """As `ScannedFeature.is_id`."""
        is_named_so = self.by_name(named_like_an_id) & self.by_role(
            lambda role: role.measure is None
        )
        return is_named_so | self.by_name(self.config.options.key_features.__contains__)

    @cached_property
    def is_recognised(self) -> np.ndarray:
        """Whether a role recognised it. No other has a role beyond the plain ones."""
        return self.by_name(self.config.roles.__contains__)

    @cached_property
    def is_media(self) -> np.ndarray:
        return self.by_role(lambda role: role.is_media)

    @cached_property
    def is_quantity(self) -> np.ndarray:
        """Whether it is one plain number in a record, and no id, named class or part of a role."""
        judged = {name for role in self.config.roles.values() for name in role.judged_features}
        is_other = self.is_list | self.sequence | self.is_id | self.is_recognised
        return self.has_numbers.any(axis=1) & ~is_other & ~self.by_name(judged.__contains__)

    @cached_property
    def pooled(self) -> Distributions:
        """The distribution of its numbers, in all splits together."""
        return self.numbers.distributions.joined()

    @cached_property
    def kinds(self) -> np.ndarray:
        """Whether any split has bytes, floats and integers, in three columns."""
        return self._hits[..., BYTES : INT + 1, 0].any(axis=1)

    # By feature and split. Counts are of records, unless they say otherwise.

    @cached_property
    def kind(self) -> np.ndarray:
        """The commonest kind, as a position in KINDS."""
        return self._column(StatisticsTable.kinds)

    @cached_property
    def has_numbers(self) -> np.ndarray:
        return self.kind >= FLOAT

    @cached_property
    def has_strings(self) -> np.ndarray:
        return self.kind == BYTES

    @property
    def absent(self) -> np.ndarray:
        return self._hits[..., measures.ABSENT, 0]

    @cached_property
    def no_kind(self) -> np.ndarray:
        """A feature list has 0, though some of its steps may have no kind."""
        return self._hits[..., NO_KIND, 0] * ~self.sequence[:, None]

    @cached_property
    def present(self) -> np.ndarray:
        return self.records - self.absent - self.no_kind

    @cached_property
    def empty(self) -> np.ndarray:
        """Present, with no values."""
        totals = self._figure(measures.TOTALS, "zeros")
        return np.where(self.sequence[:, None], totals, self._hits[..., measures.EMPTY, 0])

    @cached_property
    def gaps(self) -> np.ndarray:
        """The records with no value, as a hit array. An empty list is a gap only in a scalar."""
        hits = self._hits
        kindless = np.where(self.sequence[:, None, None], NO_HITS, hits[:, :, NO_KIND])
        is_scalar = ~(self.sequence | self.is_list)[:, None, None]
        empty = np.where(is_scalar, hits[:, :, measures.EMPTY], NO_HITS)
        return merged_hits(merged_hits(hits[:, :, measures.ABSENT], kindless), empty)

    @cached_property
    def values(self) -> np.ndarray:
        """The count of values, of any kind."""
        finite = sum(self._figure(kind, "count") for kind in (BYTES, FLOAT, INT))
        return finite + self.non_finite

    @cached_property
    def non_finite(self) -> np.ndarray:
        """The count of NaNs and infinities, even where floats are not the commonest kind."""
        names = ("nan", "positive_infinity", "negative_infinity")
        return np.sum([self._figure(FLOAT, name) for name in names], axis=0)

    @cached_property
    def shortest(self) -> np.ndarray:
        """The fewest values in a list that has a kind."""
        return self._column(lambda each, rows: each.list_lengths(rows)[1])

    @cached_property
    def longest(self) -> np.ndarray:
        return self._column(lambda each, rows: each.list_lengths(rows)[2])

    @cached_property
    def fewest(self) -> np.ndarray:
        """The fewest values in a record, which for a feature list are those of all its steps."""
        totals = self._figure(measures.TOTALS, "lowest", "whole")
        return np.where(self.sequence[:, None], totals, self.shortest)

    @cached_property
    def most(self) -> np.ndarray:
        totals = self._figure(measures.TOTALS, "highest", "whole")
        return np.where(self.sequence[:, None], totals, self.longest)

    @cached_property
    def numbers(self) -> NumberColumns:
        """The numbers of the commonest kind: their zeros, NaNs, ends, moments and distributions."""
        return self._streams(self.has_numbers)

    @cached_property
    def string_lengths(self) -> NumberColumns:
        """The bytes in each string, where those are the commonest kind."""
        return self._streams(self.has_strings)

    @cached_property
    def distinct(self) -> np.ndarray:
        """The count of distinct values of the commonest kind. For numbers it stops near 2,000."""
        distinct = self.numbers.distributions.size
        for at in np.flatnonzero(self.has_strings.any(axis=1)).tolist():
            distinct[at, self.has_strings[at]] = [each.values.distinct for each in self.strings(at)]
        return distinct

    @cached_property
    def _hits(self) -> np.ndarray:
        hits = np.array([each.hits[rows] for each, rows in self._rows], np.int64)
        shape = len(self.splits), len(self), measures.SINGLE + 1, len(NO_HITS)
        return hits.reshape(shape).swapaxes(0, 1)

    @cached_property
    def _role_codes(self) -> tuple[np.ndarray, np.ndarray]:
        """Most features share one of a few roles."""
        ids = np.fromiter(map(id, self.roles), np.uint64, len(self))
        _, firsts, codes = np.unique(ids, return_index=True, return_inverse=True)
        return self.roles[firsts], codes

    def _column(self, pick: _Pick) -> np.ndarray:
        figures = np.array([pick(each, rows) for each, rows in self._rows], np.int64)
        return figures.reshape(len(self.splits), len(self)).T

    def _figure(self, column: int, *path: str) -> np.ndarray:
        """One whole number among the FIGURES of a stream."""
        return self._column(
            lambda each, rows: reduce(getitem, path, each.numbers.figures)[
                each.streams[rows, column]
            ]
        )

    def _streams(self, wanted: np.ndarray) -> NumberColumns:
        parts = [
            each.numbers.read(each.streams[rows, self.kind[:, at]] * wanted[:, at])
            for at, (each, rows) in enumerate(self._rows)
        ]
        return NumberColumns.stacked(parts, len(self))
