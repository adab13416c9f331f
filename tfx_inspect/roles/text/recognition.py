"""Tells free text from other strings."""

from __future__ import annotations

from collections.abc import Sequence

from tfx_inspect.util.printing import as_text

_LOOKED_AT = 200


def is_free_text(values: Sequence[bytes]) -> bool:
    """Whether these read as sentences, and not as categories, identifiers or dates."""
    filled = [value for value in values if value][:_LOOKED_AT]
    texts = [text[:400] for value in filled if len(value) < 1 << 20 and (text := as_text(value))]
    if not texts or len(texts) < 0.9 * sum(len(value) < 1 << 20 for value in filled):
        return False
    words = sum(map(_word_count, texts)) / len(texts)
    distinct = len(set(texts))
    return (words >= 3 and distinct > len(texts) / 2) or (words >= 8 and distinct > 20)


def _word_count(text: str) -> float:
    spaced = sum(any(map(str.isalpha, word)) for word in text.split())
    # Chinese, Japanese and Thai put no spaces between words.
    unspaced = (
        0 if text.isascii() else sum("\u2e80" <= c <= "\u9fff" or "ก" <= c <= "๛" for c in text)
    )
    return spaced + unspaced / 3
