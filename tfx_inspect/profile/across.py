"""One feature, seen across all splits. Judging them together keeps small splits from misleading."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfx_inspect.errors import quoted_list
from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.strings import StringProfile
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sketches.numbers import NumberProfile
from tfx_inspect.sketches.quantiles import Points
from tfx_inspect.util.names import named_like_an_id, words_in
from tfx_inspect.util.printing import clipped, quoted_value

if TYPE_CHECKING:
    from tfx_inspect.kinds.base import FeatureKind


@dataclass(frozen=True)
class FeatureAcrossSplits:
    """One feature, with its profile in each split that has Examples, even one that lacks it.

    `role` is the kind that it is treated as. It is decided once, before any check runs.
    `accumulators` has what that kind gathered in each split.
    """

    name: str
    sequence: bool
    role: FeatureKind
    splits: dict[str, FeatureProfile]
    accumulators: dict[str, Any]
    records: int  # The Examples in all splits.
    config: ScanConfig
    is_list: bool

    @property
    def quoted(self) -> str:
        return quoted_list([self.name])

    @property
    def is_label(self) -> bool:
        return self.name == self.config.label

    @property
    def is_one_hot(self) -> bool:
        return self.is_label and self.config.one_hot

    @cached_property
    def is_id(self) -> bool:
        """Whether its name or the user says that its values tell records or entities apart.

        Content with a measure of its own, such as `input_ids`, is no id for its name.
        """
        is_named_so = named_like_an_id(self.name) and self.role.measure is None
        return is_named_so or self.name in self.config.options.key_features

    @property
    def words(self) -> frozenset[str]:
        return words_in(self.name)

    def named(self, value: int | bytes) -> str:
        """A class as it reads in a message, with its name if a list gives one."""
        if isinstance(value, bytes):
            return quoted_value(value)
        if self.is_one_hot:
            return f"class {value}"
        return clipped(self.role.class_list.text(value)) if self.role.class_list else str(value)

    def numbers(self) -> dict[str, NumberProfile]:
        return self._numbers

    @cached_property
    def _numbers(self) -> dict[str, NumberProfile]:
        return {split: n for split, profile in self.splits.items() if (n := profile.main_numbers)}

    @cached_property
    def points(self) -> Points | None:
        """The distribution of its finite numbers, in all splits together."""
        parts = [numbers.points() for numbers in self.numbers().values() if numbers.count]
        return Points.joined(*parts) if parts else None

    def strings(self) -> dict[str, StringProfile]:
        return {split: s for split, profile in self.splits.items() if (s := profile.main_strings)}

    def gather(self, pick: Callable[[FeatureProfile], RecordHits | None]) -> dict[str, RecordHits]:
        """The records that `pick` finds, in each split that has any."""
        return {split: hits for split, profile in self.splits.items() if (hits := pick(profile))}


def total(cases: Mapping[str, RecordHits]) -> int:
    return sum(hits.count for hits in cases.values())
