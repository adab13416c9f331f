"""The commands that scan every record, or open a stored report."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import FAULTS_FOUND, FINE, print_json, print_notice

if TYPE_CHECKING:
    from tfx_inspect.cli.request import Request
    from tfx_inspect.results.report import Contents

_CARDS = 4
_COVERAGE = "The figures cover the readable records."


@click.command(epilog=flags.examples("data.tfrecord", "summary examples/1 --split train"))
@flags.paths
@flags.where
@flags.redact
@flags.records
def summary(**given: Any) -> int:
    """Sum up the data on one screen. A bare PATH does the same.

    For a pipeline root or ML Metadata, it sums up each step of the latest run.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views import terminal
    from tfx_inspect.cli.views.summary import summary_view
    from tfx_inspect.sources.metadata import NeedsComponent

    request = Request(**given)
    try:
        contents = request.contents("rows", records_required=True)
    except NeedsComponent:
        return _sum_up_run(request)
    terminal.show(summary_view(contents, terminal.size().lines - 1))
    if contents.findings:
        terminal.show([terminal.styled("`tfx-inspect check` explains each finding.", "faint")])
    request.damage.meet(contents.faults, quietly=True)  # They are among the findings.
    return request.damage.status(_COVERAGE)


def _sum_up_run(request: Request) -> int:
    from tfx_inspect.cli.views.run import run_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.report.run import inspected_run

    if request.splits or request.flagged or request.given.keys() & {"where", "features"}:
        raise click.UsageError("To pick records or features, name one step with --component.")
    steps = inspected_run(request.paths[0], request.options())
    show(run_view(request.paths[0], steps))
    request.damage.meet([f for s in steps if s.contents for f in s.contents.faults], quietly=True)
    return request.damage.status(_COVERAGE)


@click.command(
    epilog=flags.examples(
        "stats data/",
        "stats data/ --features fare,company",
        "stats data/ --by label --where 'fare > 0'",
    )
)
@flags.paths
@flags.where
@flags.option("by")
@flags.redact
@flags.as_json
@flags.records
def stats(as_json: bool, **given: Any) -> int:
    """Show each feature's statistics, over all records.

    Name up to four --features to see each in full, with the splits side by side. With --by, the
    groups are side by side instead.
    """
    import msgspec

    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.cards import card
    from tfx_inspect.cli.views.features import statistics_view
    from tfx_inspect.cli.views.groups import groups_view
    from tfx_inspect.cli.views.summary import heading
    from tfx_inspect.cli.views.terminal import paragraph, show
    from tfx_inspect.report.text import filter_text

    request = Request(**given)
    contents = request.contents("figures", records_required=True)
    in_full = "features" in request.given and len(contents.features) <= _CARDS
    top, only = heading(contents), filter_text(contents)
    top += paragraph(only, style="caution") if only else []
    if as_json:
        parts = {"splits": contents.splits, "features": contents.features}
        extras = {"groups": contents.groups, "left_out": only and contents.left_out}
        print_json(msgspec.to_builtins(parts | {k: v for k, v in extras.items() if v}))
    elif contents.groups and "by" in request.values():
        show([*top, "", *groups_view(contents.groups, len(contents.splits), in_full)])
    elif in_full:
        show([*top, *(line for f in contents.features for line in ["", *card(f)])])
    else:
        show([*top, *statistics_view(contents)])
    request.damage.meet(contents.faults)
    return request.damage.status(_COVERAGE)


@click.command(
    epilog=flags.examples(
        "check data/",
        "check data/ --label tips --key-features customer_id --fail-on warning",
        "check data/ --rule 'age >= 0' --config tfx-inspect.toml",
        "check data/ --ignore duplicates --ignore constant:version --json",
        "check spans/span-8 --baseline spans --known known.json --format junit",
    )
)
@flags.paths
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "info", "never"]),
    help="Exit with 1 on a finding of this severity or worse. Default: error.",
)
@click.option(
    "-v",
    "--verbose",
    is_flag=True,
    help="Also list every feature of a grouped finding, and how each check went.",
)
@flags.watching
@click.option(
    "--update-known",
    is_flag=True,
    help="Accept all findings: write them to the file that --known names.",
)
@flags.picking
@flags.redact
@flags.as_json
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown", "junit"]),
    help="markdown is a summary for a pull request, and junit has one test for each check.",
)
@flags.checks
@flags.lineage
@flags.records
def check(
    fail_on: Any, verbose: bool, as_json: bool, form: str | None, update_known: bool, **given: Any
) -> int:
    """List what will hurt training, and the records behind it.

    The exit status is 1 if a finding is as severe as --fail-on, unless --known accepts it.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.summary import findings_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.report import ci

    if as_json and form not in (None, "json"):
        raise click.UsageError(f"Give either --json or --format {form}.")
    request = Request(**given)
    contents = _with_all_accepted(request) if update_known else request.contents("findings")
    fail_on = fail_on or request.config.get("fail_on", "error")
    fail_on = None if fail_on == "never" else fail_on
    if as_json or form == "json":
        print_json(_verdict_data(contents))
    elif form in ("markdown", "junit"):
        print((ci.markdown if form == "markdown" else ci.junit)(contents, fail_on))
    else:
        show(findings_view(contents, verbose))
    return FAULTS_FOUND if any(finding.fails(fail_on) for finding in contents.findings) else FINE


def _verdict_data(contents: Contents) -> dict[str, Any]:
    extras = {
        "left_out": contents.left_out and dataclasses.asdict(contents.left_out),
        "known_gone": contents.known_gone,
    }
    return {
        "findings": [finding.to_dict() for finding in contents.findings],
        **{name: value for name, value in extras.items() if value},
        "checks": list(map(dataclasses.asdict, contents.checks)),
        "label": contents.label,
        "label_guess": contents.label_guess or None,
    }


def _with_all_accepted(request: Request) -> Contents:
    """The report, once its findings are written to the file of known ones."""
    from tfx_inspect.options.known import checked_known, known_text
    from tfx_inspect.report.known import updated_known, with_known
    from tfx_inspect.storage.files import file_at, plain_path
    from tfx_inspect.storage.output import check_outside_splits, write_file
    from tfx_inspect.util.printing import counted

    in_config = request.config.pop("known", None)
    if not (path := request.given.pop("known", in_config)):
        raise click.UsageError("--update-known needs a file to write. Name one with --known.")
    check_outside_splits(path := plain_path(path))
    before = (file_at(path) and checked_known("--known", path)) or ()
    contents = request.contents("findings")
    known = updated_known(contents, before)
    write_file(path, known_text(known).encode())
    added, removed = (
        len({*known} - {*before}),
        len({e.key for e in before} - {e.key for e in known}),
    )
    print_notice(
        f"{path} has {counted(len(known), 'known finding')}: {added:,} added or changed, and "
        f"{removed:,} removed.",
        "note",
    )
    return with_known(contents, known)


@click.command(
    epilog=flags.examples(
        "report data/ -o report.html",
        "report data/ -o report.json --deep",
        "report report.json -o report.html",
    )
)
@flags.paths
@flags.output("FILE", "An .html page, or a .json file that other commands open.", required=True)
@flags.force
@flags.watching
@flags.picking
@flags.option("by")
@flags.redact
@flags.sampling
@flags.checks
@flags.lineage
@flags.records
def report(output: str, force: bool, **given: Any) -> None:
    """Write the full report, as one HTML page or as JSON.

    An earlier report at the same path is replaced. Any other file needs --force.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.summary import findings_brief
    from tfx_inspect.cli.views.terminal import show, styled
    from tfx_inspect.report.report import Report, check_report_path

    request = Request(**given)
    check_report_path(output, request.inputs, force)
    contents = request.contents("traces")
    Report(contents).save(output, overwrite=force)
    show([*findings_brief(contents), f"Report: {styled(output, 'strong')}"])


@click.command(
    epilog=flags.examples(
        "diff examples/1 examples/2", "diff last-week.json data/ --split train --json"
    )
)
@click.argument("before")
@click.argument("after")
@flags.config
@flags.as_json
@flags.records
def diff(before: str, after: str, as_json: bool, **given: Any) -> int:
    """Compare two datasets or stored reports.

    The output lists the features that were added, removed or retyped, the counts, and the
    distributions that moved by more than chance explains. A move that `split-drift` would report is
    marked as drift. The splits of each side are pooled, unless --split picks one.
    """
    import msgspec

    from tfx_inspect.cli.damage import Damage
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.diff import diff_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.report.diff import compare
    from tfx_inspect.report.narrowing import only_features

    # A feature that one side lacks is a difference, not a mistake, so both are scanned whole.
    features, damage = given.pop("features"), Damage()
    requests = [Request([path], damage=damage, **given) for path in (before, after)]
    for request in requests:
        request.check_paths()
    one, other = only_features(
        [r.contents("figures", records_required=True) for r in requests], features
    )
    difference = compare(one, other)
    if as_json:
        print_json(msgspec.to_builtins(difference))
    else:
        show(diff_view(difference, before, after))
    damage.meet([*one.faults, *other.faults])
    return damage.status(_COVERAGE)
