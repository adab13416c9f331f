"""Brings the JSON of a stored report up to the current format version."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

# Item `n` turns version `n + 1` into the next. Adding one is what raises the version, so no stored
# report is ever left behind. Keep a fixture of each version in tests/fixtures.
MIGRATIONS: list[Callable[[Json], Json]] = []


def format_version() -> int:
    """The version that this release writes."""
    return len(MIGRATIONS) + 1


def migrated(stored: Json) -> Json:
    """A report of this or an earlier version, as this one."""
    for migration in MIGRATIONS[stored["format_version"] - 1 :]:
        stored = migration(stored)
    return {**stored, "format_version": format_version()}
