"""The option `checks`: the user's own checks, as functions or as files that hold them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import decode_source
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.options.rules import SEVERITIES, Severity
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file
from tfx_inspect.util.arguments import names_in, one_of

_CODE = re.compile(r"\w[\w-]*")


@dataclass(frozen=True, eq=False)
class OwnCheck:
    """A function with `@tfx_inspect.check`. It can still be called, as a test of it would."""

    function: Callable[[Any], Any]
    code: str
    severity: Severity
    features: tuple[str, ...] | None

    @classmethod
    def of(cls, function: Any, severity: Any, features: Any) -> OwnCheck:
        code = getattr(function, "__name__", "").strip("_").replace("_", "-")
        if not callable(function) or not _CODE.fullmatch(code):
            raise InspectError(
                "@tfx_inspect.check goes above a def, whose name is the finding's code. It "
                'takes no lambda, and only keywords, as in @tfx_inspect.check(severity="error").'
            )
        names = None if features is None else names_in("features", features)
        return cls(function, code, one_of("severity", severity, SEVERITIES), names)

    def __call__(self, frame: Any) -> Any:
        return self.function(frame)


@dataclass(frozen=True)
class CheckSource:
    """A file of checks with its text, so that an edit is a change of the options. Or one check."""

    path: str = ""
    text: str = ""
    function: Any = None  # An OwnCheck.


def checked_sources(argument: str, given: Any) -> tuple[CheckSource, ...]:
    """Takes checks and paths of Python files: one, or a list of them."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    items = () if given is None else [given] if is_one else given
    sources = (_source(argument, item) for item in items)
    return tuple({each.function or each.text: each for each in sources}.values())


def _source(argument: str, given: Any) -> CheckSource:
    if isinstance(given, CheckSource | OwnCheck):
        return given if isinstance(given, CheckSource) else CheckSource(function=given)
    if not isinstance(given, str | os.PathLike):
        raise InspectError(
            f"{argument} takes functions with @tfx_inspect.check, or the path of a Python file "
            f"that has some, and not {given!r:.60}."
        )
    if not files.file_at(path := files.plain_path(given)):
        raise InspectError(f"There is no file of checks at {path}.")
    try:
        return CheckSource(path, decode_source(read_file(path)))
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InspectError(f"{path} is no Python file: {error}.") from None
