"""The errors and the warning that the package raises, and helpers for their messages."""

from __future__ import annotations

import difflib
import os
import sys
import sysconfig
import traceback
import warnings
from collections.abc import Iterable
from types import FrameType

_PACKAGE = os.path.dirname(__file__) + os.sep
_RED, _PLAIN = "\x1b[31m", "\x1b[0m"


class InspectError(ValueError):
    """A request that cannot be met. The message names the cause and the fix."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows: the user's own lines and the message. `%debug` has the rest."""
        frames = traceback.extract_tb(self.__traceback__)
        lines = [f"----> {f.lineno} {f.line}" for f in frames if f.line and _is_users(f.filename)]
        return [*lines, f"{_RED}{type(self).__name__}{_PLAIN}: {self}"]


class UnknownNameError(InspectError, KeyError):
    """A split or feature that the data does not have."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote the whole message.


class StorageError(InspectError):
    """A file could not be looked up, read or written. It says nothing about the data."""


class InspectWarning(UserWarning):
    """Something was skipped, changed or slowed down, and the work went on."""


# The package is not published, so a command with its name could install a stranger's.
INSTALL_TFX = 'In a clone of tfx-inspect, run: pip install ".[tfx]"'


def warn(message: str) -> None:
    """An InspectWarning that points at the user's line, however deep the call that met it."""
    files = []
    frame: FrameType | None = sys._getframe()
    while frame:
        files.append(frame.f_code.co_filename)
        frame = frame.f_back
    outside = [level for level, file in enumerate(files, 1) if not file.startswith(_PACKAGE)]
    users = [level for level in outside if _is_users(files[level - 1])]
    warnings.warn(message, InspectWarning, stacklevel=(users or outside or [1])[0])


def _is_users(file: str) -> bool:
    libraries = map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
    return not file.startswith((_PACKAGE, "<frozen ", *libraries))


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The known name that `name` was most likely meant to be."""
    by_folded = {known.casefold(): known for known in names}
    matches = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.6)
    return by_folded[matches[0]] if matches else None


def suggestion(name: str, names: Iterable[str]) -> str:
    """A sentence to add to a message, with a space before it, or else nothing."""
    match = nearest(name, names)
    return "" if match is None or match == name else f" Did you mean {match!r}?"


def quoted_list(names: Iterable[str], limit: int = 8) -> str:
    """Names as `'a', 'b' and 3 more`, with control characters escaped."""
    shown = [repr(name if len(name) <= 80 else name[:77] + "...") for name in names]
    if len(shown) > limit:
        return f"{', '.join(shown[:limit])} and {len(shown) - limit:,} more"
    return ", ".join(shown)


def unknown_name(what: str, name: str, names: Iterable[str]) -> UnknownNameError:
    """An error for a wrong split or feature name, which suggests the nearest."""
    known = list(names)
    hint = suggestion(name, known)
    listing = f" The {what}s are {quoted_list(known, 20)}." if known else ""
    return UnknownNameError(f"There is no {what} {name!r}.{hint}{listing}")
