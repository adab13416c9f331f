"""Ids that Transform made from a vocabulary or from buckets, shown with what they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from tfx_inspect.first_look.presample import Presample
from tfx_inspect.lineage.steps import Buckets, Fill, Lookup, Step, lookup_behind
from tfx_inspect.lineage.wording import boundary_text
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.classes.role import ClassIds
from tfx_inspect.roles.examined import Examination
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.util.printing import counted

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

# Every worker gets the names. A vocabulary has its commonest words first.
MAX_NAMED = 50_000
_OTHER = "out of vocabulary"


@dataclass(frozen=True)
class TransformIds(ClassIds):
    """The ids in `feature`. `about` says how they were made."""

    feature: str = ""
    about: str = ""

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, FeatureRole]:
        graph = presample.companions.transform_graph
        if graph is None or None in map(graph.output_of, presample.shapes.names):
            return {}
        roles: dict[str, FeatureRole] = {}
        for name in set(presample.shapes.names) - set(options.described_features()):
            if (step := graph.step_of(name)) and (found := _meanings(step)):
                is_hidden = any(map(options.hides, (name, *step.sources)))
                classes = ClassList("Transform's graph", found[0], redacted=is_hidden)
                roles[name] = cls(classes, feature=name, about=found[1])
        return roles

    @property
    def judged_features(self) -> Sequence[str]:
        return (self.feature,)

    def describe(self) -> str:
        return self.about

    def examine(self, name: str, batch: Batch) -> Examination:
        return Examination()


def _meanings(step: Step) -> tuple[dict[int, str], str] | None:
    if isinstance(step, Buckets) and len(step.boundaries):
        edges = list(map(boundary_text, step.boundaries.tolist()))
        ranges = [f"<{edges[0]}", *(f"{a} to <{b}" for a, b in pairwise(edges)), f"≥{edges[-1]}"]
        return dict(enumerate(ranges)), f"Ids of {counted(len(ranges), 'bucket')}."
    if found := lookup_behind(step):
        size = counted(len(found[0].vocabulary.words), "word")
        return _words(
            *found, padded=found[0] is not step and bool(step.every(Fill))
        ), f"Ids in a vocabulary of {size}."
    return None


def _words(lookup: Lookup, added: int, padded: bool) -> dict[int, str]:
    words = lookup.vocabulary.words
    others = range(len(words), len(words) + min(lookup.buckets, MAX_NAMED)) or [lookup.default]
    first = islice(words.items(), MAX_NAMED)
    names = {id_ + added: word.decode(errors="replace") for id_, word in first}
    other = "padding or unknown" if padded and not lookup.buckets else _OTHER
    return dict.fromkeys((id_ + added for id_ in others), other) | names
