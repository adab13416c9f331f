"""Runs an inspection for TFX: scans, writes the three outputs, and applies the gate."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfx.types import Artifact

from tfx_inspect.checks.base import Check
from tfx_inspect.component.baseline import baseline_check
from tfx_inspect.component.job_executor import Artifacts, JobExecutor
from tfx_inspect.component.parameters import resolved_parameters
from tfx_inspect.component.sample import describe_examples, sample_files, sample_text
from tfx_inspect.component.schema import read_schema, schema_check
from tfx_inspect.component.schema_statistics import (
    categorical_numbers,
    needs_tfdv,
    options_with_schema,
)
from tfx_inspect.component.statistics import statistics_of
from tfx_inspect.errors import InspectError, quoted_list, unknown_name
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.faults import with_next_step
from tfx_inspect.report.build import build_contents
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import HTML_NAME, JSON_NAME
from tfx_inspect.report.text import finding_counts, finding_text, verdict
from tfx_inspect.scanning import scan_source
from tfx_inspect.sources.artifacts import MADE_BY, SAMPLE, artifacts_of, not_run_error
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.sources.statistics import STATISTICS_NAME, read_statistics
from tfx_inspect.storage import files
from tfx_inspect.storage.output import write_folder
from tfx_inspect.util.printing import visible

_LOG = logging.getLogger("tfx_inspect")
_LISTED = 10


class Executor(JobExecutor):
    """ExampleInspector's executor. It stays in this module, since pipelines store its path."""

    def run(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]
    ) -> None:
        if not (examples := input_dict.get("examples")):
            raise not_run_error(None)
        sample, statistics, report = (
            output_dict[key][0] for key in ("sample", "statistics", "report")
        )
        options, fail_on = resolved_parameters(exec_properties)
        runner = self.runner(beside=report.uri)
        source = _without(resolve(examples), json.loads(exec_properties["exclude_splits"]))
        scan = scan_source(source, options, runner)

        held = {key: max(each, key=lambda a: a.id) for key, each in input_dict.items() if each}
        schema = read_schema(held["schema"].uri) if "schema" in held else None
        stats_options = _tfdv_options(exec_properties.get("stats_options_json"), schema, scan)
        notes = list(_notes(scan, input_dict, stats_options))
        # TFX's readers drop the feature lists of records that are labelled as plain Examples.
        with_lists = _property(examples, "payload_format") != "FORMAT_TF_EXAMPLE"
        if stats_options and not _mixed_kinds(scan):
            by_split = runner.tfdv_statistics(scan, stats_options, with_lists)
        else:
            categorical = set() if schema is None else categorical_numbers(schema)
            by_split = {
                name: statistics_of(split, with_lists, categorical)
                for name, split in scan.splits.items()
            }
        contents = build_contents(scan, _supplied_checks(by_split, schema, held))
        result = Report(replace(contents, notes=[*contents.notes, *notes]))
        first_faults = {fault.file: fault for fault in reversed(contents.faults)}
        for message in (*map(with_next_step, reversed(first_faults.values())), *notes):
            _LOG.warning("%s", visible(message))

        statistics.split_names = json.dumps(list(scan.splits))
        describe_examples(sample, examples, scan.logs)
        sample.set_string_custom_property(SAMPLE, sample_text(scan))
        statistics.set_string_custom_property(MADE_BY, contents.produced_by)
        statistics.span = sample.span
        write_folder(sample.uri, sample_files(scan))
        write_folder(
            statistics.uri,
            {
                f"{SPLIT_PREFIX}{name}/{STATISTICS_NAME}": proto.SerializeToString()
                for name, proto in by_split.items()
            },
        )
        _write_report(result, report.uri, fail_on)


def _without(source: Source, excluded: Sequence[str]) -> Source:
    for name in excluded:
        if name not in source.splits:
            raise InspectError(f"In exclude_splits: {unknown_name('split', name, source.splits)}")
    splits = [name for name in source.splits if name not in excluded]
    if not splits:
        raise InspectError("exclude_splits leaves no split to inspect. Remove a name from it.")
    return source.only(splits) if excluded else source


def _property(artifacts: Sequence[Artifact], name: str) -> Any:
    return artifacts_of(artifacts[-1])[0].properties.get(name)


def _mixed_kinds(scan: Scan) -> list[str]:
    features = (feature for split in scan.splits.values() for feature in split.features.values())
    return sorted({feature.name for feature in features if len(feature.kinds) > 1})


def _notes(scan: Scan, inputs: Artifacts, stats_options: str | None) -> Iterator[str]:
    """What was asked for and could not be done, or not in full."""
    if scan.config.options.redact:
        yield (
            "Only the report is redacted. The `sample` artifact holds whole records, and the "
            "`statistics` artifact each feature's commonest values, extremes and quantiles."
        )
    # An empty channel is normal on a pipeline's first run, when a Resolver finds nothing.
    for key in sorted(key for key, held in inputs.items() if not held):
        yield f"The {key} channel holds no artifact yet, so nothing was compared with it."
    if stats_options and (mixed := _mixed_kinds(scan)):
        yield (
            f"stats_options was not applied, nor any rule of a schema that needs TFDV's own "
            f"statistics, since TFDV cannot read features of mixed kinds: {quoted_list(mixed)}. "
            "The statistics are the default ones."
        )


def _tfdv_options(given: str | None, schema: Any, scan: Scan) -> str | None:
    """The options for TFDV's own pass. None if there is no need for one."""
    if schema is None:
        return given
    return options_with_schema(given, schema) if given or needs_tfdv(schema, scan) else None


def _supplied_checks(
    statistics: dict[str, Any], schema: Any, held: dict[str, Artifact]
) -> Iterator[Check]:
    if schema is not None:
        yield schema_check(statistics, schema)
    if "baseline" in held:
        yield baseline_check(read_statistics(held["baseline"].uri, "baseline"))


def _write_report(report: Report, uri: str, fail_on: Severity | None) -> None:
    texts = {HTML_NAME: report.to_html(), JSON_NAME: report.to_json()}
    contents = {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    write_folder(uri, contents)
    _LOG.info("%s\nThe report is at %s", verdict(report.contents), files.join(uri, HTML_NAME))
    blocking = [finding for finding in report.findings if fail_on and finding.at_least(fail_on)]
    if not blocking:
        return
    # The DAG runners delete the outputs of a failed run.
    kept = uri.rstrip("/") + "-failed"
    write_folder(kept, contents)
    lines = [f"ExampleInspector found {finding_counts(blocking)}, and fail_on is {fail_on!r}."]
    lines += map(finding_text, blocking[:_LISTED])
    if len(blocking) > _LISTED:
        lines.append(f"and {len(blocking) - _LISTED} more.")
    lines.append("Fix the data, or accept a finding with ignore=['code'] or ['code:feature'].")
    lines.append(f"The report is at {files.join(kept, HTML_NAME)}")
    raise InspectError("\n".join(lines))
