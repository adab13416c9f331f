"""Serialized records as `StoredRows`. A change leaves every other byte of a record as it is."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from tfx_inspect.formats.stored import StoredRows
from tfx_inspect.formats.tfrecord.writer import compressor
from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Strings, offsets_of
from tfx_inspect.records.example import key_of

if TYPE_CHECKING:
    from tfx_inspect.records.changes import Change


@dataclass(frozen=True, eq=False)
class Payloads(StoredRows):
    """Serialized records, which go to a gzipped TFRecord file."""

    data: bytes
    starts: np.ndarray
    sizes: np.ndarray
    has_lists: bool = True  # A second field holds feature lists, and is no unknown one.

    @classmethod
    def of(cls, strings: Strings) -> Payloads:
        return cls(strings.data, strings.offsets[:-1], strings.lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[bytes]:
        places = zip(self.starts.tolist(), self.sizes.tolist(), strict=True)
        return (self.data[start : start + size] for start, size in places)

    @property
    def size(self) -> int:
        return len(self.data)

    def take(self, positions: np.ndarray) -> Payloads:
        return replace(self, starts=self.starts[positions], sizes=self.sizes[positions])

    def joined(self, others: Sequence[Payloads]) -> Payloads:
        sizes = np.concatenate([each.sizes for each in (self, *others)])
        starts = offsets_of(sizes + kernels.FRAME_BYTES)[:-1] + kernels.FRAME_HEADER
        return Payloads(b"".join(each._framed() for each in (self, *others)), starts, sizes)

    def changed(self, change: Change) -> Payloads:
        if not len(change.rows):
            return self
        new = self.take(change.rows)._spliced([change.name], change.entries(), False)
        if len(new) == len(self):
            return new
        starts, sizes = self.starts.copy(), self.sizes.copy()
        starts[change.rows], sizes[change.rows] = new.starts + len(self.data), new.sizes
        return Payloads(self.data + new.data, starts, sizes, self.has_lists)

    def without(self, names: Collection[str]) -> Payloads:
        nothing = Strings(b"", np.zeros(len(self) + 1, np.int64))
        return self._spliced(names, nothing, self.has_lists)

    @contextlib.contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Callable[[Payloads], object]]:
        with compressor(stream, "gzip") as write:
            yield lambda rows: write(rows._framed())

    def _framed(self) -> bytes:
        return kernels.write_frames(self.data, self.starts, self.sizes)

    def _spliced(self, names: Collection[str], added: Strings, in_lists: bool) -> Payloads:
        keys = Strings.of([key_of(name) for name in names])
        data, offsets = kernels.splice(
            self.data, self.starts, self.sizes, keys.data, keys.offsets, added.data, added.offsets,
            in_lists,
        )  # fmt: skip
        return Payloads(data, offsets[:-1], np.diff(offsets), self.has_lists)
