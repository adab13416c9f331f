"""Plain lines for stdout and stderr, with no drawing library to wait for."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import Any, Literal

FINE, FAULTS_FOUND, COULD_NOT_RUN = 0, 1, 2

_COLOURS = {"error": "1;31", "warning": "1;33", "note": "1;36"}


def print_result(text: str) -> None:
    """A result, on stdout."""
    print(_safe(text))


def print_notice(text: str, level: Literal["error", "warning", "note"] | None = None) -> None:
    """A remark about the work, on stderr."""
    with contextlib.suppress(OSError):  # Keeps the order where both go to one file.
        sys.stdout.flush()
    label = f"{level}: " if level else ""
    if level and sys.stderr.isatty() and wants_colour():
        label = f"\x1b[{_COLOURS[level]}m{level}:\x1b[0m "
    print(label + _safe(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """One line of strict JSON. It is ASCII, so that no control character reaches a terminal."""
    print(json.dumps(value, allow_nan=False))


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _safe(text: str) -> str:
    from tfx_inspect.util.printing import visible_lines

    return visible_lines(text)
