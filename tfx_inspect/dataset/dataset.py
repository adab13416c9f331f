"""What `load` returns."""

from __future__ import annotations

import operator
import sys
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, overload

from tfx_inspect.dataset.addresses import record_at
from tfx_inspect.dataset.batching import array_batches, checked_shard
from tfx_inspect.dataset.held import slice_text
from tfx_inspect.dataset.length_hints import is_only_a_hint, note_iterator
from tfx_inspect.dataset.record import Record, record_of
from tfx_inspect.dataset.rows import rows_in
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import warn
from tfx_inspect.options.declarations import FOR_FLAGGING
from tfx_inspect.options.keywords import keyword_values, takes_options
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.csv_files import csv_tables
from tfx_inspect.sources.source import DEFAULT_SPLIT
from tfx_inspect.util.arguments import feature_name, names_in, whole_number

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    from tfx_inspect.report.report import Report
    from tfx_inspect.results.finding import Finding


class Dataset:
    """Records that are read as they are needed. Make one with `tfx_inspect.load`.

    `data["train"]`, a slice, `where`, `flagged`, `head`, `sample` and `select` each give another
    Dataset. A slice, a head and a sample are held in memory. A loop reads as far as it needs, and
    `data[i]` goes on from the last look-up. `len(data)` reads every record once, and is remembered.
    A Dataset can be pickled, shared between threads, and used after a fork.
    """

    def __init__(self, view: View) -> None:
        self._view = view

    @property
    def splits(self) -> list[str]:
        """The names of the splits."""
        return list(self._view.source.splits)

    @property
    def features(self) -> list[str]:
        """The names of the features that the first records have."""
        return list(self._view.schema.keys)

    def __iter__(self) -> Iterator[Record]:
        records = self._records()
        note_iterator(self, records, sys._getframe(1))
        return records

    def __len__(self) -> int:
        """Reads every record the first time."""
        if not self._view.is_counted and is_only_a_hint(self, sys._getframe(1)):
            raise TypeError("The records have not been counted yet.")
        return self._view.count

    def __bool__(self) -> bool:
        return next(self._view.records(), None) is not None

    def __contains__(self, item: object) -> bool:
        return item in ([*self.splits, DEFAULT_SPLIT] if isinstance(item, str) else iter(self))

    @overload
    def __getitem__(self, key: int) -> Record: ...

    @overload
    def __getitem__(self, key: str | slice) -> Dataset: ...

    def __getitem__(self, key: int | str | slice) -> Record | Dataset:
        """A split by name, a record by position, or a slice of records."""
        view = self._view
        if isinstance(key, str):
            return Dataset(view.only(key))
        if isinstance(key, slice):
            if all(bound is None or bound >= 0 for bound in (key.start, key.stop, key.step)):
                return Dataset(view.sliced(range(sys.maxsize)[key]))
            positions = range(len(self))[key]
            found = {position: self._stored_at(position) for position in sorted(positions)}
            words = slice_text(positions, len(self))
            return Dataset(view.holding([found[position] for position in positions], words))
        return record_of(self._stored_at(operator.index(key)), view.schema)

    def at(self, address: Any) -> Record:
        """The record at an address: a record's own, one of a finding's, or "FILE#INDEX".

        FILE may be just the end of a path. The record need not pass the dataset's filter.
        """
        return record_of(record_at(self._view, address), self._view.schema)

    def where(self, expression: str, *values: Any) -> Dataset:
        """The records for which a DuckDB expression is true, such as "fare > 200 and tips = 0".

        A missing value is NULL. `_split`, `_file`, `_index` and `_offset` give the address. Each
        `?` stands for the next of the `values`.
        """
        return Dataset(self._view.where(expression, values))

    @takes_options(FOR_FLAGGING)
    def flagged(self, what: str | Iterable[str] | Finding, **options: Any) -> Dataset:
        """All the records behind a code, such as "duplicates", or behind one finding.

        The data is inspected at once. Of copies the result has all but the first, and of an overlap
        those outside training.

        Args:
            what: A Finding, which knows its options; or "code", "code:feature" or a list of those.
        """
        from tfx_inspect.dataset.flagged import flagged_view

        given = keyword_values("flagged", options, FOR_FLAGGING)
        if options.get("redact"):
            warn("A Dataset shows whole records. Redaction applies to reports and messages alone.")
        return Dataset(flagged_view(self._view, what, given))

    def sql(self, query: str, *values: Any) -> pd.DataFrame:
        """The result of a DuckDB query on the table `records`, whose columns are as in `where`."""
        from tfx_inspect.dataset.querying import query_view, whole_result
        from tfx_inspect.query.tables import data_frame

        return data_frame(query_view(self._view, query, values, whole_result))

    def head(self, n: int = 5) -> Dataset:
        """The first `n` records. It reads no further."""
        return self[: whole_number("n", n, minimum=0)]

    def sample(self, n: int = 5, seed: int = 0, stratify: str | None = None) -> Dataset:
        """A uniform sample of `n` records, in the data's order. The same seed gives the same.

        With `stratify` it keeps every value of that feature, each about in proportion.
        """
        n, seed = whole_number("n", n, minimum=0), whole_number("seed", seed)
        return Dataset(self._view.sample(n, seed, feature_name("stratify", stratify)))

    def select(self, *features: str) -> Dataset:
        """The same records with only these features."""
        given: Any = features[0] if len(features) == 1 else features
        return Dataset(self._view.select(names_in("features", given)))

    def batches(
        self, size: int, shuffle: bool = False, seed: int = 0, shard: tuple[int, int] | None = None
    ) -> Iterator[dict[str, np.ndarray]]:
        """Dicts of NumPy arrays, each with `size` records but for the last.

        Lists of one length are 2-D. Strings and ragged lists are arrays of objects, with None for
        a gap. Numbers with gaps are masked arrays.

        Args:
            size: The records in a batch.
            shuffle: Mix the files, and the records within each 64 MB.
            seed: The same seed gives the same order, so give each epoch its own.
            shard: (i, n) gives worker i of n its share. Each record goes to exactly one.
        """
        size, seed = whole_number("size", size, minimum=1), whole_number("seed", seed)
        return array_batches(self._view, size, seed if shuffle else None, checked_shard(shard))

    def to_arrow(self, *, addresses: bool = False) -> pa.Table:
        """All records, with a column for each feature. One whose kind varies becomes text.

        `addresses` puts the columns `_split`, `_file`, `_index` and `_offset` first, and for CSV
        files `_line`.
        """
        import pyarrow as pa

        from tfx_inspect.query.tables import address_fields, arrow_table

        schema, keys = self._view.arrow_schema(), self._view.full_schema.keys
        if addresses:
            schema = pa.schema(
                [*address_fields(keys, bool(csv_tables(self._view.source))), *schema]
            )
        tables = (arrow_table(batch, schema, keys) for batch in self._view.batches())
        return pa.concat_tables([schema.empty_table(), *tables])

    def to_pandas(self, *, addresses: bool = False) -> pd.DataFrame:
        """As `to_arrow`. Integers with gaps become Int64, so that none is rounded."""
        from tfx_inspect.query.tables import data_frame

        return data_frame(self.to_arrow(addresses=addresses))

    def feature_spec(self) -> Any:
        """A spec for `tf.io.parse_example` that parses every record. It reads them all.

        For SequenceExamples it is a (context, sequence) pair, for `parse_sequence_example`.
        """
        from tfx_inspect.dataset import tensorflow_io

        tf = tensorflow_io.import_tensorflow("feature_spec()")
        return tensorflow_io.feature_spec(tf, self._view.selected_shapes)

    def to_tf_dataset(self) -> Any:
        """A `tf.data.Dataset` of dicts, parsed with `feature_spec()` and not batched."""
        from tfx_inspect.dataset import tensorflow_io

        tf = tensorflow_io.import_tensorflow("to_tf_dataset()")
        return tensorflow_io.parsed_records(tf, self._view, self.feature_spec())

    def __repr__(self) -> str:
        return repr(self._preview())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return self._preview()._repr_mimebundle_()

    def _repr_html_(self) -> str:
        return self._preview()._repr_html_()

    def _records(self) -> Generator[Record, None, None]:
        view = self._view
        if view.held is None:
            yield from rows_in(view.runs(), view.schema)
        else:
            yield from (record_of(stored, view.schema) for stored in view.held)

    def _stored_at(self, position: int) -> StoredRecord:
        stored = self._view.record_at(position + len(self) if position < 0 else position)
        if stored is None:
            raise IndexError(f"There is no record {position}: the data has {len(self):,}.")
        return stored

    def _preview(self) -> Report:
        from tfx_inspect.dataset.previewing import preview

        return preview(self._view)


def view_of(data: Dataset) -> View:
    """The package's own access to a Dataset."""
    return data._view
