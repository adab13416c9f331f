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
    counts = np.bincount(words.codes, minlength=len(distinct))
    if words.data.isascii():
        return TokenCounts(distinct, counts, words.per_string, words.codes)

    wide = np.maximum.reduceat(np.frombuffer(words.data, np.uint8), words.offsets[:-1]) >= 0x80
    plain, others = np.flatnonzero(~wide), np.flatnonzero(wide)
    pieces = [tokenize(word.decode(errors="replace")) for word in distinct.take(others)]
    tokens_in_word = np.ones(len(distinct), np.int64)
    tokens_in_word[others] = [len(tokens) for tokens in pieces]
    # Few words hold other than one token, so only those are looked for.
    odd = (
        np.flatnonzero((tokens_in_word != 1)[words.codes])
        if any(len(p) != 1 for p in pieces)
        else plain[:0]
    )
    strings_of_odd = np.searchsorted(offsets_of(words.per_string), odd, side="right") - 1
    extra = np.bincount(strings_of_odd, tokens_in_word[words.codes[odd]] - 1, len(strings))
    split = Strings.of([token.encode() for tokens in pieces for token in tokens])
    first_token = np.empty(len(distinct), np.int32)
    first_token[np.concatenate([plain, others])] = offsets_of(
        tokens_in_word[np.concatenate([plain, others])]
    )[:-1]
    sequence = first_token[words.codes]
    if len(odd):
        sequence = _spelled_out(sequence, odd, tokens_in_word[words.codes[odd]])
    return TokenCounts(
        Strings.joined([distinct.take(plain), split]),
        np.concatenate([counts[plain], np.repeat(counts[others], tokens_in_word[others])]),
        words.per_string + extra.astype(np.int64),
        sequence,
    )


def _spelled_out(firsts: np.ndarray, odd: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Replaces the words at `odd` by `sizes` consecutive tokens each, from their first."""
    steps = np.arange(sizes.sum()) - np.repeat(offsets_of(sizes)[:-1], sizes)
    places = np.repeat(odd - np.arange(len(odd)), sizes)
    return np.insert(np.delete(firsts, odd), places, np.repeat(firsts[odd], sizes) + steps)


@functools.cache
def _pattern() -> Any:
    import regex

    return regex.compile(f"[{TOKEN_CLASS}]+")
