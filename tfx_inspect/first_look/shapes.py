"""Which kinds and lengths each feature has: all that parsing or printing it needs."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import KINDS, Example, ValueKind
from tfx_inspect.util.limits import MAX_FEATURES, too_many_features

# A feature's name, and whether it is a feature list.
FeatureKey = tuple[str, bool]

# Data is sparse if it has more names than this, and the average record has under a tenth of them.
_SPARSE_NAMES, _SPARSE_SHARE = 1000, 0.1


@dataclass(slots=True)
class Shape:
    """The kinds and lengths of one feature's lists.

    `lists` counts those that have a kind: one a record, or one a step.
    """

    kinds: set[ValueKind] = field(default_factory=set)
    lists: int = 0
    without_kind: int = 0
    shortest: int = 0
    longest: int = 0
    records: int = 0  # Those that have the key.
    strings: int = 0
    not_text: int = 0
    has_empty_strings: bool = False
    not_utf8: bool = False
    doubles: bool = False  # An Example cannot hold them, but other formats can.

    def add(self, column: Column, look_at_bytes: bool = False) -> None:
        if column.kind is None:
            self.without_kind += len(column.rows)
            return
        lengths = (
            (1, 1) if column.single else (int(column.lengths.min()), int(column.lengths.max()))
        )
        self._add_lists(len(column.rows), *lengths)
        self.kinds.add(column.kind)
        self.doubles |= column.kind == "float" and column.values.itemsize == 8
        self.has_empty_strings |= column.kind == "bytes" and not column.values.lengths.all()
        if look_at_bytes and column.kind == "bytes":
            traits, _ = column.values.traits
            self.strings += int(np.count_nonzero(column.values.lengths))
            self.not_text += int(np.count_nonzero(traits >= kernels.BINARY))
            self.not_utf8 |= bool((traits == kernels.INVALID).any())

    def add_scalars(self, kind: int, records: int, doubles: bool) -> None:
        """Takes records that have one number each, of a kind at this position in KINDS."""
        self.shortest = 1 if self.shortest or not self.lists else 0
        self.longest = self.longest or 1
        self.lists += records
        self.records += records
        self.doubles |= doubles
        self.kinds.add(KINDS[kind])  # type: ignore[arg-type]

    def merge(self, other: Shape) -> None:
        self._add_lists(other.lists, other.shortest, other.longest)
        self.kinds |= other.kinds
        self.without_kind += other.without_kind
        self.records += other.records
        self.strings += other.strings
        self.not_text += other.not_text
        self.not_utf8 |= other.not_utf8
        self.has_empty_strings |= other.has_empty_strings
        self.doubles |= other.doubles

    def _add_lists(self, count: int, shortest: int, longest: int) -> None:
        if count:
            self.shortest = min(self.shortest, shortest) if self.lists else shortest
            self.longest = max(self.longest, longest)
            self.lists += count

    @property
    def binary(self) -> bool:
        """A few bad strings do not make a text feature binary."""
        return self.not_text * 2 > self.strings

    @property
    def is_list(self) -> bool:
        return self.longest > 1

    @property
    def fixed_length(self) -> int | None:
        """The length of every list, if they all have a kind and the same one."""
        fixed = self.shortest == self.longest > 0 and not self.without_kind
        return self.longest if fixed else None


@dataclass
class Shapes:
    """The shape of every feature in some Examples, of which there are `records`."""

    records: int = 0
    features: dict[FeatureKey, Shape] = field(default_factory=dict)

    def of(self, key: FeatureKey) -> Shape:
        if key not in self.features:
            if len(self.features) == MAX_FEATURES:
                raise too_many_features()
            self.features[key] = Shape()
        return self.features[key]

    def add(self, batch: Batch) -> None:
        self.records += 0 if batch.opaque else len(batch)
        scalars = batch.table.take(is_scalar := batch.table.scalar)
        columns = scalars.kinds, scalars.entries, scalars.letters == b"d"
        for key, *figures in zip(scalars.keys(), *(each.tolist() for each in columns), strict=True):
            self.of(key).add_scalars(*figures)
        for column in batch.columns_where(~is_scalar):
            shape = self.of((column.name, column.sequence))
            shape.add(column, look_at_bytes=True)
            shape.records += 0 if column.sequence else len(column.rows)
        for name, steps in batch.steps.items():
            self.of((name, True)).records += len(steps.rows)

    def merge(self, other: Shapes) -> None:
        self.records += other.records
        for key, shape in other.features.items():
            self.of(key).merge(shape)

    def take_forms(self, other: Shapes) -> None:
        """Takes in the features of other records, with their kinds and lengths, but no count."""
        for key, shape in other.features.items():
            self.of(key).merge(replace(shape, records=0))

    @property
    def is_sparse(self) -> bool:
        names, entries = len(self.features), sum(each.records for each in self.features.values())
        return names > _SPARSE_NAMES and entries < _SPARSE_SHARE * names * self.records

    @property
    def names(self) -> list[str]:
        by_form = (
            sorted([name for name, form in self.features if form == each]) for each in (False, True)
        )
        return list(dict.fromkeys(chain.from_iterable(by_form)))


def feature_order(key: FeatureKey) -> tuple[bool, str]:
    return key[1], key[0]


def shown_names(
    keys: Iterable[FeatureKey], selected: Collection[str] | None = None
) -> dict[str, FeatureKey]:
    """The selected features by the name that users see, in the order selected."""
    names: dict[str, FeatureKey] = {}
    for name, sequence in sorted(keys, key=feature_order):
        if selected is None or name in selected:
            names[f"{name} (steps)" if name in names else name] = name, sequence
    if selected is None:
        return names
    return {name: names.get(name, (name, False)) for name in selected} | names


def keys_in(examples: Iterable[Example | None]) -> set[FeatureKey]:
    keys: set[FeatureKey] = set()
    for example in filter(None, examples):
        keys |= {(name, False) for name in example.features}
        keys |= {(name, True) for name in example.feature_lists}
    return keys
