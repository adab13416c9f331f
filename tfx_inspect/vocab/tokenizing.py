"""The tokens of one text, by the default rule or a user's function."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.roles.text.tokens import tokenize

Tokenizer = Callable[[str], Iterable[str]]

# These are the ids and the name that Keras's TextVectorization uses.
PADDING_ID, UNKNOWN_ID, FIRST_ID = 0, 1, 2
UNKNOWN = "[UNK]"


def check_tokenizer(tokenizer: object) -> None:
    if tokenizer is not None and not callable(tokenizer):
        raise InspectError(
            f"tokenizer must be a function from a string to its tokens, not {tokenizer!r:.60}."
        )


def tokens_of(text: str | bytes, lowercase: bool, tokenizer: Tokenizer | None) -> list[str]:
    text = _decoded(text)
    if tokenizer is None:
        return tokenize(text, lowercase)
    given: Any = tokenizer(text.lower() if lowercase else text)
    given = given.numpy() if hasattr(given, "numpy") else given
    if isinstance(given, Iterable) and not isinstance(given, (str, bytes)):
        given = list(given)
        if all(isinstance(token, (str, bytes)) for token in given):
            return [_decoded(token) for token in given if token]
    raise InspectError(f"The tokenizer must return a list of strings, but gave {given!r:.60}.")


def _decoded(text: str | bytes) -> str:
    return text.decode(errors="replace") if isinstance(text, bytes) else str(text)
