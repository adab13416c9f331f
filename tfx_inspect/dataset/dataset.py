"""What `load` returns."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, overload

from tfx_inspect.dataset.record import Record
from tfx_inspect.dataset.view import View
from tfx_inspect.engine.stream import Stream
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import DEFAULT_SPLIT
from tfx_inspect.util.arguments import names_in, whole_number

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from tfx_inspect.report.report import Report

_PREVIEW_RECORDS = 10
_PREVIEW_CHUNK_BYTES = 1 << 18
_SHOWN_RECORDS = 200


class Dataset:
    """Records that are read as they are needed. Make one with `tfx_inspect.load`.

    `data["train"]`, `head`, `sample` and `select` each give another Dataset.
    """

    def __init__(self, view: View) -> None:
        self._view = view

    @property
    def splits(self) -> list[str]:
        return list(self._view.source.splits)

    @property
    def features(self) -> list[str]:
        """The names of the features that the first records have."""
        return list(self._view.schema.keys)

    def __iter__(self) -> Iterator[Record]:
        return (Record(stored, self._view.schema) for stored in self._view.records())

    def __len__(self) -> int:
        """Reads every record the first time."""
        view = self._view
        return len(view.held) if view.held is not None else view.summary.records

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
                records = islice(view.records(), key.start, key.stop, key.step)
                return Dataset(view.holding(list(records)))
            positions = range(len(self))[key]
            found = {position: self._stored_at(position) for position in sorted(positions)}
            return Dataset(view.holding([found[position] for position in positions]))
        return Record(self._stored_at(operator.index(key)), view.schema)

    def head(self, n: int = 5) -> Dataset:
        """The first `n` records. It reads no further."""
        return self[: whole_number("n", n, minimum=0)]

    def sample(self, n: int = 5, seed: int = 0) -> Dataset:
        """A uniform sample of `n` records, in the data's order. The same seed gives the same."""
        n, seed = whole_number("n", n, minimum=0), whole_number("seed", seed)
        return Dataset(self._view.sample(n, seed))

    def select(self, *features: str) -> Dataset:
        """The same records with only these features."""
        given: Any = features[0] if len(features) == 1 else features
        return Dataset(self._view.select(names_in("features", given)))

    def to_arrow(self) -> pa.Table:
        """All records, with a column for each feature. One whose kind varies becomes text."""
        import pyarrow as pa

        from tfx_inspect.dataset.tables import arrow_table

        schema, keys = self._view.arrow_schema(), self._view.full_schema.keys
        tables = (arrow_table(batch, schema, keys) for batch in self._view.batches())
        return pa.concat_tables([schema.empty_table(), *tables])

    def to_pandas(self) -> pd.DataFrame:
        """As `to_arrow`. Integers with gaps become Int64, so that none is rounded."""
        import pandas as pd
        import pyarrow as pa

        table = self.to_arrow()
        frame = table.to_pandas()
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.type == pa.int64() and column.null_count:
                filled, gaps = column.fill_null(0).to_numpy(), column.is_null().to_numpy()
                frame[name] = pd.arrays.IntegerArray(filled.copy(), gaps.copy())
        return frame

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
        payloads = tensorflow_io.serialized_records(tf, self._view)
        return tensorflow_io.parsed(tf, payloads, self.feature_spec())

    def __repr__(self) -> str:
        return repr(self._preview())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return self._preview()._repr_mimebundle_()

    def _repr_html_(self) -> str:
        return self._preview()._repr_html_()

    def _stored_at(self, position: int) -> StoredRecord:
        stored = self._view.record_at(position + len(self) if position < 0 else position)
        if stored is None:
            raise IndexError(f"There is no record {position}: the data has {len(self):,}.")
        return stored

    def _preview(self) -> Report:
        from tfx_inspect.report.preview import preview_contents
        from tfx_inspect.report.report import Report

        view = self._view
        logs: dict[str, list[PartLog]] = {}
        shown = [] if view.held is None else view.held[:_SHOWN_RECORDS]
        for split in self.splits:
            stream = Stream(view.selection.only([split]), chunk_bytes=_PREVIEW_CHUNK_BYTES)
            first = list(islice(stream.records(), _PREVIEW_RECORDS))
            shown += first if view.held is None else []
            logs |= stream.logs
        known, selected = view.first, view.selection.columns
        return Report(
            preview_contents(view.source, shown, logs, known.shapes, known.kinds, selected)
        )


def view_of(data: Dataset) -> View:
    """The package's own access to a Dataset."""
    return data._view
