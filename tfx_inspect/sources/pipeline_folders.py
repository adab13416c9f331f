"""Where a pipeline's database lies, and where its artifacts are now."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from tfx_inspect.errors import InspectError
from tfx_inspect.sources.mlmd import Execution, Output, is_sqlite
from tfx_inspect.storage import files

_METADATA_NAME = re.compile(r"metadata|mlmd", re.IGNORECASE)
_DATABASE_NAME = re.compile(r".*\.(db|sqlite3?|mlmd)|(.*metadata|mlmd)", re.IGNORECASE)
# TFX's tutorials put the database in metadata/NAME/ and the root in pipelines/NAME/.
_LEVELS_UP = 2


def databases_in(folder: str, depth: int = 0) -> list[str]:
    """SQLite files in a folder, in its metadata folders, and in others down to `depth`."""
    try:
        found, folders = files.children(folder)
    except InspectError:
        return []
    named = (file.path for file in found if _DATABASE_NAME.fullmatch(file.name))
    databases = [path for path in named if is_sqlite(path)]
    for inner in folders:
        if depth >= 0 and _METADATA_NAME.search(files.base_name(inner)):
            databases += databases_in(inner, -1)
            for deeper in _subfolders(inner):
                databases += databases_in(deeper, -1)
        elif depth > 0:
            databases += databases_in(inner, -1)
    return databases


def databases_near(root: str) -> Iterator[list[str]]:
    """Those in each of the folders above a pipeline root, nearest first."""
    if not files.is_uri(root):
        for level, folder in enumerate(Path(root).resolve().parents[:_LEVELS_UP]):
            yield databases_in(str(folder), depth=1 if level == 0 else 0)


def component_folders(root: str) -> list[str]:
    """The names of those that a DAG runner has made."""
    inner = _subfolders(root)
    return [files.base_name(path) for path in inner if files.is_folder(files.join(path, ".system"))]


def is_inside(uri: str, folder: str) -> bool:
    if files.is_uri(uri) or files.is_uri(folder):
        return uri.startswith(folder.rstrip("/") + "/")
    return Path(uri).resolve().is_relative_to(Path(folder).resolve())


def own_tail(execution: Execution, output: Output) -> tuple[str, ...]:
    """The artifact's path below the pipeline root. One that was imported has none."""
    parts = PurePath(output.artifact.uri).parts
    for length in (3, 4):  # Component/key/run, then an index if there are several.
        if len(parts) >= length and parts[-length:][:2] == (execution.component, output.key):
            return parts[-length:]
    return ()


def relocated(
    executions: Sequence[Execution], database: str, root: str | None = None
) -> list[Execution]:
    """With each URI as it is now. They are stored as given, often relative to a lost folder.

    A copy near the database wins over the original. `root` is tried for what is still missing.
    """
    anchors = [] if files.is_uri(database) else Path(database).resolve().parents[: _LEVELS_UP + 1]
    places: dict[str, str] = {}
    moves: dict[PurePath, Path] = {}
    for execution in executions:
        for output in execution.outputs:
            uri, tail = output.artifact.uri, own_tail(execution, output)
            if not tail or uri in places:
                continue
            path = uri.removeprefix("file://")
            if not files.is_uri(path) and (move := _move_of(PurePath(path), len(tail), anchors)):
                moves[move[0]] = move[1]
                places[uri] = str(move[1] / PurePath(path).relative_to(move[0]))
            elif root and not _is_there(path) and files.is_folder(files.join(root, *tail)):
                places[uri] = files.join(root, *tail)

    def now(output: Output) -> Output:
        uri = places.get(output.artifact.uri) or _imported(output.artifact.uri, moves)
        return replace(output, artifact=replace(output.artifact, uri=uri))

    return [replace(e, outputs=tuple(map(now, e.outputs))) for e in executions]


def _subfolders(folder: str) -> list[str]:
    try:
        return files.children(folder)[1]
    except InspectError:
        return []


def _is_there(path: str) -> bool:
    """Remote artifacts are not looked at: a root that was downloaded is the one to read."""
    return not files.is_uri(path) and os.path.isdir(path)


def _move_of(path: PurePath, kept: int, anchors: Sequence[Path]) -> tuple[PurePath, Path] | None:
    """The start of the path, and the folder that has taken its place."""
    for anchor in anchors:
        if path.is_relative_to(anchor):
            return None  # Nothing has moved, so a match further out would be another pipeline's.
        for cut in range(path.is_absolute(), len(path.parts) - kept + 1):
            if os.path.isdir(anchor.joinpath(*path.parts[cut:])):
                return PurePath(*path.parts[:cut]), anchor
    return None


def _imported(uri: str, moves: dict[PurePath, Path]) -> str:
    """Imported data has moved with the pipeline's own if it lay in the same folder."""
    uri = uri.removeprefix("file://")
    for old, new in moves.items():
        if uri and not files.is_uri(uri) and PurePath(uri).is_relative_to(old):
            place = new / PurePath(uri).relative_to(old)
            if os.path.exists(place):
                return str(place)
    return uri
