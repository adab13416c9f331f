"""The entry point `show`."""

from __future__ import annotations

from typing import Any

from tfx_inspect.dataset.dataset import Dataset
from tfx_inspect.dataset.loading import load
from tfx_inspect.engine.verification import Verification
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import read_stored, stored_report_path
from tfx_inspect.util.progress import in_notebook


def show(source: Any) -> None:
    """Displays a report, or the first records of anything that `load` takes, with no scan.

    Outside a notebook it prints text.
    """
    if not isinstance(source, (Dataset, Report, Verification)):
        path = stored_report_path(source)
        source = Report(read_stored(path)) if path else load(source)
    if not in_notebook():
        print(repr(source))
        return
    from IPython.display import display

    display(source)
