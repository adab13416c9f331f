"""A folder of CSV files: their splits, and which of them are the dataset."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tfx_inspect.csv_input.options import CsvOptions
from tfx_inspect.csv_input.sources import is_named_csv
from tfx_inspect.errors import InspectError, quoted_list, warn
from tfx_inspect.sources.containers import IN_A_FOLDER, UNSURVEYED, csv_among
from tfx_inspect.sources.patterns import folders_below, shared_folder
from tfx_inspect.sources.shards import missing_shards
from tfx_inspect.sources.source import (
    DEFAULT_SPLIT,
    LOOSE_SPLIT,
    Source,
    SplitFiles,
    Unread,
    joined,
)
from tfx_inspect.sources.split_names import (
    SPLIT_PREFIX,
    is_split_word,
    split_of_trail,
    splits_by_words,
)
from tfx_inspect.storage import files
from tfx_inspect.storage.files import DataFile
from tfx_inspect.util.printing import visible

# The names of a file's columns, or None if its header cannot be read.
Header = frozenset[str] | None

_NOT_CSV = "only the CSV files are read"
_OTHER_COLUMNS = "the columns are not those of {}. Name a file to read it"


def as_csv_folder(source: Source) -> Source:
    """The source with only its CSV files, by split, if it has some and no file of records."""
    strays = filter(None, (files.any_file_at(fault.file) for fault in source.strays))
    every = [*source.files, *strays]
    if not (tables := csv_among(every)):
        return source
    root = shared_folder(source.patterns)
    partitions = (name for file in tables for name in folders_below(root, file.path) if "=" in name)
    if partition := next(partitions, None):
        warn(f"A folder such as {quoted_list([partition])} gives CSV files no feature.")
    split_of = _splits_of(tables, root)
    by_split: dict[str, list[DataFile]] = {n: [] for n, s in source.splits.items() if not s.files}
    for file in tables:
        marked = file if file.prepared == UNSURVEYED else replace(file, prepared=IN_A_FOLDER)
        by_split.setdefault(split_of[file.path], []).append(marked)
    splits = {
        name: SplitFiles(tuple(own), tuple(missing_shards(file.path for file in own)))
        for name, own in by_split.items()
    }
    unread = [*source.unread, *_not_csv([f for f in every if f.path not in split_of], tables, root)]
    unread += [
        Unread(file.path, "the name is that of a companion file. Name a file to read it")
        for file in source.passed_over
        if is_named_csv(file.path) and not file.name.startswith(".")
    ]
    return joined(
        source.description, [replace(source, splits=splits, strays=(), unread=tuple(unread))]
    )


def _splits_of(tables: Sequence[DataFile], root: Sequence[str]) -> dict[str, str]:
    """Each file's split, by path: that of its folder, or else that of its name."""
    paths = [file.path for file in tables]
    told = {path: name for path in paths if (name := split_of_trail(folders_below(root, path)))}
    own_name, loose = root[-1] if root else "", [path for path in paths if path not in told]
    if not own_name.startswith(SPLIT_PREFIX):
        told |= splits_by_words(loose, at_least=1 if told else 2)
    if not told and (own_name.startswith(SPLIT_PREFIX) or is_split_word(own_name)):
        return dict.fromkeys(paths, own_name.removeprefix(SPLIT_PREFIX))
    return {path: told.get(path, LOOSE_SPLIT if told else DEFAULT_SPLIT) for path in paths}


def _not_csv(
    others: Sequence[DataFile], tables: Sequence[DataFile], root: Sequence[str]
) -> Iterator[Unread]:
    """A folder with no CSV file, such as one of images, is named in place of its files."""

    def top(path: str) -> str:
        return path.rsplit("/", len(folders_below(root, path)))[0]

    mixed = {top(file.path) for file in tables}
    for path in dict.fromkeys(f.path if top(f.path) in mixed else top(f.path) for f in others):
        yield Unread(path, _NOT_CSV)


def without_side_tables(source: Source, options: CsvOptions) -> Source:
    """The source without the CSV files of its folders that hold some other table.

    A file that may be a part of the dataset stays, so that the survey reads it or refuses it.
    """
    found = [file for file in source.files if file.prepared in (IN_A_FOLDER, UNSURVEYED)]
    if len(found) < 2 or all(file.prepared == UNSURVEYED for file in found):
        return source
    from tfx_inspect.csv_input.table import header_names

    headers = {file: header_names(Path(file.path), options) for file in found}
    mains = {
        name: main
        for name, split in source.splits.items()
        if name != LOOSE_SPLIT or len(source.splits) == 1
        if (main := _main_file(split.files, headers, source.description, name))
    }
    if not mains:
        return source
    first = next(iter(mains.values()))  # That of the training split, if there is one.
    # A word such as `eval` in `eval_scores.csv` makes no split of a table with nothing in common.
    loose = {name for name, main in mains.items() if not _may_be_a_split(main, first, headers)}
    loose |= {LOOSE_SPLIT} - mains.keys()
    known = {headers[main] for name, main in mains.items() if name not in loose}

    def belongs(file: DataFile, split: str) -> bool:
        if file.prepared != IN_A_FOLDER:
            return True
        if split in loose:
            return headers[file] in known
        return split not in mains or _is_akin(file, mains[split], headers)

    splits, unread = {}, list(source.unread)
    for name, split in source.splits.items():
        kept = dict.fromkeys(file for file in split.files if belongs(file, name))
        reason = _OTHER_COLUMNS.format((first if name in loose else mains.get(name, first)).name)
        unread += [Unread(file.path, reason) for file in split.files if file not in kept]
        if kept or not split.files:
            splits[name] = replace(split, files=tuple(kept))
    return replace(source, splits=splits, unread=tuple(unread))


def _main_file(
    found: Sequence[DataFile], headers: Mapping[DataFile, Header], folder: str, split: str
) -> DataFile | None:
    """A file of the split's own table: one named just for a split, or else of the largest table.

    It raises an error if nothing but size tells which of some single files is the dataset.
    """
    tables: dict[Header, list[DataFile]] = defaultdict(list)
    for file in found:
        if headers.get(file):
            tables[headers[file]].append(file)

    ranked = sorted(
        tables.values(),
        key=lambda own: (not any(map(_is_just_a_split, own)), -sum(file.size for file in own)),
    )
    if not ranked:
        return None
    main, *others = ranked
    for file in found if split == DEFAULT_SPLIT and not any(map(_is_just_a_split, main)) else ():
        if _is_just_a_split(file) and not file.size:
            raise InspectError(f"{file.path} is empty. To read the other files, name them.")
    others = [other for other in others if not _is_akin(other[0], main[0], headers)]
    is_in_parts = len(main) > 1 and all(len(other) == 1 for other in others)
    is_named = split != DEFAULT_SPLIT and splits_by_words([main[0].path], at_least=1)
    if others and not (is_in_parts or is_named or any(map(_is_just_a_split, main))):
        raise InspectError(
            f"{folder} holds tables with different columns: "
            f"{quoted_list(table[0].name for table in ranked)}. Name the files to read, such as "
            f"{visible(shlex.quote(main[0].path))}."
        )
    return main[0]


def _is_just_a_split(file: DataFile) -> bool:
    return is_split_word(file.name.partition(".")[0])


def _may_be_a_split(file: DataFile, first: DataFile, headers: Mapping[DataFile, Header]) -> bool:
    shares_a_column = set(headers[file] or ()) & set(headers[first] or ())
    return bool(shares_a_column) or _is_just_a_split(file) or _is_akin(file, first, headers)


def _is_akin(file: DataFile, main: DataFile, headers: Mapping[DataFile, Header]) -> bool:
    """Whether a file may hold rows of the main one's table, though its header may differ.

    It may if the names differ only in digits, if it has most of the columns or more, or if it has
    as many and shares none, as when a part has no header.
    """
    own, wanted = ({name.casefold() for name in headers[each] or ()} for each in (file, main))
    if not own or not wanted or re.sub(r"\d+", "0", file.name) == re.sub(r"\d+", "0", main.name):
        return True
    if not (shared := own & wanted):
        return len(own) == len(wanted)
    return shared == wanted or 2 * len(shared) > len(own | wanted)
