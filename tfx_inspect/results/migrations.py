"""Brings the JSON of a stored report up to the current format version."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _without_false_offsets(stored: Json) -> Json:
    """Version 1 gave the index as the offset where a format has none. No TFRecord is so short."""
    tables = {split["name"] for split in stored["splits"] if split["payload"] in ("CSV", "Parquet")}
    addresses = [row["address"] for row in stored["rows"]]
    places = [*addresses, *stored["faults"]]
    for finding in stored["findings"]:
        places += [*finding["records"], *(at for pair in finding.get("pairs", ()) for at in pair)]
    files = {address["file"] for address in addresses if address["split"] in tables}
    files |= {at["file"] for at in places if at["index"] and at["offset"] == at["index"]}
    for place in places:
        place["offset"] = None if place["file"] in files else place["offset"]
    return stored


# Item `n` turns version `n + 1` into the next. Adding one is what raises the version, so no stored
# report is ever left behind. Keep a fixture of each version in tests/fixtures.
MIGRATIONS: list[Callable[[Json], Json]] = [_without_false_offsets]


def format_version() -> int:
    """The version that this release writes."""
    return len(MIGRATIONS) + 1


def migrated(stored: Json) -> Json:
    """A report of this or an earlier version, as this one."""
    for migration in MIGRATIONS[stored["format_version"] - 1 :]:
        stored = migration(stored)
    return {**stored, "format_version": format_version()}
