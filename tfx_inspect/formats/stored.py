"""Records in the form that a file stores them, as `clean` picks, changes and writes them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from tfx_inspect.records.batch import Batch

if TYPE_CHECKING:
    from tfx_inspect.records.changes import Change


class StoredRows(ABC):
    """Some records of one format. Nothing changes them in place."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """Their bytes in memory."""

    @property
    def form(self) -> frozenset[str]:
        """Each column and its type, in words. Rows can share a file if these are equal."""
        return frozenset()

    @property
    def columns(self) -> tuple[str, ...]:
        """Their names in order, in a format that has any."""
        return ()

    def in_order(self, columns: Sequence[str]) -> StoredRows:
        """With the columns in the order of other rows of this `form`."""
        return self

    @abstractmethod
    def take(self, positions: np.ndarray) -> StoredRows: ...

    @abstractmethod
    def joined(self, others: Sequence[Any]) -> StoredRows:
        """These and then the others, in a form that pickles with nothing else."""

    @abstractmethod
    def changed(self, change: Change) -> StoredRows:
        """It raises Misfit if the format cannot hold a new value."""

    @abstractmethod
    def without(self, names: Collection[str]) -> StoredRows: ...

    @abstractmethod
    def writer(self, stream: BinaryIO) -> AbstractContextManager[Callable[[Any], object]]:
        """Gives a function that adds rows like these to a new file."""


class Run(NamedTuple):
    """Neighbouring records of a file. `decode` gives at least the features that it is asked for.

    It `is_narrowed` if the rows were made from columns, whose doubles are now float32.
    """

    ids: np.ndarray
    places: np.ndarray
    rows: StoredRows
    decode: Callable[[Collection[str] | None], Batch]
    is_narrowed: bool = False
