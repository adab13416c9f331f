"""What `vocabulary` returns."""

from __future__ import annotations

import html
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any

from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.util.printing import counted
from tfx_inspect.vocab import storage, tf_datasets
from tfx_inspect.vocab.tokenizing import (
    FIRST_ID,
    PADDING_ID,
    UNKNOWN,
    UNKNOWN_ID,
    Tokenizer,
    check_tokenizer,
    tokens_of,
)

_SHOWN_TOKENS = 20


class Vocabulary:
    """Tokens and their ids. Make one with `tfx_inspect.vocabulary` or `Vocabulary.load`.

    Id 0 is padding, id 1 is any unknown token, and `tokens[i]` has id `i + 2`. `len(vocab)` is
    the number of ids, which is an Embedding layer's `input_dim`.

    Attributes:
        tokens: A list, commonest first. Ties are in order of code point.
        counts: A dict from each token to its count, in the same order.
        lowercase: Whether text is put in lower case first.
        splits: The splits that were counted. It is empty for a DataFrame or a tf.data.Dataset.
    """

    def __init__(
        self,
        counts: Mapping[str, int],
        lowercase: bool = True,
        tokenizer: Tokenizer | None = None,
        splits: Iterable[str] = (),
    ) -> None:
        self.tokens, self.counts = list(counts), dict(counts)
        self.lowercase, self.splits = lowercase, tuple(splits)
        self._tokenizer = tokenizer
        self._ids = {token: number for number, token in enumerate(counts, FIRST_ID)}

    def encode(self, text: str | bytes) -> list[int]:
        """The id of each token of one text."""
        text = text.numpy() if hasattr(text, "numpy") else text
        if not isinstance(text, (str, bytes)):
            raise InspectError(f"encode takes one string, not {text!r:.60}.")
        tokens = tokens_of(text, self.lowercase, self._tokenizer)
        return [self._ids.get(token, UNKNOWN_ID) for token in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """The tokens of one text's ids. Padding is dropped, and id 1 becomes "[UNK]"."""
        try:
            numbers = list(map(operator.index, ids.numpy() if hasattr(ids, "numpy") else ids))
        except TypeError:
            raise InspectError(f"decode takes one row of whole numbers, not {ids!r:.60}.") from None
        for number in numbers:
            if not 0 <= number < len(self):
                raise InspectError(f"There is no id {number}: they go from 0 to {len(self) - 1}.")
        return [
            UNKNOWN if number == UNKNOWN_ID else self.tokens[number - FIRST_ID]
            for number in numbers
            if number != PADDING_ID
        ]

    def apply(self, dataset: Any, feature: str) -> Any:
        """A `tf.data.Dataset` with this column as int64 ids, and all else as it was.

        The column gains an axis of tokens. A batch is padded with 0 to its longest text.
        """
        if not tf_datasets.is_dataset(dataset):
            raise InspectError(
                f"apply takes a tf.data.Dataset, not a {type(dataset).__name__} of "
                f"{type(dataset).__module__.partition('.')[0]}. Use load(...).to_tf_dataset() for "
                "records, or frame[column].map(vocab.encode) for a DataFrame."
            )
        from tfx_inspect.vocab import graph

        tf_datasets.checked_text_columns(dataset, feature)
        if self._tokenizer is _not_given:
            _not_given("")  # Now, and not once the dataset is read.
        if self._tokenizer is None:
            encoder = graph.graph_encoder(self.tokens, self.lowercase)
        else:
            encoder = graph.python_encoder(self.encode)
        return tf_datasets.with_column(dataset, feature, encoder)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one token a line to `path`, and the counts and settings to `path`.info.json."""
        custom = self._tokenizer is not None
        storage.write(storage.Saved(self.lowercase, custom, self.splits, self.counts), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], tokenizer: Tokenizer | None = None) -> Vocabulary:
        """Opens a saved vocabulary. A tokenizer of your own is not saved, so pass it again."""
        check_tokenizer(tokenizer)
        saved = storage.read(path)
        if tokenizer is None and saved.custom_tokenizer:
            tokenizer = _not_given
        return cls(saved.counts, saved.lowercase, tokenizer, saved.splits)

    def __len__(self) -> int:
        return FIRST_ID + len(self.tokens)

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __repr__(self) -> str:
        origin = f" from {quoted_list(self.splits)}" if self.splits else ""
        size = counted(len(self.tokens), "token")
        return f"<Vocabulary of {size}{origin}: {quoted_list(self.tokens)}>"

    def _repr_html_(self) -> str:
        import pandas as pd

        table = pd.DataFrame({"token": self.tokens, "count": self.counts.values()})
        table.index = pd.RangeIndex(FIRST_ID, len(self), name="id")
        origin = f" from {quoted_list(self.splits)}" if self.splits else ""
        title = (
            f"{counted(len(self.tokens), 'token')}{origin}. Id 0 is padding, and id 1 is unknown."
        )
        rows = table.to_html(
            max_rows=_SHOWN_TOKENS, border=0, classes="tex2jax_ignore mathjax_ignore"
        )
        return f"<p>{html.escape(title)}</p>{rows}"


def _not_given(text: str) -> list[str]:
    raise InspectError(
        "This vocabulary was made with a tokenizer of your own, which is not saved. Pass the same "
        "one: Vocabulary.load(path, tokenizer=...)."
    )
