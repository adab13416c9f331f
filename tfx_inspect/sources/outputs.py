"""Refuses outputs that would replace the input, or become part of it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from tfx_inspect.errors import InspectError
from tfx_inspect.sources.discovery import is_companion, is_work
from tfx_inspect.sources.patterns import Pattern, steps_to, unmatched
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage import files

Steps = tuple[str, ...]  # A path, as the names along it.


def check_apart(source: Source, paths: Iterable[str]) -> None:
    """Raises an error if opening the source again would take in a file at one of these paths."""
    reach = _Reach(source)
    for path in paths:
        reach.refuse(path, _real_steps(path))


def check_folder_apart(
    source: Source, folder: str | os.PathLike[str], names: Iterable[str] = ()
) -> None:
    """As `check_apart`, for a folder that is to hold files at these relative paths, and others."""
    reach, steps = _Reach(source), _real_steps(folder)
    for name in ("", *names):  # Only a step that matches any name matches the empty one.
        reach.refuse(os.fspath(folder), (*steps, *name.split("/")))


def check_artifact_apart(source: Source, uri: str, names: Iterable[str] = ()) -> None:
    """As `check_folder_apart`. A pipeline's root may lie beside an input's declared splits."""
    if not all(split.artifacts for split in source.splits.values()):
        check_folder_apart(source, uri, names)


def _real_steps(path: str | os.PathLike[str]) -> Steps:
    return tuple(steps_to(files.real_path(files.plain_path(path))))


class _Reach:
    """All the places that a source's folders and patterns lead to, through any link."""

    def __init__(self, source: Source) -> None:
        self._patterns: dict[Steps, list[Pattern]] = defaultdict(list)
        for each in source.patterns:
            self._patterns[tuple(steps_to(each.real_folder))].append(each)
        self._split_folders: dict[Steps, str] = {}
        # By a folder's real path, its paths by way of a pattern's folder and of links below that.
        self._aliases: dict[Steps, set[Steps]] = defaultdict(set)
        roots = {PurePath(each.folder): each.real_folder for each in source.patterns}
        folders = {os.path.dirname(f.path): os.path.dirname(f.location) for f in source.files}
        for folder, real in folders.items():
            if any(files.base_name(each).startswith(SPLIT_PREFIX) for each in (folder, real)):
                self._split_folders[tuple(steps_to(real))] = folder or os.curdir
            for root in () if files.is_uri(folder) else roots.keys() & PurePath(folder).parents:
                alias = roots[root]
                for name in PurePath(folder).relative_to(root).parts:
                    alias = os.path.join(alias, name)
                    self._aliases[_real_steps(alias)].add(tuple(steps_to(alias)))

    def refuse(self, output: str, steps: Steps) -> None:
        for cause in self._causes(steps):
            raise InspectError(
                f"The output {output} would become input, since {cause}. Choose another place."
            )

    def _causes(self, steps: Steps) -> Iterator[str]:
        ways = [steps]
        for depth in range(1, len(steps)):
            if folder := self._split_folders.get(steps[:depth]):
                yield f"it is inside {folder}, where TFX reads every file"
            ways += [alias + steps[depth:] for alias in self._aliases.get(steps[:depth], ())]
        for way in () if is_companion(steps[-1]) else ways:
            for depth in range(1, len(way)):
                for pattern in self._patterns.get(way[:depth], ()):
                    if _takes(pattern, way[depth:]):
                        given = files.join(pattern.folder, *pattern.steps) or os.curdir
                        yield f"{given} matches it" if pattern.steps else f"it is inside {given}"


def _takes(pattern: Pattern, names: Steps) -> bool:
    if is_work(name for name in names if name not in pattern.steps):
        return False
    return any(not any(map(is_companion, rest)) for rest in unmatched(pattern.steps, names))
