"""Finds the record files, and their splits, at a path, glob, shard pattern or URI."""

from __future__ import annotations

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tfx_inspect.csv_input.sources import is_named_csv
from tfx_inspect.errors import InspectError, StorageError, nearest, quoted_list, warn
from tfx_inspect.formats.reader import foreign_fault, holds_examples
from tfx_inspect.formats.tfrecord.signatures import INDEX_START
from tfx_inspect.records.faults import Fault
from tfx_inspect.sources.companions import CLASS_LIST_NAME, VOCABULARY_NAME
from tfx_inspect.sources.containers import (
    are_csv,
    is_meant_as_records,
    lacks_tfrecords,
    marked_as_csv,
)
from tfx_inspect.sources.csv_folders import as_csv_folder
from tfx_inspect.sources.editions import older_versions, pooled_folders, pooling_text
from tfx_inspect.sources.patterns import Pattern, folders_below, shared_folder, steps_to
from tfx_inspect.sources.shards import missing_shards
from tfx_inspect.sources.source import (
    DEFAULT_SPLIT,
    LOOSE_SPLIT,
    Source,
    SplitFiles,
    joined,
    warn_of_unread,
)
from tfx_inspect.sources.split_names import (
    SPLIT_PREFIX,
    is_split_word,
    split_of_folder,
    split_of_trail,
    splits_by_words,
    tfds_splits,
)
from tfx_inspect.storage import files
from tfx_inspect.storage.files import DataFile

_COMPANION = re.compile(
    r"\..*|_SUCCESS|_metadata|__MACOSX|__pycache__|beam-temp-.*|.*_\$folder\$|Thumbs\.db"
    r"|(readme|licen[cs]e|citation|checksums)(\.\w+)?|.*(label|class|vocab)\w*\.txt|merges\.txt"
    r"|.*\.(json|pbtxt|toml|ya?ml|md|idx|index|tfindex|tfidx|crc|md5|sha256)|.*_index\.txt"
    r"|.*\.html?|(reasons|changes)\.jsonl|_common_metadata|_(started|committed)_\w+|_.*\.parquet"
    r"|.*\.(idx|index)\.(np[yz]|txt)|.*\.text\.(subwords|tokens|bytes)",
    re.IGNORECASE,
)
# What describes one record file, such as TF-Agents' `.spec`, which is itself a TFRecord file.
_SIDECAR = re.compile(r".*\.(spec|meta|metadata|info|schema|stats|count)", re.IGNORECASE)
_INDEX_WORD = re.compile(r"idx|index|indices", re.IGNORECASE)
# Where writers keep unfinished files, and tables their logs.
_WORK_FOLDER = re.compile(
    r"_(temporary|delta_log|change_data|spark_metadata|symlink_format_manifest"
    r"|impala_insert_staging|tmp\..*)|beam-temp-.*"
    r"|incomplete\.\w+_\d+\.\d+\.\d+|\d+\.\d+\.\d+\.incomplete\w*"
)
_TFX_FILE = re.compile(r"(data_tfrecord|data_parquet|transformed_examples)-\d+-of-\d+.*")
_SHARD_COUNT = re.compile(r"(.*)@(\d+)([^/]*)", re.DOTALL)
_PASSED_LOOKED_UP = 10  # Each costs a request to a store, and only a few are ever named.


def discover(paths: Sequence[str]) -> Source:
    sources: list[Source] = []
    named: list[DataFile] = []
    faults: list[Fault] = []
    passed: list[DataFile] = []
    opened = {path: _at(path, passed) for path in map(files.plain_path, paths)}
    patterns = [pattern for _, _, own in opened.values() for pattern in own]
    root = shared_folder(patterns)
    for path, (found, folders, _) in opened.items():
        if len(opened) > 1:  # As a shell gives them for a glob.
            found = [file for file in found if not is_work(folders_below(root, file.path))]
            folders = [each for each in folders if not is_work(steps_to(each)[len(root) :])]
        named += found
        sources += _folders(folders, alone=not found)
        if [file.path for file in found] != [path]:
            faults += missing_shards((file.path for file in found), _exists)
    in_folders = {file.location for source in sources for file in source.files}
    named = [file for file in named if file.location not in in_folders]
    if len(named) > 1:
        # The shell expands a glob before the command sees it, so lists get the same treatment.
        records, companions = _parted(named)
        named, passed = (records, passed + companions) if records else (named, passed)
        faults += missing_shards((file.path for file in named), _exists, at_least=2)
    has_folders = bool(sources)
    if named:
        sources.append(replace(_listed(named, faults), passed_over=tuple(passed)))
    description = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more"
    if not sources:
        raise InspectError(f"There are no record files in {description}, only a writer's own.")
    together = joined(description, [replace(each, patterns=tuple(patterns)) for each in sources])
    together = as_csv_folder(together) if has_folders else together
    warn_of_unread(together.unread)
    if spans := pooled_folders(together):
        warn(pooling_text(spans))
    return replace(together, opened_as=list(paths), spans=spans)


def is_companion(name: str) -> bool:
    return _COMPANION.fullmatch(name) is not None


def is_work(folders: Iterable[str]) -> bool:
    """Whether any of these names is that of a writer's own folder."""
    return any(map(_WORK_FOLDER.fullmatch, folders))


def _is_hidden(folders: Sequence[str]) -> bool:
    """Parquet's readers pass over a folder that starts with `_`, unless it is a partition."""
    return any(name.startswith("_") and "=" not in name for name in folders)


def is_companion_file(file: DataFile) -> bool:
    """Records may be named like a vocabulary, a sidecar or an index, so the content decides."""
    if is_companion(name := file.name):
        return True
    if _SIDECAR.fullmatch(name):
        return not holds_examples(file)
    if _INDEX_WORD.search(f"{files.base_name(os.path.dirname(file.path))}/{name}"):
        fault = foreign_fault(file)
        if fault and fault.message.startswith(INDEX_START):
            return True
    is_named = VOCABULARY_NAME.fullmatch(name) or CLASS_LIST_NAME.fullmatch(name)
    return bool(is_named) and not is_meant_as_records(file)


def _parted(found: Sequence[DataFile]) -> tuple[list[DataFile], list[DataFile]]:
    """The files that may hold records, and the companions."""
    records: list[DataFile] = []
    companions: list[DataFile] = []
    for file in found:
        (companions if is_companion_file(file) else records).append(file)
    return records, companions


def holds_record_files(folder: str) -> bool:
    """Whether any file below the folder has records or is CSV, or is named so."""
    found = (file for _, inside in _walk(folder, (), set(), []) for file in inside)
    return any(is_named_csv(file.path) or is_meant_as_records(file) for file in found)


def _exists(path: str) -> bool:
    return files.any_file_at(path) is not None


class _Opened(NamedTuple):
    files: list[DataFile]
    folders: list[str]
    patterns: list[Pattern]


def _at(path: str, passed: list[DataFile]) -> _Opened:
    """The files and folders that a path stands for: as a name, or else as a pattern.

    The companions that a pattern matches are added to `passed`.
    """
    try:
        if file := files.file_at(path):
            return _Opened([file], [], [Pattern.of_file(path)])
        if files.is_folder(path):
            return _Opened([], [path], [Pattern.of_folder(path)])
    except StorageError:
        # A store may allow the listing that a glob needs, and refuse to look up the glob itself.
        if not glob.has_magic(path) or not _matches(path):
            raise
    return _expand(path, passed)


def _expand(pattern: str, passed: list[DataFile]) -> _Opened:
    """The files and folders that a glob or a `name@N` pattern stands for."""
    globs = [pattern]
    if shards := _SHARD_COUNT.fullmatch(pattern):
        start, end = glob.escape(shards[1]), glob.escape(shards[3])
        names = f"{start}-[0-9]*-of-{int(shards[2]):05}"
        globs = [names + end, *([] if end else [names + ".*"]), pattern]
    paths = next(filter(None, map(_matches, globs)), [])
    patterns = list(map(Pattern.of_glob, globs))
    companions = {path for path in paths if _is_passed_match(patterns[-1], path)}
    if len(companions) < len(paths):
        paths = [path for path in paths if path not in companions]
        passed += filter(None, map(files.any_file_at, sorted(companions)[:_PASSED_LOOKED_UP]))
    if not paths:
        raise _nothing_at(pattern)
    found = {path: files.any_file_at(path) for path in paths}
    # `**` matches a folder as well as what it holds, which must not be read twice.
    opened = {os.path.dirname(path.rstrip("/")) for path in paths}
    folders = [path for path, f in found.items() if not f and path.rstrip("/") not in opened]
    return _Opened([file for file in found.values() if file], folders, patterns)


def _is_passed_match(pattern: Pattern, path: str) -> bool:
    """A folder that the pattern names outright is meant, whatever it is called."""
    steps = steps_to(path)[len(steps_to(pattern.folder)) :]
    matched = tuple(step for step in steps if step not in pattern.steps)
    if is_companion(files.base_name(path)) or is_work(matched):
        return True
    if _is_hidden(matched) and files.is_folder(path):
        return not any(found for _, found in _walk(path, matched, set(), []))
    return _is_hidden(matched[:-1]) and path.endswith(".parquet")


def _matches(pattern: str) -> list[str]:
    folder = Pattern.of_glob(pattern).folder
    if not glob.has_magic(folder):
        return files.matches(pattern)
    return files.matches(pattern[len(folder) :].lstrip("/"), under=folder)


def _folders(matched: list[str], alone: bool) -> list[Source]:
    """A glob may also match folders that hold nothing, which matters only if all are so."""
    if alone and len(matched) == 1:
        return [_folder(matched[0])]
    filled = [path for path in matched if _holds_data(list(_walk(path, (), set(), [])))]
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
    by_parent = {path: s for path, parent in parents.items() if (s := split_of_folder(parent))}
    if len(by_parent) < len(parents) or len(set(by_parent.values())) < 2:
        by_parent = {}
    in_artifact = all(parent.startswith(SPLIT_PREFIX) for parent in parents.values())
    is_csv = are_csv(named)
    by_word = splits_by_words(paths) if is_csv else {}
    by_word = {} if by_parent or in_artifact else by_word or _splits_by_words(named, faults)
    any_format = in_artifact or lacks_tfrecords(named)
    told = by_parent or tfds_splits(paths) or by_word
    rest = LOOSE_SPLIT if told is by_word and by_word else DEFAULT_SPLIT
    split_of = {path: told.get(path, rest) for path in paths}
    splits = {
        name: SplitFiles(
            tuple(file for file in named if split_of[file.path] == name),
            tuple(fault for fault in faults if split_of[fault.file] == name),
            any_format=any_format,
        )
        for name in set(split_of.values())
    }
    return Source("", marked_as_csv(splits) if is_csv else splits)


def _splits_by_words(found: Sequence[DataFile], missing: Sequence[Fault] = ()) -> dict[str, str]:
    """As `splits_by_words`, where files of other kinds, such as `test.csv`, make no split."""
    by_path = {file.path: file for file in found}
    splits = splits_by_words([*by_path, *(fault.file for fault in missing)])
    real: set[str] = set()
    for path, split in splits.items():
        if split not in real and (path not in by_path or is_meant_as_records(by_path[path])):
            real.add(split)
    return {path: split for path, split in splits.items() if split in real and len(real) > 1}


def _walk(
    folder: str, trail: tuple[str, ...], seen: set[tuple[str, str | None]], passed: list[DataFile]
) -> Iterator[tuple[tuple[str, ...], list[DataFile]]]:
    """Each folder's path below the root, and its files. Companions go to `passed`."""
    real = folder if files.is_uri(folder) else os.path.realpath(folder)
    # Links can form a loop. But a split that is a link to another split is read as both.
    identity = real, _split_in(trail, [])
    if identity in seen or _is_above(real, folder, len(trail)):
        return
    seen.add(identity)
    found, folders = files.children(folder)
    if _is_hidden(trail):
        passed += [file for file in found if file.name.endswith(".parquet")]
        found = [file for file in found if not file.name.endswith(".parquet")]
    records, companions = _parted(found)
    passed += companions if records else ()
    if records or not (trail and _INDEX_WORD.search(trail[-1])):  # `train_idx` is no empty split.
        yield trail, records
    for inner in sorted(folders, key=os.path.islink):  # A folder is known by its own name first.
        if not is_companion(name := files.base_name(inner)) and not is_work([name]):
            yield from _walk(inner, (*trail, name), seen, passed)


def _is_above(real: str, folder: str, levels: int) -> bool:
    """Whether a link leads back to one of the folders that were passed on the way to it."""
    if not os.path.islink(folder):
        return False
    return any(os.path.realpath(above) == real for above in Path(folder).parents[:levels])


def _split_in(trail: tuple[str, ...], found: list[DataFile]) -> str | None:
    if split := split_of_trail(trail):
        return split
    legacy = trail and any(_TFX_FILE.fullmatch(file.name) for file in found)
    return trail[-1] if legacy else None


def _folder(root: str) -> Source:
    passed: list[DataFile] = []
    walked = list(_walk(root, (), set(), passed))
    if not _holds_data(walked):
        names = [file.name for file in files.children(root)[0]]
        holds = f" It holds only {quoted_list(names)}." if names else ""
        raise InspectError(f"There are no record files in {root}.{holds}")
    older = older_versions(file for _, found in walked for file in found)
    stale = {each.path for each in older}
    walked = [
        (t, found)
        for t, found in walked
        if not found or os.path.dirname(found[0].path) not in stale
    ]
    has_splits = any(_split_in(trail, found) for trail, found in walked)
    own_name = files.base_name(root)
    by_split: dict[str, list[DataFile]] = defaultdict(list)
    in_artifact = own_name.startswith(SPLIT_PREFIX)
    # With no siblings to compare, a name such as test_data does not mean a split.
    own_split = split_of_folder(own_name) if in_artifact or is_split_word(own_name) else None
    every = [file for _, found in walked for file in found]
    by_name = tfds_splits(file.path for file in every)
    if not (by_name or has_splits or in_artifact) and (by_name := _splits_by_words(every)):
        own_split = LOOSE_SPLIT
    for trail, found in sorted(walked):
        in_artifact |= any(name.startswith(SPLIT_PREFIX) for name in trail)
        if split := _split_in(trail, found):
            by_split[split] += found  # Even with no files, so that an empty split is seen.
            continue
        for file in found:
            beside = (trail[0] if trail else LOOSE_SPLIT) if has_splits else None
            name = by_name.get(file.path) or beside or own_split
            by_split[name or DEFAULT_SPLIT].append(file)
    named = {_split_in(trail, found) for trail, found in walked}
    named |= set(by_name.values())
    any_format = in_artifact or lacks_tfrecords(every)
    strays = _drop_foreign_splits(by_split, named, any_format) if len(by_split) > 1 else []
    splits = {name: split_files(found, any_format) for name, found in by_split.items()}
    return Source(root, splits, tuple(strays), passed_over=tuple(passed), unread=tuple(older))


def _drop_foreign_splits(
    by_split: dict[str, list[DataFile]], keep: set[str | None], any_format: bool
) -> list[Fault]:
    """Files that lie beside the real splits make no split of their own unless some are records."""
    strays = []
    for name in [name for name in by_split if name not in keep]:
        faults = [foreign_fault(file, any_format) for file in by_split[name]]
        if all(faults):
            strays += [fault for fault in faults if fault]
            del by_split[name]
    return strays


def split_files(found: Sequence[DataFile], any_format: bool, opaque: bool = False) -> SplitFiles:
    """Builds a split from its files, with a fault for each shard missing from an `-of-N` set."""
    faults = missing_shards(file.path for file in found)
    return SplitFiles(tuple(found), tuple(faults), opaque, any_format)
