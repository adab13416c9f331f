"""Features whose classes a list names, as `FeatureRole`s."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.first_look.label import DETECTION_IDS, class_features, obvious_label
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.base import CellContext, FeatureRole
from tfx_inspect.roles.charts import Charted, class_chart
from tfx_inspect.roles.examined import Examination, ExaminedRole
from tfx_inspect.roles.plain import Category, Number
from tfx_inspect.sources.class_lists import ClassList, read_class_list
from tfx_inspect.sources.companions import CLASS_LIST_NAME
from tfx_inspect.sources.tfds import declared_classes
from tfx_inspect.statistics.across import FeatureAcrossSplits
from tfx_inspect.util.printing import clipped, visible

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

_SHOWN = 8


@dataclass(frozen=True)
class ClassIds(ExaminedRole, Number):
    """Class ids that a list names. `guess` says what was assumed about it, if anything was."""

    classes: ClassList
    guess: str = ""

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, FeatureRole]:
        roles: dict[str, FeatureRole] = {}
        for name, classes, is_given in _lists(presample, options):
            values = _values(presample, name)
            is_redacted = _is_redacted(name, classes, presample, options)
            role = _fitted(replace(classes, redacted=is_redacted), values)
            if is_given or 2 * _named(role, values) >= len(values) > 0:
                roles.setdefault(name, role)
            elif values:
                problem = f"{classes.origin} lacks most of the classes of {quoted_list([name])}."
                presample.companions.problems[classes.origin] = problem
        return roles

    @property
    def class_list(self) -> ClassList:
        return self.classes

    def fits(self, mostly_numbers: bool) -> bool:
        return mostly_numbers

    def describe(self) -> str:
        count, origin = len(self.classes.names), visible(self.classes.origin)
        return f"Ids of the {count:,} classes of {origin}.{self.guess}"

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        return class_chart(feature.numbers())

    def examine(self, name: str, batch: Batch) -> Examination:
        """Negative ids, and a label map's 0, are left to the checks that know what they mean."""
        found, lowest = Examination(), int(name == DETECTION_IDS)
        for column in batch.columns_named(name):
            if column.kind == "int":
                unnamed = (column.values >= lowest) & ~np.isin(
                    column.values, list(self.classes.names)
                )
                found.numbers["unnamed"].append(column.values[unnamed])
                found.mark(("unnamed", None), column.rows_of(np.flatnonzero(unnamed)))
        return found

    def summary(self, example: Example, name: str) -> str | None:
        ids = example.items_of(name)
        texts = [clipped(self.classes.text(id_), 60) for id_ in ids[:_SHOWN]]
        if all(text.isdigit() for text in texts) or not isinstance(ids[0], int):
            return None
        more = f", … {len(ids):,} in all" if len(ids) > _SHOWN else ""
        return texts[0] if len(ids) == 1 else f"[{', '.join(texts)}{more}]"

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        names = [self.classes.shown_name(id_) for id_ in context.items[: len(cell.values)]]
        return replace(cell, names=[clipped(name, 60) for name in names]) if any(names) else cell


@dataclass(frozen=True)
class ClassTexts(Category):
    """A feature that holds the names themselves."""

    classes: ClassList

    @property
    def class_list(self) -> ClassList:
        return self.classes

    def fits(self, mostly_numbers: bool) -> bool:
        return not mostly_numbers


def _is_redacted(name: str, classes: ClassList, presample: Presample, options: Options) -> bool:
    """Whether a redacted feature holds the list's ids or names, or is named as if it did."""
    if not options.redact:
        return False
    pairs = class_features(presample.shapes, options.label or obvious_label(presample.shapes))
    holders = [
        each for each, values in presample.strings.items() if any(map(classes.has_name, values))
    ]
    return any(map(options.hides, (name, *holders, *(p.names for p in pairs if p.ids == name))))


def _fitted(classes: ClassList, values: list[Any]) -> ClassIds | ClassTexts:
    if any(isinstance(value, bytes) for value in values):
        return ClassTexts(classes)
    if classes.by_line and 0 not in values and len(classes.names) in values:
        names = {id_ + 1: name for id_, name in classes.names.items()}
        guess = " A guess: its first line is id 1, since the ids run from 1 to its length."
        return ClassIds(replace(classes, names=names, by_line=False), guess)
    return ClassIds(classes)


def _named(role: ClassIds | ClassTexts, values: list[Any]) -> int:
    classes = role.classes
    return sum(
        classes.has_name(v) if isinstance(v, bytes) else v in classes.names or v < 0 for v in values
    )


def _values(presample: Presample, name: str) -> list[Any]:
    """Its distinct ids, or some of its names."""
    columns = [
        c for batch in presample.batches for c in batch.columns_named(name) if c.kind == "int"
    ]
    if not columns:
        return list(set(presample.strings.get(name, ())))
    return np.unique(np.concatenate([column.values for column in columns])).tolist()


def _lists(presample: Presample, options: Options) -> Iterator[tuple[str, ClassList, bool]]:
    """Each feature with a list of its classes, and whether that is sure to be its own."""
    names, companions = presample.shapes.names, presample.companions
    label = options.label or obvious_label(presample.shapes)
    for name, given in options.class_names.items():
        if not (name or label):
            raise InspectError(
                "No label was found for the class names. Name their feature, or pass label=."
            )
        if given is not None:
            classes = (
                read_class_list(given)
                if isinstance(given, str)
                else ClassList("class_names", {int(id_): text for id_, text in given.items()})
            )
            yield name or str(label), classes, True
    settled = {name or label for name in options.class_names}
    for name, classes in declared_classes(companions, names).items():
        if name not in settled:
            settled.add(name)
            yield name, classes, True
    paths = companions.named(CLASS_LIST_NAME) if label or DETECTION_IDS in names else []
    for path in paths if len(paths) == 1 else sorted(p for p in paths if p.endswith(".pbtxt"))[:1]:
        is_map = path.endswith(".pbtxt") and DETECTION_IDS in names
        target = DETECTION_IDS if is_map else label or DETECTION_IDS
        if target not in settled and (found := companions.parsed(path, read_class_list)):
            yield target, found, False
