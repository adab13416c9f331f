"""The splits that the names of folders and files tell."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence

from tfx_inspect.storage.files import SPLIT_PREFIX as SPLIT_PREFIX
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.names import word_list

_WORD = r"(train(ing)?|test(ing)?|eval(uat(ion|ing))?|val(id(ation|ate)?)?|vali|dev|holdout)"
_SPLIT_WORD = re.compile(_WORD, re.IGNORECASE)
_SPLIT_FOLDER = re.compile(_WORD + r"([-_].*|\d+)?", re.IGNORECASE)
_WORD_IN_FILE = re.compile(rf"({_WORD}|trainval|minival)(set|data)?")
_TRAINING_WORD = re.compile(r"train(ing|val)?(set|data)?")
_TFDS_STEM = re.compile(r"\w+(?:-\w+)+")
_ABBREVIATIONS = {"tr": "train", "te": "test", "va": "validation"}

# A shard as TFDS names it: the dataset and split, the shard's number, and the count of shards.
TFDS_SHARD = re.compile(r"(.+)\.(?:tfrecord|array_record|riegeli|parquet)-(\d+)-of-(\d+)")


def training_split(names: Iterable[str]) -> str | None:
    """The split that a model would learn from, if one is named so."""

    def rank(name: str) -> tuple[int, int]:
        return sum(bool(_SPLIT_WORD.fullmatch(word)) for word in word_list(name)), len(name)

    named = (name for name in names if any(map(_TRAINING_WORD.fullmatch, word_list(name))))
    return min(named, key=rank, default=None)


def is_split_word(name: str) -> bool:
    return _SPLIT_WORD.fullmatch(name) is not None


def split_of_folder(name: str) -> str | None:
    if name.startswith(SPLIT_PREFIX):
        return name.removeprefix(SPLIT_PREFIX)
    return name if _SPLIT_FOLDER.fullmatch(name) else None


def split_of_trail(folders: Sequence[str]) -> str | None:
    """The split that the first of some nested folders names. TFX's `Split-x` comes first."""
    marked = [name for name in folders if name.startswith(SPLIT_PREFIX)]
    return next(filter(None, map(split_of_folder, marked or folders)), None)


def tfds_splits(paths: Iterable[str]) -> dict[str, str]:
    """The split of each file that is named as TFDS does it, by path.

    The name is `dataset-split`, and either half may hold hyphens of its own.
    """
    matches = {path: TFDS_SHARD.fullmatch(base_name(path)) for path in paths}
    stems = {
        path: tuple(match[1].split("-"))
        for path, match in matches.items()
        if match and _TFDS_STEM.fullmatch(match[1])
    }
    distinct = list(set(stems.values()))
    shared = len(os.path.commonprefix(distinct))
    any_known = any(split_of_folder(part) for stem in distinct for part in stem[1:])
    splits = {}
    for path, stem in stems.items():
        known = [at for at, part in enumerate(stem) if at and split_of_folder(part)]
        starts = [1] if len(stem) == 2 else known
        if any_known and 0 < shared < len(stem):
            starts = [*starts, shared]
        if starts:
            splits[path] = "-".join(stem[min(starts) :])
    return splits


def splits_by_words(paths: Collection[str], at_least: int = 2) -> dict[str, str]:
    """The split of each file whose name has a word such as `train`, if they tell enough splits."""
    words = {path: _split_words(base_name(path)) for path in paths}
    words = {path: found for path, found in words.items() if found} or _abbreviated(paths)
    # In `test_data_train` and `test_data_eval`, the first word tells nothing.
    while words and all(len(found) > 1 for found in words.values()):
        shared = set.intersection(*map(set, words.values()))
        if not shared:
            break
        for found in words.values():
            found.remove(min(shared))
    splits = {path: "_".join(dict.fromkeys(found)) for path, found in words.items()}
    return splits if len(set(splits.values())) >= at_least else {}


def _split_words(name: str) -> list[str]:
    return [match[1] for match in map(_WORD_IN_FILE.fullmatch, word_list(name)) if match]


def _abbreviated(paths: Collection[str]) -> dict[str, list[str]]:
    """The split that `tr`, `te` or `va` stands for in each name that has one.

    They are also codes of languages, so none counts if another file has `en`, say, in its place.
    """
    names = {path: word_list(base_name(path)) for path in paths}
    found = {
        path: (_ABBREVIATIONS[word], (*words[:at], "", *words[at + 1 :]))
        for path, words in names.items()
        for at, word in enumerate(words)
        if word in _ABBREVIATIONS
    }
    frames = {frame for _, frame in found.values()}
    are_languages = any(
        len(word) == 2 and word.isalpha() and (*words[:at], "", *words[at + 1 :]) in frames
        for path, words in names.items()
        if path not in found
        for at, word in enumerate(words)
    )
    splits = {path: [split] for path, (split, _) in found.items()}
    return splits if ["train"] in splits.values() and not are_languages else {}
