"""The commands that show or count records."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import print_json, print_notice

if TYPE_CHECKING:
    from tfx_inspect.dataset.view import View
    from tfx_inspect.records.stored import StoredRecord

# The usual look ahead would double the time that a few records take.
_FEW = 100

_how_many = click.option(
    "-n",
    "size",
    type=click.IntRange(0, 1 << 62),
    default=5,
    metavar="N",
    help="How many records. Default: 5.",
)


@click.command(
    epilog=flags.examples(
        "head data.tfrecord",
        "head examples/1 --split eval --features fare,tips -n 20",
        "head 'shards/*' -n 1 --json",
    )
)
@flags.paths
@_how_many
@flags.as_json
@flags.records
def head(size: int, as_json: bool, **given: Any) -> int:
    """Show the first records.

    It reads only the start of the data. With --json, each record is one line.
    """
    from tfx_inspect.cli.request import Request

    request = Request(**given)
    data = request.view(quick=size <= _FEW)
    _print_records(islice(data.records(), size), data, as_json, expected=size > 0)
    return request.damage.status("Only readable records are shown.", needs_every_shard=False)


@click.command(epilog=flags.examples("sample data/ -n 10 --seed 7", "sample data/ -n 1000 --json"))
@flags.paths
@_how_many
@flags.option("seed")
@flags.as_json
@flags.records
def sample(size: int, as_json: bool, **given: Any) -> int:
    """Show a uniform random sample of the records.

    The same files and seed give the same sample. With --json, each record is one line.
    """
    from tfx_inspect.cli.request import Request

    request = Request(**given)
    data = request.view()
    _print_records(data.sample(size, data.options.seed).records(), data, as_json, expected=size > 0)
    return request.damage.status("The sample is of the readable records.")


def _print_records(
    records: Iterable[StoredRecord], data: View, as_json: bool, expected: bool
) -> None:
    from tfx_inspect.dataset.record import Record

    if as_json:
        for stored in records:
            print_json(Record(stored, data.schema).to_json())
        return
    from tfx_inspect.cli.views.records import records_view, splits_left_out
    from tfx_inspect.cli.views.terminal import show

    held = list(records)
    if held:
        show([*records_view(held, data.schema), *splits_left_out(held, list(data.source.splits))])
    elif expected:
        print_notice("There are no records.", "note")


@click.command(epilog=flags.examples("count data/", "count 'train-*.tfrecord.gz' --json"))
@flags.paths
@flags.as_json
@flags.files
def count(as_json: bool, **given: Any) -> int:
    """Count the records in each split.

    On damaged data it counts those that can be read, and exits with 1.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.integrity import counts_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.engine.verification import verify_source

    request = Request(**given)
    if request.stored_report:
        contents = request.contents()
        counts = {split.name: split.records or 0 for split in contents.splits}
        request.damage.meet(contents.faults)
    else:
        view = request.view()
        verification = verify_source(view.source, view.options.max_record_bytes)
        counts = verification.splits
        request.damage.meet(verification.faults)
    if as_json:
        print_json(counts)
    else:
        show(counts_view(counts))
    return request.damage.status("Only readable records are counted.")


@click.command(epilog=flags.examples("spec data/ > read_data.py", "spec data/ --features x,y"))
@flags.paths
@flags.records
def spec(**given: Any) -> int:
    """Print TensorFlow code that parses the records.

    It reads every record, so that the feature spec fits them all.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.terminal import show_python
    from tfx_inspect.errors import InspectError
    from tfx_inspect.formats.tfrecord.codecs import CODECS

    request = Request(**given)
    if request.stored_report and (request.splits or "features" in request.given):
        raise InspectError("A stored report has one spec, for all its splits and features.")
    contents = request.contents(records_required=True)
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
