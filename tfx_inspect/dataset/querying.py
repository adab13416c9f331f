"""SQL on a dataset."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from tfx_inspect.dataset.view import View
from tfx_inspect.query.results import with_integers
from tfx_inspect.query.sql import Records, run_query
from tfx_inspect.records.batch import Batch
from tfx_inspect.util.progress import progress_bar

T = TypeVar("T")


def query_view(
    view: View,
    query: str,
    values: Sequence[Any],
    consume: Callable[[pa.Schema, Iterator[pa.RecordBatch]], T],
) -> T:
    """As `run_query`, with the view as the table `records`."""

    def read(columns: Collection[str]) -> Iterator[Batch]:
        with progress_bar("Querying", view.selection.size) as progress:
            yield from view.batches(progress, columns)

    records = Records(read, view.known, view.selection.columns, view.is_part)
    return run_query(records, query, values, consume)


def whole_result(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> pa.Table:
    return with_integers(pa.Table.from_batches(list(batches), schema))
