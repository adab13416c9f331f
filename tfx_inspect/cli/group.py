"""The list of commands, and the choice among them."""

from __future__ import annotations

import os

import click

from tfx_inspect import __version__
from tfx_inspect.cli.commands import reports
from tfx_inspect.errors import InspectError, nearest

_COMMANDS = [reports.report]


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="tfx-inspect %(version)s")
def group() -> None:
    """Look inside TFRecord files and TFX Examples artifacts."""


def with_command(arguments: list[str]) -> list[str]:
    """The arguments with a command first. A bare path means `summary`."""
    if not arguments:
        return ["--help"]
    first = arguments[0]
    if first in group.commands or first in ("-h", "--help", "--version"):
        return arguments
    if first.isalpha() and not os.path.lexists(first) and (meant := nearest(first, group.commands)):
        raise InspectError(f"There is no command or path {first!r}. Did you mean {meant!r}?")
    return ["summary", *arguments]
