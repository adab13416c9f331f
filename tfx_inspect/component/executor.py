"""Runs an inspection for TFX: scans, writes the three outputs, and applies the gate."""

from __future__ import annotations

import json
import logging
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tfx.types import Artifact

from tfx_inspect.component.job_executor import Artifacts, JobExecutor
from tfx_inspect.component.parameters import resolved_parameters
from tfx_inspect.component.redacted_statistics import redacted_options, redacted_statistics
from tfx_inspect.component.runner import BeamRunner
from tfx_inspect.component.sample import write_sample
from tfx_inspect.component.schema import read_schema, schema_check
from tfx_inspect.component.schema_statistics import (
    categorical_numbers,
    needs_tfdv,
    options_for_rules,
    options_with_schema,
)
from tfx_inspect.component.statistics import statistics_of
from tfx_inspect.component.validation import environments_by_split, label_in, validate
from tfx_inspect.errors import InspectError, quoted_list, unknown_name
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.faults import with_next_step
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import HTML_NAME, JSON_NAME
from tfx_inspect.report.text import finding_counts, finding_text, verdict
from tfx_inspect.results.finding import Severity
from tfx_inspect.sources.artifacts import FAILED, MADE_BY, REPORT_AT, artifacts_of, not_run_error
from tfx_inspect.sources.outputs import check_artifact_apart
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.sources.source import Source, TransformInputs
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.sources.statistics import STATISTICS_NAME, STATISTICS_TYPE, read_statistics
from tfx_inspect.spans.check import compared_contents
from tfx_inspect.spans.reading import SpanReader, baseline_spans
from tfx_inspect.storage import files
from tfx_inspect.storage.output import write_folder
from tfx_inspect.util.printing import visible

_LOG = logging.getLogger("tfx_inspect")
_LISTED = 10

# A DatasetFeatureStatisticsList for each split.
BySplit = dict[str, Any]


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
        held = {key: max(each, key=lambda a: a.id) for key, each in input_dict.items() if each}
        schema = read_schema(held["schema"].uri) if "schema" in held else None
        source = resolve(examples)
        if {"raw_examples", "transform_graph"} <= held.keys():
            raw = tuple(each for one in input_dict["raw_examples"] for each in artifacts_of(one))
            source = replace(source, transform=TransformInputs(held["transform_graph"].uri, raw))
        wanted = json.loads(exec_properties.get("environment") or "null")
        environments = environments_by_split(wanted, source.splits, schema) if schema else {}
        source = _without(source, json.loads(exec_properties["exclude_splits"]))
        check_artifact_apart(source, sample.uri)
        baselines = sorted(input_dict.get("baseline", ()), key=lambda each: each.id)
        earlier, number = baseline_spans(baselines, source, SpanReader(options, resolve))
        scan = scan_source(source, options, runner, schema_label=schema and label_in(schema))

        # TFX's readers drop the feature lists of records that are labelled as plain Examples.
        with_lists = _property(examples, "payload_format") != "FORMAT_TF_EXAMPLE"
        given = exec_properties.get("stats_options_json")
        whole, published, notes = _statistics(scan, runner, with_lists, given, schema)
        # An empty channel is normal on a pipeline's first run, when a Resolver finds nothing.
        for key in sorted(input_dict.keys() - held.keys()):
            notes.append(
                f"The {key} channel holds no artifact yet, so nothing was compared with it."
            )
        checks = []
        if schema:
            baseline = _latest_statistics(baselines)
            validations = {
                name: validate(name, each, schema, environments.get(name), baseline)
                for name, each in whole.items()
            }
            checks.append(schema_check(validations))
        contents = compared_contents(scan, earlier, number, checks)
        result = Report(replace(contents, notes=[*contents.notes, *notes]))
        first_faults = {fault.file: fault for fault in reversed(contents.faults)}
        for message in (*map(with_next_step, reversed(first_faults.values())), *notes):
            _LOG.warning("%s", visible(message))

        statistics.split_names = json.dumps(list(scan.splits))
        write_sample(sample, examples, scan)
        statistics.set_string_custom_property(MADE_BY, contents.produced_by)
        statistics.set_string_custom_property(REPORT_AT, report.uri)
        statistics.span = sample.span
        for output in (statistics, report):  # SpanRangeStrategy looks for it among the custom ones.
            output.set_int_custom_property("span", sample.span)
        write_folder(
            statistics.uri,
            {
                f"{SPLIT_PREFIX}{name}/{STATISTICS_NAME}": proto.SerializeToString()
                for name, proto in published.items()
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


def _latest_statistics(baselines: Sequence[Artifact]) -> BySplit | None:
    """What a schema's drift comparators compare with."""
    own = [each for each in baselines if each.type_name == STATISTICS_TYPE]
    latest = max(own, key=lambda each: (each.span, each.id), default=None)
    return read_statistics(latest.uri, "baseline") if latest else None


def _property(artifacts: Sequence[Artifact], name: str) -> Any:
    return artifacts_of(artifacts[-1])[0].properties.get(name)


def _mixed_kinds(scan: Scan) -> list[str]:
    features = (feature for split in scan.splits.values() for feature in split.features.values())
    return sorted({feature.name for feature in features if len(feature.kinds) > 1})


def _statistics(
    scan: Scan, runner: BeamRunner, with_lists: bool, given: str | None, schema: Any
) -> tuple[BySplit, BySplit, list[str]]:
    """The statistics to validate, those to publish, and notes on what could not be applied.

    The former are of all records and values, whatever `stats_options` and `redact` leave out.
    """
    options, notes = scan.config.options, []
    for_rules = options_for_rules(given, schema) if schema and needs_tfdv(schema, scan) else None
    if (given or for_rules) and (mixed := _mixed_kinds(scan)):
        given = for_rules = None
        notes.append(
            f"stats_options was not applied, nor any rule of a schema that needs TFDV's own "
            f"statistics, since TFDV cannot read features of mixed kinds: {quoted_list(mixed)}. "
            "The statistics are the default ones."
        )
    if for_rules:
        whole = runner.tfdv_statistics(scan, for_rules, with_lists)
    else:
        categorical = categorical_numbers(schema) if schema else set()
        whole = {
            name: statistics_of(split, with_lists, categorical)
            for name, split in scan.splits.items()
        }
    if given and options.redact:
        given, left_out = redacted_options(given, options.hides)
        if left_out:
            notes.append(
                f"The statistics leave out what would show redacted values: {', '.join(left_out)}."
            )
    published = whole
    if given:
        published = runner.tfdv_statistics(scan, options_with_schema(given, schema), with_lists)
    if options.redact:
        published = {
            name: redacted_statistics(each, options.hides, schema)
            for name, each in published.items()
        }
    return whole, published, notes


def _write_report(report: Report, uri: str, fail_on: Severity | None) -> None:
    texts = {HTML_NAME: report.to_html(), JSON_NAME: report.to_json()}
    contents = {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    write_folder(uri, contents)
    _LOG.info("%s\nThe report is at %s", verdict(report.contents), files.join(uri, HTML_NAME))
    blocking = [finding for finding in report.findings if finding.fails(fail_on)]
    if not blocking:
        return
    # The DAG runners delete the outputs of a failed run.
    kept = uri.rstrip("/") + FAILED
    write_folder(kept, contents)
    lines = [f"ExampleInspector found {finding_counts(blocking)}, and fail_on is {fail_on!r}."]
    lines += map(finding_text, blocking[:_LISTED])
    if len(blocking) > _LISTED:
        lines.append(f"and {len(blocking) - _LISTED} more.")
    accepting = shlex.join(
        ["tfx-inspect", "check", kept, "--known", "known.json", "--update-known"]
    )
    lines.append(
        f"Fix the data, or accept these findings with known='known.json', after: {accepting}"
    )
    lines.append(f"The report is at {files.join(kept, HTML_NAME)}")
    raise InspectError("\n".join(lines))
