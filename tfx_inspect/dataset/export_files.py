"""Writes a file for each image or sound in the records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from tfx_inspect.dataset.export import file_names
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, warn
from tfx_inspect.records.example import Example
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.sources.outputs import check_folder_apart
from tfx_inspect.storage.output import atomic_output, check_new_folder
from tfx_inspect.util.printing import visible
from tfx_inspect.util.progress import progress_bar

_WARNINGS = 5

K = TypeVar("K", bound=FeatureRole)
# Writes one feature of one record, to names that start with the path. It gives None for each file,
# and the error for each value that it passes over.
WriteFeature = Callable[[Example, str, Path], Iterator[Exception | None]]


@dataclass
class Exported:
    """The counts of files written and of values that would not decode.

    `ids` has the highest value of each feature of masks whose files hold class ids as they were.
    """

    written: int = 0
    bad: int = 0
    ids: dict[str, int] = field(default_factory=dict)


def roles_to_export(view: View, folder: str, of: type[K], advice: str) -> dict[str, K]:
    """The features of one role. It refuses data with none, and a folder that holds anything."""
    check_new_folder(folder)
    check_folder_apart(view.source, folder)
    every = view.first.roles_in_all().items()
    if roles := {n: role for n, role in every if isinstance(role, of) and view.schema.wants(n)}:
        return roles
    raise InspectError(advice)


def write_files(view: View, names: Collection[str], folder: str, write: WriteFeature) -> Exported:
    """A file is named for its split, its record's position in the split, and its feature."""
    splits, features = file_names(view.source.splits), file_names(names)
    positions: Counter[str] = Counter()
    done = Exported()
    with atomic_output(folder) as draft, progress_bar("Writing", view.selection.size) as progress:
        draft.mkdir()
        for record in view.records(progress):
            place, example = record.address, record.example or Example({})
            for name in names:
                stem = f"{splits[place.split]}-{positions[place.split]:06}-{features[name]}"
                for error in write(example, name, draft / stem):
                    done.written += error is None
                    done.bad += error is not None
                    if error and done.bad <= _WARNINGS:
                        text = f"{place.file}, record {place.index}: {name!r} {error}."
                        warn(visible(text))
            positions[place.split] += 1
    return done
