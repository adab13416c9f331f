"""Chunks of serialized records, and their decoding into batches."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.column_table import NO_KIND
from tfx_inspect.records.columns import Strings
from tfx_inspect.records.decode import Decoded, are_examples, decode_native, decode_only
from tfx_inspect.records.decode_python import decode_python
from tfx_inspect.records.example import Example, is_escaped
from tfx_inspect.records.payloads import CONVERTERS, Mode, converted, foreign_mode, parse_as
from tfx_inspect.records.predictions import is_classification

_PROBED = 200
_NO_MESSAGE = b"\xff"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_EMPTY_MAPS = re.compile(rb"([\x0a\x12]\x00)*")


@dataclass(frozen=True, eq=False)
class Chunk:
    """Payloads in `data`, with each one's id and the offset of its header in its stream."""

    data: bytes
    starts: np.ndarray
    sizes: np.ndarray
    ids: np.ndarray
    offsets: np.ndarray
    mode: Mode = "either"

    @classmethod
    def of(
        cls, payloads: Sequence[bytes], first_id: int, offsets: Sequence[int] | np.ndarray
    ) -> Chunk:
        """Consecutive records, from their payloads."""
        joined = Strings.of(payloads)
        ids = np.arange(first_id, first_id + len(payloads))
        return cls(joined.data, joined.offsets[:-1], joined.lengths, ids, np.array(offsets))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def span(self) -> int:
        return int(self.starts[-1] + self.sizes[-1] - self.starts[0])

    def payload(self, row: int) -> bytes:
        return self.data[self.starts[row] : self.starts[row] + self.sizes[row]]

    def first_payload(self) -> bytes:
        """The first that is not empty."""
        return self.payload(0 if self.sizes[0] else int(np.argmax(self.sizes > 0)))

    def example(self, row: int) -> Example | None:
        uncopied = np.frombuffer(self.data, np.uint8, self.sizes[row], self.starts[row])
        return parse_as(uncopied, self.mode)

    def take(self, rows: np.ndarray | slice) -> Chunk:
        arrays = (self.starts, self.sizes, self.ids, self.offsets)
        starts, sizes, ids, offsets = (array[rows] for array in arrays)
        return Chunk(self.data, starts, sizes, ids, offsets, self.mode)


def gathered(chunks: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """Joins small chunks, which small files and damage make, until they are about `size`."""
    waiting: list[Chunk] = []
    waiting_size = 0
    for chunk in chunks:
        if waiting and waiting[0].mode != chunk.mode:
            yield _joined(waiting)
            waiting, waiting_size = [], 0
        waiting.append(chunk)
        waiting_size += chunk.span
        if waiting_size * 2 >= size or len(waiting) == 4096:
            yield _joined(waiting)
            waiting, waiting_size = [], 0
        elif len(chunk.data) > 2 * chunk.span + 4096:
            waiting[-1] = _joined([chunk], trim=True)  # Or it would pin a whole buffer.
    if waiting:
        yield _joined(waiting)


def _joined(chunks: Sequence[Chunk], trim: bool = False) -> Chunk:
    if len(chunks) == 1 and not trim:
        return chunks[0]
    pieces, starts, position = [], [], 0
    for chunk in chunks:
        first = int(chunk.starts[0])
        pieces.append(memoryview(chunk.data)[first : first + chunk.span])
        starts.append(chunk.starts + (position - first))
        position += chunk.span
    return Chunk(
        b"".join(pieces),
        np.concatenate(starts),
        np.concatenate([chunk.sizes for chunk in chunks]),
        np.concatenate([chunk.ids for chunk in chunks]),
        np.concatenate([chunk.offsets for chunk in chunks]),
        chunks[0].mode,
    )


def probe(chunk: Chunk, is_foreign: bool = False) -> Mode:
    """How to read a file, judged from its first records. They may be known to be no Examples."""
    first = chunk.first_payload()
    mode = "opaque" if is_foreign or is_classification(first) else _example_mode(chunk)
    return foreign_mode(first) if mode == "opaque" else mode


def _example_mode(chunk: Chunk) -> Mode:
    first = chunk.take(slice(max(4, chunk.sizes[:_PROBED].cumsum().searchsorted(1 << 20))))
    if are_examples(first.data, first.starts, first.sizes):
        return "either"
    batch, rejected = decode_chunk(replace(first, mode="either"))
    if not len(rejected):
        return "either"
    mode: Mode = "either"
    if not batch.steps:
        plain, fewer = decode_chunk(replace(first, mode="example"))
        if len(fewer) < len(rejected):
            batch, mode = plain, "example"
    # Other messages seldom parse into features that have a kind.
    return mode if np.count_nonzero(_has_a_kind(batch)) * 10 >= len(first) else "opaque"


def decode_chunk(chunk: Chunk, wanted: Collection[str] | None = None) -> tuple[Batch, Chunk]:
    """The chunk's Examples, and the records among them that are not Examples.

    Columns that are not `wanted` may be left out.
    """
    if chunk.mode == "opaque":
        return _batch(chunk, Decoded()), chunk.take(slice(0))
    if chunk.mode in CONVERTERS:
        return _decode_converted(chunk, wanted)
    if wanted is not None:
        some = decode_only(wanted, chunk.data, chunk.starts, chunk.sizes, chunk.mode == "either")
        if some is not None:
            return _batch(chunk, some), chunk.take(slice(0))
    good = np.ones(len(chunk), bool)
    kept, decoded = chunk, _decode(chunk)
    if decoded.invalid:
        good[decoded.invalid] = False
        kept = chunk.take(good)
        decoded = _decode(kept)
    bare = np.flatnonzero(~_has_a_kind(_batch(kept, decoded)) & (kept.sizes > 0)).tolist()
    if foreign := [row for row in bare if _only_parses_by_chance(kept, row)]:
        good[np.flatnonzero(good)[foreign]] = False
        kept = chunk.take(good)
        decoded = _decode(kept)
    return _batch(kept, decoded), chunk.take(~good)


def _decode_converted(chunk: Chunk, wanted: Collection[str] | None) -> tuple[Batch, Chunk]:
    """The columns are those of each payload as an Example. The payloads stay as they are stored."""
    examples = (converted(chunk.payload(row), chunk.mode) for row in range(len(chunk)))
    inner = Chunk.of([_NO_MESSAGE if each is None else each for each in examples], 0, chunk.ids)
    batch, _ = decode_chunk(inner, wanted)
    good = np.isin(inner.ids, batch.ids)
    return _batch(chunk.take(good), Decoded([], batch.columns, batch.steps)), chunk.take(~good)


def _decode(chunk: Chunk) -> Decoded:
    decode = decode_native if kernels.is_native() else decode_python
    return decode(chunk.data, chunk.starts, chunk.sizes, chunk.mode == "either")


def _batch(chunk: Chunk, decoded: Decoded) -> Batch:
    return Batch(
        chunk.ids,
        chunk.offsets,
        chunk.sizes,
        chunk.payload,
        chunk.example,
        decoded.columns,
        decoded.steps,
        opaque=chunk.mode == "opaque",
        converted=chunk.mode in CONVERTERS,
    )


def _has_a_kind(batch: Batch) -> np.ndarray:
    """For each record, whether any of its features does."""
    table = batch.table
    is_full = ((table.kinds != NO_KIND) & ~table.sequence & (table.entries == len(batch))).any()
    found = np.full(len(batch), is_full)
    if not is_full:
        found[table.take(table.kinds != NO_KIND).all_rows()] = True
    return found


def _only_parses_by_chance(chunk: Chunk, row: int) -> bool:
    """Protobuf takes most other messages as an Example with no features, or with garbage keys."""
    if _EMPTY_MAPS.fullmatch(chunk.payload(row)):
        return False
    example = chunk.example(row)
    names = [*example.features, *example.feature_lists] if example else []
    return not names or any(_CONTROL.search(name) or is_escaped(name) for name in names)
