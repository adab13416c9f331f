"""The errors and the warning that the package raises, and helpers for their messages."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfx_inspect.records.faults import Fault

_READ_PAST = (
    "To read past it, use load(..., on_error='skip'); "
    "`tfx-inspect repair` saves the intact records."
)


class InspectError(ValueError):
    """A request that cannot be met. The message names the cause and the fix."""


class UnknownNameError(InspectError, KeyError):
    """A split or feature that the data does not have."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote the whole message.


class StorageError(InspectError):
    """A file could not be looked up, read or written. It says nothing about the data."""


class DamagedDataError(InspectError):
    """Reading met damaged data. `fault` says what is wrong, and where."""

    def __init__(self, fault: Fault, advice: str = _READ_PAST) -> None:
        super().__init__(f"{fault} {advice}")
        self.fault, self._advice = fault, advice
        self.file, self.index, self.offset = fault.file, fault.index, fault.offset

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.fault, self._advice)


class InspectWarning(UserWarning):
    """Something was skipped, changed or slowed down, and the work went on."""


# The package is not published, so a command with its name could install a stranger's.
INSTALL_TFX = 'In a clone of tfx-inspect, run: pip install ".[tfx]"'


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The known name that `name` was most likely meant to be."""
    by_folded = {known.casefold(): known for known in names}
    matches = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.6)
    return by_folded[matches[0]] if matches else None


def quoted_list(names: Iterable[str], limit: int = 8) -> str:
    """Names as `'a', 'b' and 3 more`, with control characters escaped."""
    shown = [repr(name if len(name) <= 80 else name[:77] + "...") for name in names]
    if len(shown) > limit:
        return f"{', '.join(shown[:limit])} and {len(shown) - limit:,} more"
    return ", ".join(shown)


def unknown_name(what: str, name: str, names: Iterable[str]) -> UnknownNameError:
    """An error for a wrong split or feature name, which suggests the nearest."""
    known = list(names)
    match = nearest(name, known)
    hint = f" Did you mean {match!r}?" if match is not None else ""
    listing = f" The {what}s are {quoted_list(known, 20)}." if known else ""
    return UnknownNameError(f"There is no {what} {name!r}.{hint}{listing}")
