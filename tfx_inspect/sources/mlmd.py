"""Reads what components produced from ML Metadata, and never writes to it."""

from __future__ import annotations

import base64
import contextlib
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from tfx_inspect.errors import InspectError
from tfx_inspect.sources.artifacts import StoredArtifact, plain_properties, struct_content
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import open_binary

# Numbers of the enums in ML Metadata's metadata_store.proto.
_COMPLETE, _CACHED = 3, 5
_OUTPUT_EVENTS = (1, 4, 6)  # Declared, plain, and a Resolver's.
_INPUT_EVENTS = (2, 3)
_GONE = (3, 4, 5)  # Marked for deletion, deleted, abandoned.

_SQLITE_MAGIC = b"SQLite format 3\0"
_STRUCT_PREFIX = "mlmd-struct::"
_WRITE_AHEAD_LOG = b"\2"  # In byte 18 of the header.

Properties = Mapping[str, Any]


@dataclass(frozen=True)
class Output:
    """An artifact that a run produced."""

    artifact_id: int
    key: str
    artifact: StoredArtifact
    milliseconds: int


@dataclass(frozen=True)
class Execution:
    """One run of one component. A cached run has the outputs of the run that it stands for.

    `inputs` has the ids of the artifacts that it read. `run` names the run of the whole pipeline,
    and is empty for one of a notebook.
    """

    id: int
    pipeline: str
    component: str
    succeeded: bool
    outputs: tuple[Output, ...]
    inputs: tuple[int, ...] = ()
    run: str = ""


class NotMetadataError(InspectError):
    """An SQLite file of some other program."""


def is_sqlite(path: str) -> bool:
    return _header(path).startswith(_SQLITE_MAGIC)


def read_sqlite(path: str) -> list[Execution]:
    """Needs no ml_metadata, which would also refuse any schema version but its own."""
    import sqlite3

    try:
        if not files.is_uri(path) and _header(path)[18:19] != _WRITE_AHEAD_LOG:
            try:
                return _query(path, "ro")
            except sqlite3.OperationalError:
                if not os.path.exists(os.path.realpath(path) + "-journal"):
                    raise
        # To read these, SQLite would have to make files beside them or undo a killed write.
        with _private_copy(path) as copy:
            return _query(copy, "rw", shown=path)
    except (sqlite3.Error, OSError) as error:
        raise InspectError(f"Cannot read the ML Metadata in {path}: {error}.") from error


def read_store(config: Any) -> list[Execution]:
    """For a connection config of MySQL, PostgreSQL or a gRPC server."""
    import ml_metadata

    try:
        store = ml_metadata.MetadataStore(config, enable_upgrade_migration=False)
        executions = store.get_executions()
        ids = [execution.id for execution in executions]
        events = store.get_events_by_execution_ids(ids) if ids else []
        types = {kind.id: kind.name for kind in store.get_artifact_types()}
        artifacts = {
            a.id: StoredArtifact(types[a.type_id], a.uri, plain_properties(a))
            for a in store.get_artifacts()
            if a.state not in _GONE
        }
        contexts = [
            (execution.id, kind, context.name)
            for kind in ("pipeline", "node", "pipeline_run")
            for context in store.get_contexts_by_type(kind)
            for execution in store.get_executions_by_context(context.id)
        ]
    except (ml_metadata.errors.StatusError, RuntimeError) as error:
        raise InspectError(f"Cannot read ML Metadata through this config: {error}") from error
    return _assembled(
        [(e.id, e.last_known_state, plain_properties(e)) for e in executions],
        contexts,
        [
            (e.execution_id, e.artifact_id, e.type, key, e.milliseconds_since_epoch)
            for e in events
            for key in [e.path.steps[0].key if e.path.steps else ""]
        ],
        artifacts,
    )


def _header(path: str) -> bytes:
    file = files.any_file_at(path)
    if file is None or file.special:
        return b""
    with open_binary(path) as stream:
        return stream.read(20)


@contextlib.contextmanager
def _private_copy(path: str) -> Iterator[str]:
    import tempfile

    path = path if files.is_uri(path) else os.path.realpath(path)
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, "metadata")
        for end in ("", "-wal", "-journal"):
            if files.file_at(path + end):
                with open_binary(path + end) as source, open(copy + end, "wb") as target:
                    shutil.copyfileobj(source, target)
        yield copy


def _query(path: str, mode: str, shown: str | None = None) -> list[Execution]:
    import sqlite3

    address = f"file://{quote(os.fsencode(os.path.abspath(path)))}?mode={mode}"
    with contextlib.closing(sqlite3.connect(address, uri=True, timeout=10)) as database:
        database.row_factory = sqlite3.Row
        database.text_factory = lambda text: text.decode(errors="replace")
        rows = database.execute
        rows("BEGIN")  # All queries then see one state, though a pipeline is running.
        tables = {row["name"] for row in rows("SELECT name FROM sqlite_master")}
        if not {"Artifact", "Execution", "Event", "Context"} <= tables:
            raise NotMetadataError(f"{shown or path} is an SQLite file, but not ML Metadata.")
        types = dict(rows("SELECT id, name FROM Type").fetchall())
        of_artifact = _properties(rows("SELECT * FROM ArtifactProperty"), "artifact_id")
        of_execution = _properties(
            rows("SELECT * FROM ExecutionProperty WHERE name IN ('state', 'component_id')"),
            "execution_id",
        )
        # Early schema versions lack the columns for states.
        return _assembled(
            [
                (row["id"], row.get("last_known_state"), of_execution[row["id"]])
                for row in map(dict, rows("SELECT * FROM Execution"))
            ],
            rows(
                "SELECT execution_id, Type.name, Context.name FROM Association "
                "JOIN Context ON Context.id = context_id JOIN Type ON Type.id = Context.type_id"
            ),
            rows(
                "SELECT execution_id, artifact_id, type, MIN(step_key), milliseconds_since_epoch "
                "FROM Event LEFT JOIN EventPath ON event_id = Event.id GROUP BY Event.id"
            ),
            {
                row["id"]: StoredArtifact(types[row["type_id"]], uri, of_artifact[row["id"]])
                for row in map(dict, rows("SELECT * FROM Artifact"))
                if row.get("state") not in _GONE
                for uri in [row["uri"] or ""]
            },
        )


def _properties(rows: Iterable[Any], owner: str) -> dict[int, dict[str, Any]]:
    """Where a name is both, the declared property wins over the custom one."""
    found: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: not row["is_custom_property"]):
        for kind in ("int_value", "double_value", "string_value"):
            if row[kind] is not None:
                found[row[owner]][row["name"]] = _unpacked(row[kind])
    return found


def _unpacked(stored: Any) -> Any:
    """ML Metadata keeps a Struct in the column for strings."""
    if not (isinstance(stored, str) and stored.startswith(_STRUCT_PREFIX)):
        return stored
    from google.protobuf.struct_pb2 import Struct

    return struct_content(Struct.FromString(base64.b64decode(stored.removeprefix(_STRUCT_PREFIX))))


def _assembled(
    executions: Iterable[tuple[int, int | None, Properties]],
    contexts: Iterable[tuple[int, str, str]],
    events: Iterable[tuple[int, int, int, str | None, int | None]],
    artifacts: Mapping[int, StoredArtifact],
) -> list[Execution]:
    """Executions, oldest first."""
    names = {(execution, kind): name for execution, kind, name in contexts}
    outputs: dict[int, list[Output]] = defaultdict(list)
    inputs: dict[int, list[int]] = defaultdict(list)
    for execution, artifact, event, key, time in sorted(events, key=lambda event: event[1]):
        if event in _INPUT_EVENTS:
            inputs[execution].append(artifact)
        elif event in _OUTPUT_EVENTS and artifact in artifacts:
            outputs[execution].append(Output(artifact, key or "", artifacts[artifact], time or 0))
    found = []
    for number, state, properties in sorted(executions, key=lambda execution: execution[0]):
        pipeline = names.get((number, "pipeline"), "")
        # DAG runners name a context after the component. InteractiveContext sets properties.
        node = names.get((number, "node"), "").removeprefix(f"{pipeline}.")
        succeeded = (
            state in (_COMPLETE, _CACHED)
            if state
            else properties.get("state") in ("complete", "cached")
        )
        if component := node or properties.get("component_id"):
            run = names.get((number, "pipeline_run"), "") if node else ""
            made, read = tuple(outputs[number]), tuple(inputs[number])
            found.append(Execution(number, pipeline, component, succeeded, made, read, run))
    return found
