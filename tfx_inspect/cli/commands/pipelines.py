"""The commands for TFX pipelines."""

from __future__ import annotations

import os
import shlex
from typing import Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import print_json, print_notice

_SUMMARY_LINES = 44


@click.command(
    epilog=flags.examples("run housing.csv", "run 'sales-*.csv' -o out --delimiter ';' --decimal ,")
)
@click.argument("csv", metavar="CSV")
@flags.output(
    "DIR",
    "The folder for the pipeline's artifacts, metadata and log. Default: tfx-inspect-run.",
    default="tfx-inspect-run",
)
@flags.option("label")
@flags.config
@flags.csv
def run(csv: str, output: str, label: str | None, config: str | None, **csv_flags: Any) -> None:
    """Inspect a CSV file, through a real local TFX pipeline.

    CSV is a file, folder or glob. The command runs CsvExampleGen and ExampleInspector, and so needs
    the tfx extra. The CSV's dialect is detected; the flags settle what the file leaves open.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.summary import summary_view
    from tfx_inspect.cli.views.terminal import nearby, show, styled, waiting
    from tfx_inspect.component.local_run import run_local
    from tfx_inspect.csv_input.prepare import prepare_csv
    from tfx_inspect.report.storage import HTML_NAME, JSON_NAME, read_stored
    from tfx_inspect.storage.files import join

    reading = Request([csv], config=config, **csv_flags).csv
    with waiting("Reading the CSV"):
        prepared = prepare_csv(csv, reading.options, redact=reading.redact)
    for note in prepared.notes:
        print_notice(note, "note")
    for warning in prepared.warnings:
        print_notice(warning, "warning")
    with waiting("Running CsvExampleGen and ExampleInspector"):
        folder = run_local(prepared, output, label=label, config=config and os.path.abspath(config))
    contents = read_stored(join(folder, JSON_NAME))
    show([*summary_view(contents, _SUMMARY_LINES, title=csv), ""])
    if contents.findings:
        show([f"Findings in full: tfx-inspect check {styled(shlex.quote(nearby(folder)))}"])
    show([f"Report: {styled(join(folder, HTML_NAME), 'strong')}"])


@click.command(
    epilog=flags.examples(
        "ls metadata.sqlite", "ls pipeline_root/", "head pipeline_root/ --component Transform"
    )
)
@click.argument("metadata")
@flags.as_json
def ls(metadata: str, as_json: bool) -> None:
    """List the Examples and reports of past pipeline runs.

    METADATA is an ML Metadata SQLite file or a pipeline root. It is only read.
    """
    from dataclasses import asdict

    from tfx_inspect.cli.views.listings import artifacts_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.sources.metadata import list_artifacts

    artifacts = list_artifacts(metadata)
    if as_json:
        print_json({"artifacts": [asdict(a) | {"time": a.time.isoformat()} for a in artifacts]})
    elif artifacts:
        show(artifacts_view(artifacts))
    else:
        print_notice("No run has produced Examples or a report.", "note")


@click.command(
    epilog=flags.examples(
        "trace pipeline_root/",
        "trace pipeline_root/ --features depot_xf --where \"depot = 'depot_07'\"",
        "trace transformed/ --raw-examples examples/ --transform-graph transform_graph/",
    )
)
@click.argument("path")
@flags.how_many
@flags.option("where")
@flags.config
@flags.as_json
@flags.lineage
@flags.records
def trace(path: str, size: int, as_json: bool, **given: Any) -> int:
    """Show raw values beside what Transform makes of them.

    PATH is a pipeline root or ML Metadata. --features and --where take the names of either side.
    Tracing runs Transform's saved graph, and so needs TensorFlow.
    """
    from dataclasses import replace
    from itertools import islice

    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.records import records_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.dataset.record import record_of
    from tfx_inspect.dataset.traced import Trace
    from tfx_inspect.dataset.view import View
    from tfx_inspect.errors import InspectError, quoted_list
    from tfx_inspect.sources.metadata import transform_component
    from tfx_inspect.util.arguments import names_from

    request = Request(
        [path], component=given.pop("component") or transform_component(path), **given
    )
    options = request.options()
    whole = replace(options, features=None, where=None)
    traced = Trace.of(View.of(request.source, whole, request.damage, quick=True), request.damage)
    wanted = traced.columns(options.features and names_from(options.features, traced.shapes.names))
    if not (names := traced.without_redacted(wanted)):
        raise InspectError("The config file redacts all of that, so there is nothing to show.")
    if hidden := [name for name in wanted if name not in names]:
        print_notice(f"Left out what the config file redacts: {quoted_list(hidden)}.", "note")
    batches, schema = traced.batches(options.where), traced.schema(names)
    records = list(islice((b.record(row) for b in batches for row in range(len(b))), size))
    for record in records if as_json else ():
        print_json(record_of(record, schema).to_json())
    if records and not as_json:
        show(records_view(records, schema, traced.raw.source))
    elif size and not records:
        print_notice("No record matches." if options.where else "There are no records.", "note")
    return request.damage.status("Only readable records are shown.", needs_every_shard=False)
