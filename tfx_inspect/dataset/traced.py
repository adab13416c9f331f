"""Raw records side by side with what Transform's graph makes of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from types import SimpleNamespace

from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.dataset.schema import Schema
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, unknown_name
from tfx_inspect.findings.tracing import (
    check_outputs,
    hidden_raw_features,
    in_transformed_names,
    raw_source,
)
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.lineage.applying import LoadedGraph
from tfx_inspect.lineage.graph import TransformGraph
from tfx_inspect.lineage.steps import Raw
from tfx_inspect.passes.selection import Selection
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.classes.transform_ids import TransformIds

_SUFFIX = "_transformed"


@dataclass(frozen=True, eq=False)
class Trace:
    """The `raw` records behind the `transformed` ones, with the features of both."""

    raw: View
    transformed: View
    graph: TransformGraph

    @classmethod
    def of(cls, transformed: View, damage: DamagePolicy) -> Trace:
        if transformed.source.transform is None:
            raise InspectError(
                "This is not known to be Transform's output. Pass the Transform component, or a "
                "pipeline root with its id, or else raw_examples and transform_graph too."
            )
        companions = transformed.first.presample.companions
        if (graph := companions.transform_graph) is None:
            raise InspectError(companions.graph_problem)
        check_outputs(graph, transformed.first.shapes.names)
        options = replace(transformed.options, features=None)
        raw = View.of(raw_source(transformed.source), options, damage, transformed.first.quick)
        return cls(raw, transformed, graph)

    @cached_property
    def titles(self) -> dict[str, str]:
        """The name that each transformed feature goes by. A raw one keeps its own.

        One that is passed on as it is, under its own name, is left out.
        """
        raws, titles = {*self.raw.first.shapes.names, *self.graph.inputs}, {}
        for name in (names := self.transformed.first.shapes.names):
            if not (isinstance(step := self.graph.step_of(name), Raw) and step.name == name):
                title = name
                while title in raws or (title != name and title in names):
                    title += _SUFFIX
                titles[name] = title
        return titles

    @cached_property
    def shapes(self) -> Shapes:
        raw, made = self.raw.first.shapes, self.transformed.first.shapes.features
        own = {(title, False): made[name, False] for name, title in self.titles.items()}
        return Shapes(raw.records, raw.features | own)

    @cached_property
    def roles(self) -> dict[str, FeatureRole]:
        made = self.transformed.first.roles.items()
        ids = {self.titles[n]: role for n, role in made if isinstance(role, TransformIds)}
        return self.raw.first.roles | ids

    def columns(self, features: Sequence[str] | None) -> list[str]:
        """The named features, each with those of its other side. Raw ones come before results."""
        for name in features or ():
            if name not in self.shapes.names and name not in self.graph.outputs:
                raise unknown_name("feature", name, self.shapes.names)
        found: list[str] = []
        for wanted in features or [*self.titles.values(), *self.raw.first.shapes.names]:
            for name, title in self.titles.items():
                sources = self.graph.sources_of(name)
                if wanted == title or (
                    features and wanted in (self.graph.output_of(name), *sources)
                ):
                    found += [*sources, title]
            found += [wanted] if wanted in self.shapes.names else []
        return list(dict.fromkeys(found))

    def without_redacted(self, names: Sequence[str]) -> list[str]:
        first = self.transformed.first
        options = in_transformed_names(first.options, first.presample)
        for name in () if isinstance(options.redact, bool) else options.redact:
            self.transformed.known.check_name(name)
        raw = replace(options, redact=hidden_raw_features(first.options, self.graph, self.titles))
        made = {title: name for name, title in self.titles.items()}
        return [n for n in names if not (options.hides(made[n]) if n in made else raw.hides(n))]

    def schema(self, names: Sequence[str]) -> Schema:
        """What shows these features of the records that `batches` gives."""
        first = copy(self.raw.first)
        vars(first).update(shapes=self.shapes, roles=self.roles, may_be_described=True)
        return Schema(first, tuple(names))

    def batches(self, where: str | None) -> Iterator[Batch]:
        """A filter on raw features alone runs before the graph does."""
        raw, later = self.raw, None
        if where is not None:
            from tfx_inspect.query.where import Where

            alone = Selection(replace(raw.source, part_of=None))
            known = KnownShapes(alone, self.shapes, True, SimpleNamespace(roles={}))
            later = Where(where, (), known, bool(raw.options.redact))
            made = {title.lower() for title in self.titles.values()}
            if made.isdisjoint(name.lower() for name in later.features or ()):
                raw, later = raw.where(where), None
        graph = LoadedGraph(self.graph)
        for batch in (each for each in raw.batches() if not each.opaque):
            results = graph.results(batch)
            own = [
                replace(c, name=self.titles[c.name])
                for c in results.columns
                if c.name in self.titles
            ]
            example = partial(self._example, batch, results)
            both = replace(batch, columns=[*batch.columns, *own], example=example)
            if len(both := both.subset(later.keep(both)) if later else both):
                yield both

    def _example(self, raw: Batch, results: Batch, row: int) -> Example:
        before, after = raw.example(row), results.example(row)
        assert before and after
        own = {self.titles[n]: values for n, values in after.features.items() if n in self.titles}
        return Example(before.features | own, before.feature_lists)
