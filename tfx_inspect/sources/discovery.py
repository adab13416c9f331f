"""Finds the record files, and their splits, at a path, glob, shard pattern or URI."""

from __future__ import annotations

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfx_inspect.errors import InspectError, nearest, quoted_list
from tfx_inspect.formats.reader import foreign_fault
from tfx_inspect.records.faults import Fault
from tfx_inspect.sources.shards import missing_shards
from tfx_inspect.sources.source import DEFAULT_SPLIT, Source, SplitFiles, joined
from tfx_inspect.storage import files
from tfx_inspect.storage.files import DataFile

SPLIT_PREFIX = "Split-"

_COMPANION = re.compile(
    r"\..*|_SUCCESS|_metadata|__MACOSX|__pycache__|beam-temp-.*|.*_\$folder\$|Thumbs\.db"
    r"|(readme|licen[cs]e|citation|checksums)(\.\w+)?|.*(label|class|vocab)\w*\.txt"
    r"|.*\.(json|pbtxt|ya?ml|md|idx|index|tfindex|tfidx|crc|md5|sha256)|.*_index\.txt",
    re.IGNORECASE,
)
_SPLIT_WORD = r"(?i)(train(ing)?|test(ing)?|eval(uat(ion|ing))?|val(id(ation|ate)?)?|dev|holdout)"
_SPLIT_NAME = re.compile(_SPLIT_WORD + r"([-_].*|\d+)?")
_TFDS_FILE = re.compile(r"\w+-(\w+)\.tfrecord-\d+-of-\d+")
_TFX_FILE = re.compile(r"(data_tfrecord|data_parquet|transformed_examples)-\d+-of-\d+.*")
_SHARD_COUNT = re.compile(r"(.*)@(\d+)([^/]*)", re.DOTALL)
_LOOSE_SPLIT = "other"


def discover(paths: Sequence[str]) -> Source:
    sources: list[Source] = []
    named: list[DataFile] = []
    faults: list[Fault] = []
    for path in map(files.plain_path, paths):
        if file := files.file_at(path):
            named.append(file)
        elif files.is_folder(path):
            sources.append(_folder(path))
        else:
            found, folders = _expand(path)
            named += found
            sources += _folders(folders, alone=not found)
            faults += missing_shards((file.path for file in found), _exists)
    if len(named) > 1:
        # The shell expands a glob before the command sees it, so lists get the same treatment.
        named = [file for file in named if not is_companion(file.name)] or named
        faults += missing_shards((file.path for file in named), _exists, at_least=2)
    if named:
        sources.append(_listed(named, faults))
    description = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more"
    return joined(description, sources)


def is_companion(name: str) -> bool:
    return _COMPANION.fullmatch(name) is not None


def _exists(path: str) -> bool:
    return files.file_at(path) is not None


def _expand(pattern: str) -> tuple[list[DataFile], list[str]]:
    """The files and folders that a glob or a `name@N` pattern stands for."""
    paths = []
    if shards := _SHARD_COUNT.fullmatch(pattern):
        start, end = glob.escape(shards[1]), glob.escape(shards[3])
        names = f"{start}-[0-9]*-of-{int(shards[2]):05}"
        paths = files.matches(names + end) or (files.matches(names + ".*") if not end else [])
    paths = paths or _matches(pattern)
    paths = [path for path in paths if not is_companion(files.base_name(path))] or paths
    if not paths:
        raise _nothing_at(pattern)
    found = {path: files.file_at(path) for path in paths}
    # `**` matches a folder as well as what it holds, which must not be read twice.
    opened = {os.path.dirname(path.rstrip("/")) for path in paths}
    folders = [path for path, f in found.items() if not f and path.rstrip("/") not in opened]
    return [file for file in found.values() if file], folders


def _matches(pattern: str) -> list[str]:
    """A real folder's brackets are part of its name, not a pattern."""
    folder = os.path.dirname(pattern)
    while glob.has_magic(folder):
        if files.is_folder(folder):
            return files.matches(pattern[len(folder) :].lstrip("/"), under=folder)
        folder = os.path.dirname(folder)
    return files.matches(pattern)


def _folders(matched: list[str], alone: bool) -> list[Source]:
    """A glob may also match folders that hold nothing, which matters only if all are so."""
    filled = [path for path in matched if _holds_data(list(_walk(path, (), set())))]
    return [_folder(path) for path in filled or (matched if alone else [])]


def _holds_data(walked: list[tuple[tuple[str, ...], list[DataFile]]]) -> bool:
    return any(found or _split_in(trail, found) for trail, found in walked)


def _nothing_at(path: str) -> InspectError:
    folder, name = os.path.split(path)
    if glob.has_magic(name if os.path.isdir(folder) else path) or _SHARD_COUNT.fullmatch(path):
        return InspectError(f"No file matches {path}.")
    hint = ""
    if not files.is_uri(path) and os.path.isdir(folder or "."):
        match = nearest(name, os.listdir(folder or "."))
        hint = f" Did you mean {os.path.join(folder, match)}?" if match else ""
    return InspectError(f"There is no file or folder at {path}.{hint}")


def _listed(named: list[DataFile], faults: list[Fault]) -> Source:
    """Files named one by one. Their folders are splits only if there are several."""
    paths = [file.path for file in named] + [fault.file for fault in faults]
    parents = {path: files.base_name(os.path.dirname(path)) for path in paths}
    by_parent = {path: _split_of_folder(parent) for path, parent in parents.items()}
    if None in by_parent.values() or len(set(by_parent.values())) < 2:
        by_parent = {}
    split_of = {
        path: by_parent.get(path) or _split_of_file(path) or DEFAULT_SPLIT for path in paths
    }
    in_artifact = all(parent.startswith(SPLIT_PREFIX) for parent in parents.values())
    splits = {
        name: SplitFiles(
            tuple(file for file in named if split_of[file.path] == name),
            tuple(fault for fault in faults if split_of[fault.file] == name),
            in_artifact=in_artifact,
        )
        for name in set(split_of.values())
    }
    return Source("", splits)


def _split_of_folder(name: str) -> str | None:
    if name.startswith(SPLIT_PREFIX):
        return name.removeprefix(SPLIT_PREFIX)
    return name if _SPLIT_NAME.fullmatch(name) else None


def _split_of_file(path: str) -> str | None:
    match = _TFDS_FILE.fullmatch(files.base_name(path))
    return match[1] if match else None


def _walk(
    folder: str, trail: tuple[str, ...], seen: set[str]
) -> Iterator[tuple[tuple[str, ...], list[DataFile]]]:
    """Each folder's path below the root, and its files."""
    identity = folder if files.is_uri(folder) else os.path.realpath(folder)
    if identity in seen:  # Links can form a loop.
        return
    seen.add(identity)
    found, folders = files.children(folder)
    yield trail, [file for file in found if not is_companion(file.name)]
    for inner in folders:
        if not is_companion(name := files.base_name(inner)):
            yield from _walk(inner, (*trail, name), seen)


def _split_in(trail: tuple[str, ...], found: list[DataFile]) -> str | None:
    marked = [name for name in trail if name.startswith(SPLIT_PREFIX)]
    for name in marked or trail:
        if split := _split_of_folder(name):
            return split
    legacy = trail and any(_TFX_FILE.fullmatch(file.name) for file in found)
    return trail[-1] if legacy else None


def _folder(root: str) -> Source:
    walked = list(_walk(root, (), set()))
    if not _holds_data(walked):
        names = [file.name for file in files.children(root)[0]]
        holds = f" It holds only {quoted_list(names)}." if names else ""
        raise InspectError(f"There are no record files in {root}.{holds}")
    has_splits = any(_split_in(trail, found) for trail, found in walked)
    own_name = files.base_name(root)
    by_split: dict[str, list[DataFile]] = defaultdict(list)
    in_artifact = own_name.startswith(SPLIT_PREFIX)
    # With no siblings to compare, a name such as test_data does not mean a split.
    is_split = in_artifact or re.fullmatch(_SPLIT_WORD, own_name)
    own_split = _split_of_folder(own_name) if is_split else None
    for trail, found in walked:
        in_artifact |= any(name.startswith(SPLIT_PREFIX) for name in trail)
        if split := _split_in(trail, found):
            by_split[split] += found  # Even with no files, so that an empty split is seen.
            continue
        for file in found:
            beside = (trail[0] if trail else _LOOSE_SPLIT) if has_splits else None
            name = _split_of_file(file.path) or beside or own_split
            by_split[name or DEFAULT_SPLIT].append(file)
    named = {_split_in(trail, found) for trail, found in walked}
    named |= {_split_of_file(file.path) for _, found in walked for file in found}
    strays = _drop_foreign_splits(by_split, named) if len(by_split) > 1 else []
    splits = {name: split_files(found, in_artifact=in_artifact) for name, found in by_split.items()}
    return Source(root, splits, tuple(strays))


def _drop_foreign_splits(by_split: dict[str, list[DataFile]], keep: set[str | None]) -> list[Fault]:
    """Files that lie beside the real splits make no split of their own unless some are records."""
    strays = []
    for name in [name for name in by_split if name not in keep]:
        faults = [foreign_fault(file) for file in by_split[name]]
        if all(faults):
            strays += [fault for fault in faults if fault]
            del by_split[name]
    return strays


def split_files(found: Sequence[DataFile], in_artifact: bool, opaque: bool = False) -> SplitFiles:
    """Builds a split from its files, with a fault for each shard missing from an `-of-N` set."""
    faults = missing_shards(file.path for file in found)
    return SplitFiles(tuple(found), tuple(faults), opaque, in_artifact)
