"""What is known of a dataset's features without reading it all: names, shapes and kinds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfx_inspect.engine.passes import Pass, run_pass
from tfx_inspect.engine.selection import Selection
from tfx_inspect.options.declarations import Options
from tfx_inspect.profile.late import LateRecords, with_late_records
from tfx_inspect.profile.presample import Presample, take_presample
from tfx_inspect.profile.shapes import FeatureKey, Shapes, feature_order
from tfx_inspect.records.example import Example
from tfx_inspect.sources.source import Source

if TYPE_CHECKING:
    from tfx_inspect.kinds.base import FeatureKind


class FirstRecords:
    """A source's presample, taken when first needed. All views of one dataset share it."""

    def __init__(self, source: Source, options: Options, quick: bool = False) -> None:
        self._source, self.options, self.quick = source, options, quick

    @cached_property
    def _presample(self) -> Presample:
        return take_presample(self._source, self.options.max_record_bytes, self.quick)

    @cached_property
    def complete(self) -> bool:
        """Whether the first records are all that there are."""
        return self._presample.complete

    @cached_property
    def shapes(self) -> Shapes:
        return self._presample.shapes

    @cached_property
    def kinds(self) -> dict[str, FeatureKind]:
        from tfx_inspect.kinds.registry import recognise  # `head` seldom needs it, and it is slow.

        return recognise(self._presample, self.options)

    @cached_property
    def known_sizes(self) -> dict[str, int] | None:
        return self._presample.known_sizes

    def is_surprise(self, example: Example, name: str) -> bool:
        """Whether the first records show nothing like this record's value of the feature."""
        items = example.items_of(name)
        size = sum(len(item) if isinstance(item, bytes) else 1 for item in items)
        return self.known_sizes is not None and size > self.known_sizes.get(name, 0)

    def kinds_in_all(self) -> dict[str, FeatureKind]:
        """As `kinds`, with those of features that first appear later. It may read every record."""
        from tfx_inspect.kinds.registry import recognise

        if self.complete:
            return self.kinds
        selection = Selection(self._source, max_record_bytes=self.options.max_record_bytes)
        summaries = run_pass(
            Pass("Reading", selection, lambda split: LateRecords(self.known_sizes))
        )
        late = [summary.accumulator for summary in summaries.values()]
        extended = with_late_records(self._presample, late, self.kinds)
        return recognise(extended, self.options) if extended else self.kinds

    def __getstate__(self) -> dict[str, Any]:
        """What the records said, without the records."""
        names = ("options", "quick", "complete", "shapes", "kinds", "known_sizes")
        return {name: getattr(self, name) for name in names}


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
        return self._named(self.shapes.features)

    def keys_with(self, examples: Iterable[Example]) -> dict[str, FeatureKey]:
        """As `keys`, with any features that these records are the first to have."""
        own: set[FeatureKey] = set()
        for example in examples:
            own |= {(name, False) for name in example.features}
            own |= {(name, True) for name in example.feature_lists}
        known = self.shapes.features.keys()
        return self.keys if own <= known else self._named(own | known)

    def wants(self, name: str) -> bool:
        return self.selected is None or name in self.selected

    def _named(self, keys: Iterable[FeatureKey]) -> dict[str, FeatureKey]:
        names: dict[str, FeatureKey] = {}
        for name, sequence in sorted(keys, key=feature_order):
            if self.wants(name):
                names[f"{name} (steps)" if name in names else name] = name, sequence
        if self.selected is None:
            return names
        return {name: names.get(name, (name, False)) for name in self.selected} | names
