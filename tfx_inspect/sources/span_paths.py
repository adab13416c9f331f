"""The spans that a folder or a glob holds, and their numbers, as their names give them."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date

from tfx_inspect.errors import quoted_list, warn
from tfx_inspect.sources.editions import natural_order, short_names
from tfx_inspect.sources.split_names import split_of_folder
from tfx_inspect.storage import files

_YEAR = r"(?<!\d)((?:19|20)\d\d)"
_DATES = (
    re.compile(rf"{_YEAR}[-_/](?:\w+=)?(\d\d?)[-_/](?:\w+=)?(\d\d?)(?!\d)"),
    re.compile(rf"{_YEAR}(\d\d)(\d\d)(?!\d)"),
)
_NUMBERED = re.compile(r"(?<![a-z])(?:span|day|week|run)[-_= ]?(\d{1,18})", re.IGNORECASE)
_DIGITS = re.compile(r"\d{1,18}")
_PART_OF_A_DATE = re.compile(r"(\w+=)?\d{1,4}")


def spans_in(path: str, is_report: Callable[[str], object]) -> list[list[str]] | None:
    """The paths of each stored report or span that `path` holds. None if it is one dataset."""
    if is_folder := files.is_folder(path):
        if is_report(path):
            return None
        found, folders = _entries(path)
        if days := _day_folders(folders, depth=3):
            return [[each] for each in days]
    else:
        found = [] if files.is_uri(path) or os.path.exists(path) else glob.glob(path)
        folders = [each for each in found if os.path.isdir(each)]
        if not found:
            return None
    found = sorted((each for each in found if not each.endswith(".html")), key=natural_order)
    reports = [each for each in found if is_report(each)]
    data = [each for each in found if not each.endswith(".json") and each not in reports]
    if len(reports) >= len(data):
        return [[each] for each in reports]
    names = dict(zip(data, short_names(tuple(data)), strict=True))
    for numbers in (map(_day_of, data), map(_number_of, names.values())):
        by_number = defaultdict(list)
        for each, number in zip(data, numbers, strict=True):
            by_number[number].append(each)
        others = by_number.pop(None, ())
        if len(by_number) > 1 and len(others) < len(data) / 2:
            return _without_strays([*by_number.values()])
    # What a folder holds may be the parts of one dataset. A glob of folders says more.
    own = [each for each in folders if each in names and not split_of_folder(names[each])]
    own = [each for each in own if names[each].isdigit() or not is_folder]
    return [[each] for each in own] if len(own) > max(1, len(data) / 2) else None


def _entries(folder: str) -> tuple[list[str], list[str]]:
    """All that a folder holds, and the folders among that, but for hidden ones."""
    inside, folders = files.children(folder)
    found = [p for p in (*(f.path for f in inside), *folders) if files.base_name(p)[0] not in "._"]
    return found, [each for each in folders if each in found]


def _day_folders(folders: list[str], depth: int) -> list[str]:
    """Those of a layout such as `2024/01/31` or `year=2024/month=1/day=31`."""
    if not (
        depth and folders and all(_PART_OF_A_DATE.fullmatch(files.base_name(f)) for f in folders)
    ):
        return []
    if None not in (days := [_day_of(each) for each in folders]):
        return folders if len(set(days)) == len(days) else []
    return _day_folders([inner for each in folders for inner in _entries(each)[1]], depth - 1)


def _without_strays(spans: list[list[str]]) -> list[list[str]]:
    """Where most spans have one path, a second one is a copy, such as `span-7.bak`."""
    if sum(len(paths) > 1 for paths in spans) >= len(spans) / 2:
        return spans
    kept = [min(paths, key=len) for paths in spans]
    if strays := [files.base_name(each) for paths in spans for each in paths if each not in kept]:
        warn(f"Left out {quoted_list(strays)}, since another path names the same span.")
    return [[each] for each in kept]


def span_numbers(paths: Sequence[str]) -> list[int | None]:
    """Days or span numbers if every path has one, or else the one number in which they differ."""
    names = short_names(tuple(paths))
    for numbers in (list(map(_day_of, paths)), list(map(_number_of, names))):
        # Two may be equal: a span, and its own stored report.
        if None not in numbers and len(set(numbers)) >= max(len(names) - 1, 2):
            return numbers
    if len({_DIGITS.sub("0", name) for name in names}) == 1:
        columns = zip(*(map(int, _DIGITS.findall(name)) for name in names), strict=True)
        if len(varying := [column for column in columns if len(set(column)) > 1]) == 1:
            return [*varying[0]]
    return [None] * len(names)


def span_titles(paths: Sequence[str]) -> list[str]:
    """Each one's date, or the part of its path that has its number, if that tells them apart."""
    names, least = short_names(tuple(paths)), max(len(paths) - 1, 2)
    days = [str(date.fromordinal(day)) for day in map(_day_of, paths) if day]
    if len(days) == len(paths) and len(set(days)) >= least:
        return days
    parts = ([part for part in name.split("/") if _NUMBERED.search(part)] for name in names)
    short = [
        os.path.splitext(own[-1])[0] if own else n for own, n in zip(parts, names, strict=True)
    ]
    return [each.removesuffix(".json") for each in (short if len(set(short)) >= least else names)]


def _day_of(path: str) -> int | None:
    """The last date in the path, as a count of days."""
    matches = (match for pattern in _DATES for match in pattern.finditer(path))
    for match in sorted(matches, key=lambda match: -match.start()):
        with contextlib.suppress(ValueError):
            return date(*map(int, match.groups())).toordinal()
    return None


def _number_of(name: str) -> int | None:
    return int(numbered[-1]) if (numbered := _NUMBERED.findall(name)) else None
