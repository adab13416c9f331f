"""Whatever a user passes as data, as a Source."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tfx_inspect.csv_input.options import CsvReading
from tfx_inspect.errors import InspectError
from tfx_inspect.sources.artifacts import GRAPH, artifact_source, artifacts_of, is_tfx_object
from tfx_inspect.sources.csv_files import with_csv_surveyed
from tfx_inspect.sources.discovery import discover
from tfx_inspect.sources.metadata import latest_artifacts, refuse_metadata
from tfx_inspect.sources.source import Source, TransformInputs, joined
from tfx_inspect.storage.files import is_folder, plain_path

BOTH_OR_NEITHER = "raw_examples and transform_graph go together. Give both, or neither."


def resolve(value: Any, component: str | None = None, csv: CsvReading | None = None) -> Source:
    """The files that `value` stands for, with any CSV files surveyed as `csv` says.

    With `component`, `value` is ML Metadata, and the data is that component's latest.
    """
    return with_csv_surveyed(_found(value, component), csv or CsvReading())


def transformed_by(source: Source, raw_examples: Any, transform_graph: Any) -> Source:
    """The source with the lineage that the user names, in place of any that it has."""
    if raw_examples is None and transform_graph is None:
        return source
    if source.transform is None and None in (raw_examples, transform_graph):
        raise InspectError(BOTH_OR_NEITHER)
    known = source.transform or TransformInputs("", ())
    if is_tfx_object(transform_graph):
        transform_graph = artifacts_of(transform_graph, GRAPH)[-1].uri
    if transform_graph is not None:
        if not _is_path(transform_graph) or not is_folder(plain_path(transform_graph)):
            raise InspectError(
                f"transform_graph must be Transform's output of that name, or its folder, and "
                f"{transform_graph!s:.200} is neither."
            )
        known = replace(known, graph=plain_path(transform_graph))
    known = known if raw_examples is None else replace(known, raw=(resolve(raw_examples),))
    whole = source.part_of and replace(source.part_of, transform=known)
    return replace(source, transform=known, part_of=whole)


def _found(value: Any, component: str | None) -> Source:
    if isinstance(value, Mapping):
        return _named_splits(value, component)
    items = list(_flattened(value))
    if not items:
        raise InspectError("The list of sources is empty.")
    if component is not None:
        items = [artifact for item in items for artifact in latest_artifacts(item, component)]
    elif len(items) == 1:
        refuse_metadata(items[0])
    paths = [os.fsdecode(item) for item in items if _is_path(item)]
    sources = [discover(paths)] if paths else []
    for item in items:
        if isinstance(item, Source):
            sources.append(item)
        elif is_tfx_object(item):
            sources += map(artifact_source, artifacts_of(item))
        elif not _is_path(item):
            raise InspectError(
                f"Cannot read records from a {type(item).__name__}. Pass a TFX component, channel "
                "or artifact, a file, folder, glob or URI, or a list or a dict of these."
            )
    if len(sources) == 1:
        return sources[0]
    return joined(_described(sources), sources)


def _named_splits(sources: Mapping[Any, Any], component: str | None) -> Source:
    if not sources or not all(name and isinstance(name, str) for name in sources):
        raise InspectError(
            "A dict of sources needs a name for each split, as in "
            "{'train': 'a.tfrecord', 'eval': 'b.tfrecord'}."
        )
    found = [_found(value, component).as_one_split(name) for name, value in sources.items()]
    paths = {
        n: s.opened_as for n, s in zip(sources, found, strict=True) if isinstance(s.opened_as, list)
    }
    opened_as = paths if len(paths) == len(found) else None
    return replace(joined(_described(found), found), opened_as=opened_as)


def _described(sources: list[Source]) -> str:
    more = f" and {len(sources) - 1:,} more" if len(sources) > 1 else ""
    return sources[0].description + more


def _is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def _flattened(value: Any) -> Iterable[Any]:
    if isinstance(value, (list, tuple)) or hasattr(value, "__next__"):
        for item in value:
            yield from _flattened(item)
    else:
        yield value
