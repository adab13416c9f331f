"""The entry point `history`."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from tfx_inspect.checks.registry import validate_codes
from tfx_inspect.csv_input.options import CsvReading
from tfx_inspect.dataset.loading import source_of
from tfx_inspect.errors import InspectError
from tfx_inspect.options.declarations import FOR_CSV, FOR_INSPECTING, Options
from tfx_inspect.options.keywords import csv_keywords, keyword_values, takes_options
from tfx_inspect.report.storage import stored_report_path
from tfx_inspect.spans.history import History, timeline_of
from tfx_inspect.spans.reading import SpanReader, all_spans
from tfx_inspect.util.collector import no_full_collections


@takes_options(FOR_INSPECTING + FOR_CSV)
def history(source: Any, *, component: str | None = None, **options: Any) -> History:
    """Judges each of a series of spans by those before it.

    Args:
        source: A pipeline root or ML Metadata, a folder or glob of spans or of stored reports, or a
            list of reports, statistics and data. The options apply to what has to be scanned.
        component: Whose outputs to follow. By default it is the first ExampleInspector.
    """
    values = keyword_values("history", options, FOR_INSPECTING + FOR_CSV)
    return history_of(source, component, Options().updated(**values), csv_keywords(options))


@no_full_collections()
def history_of(source: Any, component: str | None, options: Options, csv: CsvReading) -> History:
    validate_codes(options)
    reader = SpanReader(options, partial(source_of, csv=csv), checked=True)
    found = all_spans(source, component)
    path = os.fspath(source) if isinstance(source, (str, os.PathLike)) else None
    if len(found) < 2:
        if path and found and not stored_report_path(found[0].place):
            reader.resolve(found[0].place)  # It says so if there is nothing at all.
        raise InspectError(
            f"A history takes two spans or more, and {path or 'that'} has {len(found)}. Give a "
            "pipeline root, several paths, or a folder of stored reports or of spans with names "
            "such as span-1 or 2024-01-31."
        )
    title = path or f"{found[0].name} to {found[-1].name}"
    spans = [reader.read(each) for each in found]
    if all(span.number is not None for span in spans):  # A stored report knows its own.
        spans.sort(key=lambda span: span.number or 0)
    return History(timeline_of(title, spans, options))
