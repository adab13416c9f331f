"""The entry point `trace`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.dataset.loading import source_of
from tfx_inspect.dataset.traced import Trace
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, warn
from tfx_inspect.first_look.shapes import Shapes, shown_names
from tfx_inspect.options.declarations import Options
from tfx_inspect.query.tables import address_fields, arrow_schema, arrow_table, data_frame
from tfx_inspect.records.batch import Batch
from tfx_inspect.sources.artifacts import component_of
from tfx_inspect.sources.metadata import transform_component
from tfx_inspect.sources.resolve import transformed_by
from tfx_inspect.util.arguments import names_in

if TYPE_CHECKING:
    import pandas as pd

_WORD = "_word"
_LIMIT = 1000
_INSPECTOR_INPUTS = ("examples", "raw_examples", "transform_graph")


def trace(
    source: Any,
    *,
    component: str | None = None,
    features: str | Iterable[str] | None = None,
    where: str | None = None,
    split: str | None = None,
    limit: int | None = _LIMIT,
    raw_examples: Any = None,
    transform_graph: Any = None,
) -> pd.DataFrame:
    """Raw values beside what Transform makes of them, a row for each raw record.

    Tracing runs the saved graph, and so needs TensorFlow. Ids get a column of their words, and the
    last columns have the raw record's address.

    Args:
        source: A Transform that has run or its ExampleInspector, a pipeline root or ML Metadata.
            With `raw_examples` and `transform_graph`, it is anything that `load` takes.
        component: The id of the Transform, if the pipeline has several.
        features: Features of either side. Each comes with those of the other.
        where: A filter, which may name features of either side.
        split: Only this split.
        limit: The most rows to give. With None, there is one for every record that matches.
    """
    if limit is not None and (type(limit) is not int or limit < 0):
        raise InspectError(f"limit must be a count of rows or None, not {limit!r:.60}.")
    inputs = getattr(component_of(source), "inputs", {})
    if "raw_examples" in inputs:  # An ExampleInspector.
        source, raw_examples, transform_graph = map(inputs.get, _INSPECTOR_INPUTS)
    data = source_of(source, component or transform_component(source))
    data = transformed_by(data, raw_examples, transform_graph)
    damage = DamagePolicy("raise")
    traced = Trace.of(
        View.of(data if split is None else data.only([split]), Options(), damage), damage
    )
    names = traced.columns(None if features is None else list(names_in("features", features)))
    batches: list[Batch] = []
    for batch in traced.batches(where):
        room = len(batch) if limit is None else limit - sum(map(len, batches))
        batches.append(batch.project(names).subset(np.arange(len(batch)) < room))
        if room < len(batch):
            if limit == _LIMIT:
                warn(f"These are the first {limit:,} records. For all of them, pass limit=None.")
            break
    frame = _frame(batches, traced.shapes, names)
    for name in names:
        if (role := traced.roles.get(name)) and role.class_list and name + _WORD not in frame:
            words = [_words(ids, role.class_list.names) for ids in frame[name].astype(object)]
            frame.insert(list(frame).index(name) + 1, name + _WORD, words)
    return frame


def _frame(batches: list[Batch], known: Shapes, names: list[str]) -> pd.DataFrame:
    shapes = Shapes()
    for each in batches:
        shapes.add(each)
    shapes.take_forms(known)
    shapes.features = known.features | shapes.features
    keys = shown_names(shapes.features, names)
    schema = pa.schema([*arrow_schema(shapes, keys, False), *address_fields(keys)[:3]])
    tables = [arrow_table(each, schema, keys) for each in batches if len(each)]
    return data_frame(pa.concat_tables(tables or [schema.empty_table()]))


def _words(ids: Any, names: Any) -> Any:
    return [names.get(each) for each in ids.tolist()] if np.ndim(ids) else names.get(ids)
