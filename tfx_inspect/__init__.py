"""Look inside TFX Examples artifacts and TFRecord files."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Names load on first use: the command starts at once, and Beam workers never import TFX.
_HOMES = {
    "Address": "records.address",
    "DamagedDataError": "errors",
    "Dataset": "dataset.dataset",
    "ExampleInspector": "component.inspector",
    "Fault": "records.faults",
    "Finding": "checks.finding",
    "InspectError": "errors",
    "InspectWarning": "errors",
    "Record": "dataset.record",
    "Report": "report.report",
    "Verification": "records.integrity",
    "Vocabulary": "vocab.vocabulary",
    "csv_example_gen": "component.csv_gen",
    "inspect": "inspection",
    "load": "dataset.loading",
    "show": "display",
    "verify": "dataset.loading",
    "vocabulary": "vocab.counting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
