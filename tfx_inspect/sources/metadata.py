"""Finds the artifacts of past runs, from a database, a connection config or a pipeline root."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any
from urllib.parse import unquote, urlsplit

from tfx_inspect.errors import InspectError, quoted_list, unknown_name, warn
from tfx_inspect.sources import mlmd
from tfx_inspect.sources import pipeline_folders as folders
from tfx_inspect.sources.artifacts import (
    EXAMPLES,
    GRAPH,
    MAIN_OUTPUT,
    RECORD_TYPES,
    SAMPLE,
    StoredArtifact,
    with_transform,
)
from tfx_inspect.sources.mlmd import Execution, Output
from tfx_inspect.storage import files

REPORT_TYPE = "tfx_inspect.InspectionReport"

_CONFIGS = ("ml_metadata.ConnectionConfig", "ml_metadata.MetadataStoreClientConfig")
REPORT_OR_RECORDS = REPORT_TYPE, *RECORD_TYPES


@dataclass(frozen=True)
class ListedArtifact:
    """`time` is when it was produced, in UTC. `uri` is where it is now."""

    id: int
    type_name: str
    producer: str
    splits: tuple[str, ...]
    time: datetime
    uri: str


@dataclass(frozen=True)
class RunStep:
    """A component's Examples, and the step whose Examples it read. Or a `problem`."""

    component: str
    artifacts: list[StoredArtifact]
    before: str | None
    problem: str = ""


def list_artifacts(metadata: Any) -> list[ListedArtifact]:
    """The records and reports of runs that succeeded, each once, oldest first."""
    listed: dict[int, ListedArtifact] = {}
    for execution in executions_of(metadata):
        for output in execution.outputs if execution.succeeded else ():
            artifact, number = output.artifact, output.artifact_id
            if artifact.type_name in REPORT_OR_RECORDS and number not in listed:
                time = datetime.fromtimestamp(output.milliseconds / 1000, timezone.utc)
                splits = _splits_of(artifact)
                listed[number] = ListedArtifact(
                    number, artifact.type_name, execution.component, splits, time, artifact.uri
                )
    return [listed[number] for number in sorted(listed)]


def latest_artifacts(
    metadata: Any, component: str, type_names: Sequence[str] = RECORD_TYPES
) -> list[StoredArtifact]:
    """One output of a component's latest good run: the first of `type_names` that it has.

    `component` is an id, or "id.key" to choose among outputs.
    """
    if not isinstance(component, str):
        raise InspectError(f"component must be a component's id, as text, not {component!r:.60}.")
    executions = executions_of(metadata)
    names = list(dict.fromkeys(execution.component for execution in executions))
    name, _, key = (component, "", "") if component in names else component.rpartition(".")
    if name not in names:
        if not names:
            raise InspectError("This ML Metadata has no runs of TFX components.")
        raise unknown_name("component", component, names)
    runs = [execution for execution in executions if execution.component == name]
    good = next((run for run in reversed(runs) if run.succeeded), None)
    if good is None:
        raise InspectError(f"No run of {name} has succeeded. {_choices(executions)}")
    if key and key not in (keys := dict.fromkeys(output.key for output in good.outputs)):
        raise unknown_name("output", key, keys)
    offered = [output for output in good.outputs if key in ("", output.key)]
    by_type = ([o for o in offered if o.artifact.type_name == kind] for kind in type_names)
    outputs = next(filter(None, by_type), None)
    if outputs is None:
        raise InspectError(f"{component} has no Examples output. {_choices(executions)}")
    outputs = [output for output in outputs if output.key == MAIN_OUTPUT] or outputs
    if len(choices := sorted({f"{name}.{output.key}" for output in outputs})) > 1:
        raise InspectError(f"{name} has several such outputs. Pass one of {quoted_list(choices)}.")
    for uri in (output.artifact.uri for output in outputs):
        if not (files.is_folder(uri) or files.file_at(uri)):
            raise InspectError(
                f"The latest output of {name} was at {uri}, which is gone. If the pipeline root "
                "was moved, put the database in or beside it, and pass the root."
            )
    if good is not runs[-1]:
        warn(f"The last run of {name} failed or has not finished, so this is from an earlier one.")
    return _with_lineage(outputs, good, executions)


def latest_run(metadata: Any) -> list[RunStep]:
    """The components of the latest run that made Examples or failed, in order.

    A notebook has no runs of a whole pipeline, so there each component's latest counts.
    """
    executions = executions_of(metadata)
    last = executions[-1] if executions else None
    own = (e for e in executions if last and (e.pipeline, e.run) == (last.pipeline, last.run))
    steps, makers = [], dict[int, str]()
    for execution in sorted({e.component: e for e in own}.values(), key=lambda e: e.id):
        made = [o for o in execution.outputs if o.artifact.type_name == EXAMPLES]
        made = [o for o in made if SAMPLE not in o.artifact.properties and execution.succeeded]
        before = next(filter(None, map(makers.get, execution.inputs)), None)
        for key in (keys := dict.fromkeys(output.key for output in made)):
            name = execution.component + (f".{key}" if len(keys) > 1 else "")
            outputs = [output for output in made if output.key == key]
            makers |= {output.artifact_id: name for output in outputs}
            steps.append(RunStep(name, _with_lineage(outputs, execution, executions), before))
        if not execution.succeeded:
            steps.append(
                RunStep(execution.component, [], before, "It failed, or has not finished.")
            )
        elif not made and any(each.artifact.type_name == GRAPH for each in execution.outputs):
            why = "It stored no Examples. To inspect them, run it with materialize=True."
            steps.append(RunStep(execution.component, [], before, why))
    return steps


def transform_component(value: Any) -> str | None:
    """The id of the only Transform, if `value` is ML Metadata or a pipeline root."""
    if not is_metadata(value):
        return None
    made = (e for e in executions_of(value) for o in e.outputs if o.artifact.type_name == GRAPH)
    if len(names := {each.component: None for each in made}) != 1:
        raise InspectError(
            f"Name one of {quoted_list(names)} with component= or --component."
            if names
            else "No Transform has succeeded in this pipeline, so nothing can be traced."
        )
    return next(iter(names))


def is_metadata(value: Any) -> bool:
    """Whether `value` is ML Metadata or a pipeline root."""
    try:
        refuse_metadata(value)
    except NeedsComponent:
        return True
    return False


def _with_lineage(
    outputs: list[Output], execution: Execution, executions: Sequence[Execution]
) -> list[StoredArtifact]:
    known = {output.artifact_id: output.artifact for each in executions for output in each.outputs}
    inputs = [known[number] for number in execution.inputs if number in known]
    made, wanted = ([each.artifact for each in side] for side in (execution.outputs, outputs))
    return with_transform(wanted, inputs, made)


class NeedsComponent(InspectError):
    """The source is ML Metadata or a pipeline root, and no component was named."""


def refuse_metadata(value: Any) -> None:
    """Raises an error that names the components, if `value` is ML Metadata or a pipeline root."""
    if _config_of(value) is not None:
        raise _needs_component("This is ML Metadata", executions_of(value))
    if not isinstance(value, (str, os.PathLike)) or files.is_uri(path := files.plain_path(value)):
        return
    if os.path.isfile(path) and mlmd.is_sqlite(path):
        raise _needs_component(f"{path} is ML Metadata", executions_of(path))
    if not os.path.isdir(path):
        return
    if folders.component_folders(path):
        raise _needs_component(f"{path} is a pipeline root", executions_of(path))
    for database in (databases := folders.databases_in(path)):
        # A database may just lie beside record files, which are then what is meant.
        executions = _read_if_possible(database)
        beside = {file.path for file in files.children(path)[0]} - set(databases)
        only_metadata = not beside and os.path.dirname(database) == path.rstrip(os.sep)
        if executions and (only_metadata or _made_in(executions, path)):
            raise _needs_component(f"{path} holds a pipeline's runs", executions)


def _needs_component(what: str, executions: Sequence[Execution]) -> InspectError:
    return NeedsComponent(
        f"{what}, so name a component: load(..., component=ID), or --component ID. "
        + _choices(executions)
    )


def _choices(executions: Iterable[Execution]) -> str:
    names = dict.fromkeys(
        execution.component
        for execution in executions
        if execution.succeeded and any(o.artifact.type_name == EXAMPLES for o in execution.outputs)
    )
    if not names:
        return "No component has produced Examples."
    return f"The components with Examples are {quoted_list(names, 20)}."


def _splits_of(artifact: StoredArtifact) -> tuple[str, ...]:
    for name in ("custom_split_pattern", "split_names"):
        with contextlib.suppress(TypeError, ValueError):  # Loading it will say what is wrong.
            if splits := tuple(map(str, json.loads(artifact.properties.get(name, "")))):
                return splits
    return ()


def _config_of(value: Any) -> Any:
    """A Pipeline and an InteractiveContext each have a connection config."""
    if type(value).__module__.startswith("tfx."):
        value = getattr(value, "metadata_connection_config", None)
    descriptor = getattr(type(value), "DESCRIPTOR", None)
    return value if getattr(descriptor, "full_name", None) in _CONFIGS else None


def executions_of(metadata: Any) -> list[Execution]:
    if (config := _config_of(metadata)) is not None:
        if not (hasattr(config, "sqlite") and config.HasField("sqlite")):
            return mlmd.read_store(config)
        metadata = config.sqlite.filename_uri
        if metadata.startswith("file:"):
            metadata = unquote(urlsplit(metadata).path)
        if not metadata:
            raise InspectError("This config is of a database in memory, which keeps no past runs.")
    if not isinstance(metadata, (str, os.PathLike)):
        raise InspectError(
            "Past runs are read from an ML Metadata SQLite file, a connection config or a "
            f"pipeline root, not from {repr(metadata).splitlines()[0]:.60}."
        )
    path = files.plain_path(metadata)
    if files.is_folder(path):
        return _of_root(path)
    if not files.file_at(path):
        raise InspectError(f"There is no ML Metadata file or pipeline root at {path}.")
    if not mlmd.is_sqlite(path):
        raise InspectError(
            f"{path} is not an SQLite file that can be read. Past runs are found from ML "
            "Metadata's file, a connection config or a pipeline root."
        )
    return folders.relocated(mlmd.read_sqlite(path), path)


def _read_all(databases: Iterable[str], root: str | None = None) -> dict[str, list[Execution]]:
    found = {}
    for path in databases:
        with contextlib.suppress(mlmd.NotMetadataError):
            found[path] = folders.relocated(mlmd.read_sqlite(path), path, root)
    return found


def _read_if_possible(database: str, root: str | None = None) -> list[Execution]:
    """For a file that was only come across, and may be any program's."""
    try:
        return _read_all([database], root).get(database, [])
    except InspectError:
        return []


def _made_in(executions: Sequence[Execution], root: str) -> list[Execution]:
    """One database can serve several pipelines, each with a root of its own."""
    own = {
        execution.id: [o.artifact.uri for o in execution.outputs if folders.own_tail(execution, o)]
        for execution in executions
    }
    here = {n for n, uris in own.items() if any(folders.is_inside(uri, root) for uri in uris)}
    pipelines = {execution.pipeline for execution in executions if execution.id in here}
    # Importers and failed runs write nothing that would say which root was theirs.
    return [e for e in executions if e.id in here or (e.pipeline in pipelines and not own[e.id])]


def _of_root(root: str) -> list[Execution]:
    if inside := _read_all(folders.databases_in(root), root):
        return _the_one(root, inside)
    # The second round takes the root to have been moved away from where a database has it.
    for moved_to in (None, root):
        for databases in folders.databases_near(root):
            runs = {path: _made_in(_read_if_possible(path, moved_to), root) for path in databases}
            if near := {path: found for path, found in runs.items() if found}:
                return _the_one(root, near)
    if deeper := _read_all(folders.databases_in(root, depth=1)):
        return _the_one(root, deeper)
    names = folders.component_folders(root)
    listing = f" It has folders for the components {quoted_list(names, 20)}." if names else ""
    raise InspectError(
        f"Found no ML Metadata database for {root}, in it or near it.{listing} Pass the SQLite "
        "file or connection config with a component, or else one artifact's own folder."
    )


def _the_one(root: str, by_database: dict[str, list[Execution]]) -> list[Execution]:
    if len(by_database) > 1:
        raise InspectError(
            f"Several databases may be the one for {root}: {', '.join(by_database)}. Pass one."
        )
    return next(iter(by_database.values()))
