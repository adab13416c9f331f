"""The files that lie beside the records and describe them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from tfx_inspect.errors import InspectError, StorageError
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import split_of_folder
from tfx_inspect.sources.supervised_keys import supervised_targets
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file

if TYPE_CHECKING:
    from tfx_inspect.lineage.graph import TransformGraph

T = TypeVar("T")

VOCABULARY_NAME = re.compile(
    r"(?!.*(\.info\.json|\.py|\.md|\.pkl|\.npy)$)"
    r"(.*vocab.*|tokens\.txt|tokenizer\.json|.*\.spm|(.*(piece|token|spm|bpe|unigram).*|sp|m)\.model)",
    re.IGNORECASE,
)
CLASS_LIST_NAME = re.compile(
    r".*label_?map.*\.(pbtxt|txt)|(\w+_)?(labels|classes|class_names)\.txt|\w+\.names",
    re.IGNORECASE,
)
TFDS_INFO_NAME = re.compile(r"dataset_info\.json")
TFDS_LABELS_NAME = re.compile(r".*\.labels\.txt")

_MAX_FOLDERS = 16
_MAX_BYTES = 256 << 20
_NO_KEYS = "does not give supervised keys as TFDS writes them"


class Companions:
    """A source's companions, which are listed when first asked for.

    `problems` says, by path, why one that was found is not used.
    """

    def __init__(self, source: Source | None = None) -> None:
        self._source = source
        self.problems: dict[str, str] = {}
        self.graph_problem = ""

    def named(self, pattern: re.Pattern[str]) -> list[str]:
        """The paths of those whose name matches."""
        return [path for path in self._paths if pattern.fullmatch(files.base_name(path))]

    def any_describes(self) -> bool:
        """Whether any may name classes or tokens."""
        patterns = VOCABULARY_NAME, CLASS_LIST_NAME, TFDS_LABELS_NAME
        return bool(self._source and self._source.transform) or any(map(self.named, patterns))

    @cached_property
    def transform_graph(self) -> TransformGraph | None:
        """None if Transform did not make the data, or if there is a `graph_problem`."""
        if self._source is None or self._source.transform is None:
            return None
        from tfx_inspect.lineage.graph import UnreadableGraph, read_graph

        try:
            return read_graph(self._source.transform.graph)
        except UnreadableGraph as error:
            self.graph_problem = str(error)
            return None

    @cached_property
    def supervised_label(self) -> str | None:
        """The feature that TFDS names as the target, if it names just one."""
        read = partial(companion_json, read=supervised_targets, fault=_NO_KEYS)
        targets = {
            key for path in self.named(TFDS_INFO_NAME) for key in self.parsed(path, read) or ()
        }
        return targets.pop() if len(targets) == 1 else None

    def parsed(self, path: str, parse: Callable[[str], T]) -> T | None:
        """None, with a note in `problems`, if it does not parse."""
        try:
            return parse(path)
        except StorageError:
            raise
        except InspectError as error:
            self.problems[path] = str(error)
            return None

    @cached_property
    def _paths(self) -> list[str]:
        if self._source is None:
            return []
        data = {file.path for file in self._source.files}
        if (
            len(data) == 1
            and files.is_uri(self._source.description)
            and self._source.description in data
        ):
            return []  # Its folder may be vast, or closed to the user.
        folders = list(dict.fromkeys(os.path.dirname(file.path) for file in self._source.files))
        above = [os.path.dirname(f) for f in folders if split_of_folder(files.base_name(f))]
        nearby = list(dict.fromkeys([*above, *folders]))[:_MAX_FOLDERS]
        return [path for folder in nearby for path in _files_in(folder) if path not in data]


def _files_in(folder: str) -> list[str]:
    """A folder that may not be listed has none, since records can be read without that."""
    try:
        if files.is_uri(folder):
            return [file.path for file in files.children(folder)[0]]
        with os.scandir(folder or ".") as entries:
            return sorted(os.path.join(folder, each.name) for each in entries if each.is_file())
    except (OSError, StorageError):
        return []


def companion_bytes(path: str) -> bytes:
    file = files.file_at(path)
    if file is None:
        raise InspectError(f"There is no file at {path}.")
    if file.size > _MAX_BYTES:
        raise InspectError(f"{path} is over 256 MiB, which is too large for a companion file.")
    return read_file(path)


def companion_json(path: str, read: Callable[[Any], T], fault: str) -> T:
    """What `read` makes of a JSON file. If it has another form, `fault` follows its path."""
    content = companion_bytes(path)
    try:
        return read(json.loads(content))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InspectError(f"{path} {fault}.") from None


def companion_lines(path: str) -> list[str]:
    """Only a line feed ends a line, since a token may be any other separator."""
    try:
        text = companion_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InspectError(f"{path} is not UTF-8 text.") from None
    if not text.strip():
        raise InspectError(f"{path} is empty.")
    return [line.removesuffix("\r") for line in text.rstrip("\r\n").split("\n")]
