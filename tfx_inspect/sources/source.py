"""The files that make up a dataset, by split."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tfx_inspect.errors import quoted_list, unknown_name, warn
from tfx_inspect.records.faults import Fault
from tfx_inspect.sources.parquet import with_shared_columns
from tfx_inspect.sources.patterns import Pattern, shared_folder
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.storage.files import DataFile, base_name
from tfx_inspect.util.printing import visible

DEFAULT_SPLIT = "all"
LOOSE_SPLIT = "other"  # The files that lie beside named splits.


@dataclass(frozen=True)
class Unread:
    """A file or folder that was opened with the data and is left out. `reason` follows "since"."""

    path: str
    reason: str


@dataclass(frozen=True)
class ArtifactSplit:
    """One split of an artifact as TFX's own readers take it: every file, and what is declared."""

    files: tuple[DataFile, ...]
    payload_format: str
    has_data_view: bool
    folders: tuple[str, ...] = ()  # The names of those that lie among the files.


@dataclass(frozen=True)
class SplitFiles:
    """The files of one split.

    `faults` are those known before reading, such as a missing shard.
    """

    files: tuple[DataFile, ...] = ()
    faults: tuple[Fault, ...] = ()
    opaque: bool = False  # The producer says that the payloads are not Examples.
    any_format: bool = False  # Files other than TFRecords are read too.
    artifacts: tuple[ArtifactSplit, ...] = ()  # Empty unless it was given as an artifact.
    last_indices: tuple[int, ...] = ()  # If given, no later record of each file is needed.


@dataclass(frozen=True)
class TransformInputs:
    """What Transform made some data from: the path of its `graph`, and the `raw` examples.

    Those are anything that `resolve` takes, and are opened only by what needs them.
    """

    graph: str
    raw: tuple[object, ...]


@dataclass(frozen=True)
class Source:
    """The files of a dataset, by split.

    `strays` are files that are not records and belong to no split. `left_out` names the splits
    that the user passed over, and `pooled` those that the user asked to have as one.
    """

    description: str
    splits: dict[str, SplitFiles] = field(default_factory=dict)
    strays: tuple[Fault, ...] = ()
    left_out: tuple[str, ...] = ()
    part_of: Source | None = field(default=None, compare=False, repr=False)
    pooled: tuple[str, ...] = ()
    # The paths that open these splits again, as a list or by split. None if it was no paths.
    opened_as: list[str] | dict[str, list[str]] | None = None
    sample: str = ""  # If it is only a sample of other data, the words that say so.
    passed_over: tuple[DataFile, ...] = ()  # Companions that the folders or patterns also took in.
    patterns: tuple[Pattern, ...] = ()  # What was opened. If none, `description` is a folder.
    unread: tuple[Unread, ...] = ()
    spans: tuple[str, ...] = ()  # Folders that each hold a whole dataset, and are read as one.
    transform: TransformInputs | None = None
    span_number: int = 0  # TFX's, or the highest of them.

    @property
    def files(self) -> list[DataFile]:
        return [file for split in self.splits.values() for file in split.files]

    @property
    def is_one_path(self) -> bool:
        return self.opened_as == [self.description]

    def only(self, names: Iterable[str]) -> Source:
        """The named splits. Unless one is called so, "all" stands for every split, as one.

        A wrong name raises an error that suggests the nearest.
        """
        wanted = list(names)
        for name in wanted:
            if name not in self.splits and name != DEFAULT_SPLIT:
                raise unknown_name("split", name, self.splits)
        if DEFAULT_SPLIT in wanted and DEFAULT_SPLIT not in self.splits:
            return self.as_one_split(DEFAULT_SPLIT)
        left_out = (*self.left_out, *(name for name in self.splits if name not in wanted))
        splits = {name: self.splits[name] for name in wanted}
        part_of = self.whole if left_out else self.part_of
        return replace(self, splits=splits, strays=(), left_out=left_out, part_of=part_of)

    @property
    def whole(self) -> Source:
        """The source with the splits that were left out too. Features take their types from it."""
        return self.part_of or self

    def as_one_split(self, name: str) -> Source:
        split = _joined_split(list(self.splits.values()))
        if len(self.splits) < 2:
            return replace(self, splits={name: split})
        in_order = replace(split, files=tuple(sorted(split.files)))
        return replace(self, splits={name: in_order}, pooled=tuple(self.splits))


def joined(description: str, sources: Iterable[Source]) -> Source:
    """Splits of the same name become one, and a file that is named twice is read once."""
    parts: dict[str, list[SplitFiles]] = {}
    strays: list[Fault] = []
    passed: list[DataFile] = []
    patterns: list[Pattern] = []
    unread: list[Unread] = []
    spans: list[str] = []
    transforms: list[TransformInputs | None] = []
    number = 0
    for source in sources:
        number = max(number, source.span_number)
        transforms.append(source.transform)
        patterns += source.patterns or [Pattern.of_folder(source.description)]
        strays += source.strays
        unread += source.unread
        spans += source.spans
        passed += source.passed_over
        for name, split in source.splits.items():
            parts.setdefault(name, []).append(split)
    training = training_split(parts)
    order = sorted(parts, key=lambda name: (name != training, name))
    splits = {name: _joined_split(parts[name]) for name in order}
    opened = tuple(dict.fromkeys(patterns))
    splits = _with_shared_columns(splits, opened)
    return Source(
        description,
        splits,
        tuple(strays),
        passed_over=tuple(passed),
        patterns=opened,
        unread=tuple(dict.fromkeys(unread)),
        spans=tuple(dict.fromkeys(spans)),
        transform=transforms[0] if all(each == transforms[0] for each in transforms) else None,
        span_number=number,
    )


def _with_shared_columns(
    splits: dict[str, SplitFiles], patterns: tuple[Pattern, ...]
) -> dict[str, SplitFiles]:
    found = [file for split in splits.values() if split.any_format for file in split.files]
    settled = with_shared_columns(found, shared_folder(patterns))
    return {
        name: replace(split, files=tuple(settled.get(file.path, file) for file in split.files))
        for name, split in splits.items()
    }


def _joined_split(parts: list[SplitFiles]) -> SplitFiles:
    return SplitFiles(
        _distinct_files(file for split in parts for file in split.files),
        tuple(dict.fromkeys(fault for split in parts for fault in split.faults)),
        all(split.opaque for split in parts),
        any(split.any_format for split in parts),
        tuple(dict.fromkeys(artifact for split in parts for artifact in split.artifacts)),
    )


def _distinct_files(found: Iterable[DataFile]) -> tuple[DataFile, ...]:
    """One that is also reached through a linked folder, such as `latest`, keeps its own path."""
    kept: dict[str, DataFile] = {}
    for file in found:
        if kept.setdefault(file.location, file) is not file:
            is_direct = os.path.abspath(file.path) == file.location
            kept[file.location] = file if is_direct else kept[file.location]
    return tuple(kept.values())


def warn_of_unread(unread: Iterable[Unread]) -> None:
    by_reason: dict[str, list[str]] = {}
    for each in unread:
        by_reason.setdefault(each.reason, []).append(base_name(each.path))
    for reason, names in by_reason.items():
        warn(f"Left out {quoted_list(names)}, since {visible(reason)}.")
