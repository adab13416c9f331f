"""The command that follows data over its spans."""

from __future__ import annotations

from typing import Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import print_json


@click.command(
    epilog=flags.examples(
        "history pipeline_root/ -o history.html",
        "history spans/ --label tips",
        "history 'reports/*.json'",
    )
)
@flags.paths
@flags.output("FILE", "Also write an .html page, with a chart of each feature.")
@flags.force
@click.option(
    "--component", metavar="ID", help="Whose outputs to follow. Default: the first inspector's."
)
@flags.as_json
@flags.option("where")
@flags.option("known")
@flags.redact
@flags.config
@flags.checks
@flags.csv
def history(output: str | None, force: bool, as_json: bool, **given: Any) -> None:
    """Judge each of a series of spans by those before it.

    PATH is a pipeline root, a folder of spans or of stored reports, or one of several spans. The
    flags of `check` apply to the spans that have to be scanned.
    """
    import msgspec

    from tfx_inspect.api.history import history_of
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.history import history_view
    from tfx_inspect.cli.views.terminal import show, styled
    from tfx_inspect.report.report import check_page_path

    request = Request(**given)
    if output:
        check_page_path(output, force)
    source = request.paths[0] if len(request.paths) == 1 else request.paths
    found = history_of(source, request.component, request.options(), request.csv)
    if output:
        found.save(output, overwrite=force)
    if as_json:
        print_json(msgspec.to_builtins(found.timeline))
    else:
        page = ["", f"Page: {styled(output, 'strong')}"] if output else []
        show([*history_view(found.timeline), *page])
