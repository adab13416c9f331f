"""The CSV options of a call, from its arguments and its config file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfx_inspect.csv_input.options import CsvOptions, CsvReading
from tfx_inspect.options.declarations import CSV_OPTIONS


def csv_reading(given: Mapping[str, Any], config: Mapping[str, Any] | None = None) -> CsvReading:
    """How to read CSV files. An argument that is not None replaces the config file's value."""
    config = config or {}
    explicit = {name: given[name] for name in CSV_OPTIONS if given.get(name) is not None}
    stored = {name: config[name] for name in CSV_OPTIONS if name in config}
    # A line of a file belongs to no one feature, so redacting any leaves out all content.
    redact = given.get("redact") or (given.get("redact") is not False and config.get("redact"))
    return CsvReading(CsvOptions(**stored | explicit), tuple(explicit), bool(redact))
