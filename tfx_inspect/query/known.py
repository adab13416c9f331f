"""What a query takes the features to be, and how it learns better."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from tfx_inspect.errors import unknown_name
from tfx_inspect.first_look.presample import take_presample
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.passes.driver import Accumulator, Pass, run_pass
from tfx_inspect.passes.selection import Selection
from tfx_inspect.records.batch import Batch

if TYPE_CHECKING:
    from tfx_inspect.roles.base import FeatureRole


class HasRoles(Protocol):
    @property
    def roles(self) -> Mapping[str, FeatureRole]: ...


@dataclass(eq=False)
class KnownShapes:
    """The shapes of the features in `whole`: at first a presample's, and later all records'.

    DuckDB needs each column's type before it reads, and most data is like its first records. So a
    query starts from those, and calls `settle` only if a name or a later batch does not fit them.
    """

    whole: Selection
    shapes: Shapes
    complete: bool
    recognised: HasRoles  # It is asked only if a query names a measure, since that takes time.

    @cached_property
    def of_all_splits(self) -> KnownShapes:
        """The shapes in the whole dataset, if these are of only some of its splits."""
        source = self.whole.source.whole
        if source is self.whole.source:
            return self
        first = take_presample(source, self.whole.max_record_bytes)
        whole = replace(self.whole, source=source)
        return KnownShapes(whole, first.shapes, first.complete, self.recognised)

    def settle(self) -> None:
        """Reads every record, unless that has been done. Damage is left to the query to meet."""
        if self.complete:
            return
        shapes = Shapes()
        for summary in run_pass(Pass("Reading", self.whole, _ShapesOfSplit)).values():
            shapes.merge(summary.accumulator.shapes)
        self.shapes, self.complete = shapes, True

    def check_name(self, name: str) -> None:
        """Raises an error unless some record has the feature."""
        if name not in self.shapes.names:
            self.settle()
        if name not in self.shapes.names:
            raise unknown_name("feature", name, self.shapes.names)


class _ShapesOfSplit(Accumulator):
    def __init__(self, split: str) -> None:
        self.shapes = Shapes()

    def add(self, batch: Batch) -> None:
        self.shapes.add(batch)

    def merge(self, other: _ShapesOfSplit) -> None:
        self.shapes.merge(other.shapes)
