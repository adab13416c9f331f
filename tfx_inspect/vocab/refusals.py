"""Errors for a wrong column. Each lists the columns that would do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfx_inspect.errors import InspectError, UnknownNameError, nearest, quoted_list


def no_such_column(name: str, names: Iterable[str], texts: Sequence[str]) -> UnknownNameError:
    match = nearest(name, texts) or nearest(name, names)
    hint = f" Did you mean {match!r}?" if match is not None else ""
    return UnknownNameError(f"There is no column {name!r}.{hint} {_listing(texts)}")


def not_text(name: str, reason: str, texts: Sequence[str]) -> InspectError:
    others = [text for text in texts if text != name]
    return InspectError(f"The column {name!r} {reason}. {_listing(others)}")


def _listing(texts: Sequence[str]) -> str:
    return f"The text columns are {quoted_list(texts, 20)}." if texts else "No column holds text."
