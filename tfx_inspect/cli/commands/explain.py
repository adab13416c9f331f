"""The command that prints a check's documentation."""

from __future__ import annotations

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import FINE


@click.command(epilog=flags.examples("explain label-leak", "explain bad-iban --checks checks.py"))
@click.argument("code", required=False)
@flags.option("checks")
def explain(code: str | None, checks: tuple[str, ...]) -> int:
    """Say what a finding means, and what to do about it.

    With no CODE, it lists all the checks.
    """
    from tfx_inspect.checks.registry import all_checks, check_named
    from tfx_inspect.checks.selectors import Selector
    from tfx_inspect.cli.views.explanation import checks_view, explanation_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.options.declarations import Options

    options = Options().updated(checks=checks)
    if code is None:
        show(checks_view(all_checks(options)))
    else:
        show(explanation_view(check_named(Selector.of(code).code, options)))
    return FINE
