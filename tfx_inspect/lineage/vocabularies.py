"""The vocabularies of a saved graph."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.base import Part, PartLog
from tfx_inspect.formats.reader import read_part
from tfx_inspect.lineage.nodes import Node, ancestors
from tfx_inspect.lineage.saved_model import ASSET
from tfx_inspect.storage.files import DataFile, base_name
from tfx_inspect.storage.reading import read_file

_COUNTED = re.compile(rb"(-?\d[\d.e+-]*) (.*)", re.DOTALL)
_WHOLE_LINE, _LINE_NUMBER = -2, -1  # In the attributes of a table that is read from a text file.
# Transform writes this word where it found none.
_PLACEHOLDER = b"49d0cd50-04bb-48c0-bc6f-5b575dce351a"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words by their ids: those of a `file`, or those that `preprocessing_fn` has `listed`.

    `has_counts` says whether a count comes before each word, and is None if only the file can tell.
    """

    file: DataFile | None
    listed: Mapping[int, bytes] | None = None
    has_counts: bool | None = False

    @cached_property
    def words(self) -> Mapping[int, bytes]:
        if self.file is None:
            return self.listed or {}
        lines = _lines(self.file)
        if self.has_counts or (self.has_counts is None and _are_counted(lines)):
            lines = [line.partition(b" ")[2] for line in lines]
        return dict(enumerate([b""] if lines == [_PLACEHOLDER] else lines))


def vocabulary_of(
    initializer: Node, values: Mapping[Node, np.ndarray], assets: Mapping[str, DataFile]
) -> Vocabulary | None:
    """What fills a table of ids. None for any other table."""
    for node in ancestors(*initializer.inputs[1:]):
        text = values[node].item() if node in values and values[node].size == 1 else None
        name = base_name(text.decode(errors="replace")) if isinstance(text, bytes) else None
        if node.op == ASSET and node.name not in assets:
            raise InspectError(f"its file {node.name} is missing")
        if file := assets.get(node.name if node.op == ASSET else str(name)):
            key, value = map(initializer.attribute, ("key_index", "value_index"))
            has_counts = None if key is None else key != _WHOLE_LINE
            return Vocabulary(file, None, has_counts) if value in (None, _LINE_NUMBER) else None
    if len(given := [values[node] for node in initializer.inputs[1:] if node in values]) != 2:
        return None
    words = (w if isinstance(w, bytes) else str(w).encode() for w in given[0].ravel().tolist())
    return Vocabulary(None, dict(zip(given[1].ravel().tolist(), words, strict=False)))


def _lines(file: DataFile) -> list[bytes]:
    if not file.name.endswith(".tfrecord.gz"):
        return read_file(file.path).removesuffix(b"\n").split(b"\n")
    chunks = read_part(log := PartLog.of(Part(0, file, opaque=True)))
    lines = [chunk.payload(row) for chunk in chunks for row in range(len(chunk))]
    if log.faults:
        raise InspectError(f"its file {file.name} is damaged")
    return lines


def _are_counted(lines: list[bytes]) -> bool:
    """Whether each starts with a number, and those never rise."""
    counts = [match[1] for match in map(_COUNTED.fullmatch, lines) if match]
    try:
        return len(counts) == len(lines) and all(a >= b for a, b in pairwise(map(float, counts)))
    except ValueError:
        return False
