"""The entry point `show`."""

from __future__ import annotations

from typing import Any

from tfx_inspect.dataset.loading import load
from tfx_inspect.dataset.previewing import record_preview
from tfx_inspect.dataset.record import Record
from tfx_inspect.report.from_statistics import statistics_contents
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import read_stored, stored_report_path
from tfx_inspect.sources.artifacts import (
    CLEANING,
    REJECTED,
    artifacts_of,
    is_tfx_object,
    type_names_of,
)
from tfx_inspect.sources.metadata import REPORT_OR_RECORDS, latest_artifacts
from tfx_inspect.sources.statistics import STATISTICS_TYPE
from tfx_inspect.util.progress import in_notebook


def show(source: Any, *, component: str | None = None) -> None:
    """Displays something with no scan. Outside a notebook it prints text.

    Args:
        source: Anything that `load` takes, whose first records are shown; a report; the statistics
            of an ExampleInspector or a StatisticsGen; what `context.run` returned; or any result
            of this package, such as a Dataset, a Record or a Vocabulary.
        component: As for `load`. "ExampleInspector.statistics" picks one output.
    """
    if component is not None:
        found = latest_artifacts(source, component, (*REPORT_OR_RECORDS, STATISTICS_TYPE))
        source = found if len(found) > 1 else found[0]
    shown = _displayable(source)
    if not in_notebook():
        print(repr(shown))
        return
    from IPython.display import display

    display(shown)


def _displayable(source: Any) -> Any:
    if isinstance(source, Record):
        return record_preview(source)
    if is_tfx_object(source):
        types = type_names_of(source)
        if STATISTICS_TYPE in types and types.isdisjoint(REPORT_OR_RECORDS):
            return Report(statistics_contents(artifacts_of(source, STATISTICS_TYPE)[-1].uri))
        if types == {REJECTED} and CLEANING in (last := artifacts_of(source)[-1]).properties:
            from tfx_inspect.cleaning.previewing import cleaning_preview

            return cleaning_preview(last)
    elif type(source).__module__.startswith("tfx_inspect."):
        return source
    path = stored_report_path(source)
    return Report(read_stored(path)) if path else load(source)
