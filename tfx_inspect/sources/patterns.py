"""The paths that a source was opened from, and what else they would take in."""

from __future__ import annotations

import fnmatch
import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass

from tfx_inspect.storage import files


@dataclass(frozen=True)
class Pattern:
    """A folder as the user named it, its real path, and the steps of a glob below it.

    A folder that the steps lead to is read whole, as is `folder` itself if there are none.
    """

    folder: str
    real_folder: str
    steps: tuple[str, ...] = ()

    @classmethod
    def of_folder(cls, folder: str, *steps: str) -> Pattern:
        return cls(folder, files.real_path(folder), steps)

    @classmethod
    def of_file(cls, path: str) -> Pattern:
        folder, name = os.path.split(path)
        return cls.of_folder(folder, glob.escape(name))

    @classmethod
    def of_glob(cls, pattern: str) -> Pattern:
        """A real folder's brackets are part of its name, not a pattern."""
        folder = os.path.dirname(pattern.rstrip("/"))
        while glob.has_magic(folder):
            if not (files.is_uri(folder) and "*" in folder) and files.is_folder(folder):
                break
            folder = os.path.dirname(folder)
        return cls.of_folder(folder, *filter(None, pattern[len(folder) :].split("/")))


def unmatched(steps: Sequence[str], names: Sequence[str]) -> list[Sequence[str]]:
    """For each way that a glob's steps match the first of some names, the names that are left."""
    if not steps:
        return [names]
    if not names:
        return []
    if steps[0] == "**":
        deeper = [] if names[0].startswith(".") else unmatched(steps, names[1:])
        return unmatched(steps[1:], names) + deeper
    if names[0].startswith(".") and not steps[0].startswith("."):
        return []
    return unmatched(steps[1:], names[1:]) if fnmatch.fnmatchcase(names[0], steps[0]) else []


def shared_folder(patterns: Sequence[Pattern]) -> list[str]:
    """The steps to the deepest folder that holds them all."""
    return list(os.path.commonprefix([steps_to(each.folder) for each in patterns]))


def folders_below(root: Sequence[str], path: str) -> list[str]:
    """The names of the folders between a `shared_folder` and a file."""
    return steps_to(path)[len(root) : -1]


def steps_to(path: str) -> list[str]:
    return (path if files.is_uri(path) else os.path.abspath(path)).rstrip("/").split("/")
