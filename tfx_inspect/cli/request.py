"""From a command's paths and flags to the files, records or report that they stand for."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tfx_inspect.cli.damage import Damage
from tfx_inspect.cli.streams import print_notice
from tfx_inspect.csv_input.options import CsvReading
from tfx_inspect.dataset.loading import check_loadable
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.options.config_file import read_config, with_config
from tfx_inspect.options.csv import csv_reading
from tfx_inspect.options.declarations import (
    FOR_CLEANING,
    FOR_FLAGGING,
    FOR_INSPECTING,
    OPTIONS,
    About,
    NameReader,
    Options,
)
from tfx_inspect.passes.selection import Selection
from tfx_inspect.sources.metadata import REPORT_OR_RECORDS, REPORT_TYPE, latest_artifacts
from tfx_inspect.sources.resolve import resolve, transformed_by
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import is_uri, join
from tfx_inspect.util.arguments import names_from

if TYPE_CHECKING:
    from tfx_inspect.report.build import Needs
    from tfx_inspect.results.report import Contents


class Request:
    """A command's paths and flags, and the damage that reading has met.

    `given` has the flags of `Options` that the user gave, by the option's name.
    """

    def __init__(
        self,
        paths: Sequence[str],
        splits: Sequence[str] = (),
        component: str | None = None,
        damage: Damage | None = None,
        config: str | None = None,
        flagged: Sequence[str] = (),
        redact_all: bool | None = None,
        raw_examples: str | None = None,
        transform_graph: str | None = None,
        baselines: Sequence[str] = (),
        **flags: Any,
    ) -> None:
        self.config, self.flagged, self._redacts_all = read_config(config), flagged, redact_all
        self.paths, self.splits, self.component = paths, splits, component
        self._lineage, self._baselines = (raw_examples, transform_graph), baselines
        self.damage = damage or Damage()
        self.given = {name: value for name, value in flags.items() if value not in (None, ())}

    @cached_property
    def stored_report(self) -> str | None:
        """The path of the report's JSON, if the request is for a stored report."""
        path = self.paths[0]
        if len(self.paths) > 1:
            return None
        if self.component is not None:
            artifact = latest_artifacts(path, self.component, REPORT_OR_RECORDS)[-1]
            return join(artifact.uri, "report.json") if artifact.type_name == REPORT_TYPE else None
        # The report's model is slow to import, and most paths plainly need none of it.
        inside = os.path.join(os.path.expanduser(path), "report.json")
        if not (
            path.lower().endswith((".json", ".html", ".htm"))
            or is_uri(path)
            or os.path.exists(inside)
        ):
            return None
        from tfx_inspect.report.storage import stored_report_path

        return stored_report_path(path)

    @cached_property
    def source(self) -> Source:
        found = self._all_splits
        return found.only(names_from(self.splits, found.splits)) if self.splits else found

    @property
    def csv(self) -> CsvReading:
        return csv_reading(self.values(abouts=()), self.config)

    @property
    def inputs(self) -> list[str]:
        """Every file that may be read, in any split. No output may replace one."""
        if self.stored_report:
            return [self.stored_report]
        source = self._all_splits
        others = [fault.file for fault in source.strays] + [each.path for each in source.unread]
        return [file.path for file in source.files] + others

    def check_paths(self) -> None:
        """Raises now what a long scan of other data would otherwise put off."""
        if not self.stored_report:
            self.view()

    def values(
        self, read_names: NameReader = list, abouts: Collection[About] = FOR_INSPECTING
    ) -> dict[str, Any]:
        """The options of the flags and the config file. `read_names` parts lists of features."""
        values = {}
        for name, value in self.given.items():
            flag = OPTIONS[name].flag
            values[name] = flag.parse(value, read_names) if flag and flag.parse else value
        values |= {"redact": True} if self._redacts_all else {}
        return with_config(self.config, values, abouts)

    def options(self, read_names: NameReader = list) -> Options:
        return Options().updated(**self.values(read_names))

    def view(self, *, quick: bool = False) -> View:
        """The records. Reading goes on past damage, which it adds to `damage`."""
        self._refuse_unused_checks()
        view = self._whole(quick)
        check_loadable(view)
        options = self.options(partial(_features_named, view))
        for name in () if isinstance(hidden := view.options.redact, bool) else hidden:
            view.known.check_name(name)
        view = self._with_flagged(view)
        view = view if options.where is None else view.where(options.where)
        return view if options.features is None else view.select(options.features)

    def shown_view(self, *, quick: bool = False) -> View:
        """As `view`, without the features that the config file redacts."""
        view = self.view(quick=quick)
        if (hidden := view.options.redact) is True:
            raise InspectError("The config file redacts every value, so there is nothing to show.")
        if not hidden:
            return view
        print_notice(f"Left out what the config file redacts: {quoted_list(hidden)}.", "note")
        names = (key[0] for key in view.schema.keys.values())
        return view.select(tuple(dict.fromkeys(name for name in names if name not in hidden)))

    def check_shown(self, feature: str) -> None:
        if self._whole(quick=True).options.hides(feature):
            raise InspectError(f"This would show values of {feature!r}, which the config redacts.")

    def contents(self, needs: Needs, *, records_required: bool = False) -> Contents:
        """A stored report, or a new one. A foreign file is a finding, unless it is refused."""
        from tfx_inspect.findings.measuring import FOR_STATISTICS, scan_source
        from tfx_inspect.report.build import build_contents

        if needs == "figures":
            self._refuse_unused_checks()
        if self.stored_report:
            return self._narrowed(self._read_stored())
        view = self._whole()
        if records_required:
            check_loadable(view)
        options = self.options(partial(_features_named, view))
        filters = self._with_flagged(view).selection.filters
        if needs == "figures":
            scan = scan_source(
                self.source, options, filters=filters, checks=(), outputs=FOR_STATISTICS
            )
            return build_contents(scan, needs=needs)
        if not self._baselines:
            return build_contents(scan_source(self.source, options, filters=filters), needs=needs)
        from tfx_inspect.spans.check import compared_contents
        from tfx_inspect.spans.reading import SpanReader, baseline_spans

        reader = SpanReader(options, partial(resolve, csv=self.csv))
        earlier, number = baseline_spans(self._baselines, self.source, reader)
        scan = scan_source(self.source, options, filters=filters)
        return compared_contents(scan, earlier, number, needs=needs)

    def cleaning(self) -> tuple[Selection, Options]:
        """What `clean` is to read, and its options."""
        check_loadable(view := self._whole())
        values = self.values(partial(_features_named, view), FOR_CLEANING)
        return self._with_flagged(view).selection, Options().updated(**values)

    def _refuse_unused_checks(self) -> None:
        for name in () if self.flagged else self.given:
            if (flag := OPTIONS[name].flag) and flag.group == "checks":
                raise InspectError(
                    f"Here {flag.name} applies only to --flagged, which is not given."
                )

    def _whole(self, quick: bool = False) -> View:
        options = replace(self.options(), features=None, where=None)
        view = View.of(self.source, options, self.damage, quick)
        if not (self.source.transform and options.redact):
            return view
        from tfx_inspect.findings.tracing import in_transformed_names

        redact = in_transformed_names(options, view.first.presample).redact
        return View.of(self.source, replace(options, redact=redact), self.damage, quick)

    def _with_flagged(self, view: View) -> View:
        """Records are flagged as `check` does it with no --where and no --features."""
        if not self.flagged:
            return view
        from tfx_inspect.dataset.flagged import flagged_view

        values = self.values(partial(_features_named, view), FOR_FLAGGING)
        values = {name: v for name, v in values.items() if OPTIONS[name].about == "records"}
        values |= {name: self.config.get(name) for name in ("where", "features")}
        whole = replace(
            View.of(self._all_splits, view.options, self.damage), selection=view.selection
        )
        [found] = flagged_view(whole, self.flagged, values).selection.filters
        return view.filtered(found)

    @cached_property
    def _all_splits(self) -> Source:
        if self.component is None and self.stored_report:
            raise InspectError(
                f"{self.paths[0]} is a stored report, and this command needs the records "
                f"themselves. The report was made from {self._read_stored().source}."
            )
        paths = self.paths[0] if len(self.paths) == 1 else self.paths
        return transformed_by(resolve(paths, self.component, self.csv), *self._lineage)

    def _narrowed(self, contents: Contents) -> Contents:
        from tfx_inspect.report.narrowing import narrowed, options_needing_a_scan

        options = self.options()
        flags = {
            n: OPTIONS[n].flag for n in options_needing_a_scan(contents, options, self.values())
        }
        names = [f.name if f and n not in self.config else n for n, f in flags.items()]
        names += ["--transform-graph"] if any(self._lineage) else []
        names += ["--baseline"] if self._baselines else []
        for name in [*names, *(["--flagged"] if self.flagged else [])]:
            raise InspectError(
                f"{name} needs the records, and {self.paths[0]} is a stored "
                f"report. It was made from {contents.source}."
            )
        return narrowed(contents, options, self.splits)

    def _read_stored(self) -> Contents:
        from tfx_inspect.report.storage import read_stored

        return read_stored(str(self.stored_report))


def _features_named(view: View, given: Sequence[str]) -> list[str]:
    """All records are read only if a comma may be part of a name that the first ones lack."""
    known = view.first.shapes.names
    names = names_from(given, known)
    if view.first.complete or set(names) <= set(known) or "," not in "".join(given):
        return names
    view.known.settle()
    return names_from(given, view.known.shapes.names)
