"""A pass that sorts values into numbered groups on disk, for a later pass to read one by one.

On one machine each unit writes all its pieces to a file of its own, and a group is read from many.
On a cluster the runner's shuffle brings a group together, in one file.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from tfx_inspect.errors import InspectError
from tfx_inspect.passes.driver import Accumulator, Pass, Summary
from tfx_inspect.passes.units import Unit
from tfx_inspect.storage import files
from tfx_inspect.storage.output import new_file
from tfx_inspect.storage.reading import open_binary
from tfx_inspect.util.pickling import pickled
from tfx_inspect.util.progress import Progress, no_progress

# A group should be about this large. A runner holds all of one in memory.
GROUP_BYTES = 32 << 20


class Place(NamedTuple):
    """Where some pickles of one group wait."""

    path: str
    offset: int
    size: int


@dataclass
class Dealt(Accumulator):
    """The size of each group, and the places of its pieces unless a runner shuffled them."""

    sizes: Counter[int] = field(default_factory=Counter)
    places: dict[int, list[Place]] = field(default_factory=dict)

    def merge(self, other: Any) -> None:
        self.sizes.update(other.sizes)
        for group, places in other.places.items():
            self.places.setdefault(group, []).extend(places)


D = TypeVar("D", bound=Dealt)


@dataclass(frozen=True)
class Dealing(Pass[D]):
    """A pass that deals values out to groups, which wait in the folder `scratch`."""

    scratch: str = ""

    def deal(
        self, unit: Unit, summary: Summary[D], progress: Progress
    ) -> Iterator[tuple[int, Any]]:
        """Reads a unit and fills its summary. It gives values, each with its group."""
        raise NotImplementedError

    def pieces(
        self, unit: Unit, summary: Summary[D], progress: Progress
    ) -> Iterator[tuple[int, bytes]]:
        """The values of `deal`, pickled and counted."""
        for group, value in self.deal(unit, summary, progress):
            summary.accumulator.sizes[group] += len(data := pickled(value))
            yield group, data

    def summarise(self, unit: Unit, progress: Progress = no_progress) -> Summary[D]:
        summary, stream, offset = Summary(self.start(unit.split), []), None, 0
        name = hashlib.sha256(os.fsencode(unit.split)).hexdigest()
        path = files.join(self.scratch, f"{name}-{unit.position}")
        with contextlib.ExitStack() as stack:
            for group, data in self.pieces(unit, summary, progress):
                stream = stream or stack.enter_context(new_file(path))
                place = Place(path, offset, len(data))
                summary.accumulator.places.setdefault(group, []).append(place)
                offset += stream.write(data)
        return summary

    def places(self, dealt: Dealt) -> dict[int, list[Place]]:
        """Where each group waits, in reading order, given the summaries of all splits as one."""
        return dealt.places or {
            group: [Place(group_path(self.scratch, group), 0, size)]
            for group, size in dealt.sizes.items()
        }


def group_path(scratch: str, group: int) -> str:
    """The file to which a runner's shuffle brings a group."""
    return files.join(scratch, f"group-{group}")


def values_at(places: Iterable[Place]) -> Iterator[Any]:
    """The values that were dealt to a group."""
    for path, own in groupby(places, lambda place: place.path):
        with open_binary(path) as stream:
            for place in own:
                stream.seek(place.offset)
                pickles = io.BytesIO(data := stream.read(place.size))
                if len(data) < place.size:
                    raise InspectError(f"Part of {path} was lost on the way. Run it again.")
                while pickles.tell() < place.size:
                    yield pickle.load(pickles)
