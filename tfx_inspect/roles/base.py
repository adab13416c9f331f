"""What a role supplies."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Measured
from tfx_inspect.records.example import Example
from tfx_inspect.results.report import Feature, FeatureStats
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.charts import Charted, number_chart
from tfx_inspect.roles.gathering import Effort, RoleAccumulator
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.statistics.across import FeatureAcrossSplits
from tfx_inspect.util.printing import visible

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options


@dataclass(frozen=True)
class CellContext:
    """One feature of one record that a report shows, and the room that its cell has."""

    example: Example
    feature: Feature
    items: Sequence[Any]
    characters: int  # For each value.
    picture_bytes: int  # What the row's pictures and sounds may still take.
    rows: int  # The records that the report shows.
    features_alike: int  # The features of this role.


@dataclass(frozen=True)
class Decoding:
    """TensorFlow code that decodes one byte string, or with `whole_list` one list of numbers."""

    expression: str
    dtype: str
    rank: int | None = None  # That of the result. Several values are stacked only if it is known.
    whole_list: bool = False
    needs: Sequence[str] = ()  # Other features that the code reads.


class FeatureRole:
    """What a feature holds, such as text or images. An instance describes one feature.

    Every member has a default, so a role overrides only those that it needs. Instances go to
    Beam's workers, so they are small and pickle.
    """

    name: ClassVar[str]  # Its name in a report.
    # Its values are encoded content, which the checks of strings and numbers leave alone.
    is_media: ClassVar[bool] = False
    # Its strings are compared value by value, and not by their lengths.
    is_categorical: ClassVar[bool] = False
    # A value this long identifies a record, and is looked for in other splits. 0 means never.
    identity_bytes: ClassVar[int] = 0
    can_be_label: ClassVar[bool] = True
    # How many of the commonest values a report lists.
    listed_values: ClassVar[int] = 0

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> Mapping[str, FeatureRole]:
        """The features of this role, by name, judged from the first records."""
        return {}

    @property
    def optional_features(self) -> Sequence[str]:
        """Other features that describe this one, and that it can be decoded without."""
        return ()

    @property
    def examined_features(self) -> Sequence[str]:
        """Other features that it takes to work out the `measure`."""
        return ()

    @property
    def judged_features(self) -> Sequence[str]:
        """Features whose numbers this role's checks judge, and which so have no outliers."""
        return ()

    @property
    def shown_features(self) -> Sequence[str]:
        """Other features whose values this role's findings and statistics may show."""
        return ()

    @property
    def class_list(self) -> ClassList | None:
        """The classes that its values are among, with their names."""
        return None

    @property
    def decoded_type(self) -> str | None:
        """What `decoded` gives, if anything: "text", "floats", "doubles" or "integers"."""
        return None

    @property
    def measure(self) -> str | None:
        """What its chart bins, such as "width", if the stored values alone do not tell."""
        return None

    @property
    def measures_several(self) -> bool:
        """Whether one stored value can have several different measures."""
        return False

    @property
    def caption_feature(self) -> str | None:
        """Another feature, whose values label this one's pictures."""
        return None

    @property
    def drawn_features(self) -> Sequence[str]:
        """Other features that are drawn on this one's pictures."""
        return ()

    @property
    def helper_code(self) -> str:
        """The definition of a function that the code of `decoding` calls."""
        return ""

    def fits(self, mostly_numbers: bool) -> bool:
        """Whether a recognised feature keeps this role, now that all its values are known."""
        return True

    def settled(self, feature: FeatureAcrossSplits) -> FeatureRole:
        """The role as all records show it, which is what decoding code has to fit."""
        return self

    def describe(self) -> str | None:
        """How the feature is stored, and how sure that is."""
        return None

    def accumulator(self, name: str, effort: Effort) -> RoleAccumulator | None:
        """Gathers more about the feature, from every batch of a split."""
        return None

    def measured(self, name: str, batch: Batch) -> Measured:
        """The `measure` of each value. It may read the `examined_features` too."""
        raise NotImplementedError

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        """The feature's chart, and its bars in each split."""
        if strings := feature.strings():
            return number_chart("bytes", {name: each.lengths for name, each in strings.items()})
        return number_chart("value", feature.numbers())

    def statistics(
        self, stats: FeatureStats, feature: FeatureAcrossSplits, split: str
    ) -> FeatureStats:
        """The usual statistics with this role's added, as a rule in `figures`."""
        return stats

    def measures(self, feature: FeatureAcrossSplits, split: str) -> Mapping[str, NumberProfile]:
        """More distributions in which drift is looked for, by name."""
        return {}

    def summary(self, example: Example, name: str) -> str | None:
        """A record's value in a few words, to show in place of what is stored."""
        return None

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        """A report's cell, given the one that shows what is stored."""
        text = (
            None
            if context.feature.sequence
            else self.summary(context.example, context.feature.name)
        )
        return cell if text is None else Cell(cell.kind, [visible(text)], 1, cell.bins)

    def arrays(self, example: Example, name: str) -> list[np.ndarray] | None:
        """What `Record.array` gives: an array for each value. None means the stored values."""
        return None

    def decoded(self, example: Example, name: str) -> Any:
        """A record's value as `export --decode` writes it, or None if it has none."""
        return None

    def decoding(self, name: str, value: str, sibling: Callable[[str], str]) -> Decoding | None:
        """Code that decodes the expression `value`.

        `sibling` gives the code for another feature, which starts with `tf.sparse` if that is not
        the same length in every record.
        """
        return None

    def batching_note(self, name: str, target: str) -> str:
        """A comment for that code, if the decoded values in `target` do not stack into a batch."""
        return ""
