"""Sparse and ragged tensors, which Transform and TFDS store as several features each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from typing import TYPE_CHECKING, Literal

from tfx_inspect.errors import quoted_list
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.plain import Number

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

Form = Literal["sparse", "ragged"]

# By the ending of the values' name: the tensor's form, and the ending and first number of its axes.
_CONVENTIONS: dict[str, tuple[Form, str, int]] = {
    "$sparse_values": ("sparse", "$sparse_indices_", 0),
    "$ragged_values": ("ragged", "$row_lengths_", 1),
    "/ragged_flat_values": ("ragged", "/ragged_row_lengths_", 0),
}
_VALUES = re.compile(f"(.+)({'|'.join(map(re.escape, _CONVENTIONS))})")


@dataclass(frozen=True)
class CompositeTensor:
    """A tensor's name, and its features. `axes` hold its indices or its row lengths, in order."""

    name: str
    form: Form
    values: str
    axes: tuple[str, ...]

    @property
    def parts(self) -> tuple[str, ...]:
        return (*self.axes, self.values)

    def __str__(self) -> str:
        name, parts = quoted_list([self.name]), quoted_list(self.parts)
        return f"{name} is one {self.form} tensor, stored as {parts}."


def composite_tensors(shapes: Shapes) -> Iterator[CompositeTensor]:
    """The tensors that the features' names and kinds spell."""
    kinds = {name: each.kinds for (name, sequence), each in shapes.features.items() if not sequence}
    for match in filter(None, map(_VALUES.fullmatch, kinds)):
        name, (form, ending, first) = match[1], _CONVENTIONS[match[2]]
        axes = tuple(takewhile(kinds.__contains__, (f"{name}{ending}{n}" for n in count(first))))
        if (axes or form == "ragged") and all(kinds[axis] <= {"int"} for axis in axes):
            yield CompositeTensor(name, form, match[0], axes)


@dataclass(frozen=True)
class TensorAxis(Number):
    """The indices or row lengths of a composite tensor, which are neither amounts nor tokens."""

    name = "index"
    can_be_label = False

    tensor: CompositeTensor

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, FeatureRole]:
        return {
            axis: cls(each) for each in composite_tensors(presample.shapes) for axis in each.axes
        }

    @property
    def judged_features(self) -> Sequence[str]:
        return self.tensor.axes

    def fits(self, mostly_numbers: bool) -> bool:
        return mostly_numbers

    def describe(self) -> str:
        return str(self.tensor)
