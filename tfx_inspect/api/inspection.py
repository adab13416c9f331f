"""The entry point `inspect`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from tfx_inspect.dataset.dataset import Dataset, view_of
from tfx_inspect.dataset.held import selection_of
from tfx_inspect.dataset.loading import source_of
from tfx_inspect.errors import InspectError
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.options.declarations import FOR_CSV, FOR_INSPECTING, OPTIONS, OVERRIDES, Options
from tfx_inspect.options.keywords import csv_keywords, keyword_values, takes_options
from tfx_inspect.passes.selection import Filter
from tfx_inspect.report.build import build_contents
from tfx_inspect.report.narrowing import narrowed, options_needing_a_scan
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import read_stored, stored_report_path
from tfx_inspect.sources.artifacts import component_of
from tfx_inspect.sources.metadata import REPORT_OR_RECORDS, latest_artifacts
from tfx_inspect.sources.resolve import transformed_by
from tfx_inspect.spans.check import compared_contents
from tfx_inspect.spans.reading import SpanReader, baseline_spans


@takes_options(FOR_INSPECTING + FOR_CSV)
def inspect(
    source: Any,
    *,
    component: str | None = None,
    baseline: Any = None,
    raw_examples: Any = None,
    transform_graph: Any = None,
    **options: Any,
) -> Report:
    """Scans every record once, and returns the report that ExampleInspector would write.

    Args:
        source: Anything that `load` takes or returns, filtered or sampled too. A stored report, or
            an ExampleInspector that has run, is opened with no scan, unless an option needs one.
        component: As for `load`. For an ExampleInspector, its latest stored report is opened.
        baseline: Earlier spans to compare with, as `history` takes them, or a single one.
        raw_examples: What Transform made the source from. For a Transform component, it is known.
        transform_graph: That Transform's graph, as a channel or a folder. It is code, and is run.
    """
    keywords, source = options, component_of(source)
    options = keyword_values("inspect", keywords, FOR_INSPECTING + FOR_CSV)
    csv = csv_keywords(keywords)
    if component is not None and not isinstance(source, (list, tuple, Mapping)):
        found = latest_artifacts(source, component, REPORT_OR_RECORDS)
        source, component = found if len(found) > 1 else found[0], None
    has_lineage = raw_examples is not None or transform_graph is not None
    if isinstance(source, Report) or stored_report_path(source):
        if has_lineage:
            raise InspectError(
                "raw_examples and transform_graph go with records, not with a report."
            )
        if baseline is not None:
            raise InspectError("baseline goes with records. `history` compares stored reports.")
    if isinstance(source, Report):
        return _reopened(source, source, options) if options else source
    if path := stored_report_path(source):
        return _reopened(source, Report(read_stored(path)), options)
    base = view_of(source).options if isinstance(source, Dataset) else Options()
    # Those that the dataset was loaded with stay, unless others are given.
    options = {k: v for k, v in options.items() if k not in OVERRIDES or OPTIONS[k].check(k, v)}
    checked = base.updated(**options)
    filters: tuple[Filter, ...] = ()
    if isinstance(source, Dataset):
        view = view_of(source)
        chosen = view.selection if view.held is None else selection_of(view.held, view.selection)
        source, component, filters = chosen.source, None, chosen.filters
    data = transformed_by(source_of(source, component, csv), raw_examples, transform_graph)
    earlier, number = baseline_spans(
        baseline, data, SpanReader(checked, partial(source_of, csv=csv))
    )
    return Report(compared_contents(scan_source(data, checked, filters=filters), earlier, number))


def _reopened(source: Any, report: Report, given: dict[str, Any]) -> Report:
    contents, options = report.contents, Options().updated(**given)
    unmet = options_needing_a_scan(contents, options, given)
    if not unmet:
        narrows = (
            options.ignore or options.severity or options.features or options.known is not None
        )
        return Report(narrowed(contents, options)) if narrows else report
    inputs = getattr(source, "inputs", {})
    # Only the component can compare with a schema or a baseline.
    if set(inputs) != {"examples"}:
        raise InspectError(
            f"{', '.join(unmet)} cannot be applied to a finished report, since that needs the "
            f"records. Inspect the data again: the report was made from {contents.source}."
        )
    made_with = replace(Options.from_json(source.exec_properties["options"]), seed=contents.seed)
    data = source_of(inputs["examples"], csv=csv_keywords(given))
    if len(contents.splits) < len(data.splits):
        data = data.only(split.name for split in contents.splits)
    return Report(build_contents(scan_source(data, made_with.updated(**given))))
