"""How a stored value reads as text, in the terminal, in plain text and on the page."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfx_inspect.util.printing import as_text, float_text, size_text, visible

ABSENT, NO_KIND = "absent", "no kind"

_HEX_BYTES = 8
_ESCAPE = re.compile(rb"\\(?:[tnr]|x[0-9a-f]{2}|u[0-9a-f]{4})")


class ValueText(NamedTuple):
    """One value, printable. It is not `whole` if it was cut, or if it is `binary`."""

    text: str
    whole: bool = True
    binary: bool = False


def value_text(value: Any, characters: int, brief: bool = False) -> ValueText:
    """A number in full, a string cut to `characters`, or the size and start of other bytes.

    `brief` is for narrow columns, which have no room for the start.
    """
    if not isinstance(value, bytes):
        return ValueText(stored_text(value))
    text = _leading_text(value, characters + 1)
    if text is not None:
        text = visible(text)
        whole = len(text) <= characters
        return ValueText(text if whole else text[:characters] + "…", whole)
    size, is_long = size_text(len(value)), len(value) > _HEX_BYTES
    if brief:
        text = f"<{size} binary>" if is_long else f"0x{value.hex()}"
    else:
        text = f"<{size}: {value[:_HEX_BYTES].hex(' ')}{' …' if is_long else ''}>"
    return ValueText(text, whole=False, binary=True)


def stored_text(value: Any) -> str:
    """A whole value. Bytes that are not UTF-8 become escapes, so distinct values stay distinct."""
    if isinstance(value, bytes):
        return visible(value.decode(errors="backslashreplace"))
    return float_text(value) if isinstance(value, float) else str(value)


def values_printed_as(text: str) -> set[bytes]:
    """What `stored_text` may have been given, since a backslash prints as itself."""

    def restored(match: re.Match[bytes]) -> bytes:
        return match[0].decode("unicode_escape").encode(errors="surrogatepass")

    return {text.encode(), _ESCAPE.sub(restored, text.encode())}


def list_parts(texts: Sequence[str], count: int) -> tuple[str, str]:
    """A list of `count` values, from the first few: a start that may be cut, and its end."""
    start = "[" + ", ".join([*texts, "…"] if count > len(texts) else texts)
    return start, f"] ({count:,})" if count > 3 else "]"


def _leading_text(value: bytes, characters: int) -> str | None:
    """The first characters of a value, or None if its start is not text."""
    end = 4 * characters + 4
    if len(value) > end:
        for _ in range(3):  # Step back to the start of a character.
            end -= value[end] & 0xC0 == 0x80
    text = as_text(value[:end])
    return None if text is None else text[:characters]
