"""The command that mends records and drops bad ones."""

from __future__ import annotations

from typing import Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import FAULTS_FOUND, FINE, print_json, print_notice
from tfx_inspect.records.faults import DamagedDataError


@click.command(
    epilog=flags.examples(
        "clean examples -o cleaned --drop duplicates,split-overlap",
        "clean examples --fix missing-marker,category-variants --dry-run",
        "clean examples -o mended --set 'fare=abs(fare)' --drop-features tip",
        "clean examples -o mended --resplit train=0.8,eval=0.2 --stratify label --shuffle",
        "clean examples --config tfx-inspect.toml --dry-run",
    )
)
@flags.paths
@flags.output("DIR", "A new folder for the kept records. The rest go beside it, in DIR-rejected.")
@flags.cleaning
@flags.option("stratify")
@flags.option("seed")
@flags.picking
@click.option("--dry-run", is_flag=True, help="Only count, and write nothing.")
@flags.redact
@flags.as_json
@flags.checks
@flags.overrides
@flags.files
def clean(output: str | None, dry_run: bool, as_json: bool, **given: Any) -> int:
    """Write the records again, mended, and with the bad ones set apart.

    The command first drops the records that fail --where, break a --rule, or are behind a finding
    in --drop. It then applies --set and --drop-features, and last --resplit, --shuffle and
    --shards. --fix stands for any of those.

    A record that nothing changes keeps its bytes, and the input is never changed. Parquet stays
    Parquet, and all else becomes gzipped TFRecord files.

    Damage stops the command with status 1, unless --drop names its code.
    """
    if output is None and not dry_run:
        raise click.UsageError("Give -o DIR, or --dry-run to only count.")
    from tfx_inspect.cleaning.clean import clean_selection
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.cleaning import cleaning_view
    from tfx_inspect.cli.views.terminal import show

    request = Request(**given)
    try:
        result = clean_selection(*request.cleaning(), output, dry_run)
    except DamagedDataError as error:
        print_notice(str(error), "error")
        return FAULTS_FOUND
    print_json(result.to_dict()) if as_json else show(cleaning_view(result))
    return FINE
