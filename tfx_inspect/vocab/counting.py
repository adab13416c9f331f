"""The entry point `vocabulary`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfx_inspect.errors import InspectError, warn
from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Strings
from tfx_inspect.roles.text.tokens import count_tokens
from tfx_inspect.util.arguments import whole_number
from tfx_inspect.util.printing import counted
from tfx_inspect.vocab.texts import TextColumn, text_column
from tfx_inspect.vocab.tokenizing import UNKNOWN, Tokenizer, check_tokenizer, tokens_of
from tfx_inspect.vocab.vocabulary import Vocabulary

_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_LOOKED_AT = 200


def vocabulary(
    source: Any,
    feature: str,
    size: int | None = None,
    min_count: int = 1,
    lowercase: bool = True,
    tokenizer: Tokenizer | None = None,
) -> Vocabulary:
    """Counts the tokens of one text column exactly, and gives each an id.

    Of several splits only the training split is counted, if one is named so. To choose, pass
    `data["eval"]`, or a list such as `[data["train"], data["eval"]]`.

    Args:
        source: Anything that `load` takes or returns, a DataFrame, or a finite `tf.data.Dataset`
            of dicts or (features, label) pairs, batched or not.
        feature: The column's name.
        size: Keep only this many tokens. The ids for padding and unknown tokens come on top.
        min_count: Keep only tokens that occur this often.
        lowercase: Put text in lower case first.
        tokenizer: A function from a string to its tokens. By default a token is a run of Unicode
            letters, marks, digits and underscores.
    """
    size = None if size is None else whole_number("size", size, minimum=1)
    min_count = whole_number("min_count", min_count, minimum=0)
    check_tokenizer(tokenizer)
    column = text_column(source, feature)
    counts = _count(_checked(column), lowercase, tokenizer)
    if not counts:
        where = f" in the split {column.splits[0]!r}" if len(column.splits) == 1 else ""
        if column.is_narrowed:
            raise InspectError(f"No record that was picked{where} has a token in {feature!r}.")
        raise column.refusal(f"has no tokens{where}")
    ranked = sorted((-count, token) for token, count in counts.items() if count >= min_count)
    if not ranked:
        raise InspectError(
            f"No token of {feature!r} occurs {min_count:,} times. The commonest occurs "
            f"{counted(max(counts.values()), 'time')}, so lower min_count."
        )
    kept = {token: -negated for negated, token in ranked[:size]}
    return Vocabulary(kept, bool(lowercase), tokenizer, column.splits)


def _count(runs: Iterable[Strings], lowercase: bool, tokenizer: Tokenizer | None) -> dict[str, int]:
    if lowercase and tokenizer is None:
        totals: dict[bytes, int] = {}
        for found in map(count_tokens, runs):
            for token, count in zip(found.tokens, found.counts.tolist(), strict=True):
                totals[token] = totals.get(token, 0) + count
        return {token.decode(): count for token, count in totals.items()}
    counts: Counter[str] = Counter()
    for strings in runs:
        for text in strings:
            counts.update(tokens_of(text, lowercase, tokenizer))
    del counts[UNKNOWN]  # It has its id already.
    return counts


def _checked(column: TextColumn) -> Iterator[Strings]:
    """Refuses images and other binary data, and warns of text in another encoding."""
    invalid, seen_text = 0, False
    for strings in column.runs:
        if not seen_text:
            first = strings.take(np.flatnonzero(strings.lengths)[:_LOOKED_AT])
            if 2 * sum(bool(_CONTROL_BYTES.search(value)) for value in first) > len(first):
                raise column.refusal("holds binary data, not text")
            seen_text = len(first) > 0
        if not strings.data.isascii():
            traits, _ = strings.traits
            invalid += int(np.count_nonzero(traits == kernels.INVALID))
        yield strings
    if invalid:
        warn(
            f"{column.name!r} has {counted(invalid, 'value')} with bytes that are not UTF-8. "
            "Words were cut at those bytes. Convert the text to UTF-8 to keep them whole."
        )
