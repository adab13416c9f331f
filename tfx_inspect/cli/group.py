"""The list of commands, and the choice among them."""

from __future__ import annotations

import os

import click

from tfx_inspect._version import __version__
from tfx_inspect.cli import flags
from tfx_inspect.cli.commands import (
    clean,
    explain,
    history,
    integrity,
    outputs,
    pipelines,
    records,
    reports,
    sql,
)
from tfx_inspect.errors import InspectError, nearest

SECTIONS = {
    "Look": [reports.summary, records.head, records.sample, records.count, reports.stats, sql.sql],
    "Find problems": [
        reports.check,
        explain.explain,
        reports.report,
        reports.diff,
        history.history,
        integrity.verify,
    ],
    "Use the data": [clean.clean, records.spec, outputs.export, outputs.vocab, integrity.repair],
    "Pipelines": [pipelines.run, pipelines.ls, pipelines.trace],
}


class _Sections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{c.name:{width}}", c.get_short_help_str(formatter.width)) for c in commands]
                )


@click.group(
    cls=_Sections,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
    options_metavar="",
    subcommand_metavar="[COMMAND] PATH... [OPTIONS]",
    epilog=flags.examples(
        "data.tfrecord",
        "head pipeline_root/CsvExampleGen/examples/1 --split eval",
        "verify 'shards/*'",
        "report data/ -o report.html",
        "clean data/ -o cleaned --drop duplicates",
        "run housing.csv",
    )
    + "\n\nExit status: 0 fine, 1 faults found in the data, 2 could not run.",
)
@click.version_option(__version__, message="tfx-inspect %(version)s")
def group() -> None:
    """Look inside TFRecord files and TFX Examples artifacts, with no feature spec.

    PATH is a file, folder, glob, name@N shard pattern or URI, or a stored report. With no command,
    it is summed up on one screen.
    """


def with_command(arguments: list[str]) -> list[str]:
    """The arguments with a command first. A bare path means `summary`."""
    first, *rest = arguments or ["--help"]
    if first in group.commands or first in ("-h", "--help", "--version"):
        return [first, *rest]
    if first.isalpha() and not os.path.lexists(first):
        if first == "help":
            return [*rest[:1], "--help"]
        if meant := nearest(first, group.commands):
            raise InspectError(f"There is no command or path {first!r}. Did you mean {meant!r}?")
    return ["summary", *arguments]
