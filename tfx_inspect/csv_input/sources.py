"""Finds the CSV files that a path and TFX's split patterns stand for."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfx_inspect.csv_input.messages import Remarks
from tfx_inspect.errors import InspectError, nearest, quoted_list

# Beam decompresses a file by these endings, whatever it holds.
COMPRESSED_NAME = re.compile(r"\.(gz|bz2|xz|lzma|deflate|zstd?)$", re.IGNORECASE)
SPAN_SPEC = re.compile(r"\{(?:SPAN|VERSION)(?::\d+)?\}|\{(?:YYYY|MM|DD)\}")

_CSV_SUFFIXES = {".csv", ".tsv", ".psv", ".tab"}
_TEXT_SUFFIXES = {".txt", ".dat", ".data", ""}
# The last is a staging folder, which may lie inside the input.
_HIDDEN = re.compile(r"\..*|~\$.*|__MACOSX|_temporary|clean-[0-9a-f]{24}")
_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|notice|changelog)\b.*|.*\.(md|rst|py|ipynb|crc|names)|"
    r"_success|_(started|committed)_.*|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sources:
    """The CSV files that a path stands for."""

    folder: Path
    # The files that TFX reads as one, for each split and span.
    groups: dict[tuple[str, ...], list[Path]]
    # Patterns that give TFX exactly those files in `folder`, if there are any.
    patterns: tuple[str, ...] | None

    @property
    def files(self) -> list[Path]:
        return sorted({file for group in self.groups.values() for file in group})


def find_sources(
    path: str | os.PathLike[str], patterns: Sequence[str], remarks: Remarks
) -> Sources:
    location = _location(path)
    if patterns:
        if not location.is_dir():
            raise InspectError(
                f"{path} is not a folder. With input_config, pass the folder that its patterns "
                "start from."
            )
        return _by_patterns(location, patterns, remarks)
    if location.is_file():
        name = None if has_pattern_syntax(location.name) else (location.name,)
        return Sources(location.parent, {(): [location]}, name)
    if location.is_dir():
        folder, pattern = location, "*"
    elif location.exists():
        raise InspectError(f"{path} is a pipe or a device. Save its content to a file first.")
    else:
        folder, pattern = _split_glob(location, str(path))
    files = _select(folder, pattern, remarks)
    exact = (
        (choice,)
        for choice in (pattern, pattern + files[0].suffix, files[0].name)
        if "**" not in choice and "{" not in choice and _matches(folder, choice) == files
    )
    return Sources(folder, {(): files}, next(exact, None))


def is_named_csv(path: str) -> bool:
    return _suffix(path) in _CSV_SUFFIXES


def has_pattern_syntax(text: str) -> bool:
    """Whether TFX would take part of a path for a glob or a regular expression."""
    return bool(re.search("[][*?{}^$|\udc80-\udcff]", text) or (os.sep == "/" and "\\" in text))


def _location(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, (str, os.PathLike)) or not os.fspath(path):
        raise InspectError(
            f"Expected the path of a CSV file, a folder or a glob, not {path!r:.60}."
        )
    text = os.fspath(path).removeprefix("file://")
    if re.match(r"\w+://", text):
        raise InspectError(
            f"{text} is not a local path. Download it first, or give a folder of clean files "
            "straight to TFX's CsvExampleGen."
        )
    location = Path(os.path.expanduser(text)).absolute()
    return location.resolve() if ".." in location.parts else location


def _split_glob(location: Path, written: str) -> tuple[Path, str]:
    # The longest folder that exists is taken literally, whatever brackets its name has.
    folder = next(parent for parent in location.parents if parent.is_dir())
    rest = location.relative_to(folder)
    if not re.search(r"[*?\[]", str(rest)):
        match = nearest(rest.parts[0], _names_in(folder))
        hint = f" Did you mean {folder.joinpath(match, *rest.parts[1:])}?" if match else ""
        raise InspectError(f"{written} does not exist.{hint}")
    return folder, rest.as_posix()


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError as error:
        raise InspectError(f"Cannot list {folder}: {error.strerror}.") from error


def _by_patterns(folder: Path, patterns: Sequence[str], remarks: Remarks) -> Sources:
    groups: dict[tuple[str, ...], list[Path]] = {}
    exact = True
    for pattern in patterns:
        if Path(pattern).is_absolute() or ".." in Path(pattern).parts:
            raise InspectError(
                f"The pattern {pattern!r} leads out of {folder}. Pass a folder that holds every "
                "split, and patterns that start from it."
            )
        glob = re.sub(r"\*+", "*", SPAN_SPEC.sub("*", pattern))
        files = _select(folder, glob, remarks)
        exact = exact and files == _matches(folder, glob)
        span = _span_finder(pattern)
        for file in files:
            match = span.fullmatch(file.relative_to(folder).as_posix())
            groups.setdefault((pattern, *(match.groups() if match else ())), []).append(file)
    return Sources(folder, groups, tuple(patterns) if exact else None)


def _span_finder(pattern: str) -> re.Pattern[str]:
    def literal(part: str) -> str:
        return "[^/]*?".join(map(re.escape, re.split(r"[*?]+|\[[^]]+\]", part)))

    return re.compile(r"(\d+)".join(map(literal, SPAN_SPEC.split(pattern))))


def _matches(folder: Path, pattern: str) -> list[Path]:
    """What TFX's glob gives, which includes hidden files and folders."""
    pattern = re.sub(r"(^|/)\*\*$", r"\1**/*", pattern)
    try:
        return sorted(folder.glob(pattern))
    except (ValueError, OSError) as error:
        raise InspectError(f"Cannot search {folder} for {pattern!r}: {error}.") from error


def _select(folder: Path, pattern: str, remarks: Remarks) -> list[Path]:
    """The CSV files among a pattern's matches. All else that is not hidden gets a mention."""
    _names_in(folder)
    found = [path for path in _matches(folder, pattern) if not _is_hidden(path, folder)]
    files = [path for path in found if not path.is_dir()]
    data = [path for path in files if _suffix(path) in _CSV_SUFFIXES or not _is_document(path)]
    chosen = (
        [path for path in data if _suffix(path) in _CSV_SUFFIXES]
        or [path for path in data if _suffix(path) in _TEXT_SUFFIXES]
        or data  # Reading them will tell what they are.
    )
    taken = set(chosen)
    nested = [
        inner
        for path in found
        if path.is_dir()
        for inner in _matches(path, "**/*")
        if _suffix(inner) in _CSV_SUFFIXES and not _is_hidden(inner, folder) and inner not in taken
    ]

    def listed(paths: list[Path]) -> str:
        return quoted_list([str(path.relative_to(folder)) for path in paths], 5)

    subfolders = (
        f"To read subfolders, pass a glob such as {str(folder / '**' / '*.csv')!r}, or an "
        "input_config with a pattern for each split."
    )
    if not chosen or (nested and _suffix(chosen[0]) not in _CSV_SUFFIXES):
        below = f" Deeper down are {listed(nested)}. {subfolders}" if nested else ""
        raise InspectError(f"No CSV file matches {folder / pattern}.{below}")
    if nested:
        remarks.warn(f"Left out {listed(nested)}. {subfolders}")
    if others := [path for path in data if path not in taken]:
        remarks.warn(
            f"Left out {listed(others)} in {folder}, since only CSV files are read. To read such "
            "a file as CSV, end its name in .csv."
        )
    if documents := sorted(set(files) - set(data)):
        remarks.note(f"Ignored {listed(documents)}.")
    return chosen


def _suffix(path: str | Path) -> str:
    return os.path.splitext(COMPRESSED_NAME.sub("", os.path.basename(path)))[1].lower()


def _is_document(path: Path) -> bool:
    return bool(_DOCUMENT.fullmatch(path.name))


def _is_hidden(path: Path, folder: Path) -> bool:
    parts = path.relative_to(folder).parts
    return any(map(_HIDDEN.fullmatch, parts))
