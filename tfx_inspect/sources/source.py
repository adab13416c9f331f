"""The files that make up a dataset, by split."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tfx_inspect.errors import unknown_name
from tfx_inspect.records.faults import Fault
from tfx_inspect.storage.files import DataFile

DEFAULT_SPLIT = "all"

_TRAINING = re.compile(r"train", re.IGNORECASE)


@dataclass(frozen=True)
class SplitFiles:
    """The files of one split.

    `faults` are those known before reading, such as a missing shard.
    """

    files: tuple[DataFile, ...] = ()
    faults: tuple[Fault, ...] = ()
    opaque: bool = False  # The producer says that the payloads are not Examples.
    in_artifact: bool = False


@dataclass(frozen=True)
class Source:
    """The files of a dataset, by split.

    `strays` are files that are not records and belong to no split.
    """

    description: str
    splits: dict[str, SplitFiles] = field(default_factory=dict)
    strays: tuple[Fault, ...] = ()

    @property
    def files(self) -> list[DataFile]:
        return [file for split in self.splits.values() for file in split.files]

    def only(self, names: Iterable[str]) -> Source:
        """The named splits. A wrong name raises an error that suggests the nearest."""
        wanted = list(names)
        for name in wanted:
            if name not in self.splits:
                raise unknown_name("split", name, self.splits)
        return replace(self, splits={name: self.splits[name] for name in wanted}, strays=())


def training_split(names: Iterable[str]) -> str | None:
    """The split that a model would learn from, if one is named so."""
    return min((name for name in names if _TRAINING.search(name)), key=len, default=None)


def joined(description: str, sources: Iterable[Source]) -> Source:
    """Splits of the same name become one, and a file that is named twice is read once."""
    parts: dict[str, list[SplitFiles]] = {}
    strays: list[Fault] = []
    for source in sources:
        strays += source.strays
        for name, split in source.splits.items():
            parts.setdefault(name, []).append(split)
    training = training_split(parts)
    splits = {
        name: SplitFiles(
            tuple(dict.fromkeys(file for split in parts[name] for file in split.files)),
            tuple(dict.fromkeys(fault for split in parts[name] for fault in split.faults)),
            all(split.opaque for split in parts[name]),
            any(split.in_artifact for split in parts[name]),
        )
        for name in sorted(parts, key=lambda name: (name != training, name))
    }
    return Source(description, splits, tuple(strays))
