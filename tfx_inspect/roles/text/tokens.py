"""What a token is: a run of Unicode letters, marks, digits and underscores."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Strings, offsets_of

# Python's own `re` has no class for marks, and would cut Hindi words at every vowel sign.
TOKEN_CLASS = r"\p{L}\p{M}\p{Nd}_"


def tokenize(text: str, lowercase: bool = True) -> list[str]:
    if lowercase and "Σ" in text:
        # Its lower case depends on the letters around it, and only the token's own may count.
        return [token.lower() for token in _pattern().findall(text)]
    return _pattern().findall(text.lower() if lowercase else text)


@dataclass(frozen=True)
class TokenCounts:
    """Lower-case tokens with their counts. A token may be listed more than once.

    `sequence` has the place in `tokens` of every token of every string, in order.
    """

    tokens: Strings
    counts: np.ndarray
    per_string: np.ndarray
    sequence: np.ndarray


def count_tokens(strings: Strings) -> TokenCounts:
    """What `tokenize` finds in each string, with all that is ASCII done in bulk."""
    words = kernels.split_words(strings.data, strings.offsets)
    distinct = Strings(words.data, words.offsets)
    counts = kernels.count_codes(words.codes, len(distinct))
    if words.data.isascii():
        return TokenCounts(distinct, counts, words.per_string, words.codes)

    wide = np.maximum.reduceat(np.frombuffer(words.data, np.uint8), words.offsets[:-1]) >= 0x80
    others = np.flatnonzero(wide)
    pieces = [tokenize(word.decode(errors="replace")) for word in distinct.take(others)]
    sizes = np.ones(len(distinct), np.int64)  # The tokens in each word.
    sizes[others] = [len(tokens) for tokens in pieces]
    split = Strings.of([token.encode() for tokens in pieces for token in tokens])
    picks = np.repeat(np.arange(len(distinct)), sizes)
    picks[np.repeat(wide, sizes)] = len(distinct) + np.arange(len(split))
    tokens, counts = Strings.joined([distinct, split]).take(picks), np.repeat(counts, sizes)
    if (sizes == 1).all():
        return TokenCounts(tokens, counts, words.per_string, words.codes)

    odd = np.flatnonzero((sizes != 1)[words.codes])
    strings_of_odd = np.searchsorted(offsets_of(words.per_string), odd, side="right") - 1
    extra = np.bincount(strings_of_odd, sizes[words.codes[odd]] - 1, len(strings))
    firsts = offsets_of(sizes).astype(np.int32)[words.codes]
    sequence = _spelled_out(firsts, odd, sizes[words.codes[odd]])
    return TokenCounts(tokens, counts, words.per_string + extra.astype(np.int64), sequence)


def _spelled_out(firsts: np.ndarray, odd: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Replaces the words at `odd` by `sizes` consecutive tokens each, from their first."""
    steps = np.arange(sizes.sum()) - np.repeat(offsets_of(sizes)[:-1], sizes)
    places = np.repeat(odd - np.arange(len(odd)), sizes)
    return np.insert(np.delete(firsts, odd), places, np.repeat(firsts[odd], sizes) + steps)


@functools.cache
def _pattern() -> Any:
    import regex

    return regex.compile(f"[{TOKEN_CLASS}]+")
