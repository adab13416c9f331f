"""What is being explored: the records, their report, and the Python that opens them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any

from tfx_inspect.api.inspection import inspect
from tfx_inspect.csv_input.options import CsvReading
from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.dataset.dataset import Dataset, view_of
from tfx_inspect.dataset.loading import load, source_of
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.exploring.conditions import literal
from tfx_inspect.options.declarations import CSV_OPTIONS, OVERRIDES, Options
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import stored_report_path
from tfx_inspect.results.report import Contents
from tfx_inspect.sources.artifacts import component_of, is_tfx_object
from tfx_inspect.sources.csv_files import csv_arguments
from tfx_inspect.sources.source import Source

_FOR_LOADING = (*OVERRIDES, *CSV_OPTIONS, "max_record_bytes")


@dataclass(frozen=True)
class ExploreTarget:
    """`code` is Python that gives the view's dataset, and `options` are those of the report."""

    view: View
    contents: Contents
    code: str
    options: Mapping[str, Any]


def explored(
    source: Any,
    component: str | None,
    options: dict[str, Any],
    name: str | None,
    csv: CsvReading | None = None,
) -> ExploreTarget:
    """`name` is what the user calls the source."""
    source, stored = component_of(source), None
    if isinstance(source, Report) or (component is None and stored_report_path(source)):
        made_with = _options_of(source)
        stored, options = inspect(source, **options).contents, made_with | options
        source, name = source.inputs["examples"], None
    if options.get("redact"):
        raise InspectError(
            "explore shows whole records, so it cannot redact. Use inspect for that."
        )
    if stored:
        source = _examples_behind(stored, source)
    loading = {key: options.pop(key) for key in _FOR_LOADING if key in options}
    if not isinstance(source, Dataset):
        files = source_of(source, component, csv)
        data = load(files, **loading)
        loading |= csv_arguments(files) | ({} if component is None else {"component": component})
    elif loading or component:
        raise InspectError(
            f"Give {quoted_list(loading or ['component'])} to load, and not to explore."
        )
    else:
        data = source
    filters = [where] if (where := options.pop("where", None)) is not None else []
    if stored and len(stored.splits) < len(data.splits):
        filters.append(f"_split in ({', '.join(literal(split.name) for split in stored.splits)})")
    for expression in filters:
        data = data.where(expression)
    contents, view = stored or inspect(data, **options).contents, view_of(data)
    if isinstance(source, Dataset):
        code = name or "YOUR_DATASET"  # A likelier name might run, and give other records.
    else:
        if contents.faults:  # The report tells of the damage.
            view, loading["on_error"] = replace(view, damage=DamagePolicy("skip")), "skip"
        code = call_text("tfx_inspect.load", _source_code(source, name, view), loading)
    return ExploreTarget(view, contents, code + "".join(map(where_text, filters)), options)


def call_text(function: str, argument: str, keywords: Mapping[str, Any]) -> str:
    return f"{function}({', '.join([argument, *(f'{k}={v!r}' for k, v in keywords.items())])})"


def where_text(expression: str) -> str:
    """The call, with no escapes if it can do without, though SQL uses both kinds of quote."""
    is_plain = expression.isprintable() and "\\" not in expression and '"""' not in expression
    if is_plain and "\\" in repr(expression):
        return f'.where(""" {expression} """)'
    return f".where({expression!r})"


def variable_name(value: Any, frame: FrameType) -> str | None:
    names = (name for name, held in frame.f_locals.items() if held is value)
    return next((name for name in names if not name.startswith("_")), None)


def _options_of(inspector: Any) -> dict[str, Any]:
    """Those that it was made with, but for the defaults."""
    if "examples" not in getattr(inspector, "inputs", ()):
        raise InspectError(
            "A report holds only a sample, and explore needs every record. Pass the data, or the "
            "ExampleInspector itself."
        )
    options = vars(Options.from_json(inspector.exec_properties["options"]))
    return {key: value for key, value in options.items() if value != getattr(Options(), key)}


def _examples_behind(report: Contents, channel: Any) -> Any:
    """The Examples that a stored report is of. The channel has others if its producer ran again."""
    for candidate in (channel, report.source):
        with contextlib.suppress(InspectError):
            if _is_of(report, source_of(candidate)):
                return candidate
    raise InspectError(
        f"The Examples that this report was made from, at {report.source}, have changed or gone. "
        "Run the inspector again, or explore its input."
    )


def _is_of(report: Contents, source: Source) -> bool:
    sizes = {name: [file.size for file in split.files] for name, split in source.splits.items()}
    return source.description == report.source and all(
        split.name in sizes
        and (len(own := sizes[split.name]), sum(own)) == (split.files, split.size)
        for split in report.splits
    )


def _source_code(source: Any, name: str | None, view: View) -> str:
    if name and not isinstance(source, (str, os.PathLike)):
        return name
    if isinstance(source, (str, os.PathLike)):
        return repr(os.fspath(source))
    if view.source.is_one_path or (
        is_tfx_object(source) and os.path.isdir(view.source.description)
    ):
        return repr(view.source.description)
    return repr({key: [file.path for file in own.files] for key, own in view.source.splits.items()})
