"""A feature as a check sees it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.config import ScanConfig
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.statistics.across import FeatureAcrossSplits
from tfx_inspect.util.names import named_like_an_id, words_in
from tfx_inspect.util.printing import clipped, quoted_value


@dataclass(frozen=True, eq=False)
class ScannedFeature(FeatureAcrossSplits):
    """A feature's statistics in every split, with its role, which is decided before any check."""

    role: FeatureRole
    config: ScanConfig

    @property
    def quoted(self) -> str:
        return quoted_list([self.name])

    @property
    def is_label(self) -> bool:
        """Not by a weak guess, which must not cost a record or raise a warning."""
        return self.name == self.config.label_choice.sure_name

    @property
    def is_one_hot(self) -> bool:
        return self.is_label and self.config.one_hot

    @property
    def is_multi_hot(self) -> bool:
        return self.is_label and self.config.multi_hot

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
        if self.is_one_hot or self.is_multi_hot:
            name = self.role.class_list and self.role.class_list.shown_name(value)
            return f"class {value} ({clipped(name)})" if name else f"class {value}"
        return clipped(self.role.class_list.text(value)) if self.role.class_list else str(value)
