"""How stored values read as text."""

import math
import re

import numpy as np

from tfx_inspect.errors import quoted_list

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_BINARY = re.compile(rb"[\x00-\x08]")


def float_text(value: float) -> str:
    """The shortest decimal that gives the same float32, such as `-122.05`, or the same `Double`."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else float.__repr__(float(value))
    if (
        isinstance(value, Double)
        or abs(value) > _FLOAT32_MAX
        or float(narrow := np.float32(value)) != value
    ):
        return float.__repr__(float(value))  # A double, which some formats hold.
    return repr(float(np.format_float_scientific(narrow, unique=True)))


class Double(float):
    """A value of a column of doubles. It prints whole, even where it fits float32: 1234567.25."""

    __slots__ = ()


class Float32(float):
    """The stored value exactly, which prints in its shortest form: -122.05."""

    __slots__ = ()

    def __repr__(self) -> str:
        return float_text(self)

    __str__ = __repr__


def as_text(value: bytes) -> str | None:
    """The value as text, or None if it is not UTF-8 or holds bytes that text never has."""
    if _BINARY.search(value):
        return None
    try:
        return value.decode()
    except UnicodeDecodeError:
        return None


def text_if_valid(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value


def visible(text: str) -> str:
    """Text with control and direction-changing characters written as escapes."""
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def size_text(size: float) -> str:
    """A byte count such as `1.7 MB`."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if size < 999.5 or unit == "TB":
            break
        size /= 1000
    return f"{size:.0f} {unit}" if unit == "B" or size >= 99.95 else f"{size:.1f} {unit}"


def share_text(part: float, whole: float) -> str:
    """A percentage that reads as 0% or 100% only when it is."""
    share = 100 * part / whole if whole else 0.0
    if 0 < share < 0.1:
        return "<0.1%"
    if 99.9 < share < 100:
        return ">99.9%"
    return f"{share:.1f}".removesuffix(".0") + "%"


def number_text(number: float) -> str:
    """A computed figure, such as a mean, to about four digits."""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 record` or `1,200 records`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted_value(value: bytes) -> str:
    """A value as it reads inside a message."""
    return quoted_list([value.decode(errors="replace")])


def clipped(text: str, limit: int = 200) -> str:
    """At most `limit` characters, none of them invisible."""
    text = visible(text[: limit + 1])
    return text if len(text) <= limit else text[: limit - 1] + "…"


def between_items(short: str) -> str:
    """A list that was cut, without its last item: half a number would read as another number."""
    for mark, ending in ((", ", ", …"), (" (", " …")):
        if mark in short:
            return short.rpartition(mark)[0] + ending
    return short


def visible_lines(text: str) -> str:
    """As `visible`, but line breaks stay."""
    return "\n".join(map(visible, text.split("\n")))


def between_text(low: str, high: str) -> str:
    """Such as `3 to 12`, or `3` if both ends read the same."""
    return low if low == high else f"{low} to {high}"
