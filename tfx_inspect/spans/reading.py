"""Finds the spans that a source stands for, puts them in order, and reads them."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import msgspec

from tfx_inspect.errors import InspectError, warn
from tfx_inspect.findings.measuring import FOR_STATISTICS, scan_source
from tfx_inspect.options.declarations import Options
from tfx_inspect.report.build import build_contents
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import JSON_NAME, from_json, stored_report_path
from tfx_inspect.results.finding import Finding
from tfx_inspect.results.migrations import format_version
from tfx_inspect.results.report import Contents, Feature, LeftOut, SplitSummary
from tfx_inspect.sources.artifacts import (
    RECORD_TYPES,
    REPORT_AT,
    StoredArtifact,
    artifacts_of,
    is_tfx_object,
    span_number,
    type_names_of,
)
from tfx_inspect.sources.editions import natural_order, short_names
from tfx_inspect.sources.metadata import REPORT_TYPE, is_metadata
from tfx_inspect.sources.series import artifacts_over_time
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import split_of_folder
from tfx_inspect.sources.statistics import STATISTICS_TYPE, holds_statistics
from tfx_inspect.spans.comparing import WINDOW
from tfx_inspect.spans.span import Span, span_of_features
from tfx_inspect.spans.statistics import span_of_statistics
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_]?(\d\d)[-/_]?(\d\d)(?!\d)")
_DIGITS = re.compile(r"\d{1,18}")
_NUMBERED = re.compile(r"(?<![a-z])(?:span|day|week|run)[-_= ]?(\d{1,18})", re.IGNORECASE)


@dataclass(frozen=True)
class Located:
    """A span that is not yet read. `place` is a Report, an artifact or a path."""

    place: Any
    name: str
    number: int | None = None


@dataclass(frozen=True)
class SpanReader:
    """How spans are read. Data is scanned with the `options`, and only checked if `checked`."""

    options: Options
    resolve: Callable[[Any], Source]
    without: Collection[str] = ()  # Splits.
    checked: bool = False

    def read(self, located: Located) -> Span:
        span = self._span(located.place).redacted(self.options.hides)
        number = span.number if located.number is None else located.number
        return replace(span, name=located.name, number=number)

    def _span(self, place: Any) -> Span:
        if isinstance(place, Report):
            return self._of_contents(place.contents)
        if isinstance(place, StoredArtifact) and place.type_name == STATISTICS_TYPE:
            # The report has a hundred quantiles, where TFDV's format keeps ten.
            report = files.join(str(place.properties.get(REPORT_AT, place.uri)), JSON_NAME)
            place = report if files.file_at(report) else place.uri
            if place != report:
                return span_of_statistics(place, self.without)
        if path := stored_report_path(place):
            return self._of_contents(_stored(path))
        if isinstance(place, str) and holds_statistics(place):
            return span_of_statistics(place, self.without)
        return self._of_contents(self._scanned(self.resolve(place)))

    def _scanned(self, source: Source) -> Contents:
        options = self.options
        if self.checked:
            return build_contents(scan_source(source, options), needs="findings")
        # Options that name features are dropped, since an earlier span may lack them.
        options = Options(where=options.where, max_record_bytes=options.max_record_bytes)
        scan = scan_source(source, options, checks=(), outputs=FOR_STATISTICS)
        contents = build_contents(scan, needs="figures")
        if contents.faults:
            warn(f"Only the readable records of a baseline count. {contents.faults[0].message}")
        return contents

    def _of_contents(self, report: Contents | _Figures) -> Span:
        if report.preview:
            raise InspectError(f"The report of {report.source} is a preview, with no statistics.")
        return replace(
            span_of_features(report.source, report.splits, report.features, self.without),
            number=None if report.span is msgspec.UNSET else report.span,
            findings=report.findings,
            left_out=set((report.left_out or LeftOut()).features),
        )


@dataclass(frozen=True)
class _Figures:
    """A stored report without its rows, which take most of the time to read."""

    format_version: int
    source: str
    splits: list[SplitSummary]
    features: list[Feature]
    findings: list[Finding] = field(default_factory=list)
    preview: bool = False
    left_out: LeftOut | None = None
    span: int | msgspec.UnsetType = msgspec.UNSET


def _stored(path: str) -> Contents | _Figures:
    if not files.file_at(path):
        raise InspectError(f"There is no report at {path}. Its run may have failed.")
    text = read_file(path)
    try:
        if (figures := msgspec.json.decode(text, type=_Figures)).format_version == format_version():
            return figures
    except (msgspec.DecodeError, UnicodeError):
        pass  # The full reader migrates it, or says what is wrong.
    return from_json(text, path)


def baseline_spans(
    baseline: Any, source: Source, reader: SpanReader
) -> tuple[list[Span] | None, int | None]:
    """The spans that `source` is compared with, if any are given, and its number among them.

    The baseline may hold `source` itself, or later spans. Only those before it count then.
    """
    found = list(_places(baseline, None))
    if not found:
        return None, None
    own = next((each for each in found if len(found) > 1 and _is_source(each.place, source)), None)
    if own is None:
        found.append(own := Located(source, source.description, source.span_number or None))
    ordered = _in_order(found)
    at = next((at for at, each in enumerate(ordered) if each.place is own.place), len(ordered) - 1)
    number, reader = ordered[at].number, replace(reader, without=source.left_out)
    earlier = [each for each in ordered[:at] if number is None or each.number != number]
    if not earlier and own.place is source:
        earlier = [each for each in ordered if each.place is not source]
    spans = [reader.read(each) for each in earlier[-WINDOW:]]
    # An artifact that is inspected again is no repeat of itself.
    is_artifact = any(split.artifacts for split in source.splits.values())
    return [
        s for s in spans if not (is_artifact and s.source == source.description)
    ] or spans, number


def all_spans(source: Any, component: str | None) -> list[Located]:
    """Every span that `source` holds, the oldest first."""
    return _in_order(list(_places(source, component)))


def _places(source: Any, component: str | None) -> Iterator[Located]:
    if isinstance(source, (list, tuple)):
        yield from (place for each in source for place in _places(each, component))
    elif isinstance(source, Report):
        yield Located(source, source.contents.source, source.contents.span or None)
    elif is_metadata(source):
        yield from map(_of_artifact, artifacts_over_time(source, component))
    elif is_tfx_object(source):
        offered = type_names_of(source)
        wanted = (t for t in (REPORT_TYPE, STATISTICS_TYPE, *RECORD_TYPES) if t in offered)
        yield from map(_of_artifact, artifacts_of(source, next(wanted, RECORD_TYPES[0])))
    elif isinstance(source, (str, os.PathLike)):
        path = files.plain_path(source)
        yield from (Located(each, each) for each in _spans_in(path) or [path])
    elif source is not None:
        yield Located(source, "")


def _of_artifact(artifact: StoredArtifact) -> Located:
    number = span_number(artifact)
    return Located(artifact, f"span {number}" if number else artifact.uri, number or None)


def _spans_in(path: str) -> list[str]:
    """The reports or the spans that a folder or a glob holds. Nothing if it is one dataset."""
    if is_folder := files.is_folder(path):
        if stored_report_path(path):
            return []
        inside, folders = files.children(path)
        found = [*(file.path for file in inside), *folders]
    else:
        found = [] if files.is_uri(path) or os.path.exists(path) else glob.glob(path)
        folders = [each for each in found if os.path.isdir(each)]
    found = [p for p in found if files.base_name(p)[0] not in "._" and not p.endswith(".html")]
    found.sort(key=natural_order)
    reports = [each for each in found if stored_report_path(each)]
    data = [each for each in found if not each.endswith(".json") and each not in reports]
    names = dict(zip(data, short_names(tuple(data)), strict=True))
    # A folder may be any dataset's, so what it holds must be named like spans. A glob says more.
    spans = [
        each
        for each, name in names.items()
        if _number_of(name) is not None
        or (each in folders and (name.isdigit() or not (is_folder or split_of_folder(name))))
    ]
    numbers = {_number_of(names[each]) or each for each in spans}
    if (
        len(numbers) > 1
        and len(numbers) == len(spans) > len(reports)
        and len(spans) > len(data) / 2
    ):
        return spans
    return reports if len(reports) >= len(data) else []


def _is_source(place: Any, source: Source) -> bool:
    path = place.uri if isinstance(place, StoredArtifact) else place
    if not isinstance(path, str):
        return False
    start = os.path.join(os.path.realpath(path), "")
    paths = (os.path.join(os.path.realpath(file.path), "") for file in source.files)
    return bool(source.files) and all(each.startswith(start) for each in paths)


def _in_order(found: list[Located]) -> list[Located]:
    """By their numbers, or those in their paths, if all have one. A span's last run counts."""
    names = short_names(tuple(each.name or f"span {at + 1}" for at, each in enumerate(found)))
    numbers = [each.number for each in found]
    if numbers.count(None) == 1 and 1 in numbers and not isinstance(found[-1].place, Source):
        numbers = [number or 0 for number in numbers]  # TFX's first span may be 0.
    numbers = _numbers_in(names) if None in numbers else numbers
    if len(found) > 2 and None in numbers and isinstance(found[-1].place, Source):
        return [*_in_order(found[:-1]), found[-1]]
    named = list(map(Located, (each.place for each in found), _titles(names), numbers))
    if None in numbers:
        return named
    if all(each.number is None for each in found):  # Two paths are two spans, whatever their names.
        return sorted(named, key=lambda each: each.number or 0)
    latest = {(each.number or 0, isinstance(each.place, Source)): each for each in named}
    return [latest[key] for key in sorted(latest)]


def _titles(names: Sequence[str]) -> list[str]:
    """Of each path, only the part that names its span, if that tells them apart."""
    parts = ([part for part in name.split("/") if _number_of(part) is not None] for name in names)
    short = [
        os.path.splitext(own[-1])[0] if own else name
        for own, name in zip(parts, names, strict=True)
    ]
    titles = short if len(set(short)) >= len(names) - 1 else names
    return [title.removesuffix(".json") for title in titles]


def _numbers_in(names: Sequence[str]) -> list[int | None]:
    """Those that the names give as spans or dates, or else the one number in which they differ."""
    numbers = [_number_of(name) for name in names]
    if None not in numbers and len(set(numbers)) >= len(names) - 1:
        return numbers
    if len({_DIGITS.sub("0", name) for name in names}) == 1:
        columns = zip(*(map(int, _DIGITS.findall(name)) for name in names), strict=True)
        if len(varying := [column for column in columns if len(set(column)) > 1]) == 1:
            return [*varying[0]]
    return [None] * len(names)


def _number_of(name: str) -> int | None:
    """The day of a date such as `2024-01-31`, or the number in a name such as `span-7`."""
    for match in _DATE.finditer(name):
        with contextlib.suppress(ValueError):
            return date(*map(int, match.groups())).toordinal()
    return int(numbered[-1]) if (numbered := _NUMBERED.findall(name)) else None
