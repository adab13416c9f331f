"""The commands that show or count records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import print_json, print_notice
from tfx_inspect.records.faults import DamagedDataError

if TYPE_CHECKING:
    from tfx_inspect.dataset.view import View
    from tfx_inspect.records.stored import StoredRecord

# The usual look ahead would double the time that a few records take.
_FEW = 100


@click.command(
    epilog=flags.examples(
        "head data.tfrecord",
        "head examples/1 --split eval --features fare,tips -n 20",
        "head 'shards/*' --where 'fare > 200 and trip_miles = 0' --json",
        "head examples/1 --flagged split-overlap",
        "head --at shards/part-3.gz#1207",
    )
)
@click.argument("paths", nargs=-1, metavar="PATH...")
@flags.how_many
@flags.where
@click.option(
    "--at",
    "addresses",
    multiple=True,
    metavar="FILE#INDEX",
    help="Show the record at this address. Repeatable. PATH may then be left out.",
)
@flags.as_json
@flags.records
def head(
    paths: tuple[str, ...], size: int, addresses: tuple[str, ...], as_json: bool, **given: Any
) -> int:
    """Show the first records, or those at some addresses.

    The command reads no further than it must. With --json, each record is one line.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.dataset.addresses import parse_address

    context = click.get_current_context()
    if not paths and not addresses:
        raise click.UsageError("Missing argument 'PATH...'.")
    has_size = context.get_parameter_source("size") != click.core.ParameterSource.DEFAULT
    if addresses and (has_size or given["where"] or given["flagged"]):
        raise click.UsageError(
            "--at names the records to show, so it takes no -n, --where or --flagged."
        )
    request = Request(paths or [parse_address(address)[0] for address in addresses], **given)
    data = request.shown_view(quick=size <= _FEW)
    if addresses:
        if found := list(_records_at(data, addresses)):
            _print_records(found, data, as_json)
    elif size:
        _print_records(
            islice(data.records(), size), data, as_json, hint_at_splits=not data.is_narrowed
        )
    return request.damage.status("Only readable records are shown.", needs_every_shard=False)


@click.command(
    epilog=flags.examples(
        "sample data/ -n 10 --seed 7", "sample data/ -n 1000 --stratify label --json"
    )
)
@flags.paths
@flags.how_many
@flags.option("seed")
@flags.option("stratify")
@flags.where
@flags.as_json
@flags.records
def sample(size: int, as_json: bool, **given: Any) -> int:
    """Show a uniform random sample of the records.

    The same files and seed give the same sample. With --json, each record is one line.
    """
    from tfx_inspect.cli.request import Request

    request = Request(**given)
    data = request.shown_view()
    drawn = data.sample(size, data.options.seed, data.options.stratify)
    if size:
        _print_records(drawn.records(), data, as_json, hint_at_splits=not data.is_narrowed)
    return request.damage.status("The sample is of the readable records.")


def _records_at(data: View, addresses: Iterable[str]) -> Iterator[StoredRecord]:
    from tfx_inspect.dataset.addresses import record_at

    for address in addresses:
        try:
            yield record_at(data, address)
        except DamagedDataError as error:
            data.damage.meet([error.fault])


def _print_records(
    records: Iterable[StoredRecord], data: View, as_json: bool, hint_at_splits: bool = False
) -> None:
    from tfx_inspect.dataset.record import record_of

    if as_json:
        for stored in records:
            print_json(record_of(stored, data.schema).to_json())
        return
    from tfx_inspect.cli.views.records import records_view, splits_left_out
    from tfx_inspect.cli.views.terminal import show

    data.first.free_if_large()
    if held := list(records):
        show(records_view(held, data.schema, data.source if data.is_narrowed else None))
        show(splits_left_out(held, list(data.source.splits)) if hint_at_splits else ())
    else:
        print_notice("No record matches." if data.is_narrowed else "There are no records.", "note")


@click.command(
    epilog=flags.examples(
        "count data/",
        "count data/ --where 'tips > fare'",
        "count 'train-*.tfrecord.gz' --by _file --json",
    )
)
@flags.paths
@flags.where
@flags.option("by")
@flags.as_json
@flags.files
def count(as_json: bool, **given: Any) -> int:
    """Count the records in each split, or with each value of a feature.

    On damaged data it counts those that can be read, and exits with 1.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.counts import counts_view, group_counts_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.dataset.full_pass import count_groups, count_records
    from tfx_inspect.records.membership import ADDRESS_GROUPS

    request = Request(**given)
    if (by := request.options().by) is not None:
        view = request.view()
        view.check_grouping(by)
        if by not in ADDRESS_GROUPS:
            request.check_shown(by)
        groups = count_groups(view.selection, request.damage.meet, by)
        role = view.first.roles.get(by) if view.first.may_be_described else None
        classes = role.class_list if role else None
        print_json(groups) if as_json else show(group_counts_view(groups, by, classes))
        return request.damage.status("Only readable records are counted.")
    if request.stored_report:
        contents = request.contents("figures")
        counts = {split.name: split.records or 0 for split in contents.splits}
        request.damage.meet(contents.faults)
    else:
        counts = count_records(request.view().selection, request.damage.meet)
    print_json(counts) if as_json else show(counts_view(counts))
    return request.damage.status("Only readable records are counted.")


@click.command(epilog=flags.examples("spec data/ > read_data.py", "spec data/ --features x,y"))
@flags.paths
@flags.records
def spec(**given: Any) -> int:
    """Print TensorFlow code that parses the records.

    Every record is read, so that the feature spec fits them all.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.terminal import show_python
    from tfx_inspect.errors import InspectError
    from tfx_inspect.formats.tfrecord.codecs import CODECS

    request = Request(**given)
    if request.stored_report and (request.splits or "features" in request.given):
        raise InspectError("A stored report has one spec, for all its splits and features.")
    contents = request.contents("findings", records_required=True)
    request.damage.meet(contents.faults)
    if (code := contents.code) is None:
        stored = {
            f"{split.payload}{''.join(f' in {c}' for c in split.compression if c in CODECS)}"
            for split in contents.splits
        }
        raise InspectError(
            "There is no feature that TensorFlow's reader and Example parser could read. The data "
            f"holds {' and '.join(sorted(stored))}. `tfx-inspect head` shows it."
        )
    show_python(code)
    return request.damage.status("TensorFlow cannot read all of it; see `tfx-inspect repair`.")
