"""Sketches that find texts which are nearly the same."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfx_inspect.accumulators.keyed import Keyed
from tfx_inspect.accumulators.likeness import Likenesses
from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, Strings, offsets_of
from tfx_inspect.roles.text.marks import mark_hashes
from tfx_inspect.roles.text.tokens import TokenCounts

# Shorter texts, such as "No comment", recur without any leak.
MIN_BYTES = 20
_MIN_TOKENS = 3
# In a shorter text, one other word makes another sentence.
_MIN_EDITED_TOKENS = 12
_HASHES = 64
_MULTIPLIERS = (mixed(np.arange(_HASHES, dtype=np.uint64)) | np.uint64(1)).astype(np.uint32)


class TokenHashes:
    """The tokens of each record that has the column, as hashes laid end to end."""

    def __init__(
        self, batch: Batch, column: Column, counted: TokenCounts, tags: np.ndarray
    ) -> None:
        """`tags` has a hash of the exact text for each record of the batch."""
        rows, firsts = np.unique(column.rows, return_index=True)
        bounds = column.offsets[np.append(firsts, len(column.rows))]
        hashes = counted.tokens.hashes().astype(np.uint32)
        self.ids, self.tags = batch.ids[rows], tags[rows]
        self.tokens = kernels.look_up(hashes, counted.sequence)
        self.offsets = offsets_of(counted.per_string)[bounds]
        self.sizes = np.diff(column.values.offsets[bounds])
        whole = Strings(column.values.data, column.values.offsets[bounds])
        self.placed_marks, self.marks = mark_hashes(whole)


class SameTokens(Likenesses):
    """Texts by a hash of their lower-case tokens and their marks."""

    how = "but for case, spacing or punctuation"

    def add_texts(self, texts: TokenHashes) -> None:
        kept = (np.diff(texts.offsets) >= _MIN_TOKENS) & (texts.sizes >= MIN_BYTES)
        keys = kernels.hash_runs(texts.tokens, texts.offsets) ^ texts.placed_marks
        self.add(texts.ids[kept], keys[kept], texts.tags[kept])


class SimilarTokens(Likenesses):
    """Texts by a MinHash of their pairs of tokens. Similarity is then the Jaccard index.

    Texts whose marks differ are never alike.
    """

    how = "but for a small edit"
    copy_from, relative_from, max_copies = 0.7, 0.35, 4

    def __init__(self) -> None:
        super().__init__(_HASHES)

    def add_texts(self, texts: TokenHashes) -> None:
        kept = np.diff(texts.offsets) >= _MIN_EDITED_TOKENS
        if not kept.any():
            return
        tokens = texts.tokens.astype(np.uint64)
        pairs = mixed(tokens << np.uint64(32) | np.roll(tokens, -1)).astype(np.uint32)
        # Each text's pairs end before its last token. What lies between two texts is dropped.
        bounds = np.c_[texts.offsets[:-1], texts.offsets[1:] - 1][kept].ravel()
        least = np.stack([np.minimum.reduceat(pairs * m, bounds)[::2] for m in _MULTIPLIERS], 1)
        hashes = mixed(least.astype(np.uint64) ^ texts.marks[kept, None])
        self.add(texts.ids[kept], hashes[:, 0].copy(), texts.tags[kept], hashes.astype(np.uint8))

    def bands(self, table: Keyed) -> Iterator[np.ndarray]:
        yield from np.ascontiguousarray(table.signatures).view(np.uint32).T

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return (first == second).mean(axis=1)
