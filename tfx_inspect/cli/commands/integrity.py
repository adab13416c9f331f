"""The commands for damaged files."""

from __future__ import annotations

from typing import Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import FAULTS_FOUND, FINE, print_json


@click.command(epilog=flags.examples("verify 'shards/*'", "verify train@128 --json"))
@flags.paths
@flags.as_json
@flags.config
@flags.files
def verify(as_json: bool, **given: Any) -> int:
    """Check every record, and list each fault with its place.

    The exit status is 1 if there is any fault.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.integrity import verification_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.passes.verification import verify_source

    request = Request(**given)
    verification = verify_source(request.source, request.options().max_record_bytes)
    if as_json:
        print_json(verification.to_dict())
    else:
        show(verification_view(verification, len(request.source.files)))
    return FINE if verification.ok else FAULTS_FOUND


@click.command(epilog=flags.examples("repair damaged/ -o repaired/"))
@flags.paths
@flags.output("DIR", "A new or empty folder.", required=True)
@flags.files
def repair(output: str, **given: Any) -> int:
    """Copy every recoverable record into new files.

    The files keep their names and compression, and the input is never changed. It lists what was
    lost, and exits with 1 if there was any fault.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.integrity import repair_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.passes import repair as repairing

    request = Request(**given)
    view = request.view()
    verification, written = repairing.repair(view.source, output, view.options.max_record_bytes)
    show(repair_view(verification, len(written), output))
    return FINE if verification.ok else FAULTS_FOUND
