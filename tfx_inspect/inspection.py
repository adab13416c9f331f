"""The entry point `inspect`."""

from __future__ import annotations

from typing import Any

from tfx_inspect.dataset.dataset import Dataset, view_of
from tfx_inspect.dataset.loading import source_of
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.keywords import check_keywords, takes_options
from tfx_inspect.report.build import build_contents
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import read_stored, stored_report_path
from tfx_inspect.scanning import scan_source
from tfx_inspect.sources.artifacts import EXAMPLES
from tfx_inspect.sources.metadata import REPORT_TYPE, latest_artifacts


@takes_options
def inspect(source: Any, *, component: str | None = None, **options: Any) -> Report:
    """Scans every record once, and returns the report that ExampleInspector would write.

    Args:
        source: Anything that `load` takes or returns. A stored report, or an ExampleInspector
            that has run, is opened as it is.
        component: As for `load`. For an ExampleInspector, its latest stored report is opened.
    """
    check_keywords("inspect", options)
    if isinstance(source, Report):
        return source
    if component is not None and not isinstance(source, (list, tuple)):
        found = latest_artifacts(source, component, (REPORT_TYPE, EXAMPLES))
        source, component = found if len(found) > 1 else found[0], None
    if path := stored_report_path(source):
        return Report(read_stored(path))
    base = view_of(source).options if isinstance(source, Dataset) else Options()
    if not options.get("images"):  # Those that the dataset was loaded with then stay.
        options.pop("images", None)
    checked = base.updated(**options)
    return Report(build_contents(scan_source(source_of(source, component), checked)))
