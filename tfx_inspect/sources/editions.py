"""Folders that each hold a whole dataset: the versions of a TFDS set, and spans."""

from __future__ import annotations

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable

from tfx_inspect.errors import quoted_list
from tfx_inspect.sources.patterns import folders_below, shared_folder
from tfx_inspect.sources.source import Source, Unread
from tfx_inspect.sources.split_names import TFDS_SHARD, split_of_folder
from tfx_inspect.storage.files import DataFile, base_name
from tfx_inspect.util.printing import visible

_VERSION = re.compile(r"\d+\.\d+\.\d+")
_SPAN = re.compile(r"(span|ver|version)[-_]?\d+|\d{4}-\d\d-\d\d", re.IGNORECASE)


def older_versions(found: Iterable[DataFile]) -> list[Unread]:
    """The version folders of a TFDS set that have a newer one beside them."""
    folders = {os.path.dirname(file.path) for file in found if TFDS_SHARD.fullmatch(file.name)}
    by_set = defaultdict(list)
    for folder in sorted(folders, key=natural_order):
        if _VERSION.fullmatch(base_name(folder)):
            by_set[os.path.dirname(folder)].append(folder)
    return [
        Unread(
            folder, f"{base_name(newest)} is a newer version. Name a version's folder to read it"
        )
        for *older, newest in by_set.values()
        for folder in older
    ]


def pooled_folders(source: Source) -> tuple[str, ...]:
    """The spans, or other whole datasets, whose files share a split. The latest is last."""
    root = shared_folder(source.patterns)
    for split in source.splits.values():
        one_each = {os.path.dirname(file.path): file for file in split.files}
        folders = {
            _dataset_folder(file, folders_below(root, file.path)) for file in one_each.values()
        }
        if len(folders := folders - {""}) > 1:
            return tuple(sorted(folders, key=natural_order))
    return ()


def pooling_text(folders: tuple[str, ...]) -> str:
    names = quoted_list(short_names(folders), 4)
    command = visible(shlex.join(["tfx-inspect", "history", _pattern_of(folders)]))
    return f"Pooled {names}, so a change between them does not show. To compare: {command}"


def _pattern_of(folders: tuple[str, ...]) -> str:
    """A glob that takes in all the folders."""
    start = os.path.commonprefix(folders).rstrip("0123456789")
    end = os.path.commonprefix([folder[len(start) :][::-1] for folder in folders])[::-1]
    return f"{start}*{end[end.find('/') :] if '/' in end else ''}"


def short_names(folders: tuple[str, ...]) -> list[str]:
    """The paths, without the folders that they all start with."""
    steps = [folder.split("/") for folder in folders]
    shared = min(len(os.path.commonprefix(steps)), min(map(len, steps), default=1) - 1)
    return ["/".join(each[shared:]) for each in steps]


def _dataset_folder(file: DataFile, trail: list[str]) -> str:
    """The file's span, or else the folder that holds its splits. "" if the `trail` has neither.

    A folder such as `year=2020` is a partition of one dataset.
    """
    spans = [at + 1 for at, name in enumerate(trail) if _SPAN.fullmatch(name)]
    splits = [at for at, name in enumerate(trail) if split_of_folder(name)]
    depth = (spans[-1:] or splits[:1] or [len(trail) if TFDS_SHARD.fullmatch(file.name) else 0])[0]
    if not depth or "=" in trail[depth - 1]:
        return ""
    return file.path.rsplit("/", len(trail) - depth + 1)[0]


def natural_order(path: str) -> list[str]:
    """A key by which `span-10` follows `span-9`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path)]
