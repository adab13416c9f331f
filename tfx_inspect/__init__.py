"""Look inside TFX Examples artifacts and TFRecord files."""

import importlib
import importlib.util
import sys
from typing import TYPE_CHECKING, Any

from tfx_inspect import _tfx_watch
from tfx_inspect._version import __version__ as __version__

if TYPE_CHECKING:
    from tfx_inspect.api.display import show as show
    from tfx_inspect.api.history import history as history
    from tfx_inspect.api.inspection import inspect as inspect
    from tfx_inspect.api.tracing import trace as trace
    from tfx_inspect.checks.own import check as check
    from tfx_inspect.cleaning.clean import clean as clean
    from tfx_inspect.cleaning.result import Cleaning as Cleaning
    from tfx_inspect.component.artifact import InspectionReport as InspectionReport
    from tfx_inspect.component.artifact import RejectedExamples as RejectedExamples
    from tfx_inspect.component.cleaner import ExampleCleaner as ExampleCleaner
    from tfx_inspect.component.csv_gen import csv_example_gen as csv_example_gen
    from tfx_inspect.component.inspector import ExampleInspector as ExampleInspector
    from tfx_inspect.dataset.dataset import Dataset as Dataset
    from tfx_inspect.dataset.loading import load as load
    from tfx_inspect.dataset.loading import verify as verify
    from tfx_inspect.dataset.record import Record as Record
    from tfx_inspect.errors import InspectError as InspectError
    from tfx_inspect.errors import InspectWarning as InspectWarning
    from tfx_inspect.exploring.explorer import Explorer as Explorer
    from tfx_inspect.exploring.explorer import explore as explore
    from tfx_inspect.passes.verification import Verification as Verification
    from tfx_inspect.records.address import Address as Address
    from tfx_inspect.records.faults import DamagedDataError as DamagedDataError
    from tfx_inspect.records.faults import Fault as Fault
    from tfx_inspect.report.report import Report as Report
    from tfx_inspect.results.finding import Finding as Finding
    from tfx_inspect.spans.history import History as History
    from tfx_inspect.vocab.counting import vocabulary as vocabulary
    from tfx_inspect.vocab.vocabulary import Vocabulary as Vocabulary

# Names load on first use: the command starts at once, and Beam workers never import TFX.
_HOMES = {
    "Address": "records.address",
    "Cleaning": "cleaning.result",
    "DamagedDataError": "records.faults",
    "Dataset": "dataset.dataset",
    "ExampleCleaner": "component.cleaner",
    "ExampleInspector": "component.inspector",
    "Explorer": "exploring.explorer",
    "Fault": "records.faults",
    "Finding": "results.finding",
    "History": "spans.history",
    "InspectError": "errors",
    "InspectWarning": "errors",
    "InspectionReport": "component.artifact",
    "Record": "dataset.record",
    "RejectedExamples": "component.artifact",
    "Report": "report.report",
    "Verification": "passes.verification",
    "Vocabulary": "vocab.vocabulary",
    "check": "checks.own",
    "clean": "cleaning.clean",
    "csv_example_gen": "component.csv_gen",
    "explore": "exploring.explorer",
    "history": "api.history",
    "inspect": "api.inspection",
    "load": "dataset.loading",
    "show": "api.display",
    "trace": "api.tracing",
    "verify": "dataset.loading",
    "vocabulary": "vocab.counting",
}
_NEED_TFX = ("ExampleCleaner", "ExampleInspector", "InspectionReport", "RejectedExamples")


def _has_tfx() -> bool:
    if "tfx" in sys.modules:
        return sys.modules["tfx"] is not None
    try:
        return importlib.util.find_spec("tfx") is not None
    except ImportError:
        return False


def __getattr__(name: str) -> Any:
    if name == "__all__":
        # Without TFX, `import *` and `help` still work for all the other names.
        return [name for name in _HOMES if name not in _NEED_TFX or _has_tfx()]
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    except ModuleNotFoundError as error:
        if name not in _NEED_TFX:
            raise
        from tfx_inspect.errors import INSTALL_TFX

        same = (
            "clean(path, output) does the same"
            if name in ("ExampleCleaner", "RejectedExamples")
            else "inspect(path) gives the same report"
        )
        raise ModuleNotFoundError(
            f"{name} needs TFX ({error}); tfx_inspect.{same} without it. {INSTALL_TFX}",
            name=error.name,
        ) from error


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__all__", *(key for key in globals() if key[:2] == "__")]


_tfx_watch.register_views_with_tfx(_has_tfx())
