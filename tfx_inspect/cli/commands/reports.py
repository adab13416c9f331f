"""The commands that scan every record, or open a stored report."""

from __future__ import annotations

from typing import Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import say


@click.command(epilog=flags.examples("report data/ -o report.html"))
@flags.paths
@click.option("-o", "--output", required=True, metavar="FILE", help="An .html or .json file.")
@flags.force
@flags.sampling
@flags.checks
@flags.records
def report(output: str, force: bool, **given: Any) -> None:
    """Write the full report, as one HTML page or as JSON."""
    from tfx_inspect.cli.request import Request
    from tfx_inspect.report.report import Report, check_report_path
    from tfx_inspect.report.text import verdict

    request = Request(**given)
    check_report_path(output, request.inputs, force)
    contents = request.contents()
    Report(contents).save(output, overwrite=force)
    say(f"{verdict(contents.findings)}. Wrote {output}.")
