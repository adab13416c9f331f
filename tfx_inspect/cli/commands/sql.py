"""The command that runs a query."""

from __future__ import annotations

import shutil
import sys
import tempfile
from typing import TYPE_CHECKING, Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import print_result

if TYPE_CHECKING:
    from tfx_inspect.dataset.view import View


@click.command(
    epilog=flags.examples(
        "sql data/ 'select payment_type, avg(tips) from records group by 1'",
        "sql data/ 'select _file, _index, fare from records order by fare desc limit 5'",
        "sql data/ 'select * from records where tips > fare' -o odd.parquet",
    )
)
@click.argument("arguments", nargs=-1, metavar="PATH... QUERY")
@flags.output("FILE", "Write a .parquet, .csv or .jsonl file; add .gz to compress.")
@flags.force
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@flags.config
@flags.files
def sql(
    arguments: tuple[str, ...], output: str | None, force: bool, as_json: bool, **given: Any
) -> int:
    """Answer a DuckDB query on the table `records`.

    Each feature is a column, and so are _split, _file, _index, _offset and _line where the query
    names them. A query can read no other file. On damaged data the command uses the readable
    records, and exits with 1.
    """
    if len(arguments) < 2:
        raise click.UsageError("Give a PATH and then a QUERY, in quotes.")
    if output and "{split}" in output:
        raise click.UsageError("A result is one file. Use --split in place of {split}.")
    if output and as_json:
        raise click.UsageError("Give -o FILE or --json, not both.")
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.results import result_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.dataset.export import check_target
    from tfx_inspect.dataset.querying import query_view

    *paths, query = arguments
    request = Request(paths, **given)
    view = request.shown_view()
    if output:
        check_target(output, view.source, request.inputs, force)
        _write(view, query, output)
    elif as_json:
        _print_lines(view, query)
    else:
        show(query_view(view, query, (), result_view))
    return request.damage.status("The result is of the readable records.")


def _write(view: View, query: str, path: str) -> None:
    from tfx_inspect.dataset.export import opened, suffix_of
    from tfx_inspect.dataset.export_results import WRITERS
    from tfx_inspect.dataset.querying import query_view
    from tfx_inspect.storage.output import atomic_output
    from tfx_inspect.util.printing import counted

    writer = WRITERS[suffix_of(path, WRITERS)]
    with atomic_output(path) as draft:

        def write(schema: Any, batches: Any) -> int:
            with opened(draft, path) as stream:
                return writer(stream, schema, batches)

        rows = query_view(view, query, (), write)
    print_result(f"Wrote {counted(rows, 'row')} to {path}")


def _print_lines(view: View, query: str) -> None:
    """The lines wait in a file, since a query may have to start again."""
    from tfx_inspect.dataset.export_results import write_json_lines
    from tfx_inspect.dataset.querying import query_view

    with tempfile.TemporaryFile() as waiting:

        def write(schema: Any, batches: Any) -> None:
            waiting.seek(0)
            waiting.truncate()
            write_json_lines(waiting, schema, batches)

        query_view(view, query, (), write)
        waiting.seek(0)
        sys.stdout.flush()
        shutil.copyfileobj(waiting, sys.stdout.buffer)
