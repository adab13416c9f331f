"""What is known of a dataset's features without reading it all: names, shapes and roles."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfx_inspect.first_look.late import LateRecords, with_late_records
from tfx_inspect.first_look.presample import PRESAMPLE_BYTES, Presample, take_presample
from tfx_inspect.first_look.shapes import FeatureKey, Shape, Shapes, shown_names
from tfx_inspect.options.declarations import OVERRIDES, Options
from tfx_inspect.passes.driver import Pass, run_pass
from tfx_inspect.passes.selection import Selection
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example
from tfx_inspect.sources.source import Source

if TYPE_CHECKING:
    from tfx_inspect.roles.base import FeatureRole

_UNSEEN = Shape()
_LEARNT = ("complete", "shapes", "roles", "known_sizes", "may_be_described")  # From a presample.


class FirstRecords:
    """The presample of all of a dataset's splits, taken when first needed. Its views share it."""

    def __init__(self, source: Source, options: Options, quick: bool = False) -> None:
        self.source, self.options, self.quick = source, options, quick

    @cached_property
    def presample(self) -> Presample:
        return take_presample(self.source.whole, self.options.max_record_bytes, self.quick)

    @cached_property
    def complete(self) -> bool:
        """Whether the first records are all that there are."""
        return self.presample.complete

    @cached_property
    def shapes(self) -> Shapes:
        return self.presample.shapes

    @cached_property
    def roles(self) -> dict[str, FeatureRole]:
        from tfx_inspect.roles.registry import recognise  # `head` seldom needs it, and it is slow.

        return recognise(self.presample, self.options)

    @cached_property
    def known_sizes(self) -> dict[str, int] | None:
        return self.presample.known_sizes

    @cached_property
    def may_be_described(self) -> bool:
        """Whether an option or a companion file may give some feature a role."""
        given = any(getattr(self.options, name) for name in OVERRIDES)
        return given or self.presample.companions.any_describes()

    def free_if_large(self) -> None:
        """If huge records swelled the presample, learns all that it tells and then frees it."""
        if sum(int(batch.sizes.sum()) for batch in self.presample.batches) > 4 * PRESAMPLE_BYTES:
            _ = [getattr(self, name) for name in _LEARNT]
            del self.presample

    def is_surprise(self, example: Example, name: str) -> bool:
        """Whether the first records show nothing like this record's value of the feature."""
        items = example.items_of(name)
        size = sum(len(item) if isinstance(item, bytes) else 1 for item in items)
        return self.known_sizes is not None and size > self.known_sizes.get(name, 0)

    def roles_in_all(self) -> dict[str, FeatureRole]:
        """As `roles`, with those of features that first appear later. It may read every record."""
        from tfx_inspect.roles.registry import recognise

        if self.complete:
            return self.roles
        selection = Selection(self.source, max_record_bytes=self.options.max_record_bytes)
        summaries = run_pass(
            Pass("Reading", selection, lambda split: LateRecords(self.known_sizes))
        )
        late = [summary.accumulator for summary in summaries.values()]
        extended = with_late_records(self.presample, late, self.roles)
        return recognise(extended, self.options) if extended else self.roles

    def __getstate__(self) -> dict[str, Any]:
        """What the records said, without the records."""
        return {name: getattr(self, name) for name in ("source", "options", "quick", *_LEARNT)}


@dataclass(frozen=True, eq=False)
class Schema:
    """The features that a dataset shows. `selected` is its projection, and None means all."""

    first: FirstRecords
    selected: tuple[str, ...] | None = None
    known_shapes: Shapes | None = None  # From a full pass, where one was made.

    @property
    def shapes(self) -> Shapes:
        return self.known_shapes or self.first.shapes

    @cached_property
    def keys(self) -> dict[str, FeatureKey]:
        """The selected features by the name that users see, in the order selected."""
        return shown_names(self.shapes.features, self.selected)

    @cached_property
    def is_sparse(self) -> bool:
        """If so, records show only the features that they have."""
        return self.selected is None and self.shapes.is_sparse

    def keys_with(self, own: Set[FeatureKey]) -> dict[str, FeatureKey]:
        """The features to show for some records, given those that the records have."""
        known = self.shapes.features.keys()
        if self.is_sparse:
            namesakes = {(name, False) for name, sequence in own if sequence} & known
            return shown_names(own | namesakes)
        return self.keys if own <= known else shown_names(own | known, self.selected)

    def shape_of(self, key: FeatureKey) -> Shape:
        return self.shapes.features.get(key, _UNSEEN)

    def wants(self, name: str) -> bool:
        return self.selected is None or name in self.selected


def keys_of(batch: Batch) -> set[FeatureKey]:
    features = {(column.name, False) for column in batch.columns if not column.sequence}
    return features | {(name, True) for name in batch.steps}
