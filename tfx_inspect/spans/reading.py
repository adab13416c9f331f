"""Finds the spans that a source stands for, puts them in order, and reads them."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from tfx_inspect.errors import InspectError, quoted_list, warn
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
from tfx_inspect.sources.editions import natural_order
from tfx_inspect.sources.metadata import REPORT_TYPE, is_metadata
from tfx_inspect.sources.series import artifacts_over_time
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.span_paths import span_numbers, span_titles, spans_in
from tfx_inspect.sources.statistics import STATISTICS_TYPE, holds_statistics
from tfx_inspect.spans.comparing import WINDOW
from tfx_inspect.spans.span import Span, span_of_features
from tfx_inspect.spans.statistics import span_of_statistics
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file


@dataclass(frozen=True)
class Located:
    """A span that is not yet read. `place` is a Report, an artifact or a path."""

    place: Any
    name: str
    number: int | None = None
    is_listed: bool = False  # It was found among others, and the user did not name it.


@dataclass(frozen=True)
class SpanReader:
    """How spans are read. Data is scanned with the `options`, and only checked if `checked`."""

    options: Options
    resolve: Callable[[Any], Source]
    without: Collection[str] = ()  # Splits.
    checked: bool = False

    def read(self, located: Located) -> Span:
        try:
            span = self._span(located.place).redacted(self.options.hides)
        except InspectError as error:
            if not located.is_listed:
                raise
            # One broken day must not stop the gate on all the days after it.
            warn(f"{quoted_list([located.name])} counts as empty, since it cannot be read. {error}")
            span = Span(
                "", "", {}, {}, findings=[Finding("empty-split", "error", None, None, 0, "")]
            )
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
    if baseline is None or (isinstance(baseline, (list, tuple)) and not baseline):
        return None, None
    found = list(_places(baseline, None))
    own = next((each for each in found if _is_within(source, each.place)), None)
    if own and len(found) == 1 and len(reader.resolve(own.place).files) > len(source.whole.files):
        raise InspectError(
            f"The baseline {own.name} holds this span too, and its spans cannot be told apart. "
            "Name them like span-7 or 2024-01-31, or give each earlier one as a baseline."
        )
    if own is None:
        found.append(own := Located(source, source.description, source.span_number or None))
    ordered = _in_order(found)
    at = next((at for at, each in enumerate(ordered) if each.place is own.place), len(ordered) - 1)
    number, reader = ordered[at].number, replace(reader, without=source.left_out)
    earlier = [each for each in ordered[:at] if number is None or each.number != number]
    if not earlier and own.place is source:  # Nothing is older, so the baseline is meant as it is.
        earlier = [each for each in ordered if each.place is not source]
    spans = [reader.read(each) for each in earlier[-WINDOW:]]
    # An artifact that is inspected again is no repeat of itself.
    is_artifact = any(split.artifacts for split in source.splits.values())
    return [
        s for s in spans if not (is_artifact and s.source == source.description)
    ] or spans, number


def all_spans(source: Any, component: str | None) -> list[Located]:
    """Every span that `source` holds, the oldest first."""
    found = list(_places(source, component))
    if len(found) == 1 and isinstance(source, str) and not os.path.exists(source):
        found = [
            Located(each, each) for each in sorted(glob.glob(source), key=natural_order)
        ] or found
    return _in_order(found) if found else []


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
        if (spans := spans_in(path, stored_report_path)) is None:
            yield Located(path, path)
        for own in spans or ():
            yield Located(own if len(own) > 1 else own[0], own[0], is_listed=True)
    elif source is not None:
        yield Located(source, "")


def _of_artifact(artifact: StoredArtifact) -> Located:
    number = span_number(artifact)
    return Located(artifact, f"span {number}" if number else artifact.uri, number or None)


def _is_within(source: Source, place: Any) -> bool:
    paths = place if isinstance(place, list) else [getattr(place, "uri", place)]
    starts = tuple(os.path.join(os.path.realpath(p), "") for p in paths if isinstance(p, str))
    own = [os.path.join(os.path.realpath(file.path), "") for file in source.files]
    return bool(own) and all(each.startswith(starts) for each in own)


def _in_order(found: list[Located]) -> list[Located]:
    """By their numbers, or those in their paths, if all have one. A span's last run counts."""
    paths = [each.name or f"#{at + 1}" for at, each in enumerate(found)]
    numbers, ends_in_source = [each.number for each in found], isinstance(found[-1].place, Source)
    if numbers.count(None) == 1 and 1 in numbers and not ends_in_source:
        numbers = [number or 0 for number in numbers]  # TFX's first span may be 0.
    are_stated = None not in numbers
    numbers = numbers if are_stated else span_numbers(paths)
    if None in numbers and ends_in_source and len(found) > 2:
        return [*_in_order(found[:-1]), found[-1]]
    named = [
        replace(each, name=name, number=number)
        for each, name, number in zip(found, span_titles(paths), numbers, strict=True)
    ]
    if are_stated:
        named = [*{(each.number, isinstance(each.place, Source)): each for each in named}.values()]
    return named if None in numbers else sorted(named, key=lambda each: each.number or 0)
