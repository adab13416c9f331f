"""Lets an ordered read go on when a filter turns out to have had the features' types wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from hashlib import blake2b
from itertools import islice
from typing import TypeVar

from tfx_inspect.errors import InspectError
from tfx_inspect.passes.selection import Selection, StaleTypesError
from tfx_inspect.passes.stream import Run
from tfx_inspect.records.batch import Batch

T = TypeVar("T", Batch, Run)


def replayed(selection: Selection, read: Callable[[], Iterator[T]]) -> Iterator[T]:
    """The items of `read`. If the filters must settle, it reads again and passes over those given.

    What was given cannot be taken back, so it is an error if the settled filters pick otherwise.
    """
    given, digest = 0, blake2b()
    try:
        for item in read():
            if selection.filters:
                given += 1
                digest.update(item.ids.tobytes())
            yield item
        return
    except StaleTypesError as error:
        name = error.args[0]
    selection.settle()
    items, again = read(), blake2b()
    for item in islice(items, given):
        again.update(item.ids.tobytes())
    if again.digest() != digest.digest():
        raise InspectError(
            f"Further on, {name!r} holds lists or another kind of value, and so the filter means "
            "something else: the records that it gave so far are not the right ones. Count the "
            "filtered records first, which reads them all, or mend the feature: `tfx-inspect "
            "check` points to the odd records."
        )
    yield from items
