"""The first records of a dataset, as the report that it displays itself with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from tfx_inspect.dataset.damage import DamagePolicy
from tfx_inspect.dataset.record import Record, parts_of_record
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import quoted_list
from tfx_inspect.first_look.shapes import Shapes, keys_in
from tfx_inspect.formats.base import PartLog
from tfx_inspect.passes.replay import replayed
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.stream import Run, Stream
from tfx_inspect.report.preview import preview_contents
from tfx_inspect.report.report import Report
from tfx_inspect.results.report import LeftOut
from tfx_inspect.util.progress import Progress, progress_bar

_RECORDS_A_SPLIT = 10
_CHUNK_BYTES = 1 << 18
_HELD_RECORDS = 200


def preview(view: View) -> Report:
    logs: dict[str, list[PartLog]] = {}

    def read(selection: Selection, progress: Progress) -> Iterator[Run]:
        chunk_bytes = _CHUNK_BYTES * (8 if selection.filters else 1)
        stream = Stream(selection, progress=progress, chunk_bytes=chunk_bytes)
        logs.update(stream.logs)
        return stream.runs()

    shown = [] if view.held is None else view.held[:_HELD_RECORDS]
    # Of held records, the files are read only to say how they are stored.
    whole = view.selection if view.held is None else replace(view.selection, filters=())
    whole.settle_if_ambiguous()
    with progress_bar("Looking for records", whole.size) as progress:
        for split in view.source.splits:
            selection = whole.only([split])
            runs = replayed(selection, partial(read, selection, progress))
            records = chain.from_iterable(run.records() for run in runs)
            first = list(islice(records, _RECORDS_A_SPLIT))
            shown += first if view.held is None else []
    shapes = view.first.shapes
    if view.schema.is_sparse:
        keys = keys_in(record.example for record in shown)
        shapes = Shapes(shapes.records, {key: view.schema.shape_of(key) for key in keys})
    contents = preview_contents(
        view.source, shown, logs, shapes, view.first.roles, view.selection.columns
    )
    contents = replace(contents, origin=_origin(view, len(contents.rows)))
    if filters := [each.description for each in view.selection.filters]:
        contents = replace(contents, left_out=LeftOut(filters=filters))
    return Report(contents)


def record_preview(record: Record) -> Report:
    schema, stored = parts_of_record(record)
    view = View.of(schema.first.source, schema.first.options, DamagePolicy("raise"))
    selection = replace(view.selection, columns=schema.selected)
    if stored.address.split in view.source.splits:
        selection = selection.only([stored.address.split])
    else:
        selection = replace(selection, source=view.source.as_one_split(stored.address.split))
    words = f"record {stored.address.index:,} of {stored.address.file}"
    return preview(replace(view, selection=selection, first=schema.first).holding([stored], words))


def _origin(view: View, shown: int) -> str:
    """Which records are shown."""
    if view.held is None:
        words = "the first in each split" if len(view.source.splits) > 1 else "from the start"
    elif shown < len(view.held):
        words = f"only {shown:,} of {view.held_as}"
    else:
        words = view.held_as
    if view.source.left_out:
        words += f", in {quoted_list(view.source.splits)}"
    return f"{words}, from {view.source.sample}" if view.source.sample else words
