"""What `load` returns."""

from __future__ import annotations

import operator
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, overload

from tfx_inspect.dataset.cursor import Cursor
from tfx_inspect.dataset.full_pass import FullPassSummary, read_whole, whole_of_records
from tfx_inspect.dataset.reading import Reading, stored_record
from tfx_inspect.dataset.record import Record
from tfx_inspect.errors import unknown_name
from tfx_inspect.formats.reader import read_batches
from tfx_inspect.options import names_in, whole_number
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from tfx_inspect.report.report import Report

_PREVIEW_RECORDS = 10
_SHOWN_RECORDS = 200


class Dataset:
    """Records that are read as they are needed. Make one with `tfx_inspect.load`.

    `data["train"]`, `head`, `sample` and `select` each give another Dataset.
    """

    def __init__(
        self, source: Source, reading: Reading, held: list[StoredRecord] | None = None
    ) -> None:
        self._source, self._reading, self._held = source, reading, held

    @property
    def splits(self) -> list[str]:
        return list(self._source.splits)

    @property
    def features(self) -> list[str]:
        """The names of the features that the first records have."""
        return list(self._reading.keys)

    def __iter__(self) -> Iterator[Record]:
        return (Record(stored, self._reading) for stored in self._stored())

    def __len__(self) -> int:
        """Reads every record the first time."""
        return len(self._held) if self._held is not None else self._whole.records

    def __bool__(self) -> bool:
        return next(self._stored(), None) is not None

    def __contains__(self, item: object) -> bool:
        return item in (self._source.splits if isinstance(item, str) else iter(self))

    @overload
    def __getitem__(self, key: int) -> Record: ...

    @overload
    def __getitem__(self, key: str | slice) -> Dataset: ...

    def __getitem__(self, key: int | str | slice) -> Record | Dataset:
        """A split by name, a record by position, or a slice of records."""
        if isinstance(key, str):
            held = self._held and [stored for stored in self._held if stored.address.split == key]
            return Dataset(self._source.only([key]), self._reading, held)
        if isinstance(key, slice):
            if all(bound is None or bound >= 0 for bound in (key.start, key.stop, key.step)):
                return self._holding(list(islice(self._stored(), key.start, key.stop, key.step)))
            return self._holding([self[at]._stored for at in range(len(self))[key]])
        position = operator.index(key)
        position += len(self) if position < 0 else 0
        if self._held is not None:
            stored = self._held[position] if 0 <= position < len(self._held) else None
        else:
            stored = self._cursor.record(position) if position >= 0 else None
        if stored is None:
            raise IndexError(f"There is no record {key}: the data has {len(self):,}.")
        return Record(stored, self._reading)

    def head(self, n: int = 5) -> Dataset:
        """The first `n` records. It reads no further."""
        return self[: whole_number("n", n, minimum=0)]

    def sample(self, n: int = 5, seed: int = 0) -> Dataset:
        """A uniform sample of `n` records, in the data's order. The same seed gives the same."""
        n, seed = whole_number("n", n, minimum=0), whole_number("seed", seed)
        if self._held is None:
            return self._holding(read_whole(self._source, self._reading, n, seed).sample)
        order = sorted(range(len(self._held)), key=lambda at: zlib.crc32(f"{seed}/{at}".encode()))
        return self._holding([self._held[at] for at in sorted(order[:n])])

    def select(self, *features: str) -> Dataset:
        """The same records with only these features."""
        given: Any = features[0] if len(features) == 1 else features
        names = names_in("features", given)
        known = [name for name, _ in self._reading.keys.values()]
        if (
            set(names) - set(known)
            and self._reading.selected is None
            and not self._reading.glance.complete
        ):
            known = self._whole.shapes.names  # It may first occur further on.
        for name in names:
            if name not in known:
                raise unknown_name("feature", name, known)
        return Dataset(self._source, replace(self._reading, selected=names), self._held)

    def to_arrow(self) -> pa.Table:
        """All records, with a column for each feature. One whose kind varies becomes text."""
        import pyarrow as pa

        schema, tables = self._tables()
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
        return tensorflow_io.feature_spec(tf, self._selected_shapes())

    def to_tf_dataset(self) -> Any:
        """A `tf.data.Dataset` of dicts, parsed with `feature_spec()` and not batched."""
        from tfx_inspect.dataset import tensorflow_io

        tf = tensorflow_io.import_tensorflow("to_tf_dataset()")
        if files := self._whole.files_for_tensorflow():
            payloads = tensorflow_io.from_files(tf, files)
        else:
            payloads = tensorflow_io.from_payloads(
                tf, lambda: (stored.payload for stored in self._stored() if stored.example)
            )
        return tensorflow_io.parsed(tf, payloads, self.feature_spec())

    def __repr__(self) -> str:
        return repr(self._preview())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return self._preview()._repr_mimebundle_()

    def _repr_html_(self) -> str:
        return self._preview()._repr_html_()

    @cached_property
    def _whole(self) -> FullPassSummary:
        if self._held is not None:
            return whole_of_records(self._batches(), self._reading.shapes)
        return read_whole(self._source, self._reading)

    @cached_property
    def _cursor(self) -> Cursor:
        return Cursor(self._reading, self._source)

    def _holding(self, records: list[StoredRecord]) -> Dataset:
        return Dataset(self._source, self._reading, records)

    def _stored(self) -> Iterator[StoredRecord]:
        return iter(self._held) if self._held is not None else self._reading.records(self._source)

    def _batches(self) -> Iterator[Batch]:
        if self._held is None:
            return self._reading.batches(self._source)
        return (batch_of(list(run)) for _, run in groupby(self._held, lambda r: r.example is None))

    def _selected_shapes(self) -> Shapes:
        shapes = self._whole.shapes
        return Shapes(
            shapes.records, {k: s for k, s in shapes.features.items() if self._reading.wants(k[0])}
        )

    def _tables(self) -> tuple[pa.Schema, Iterator[pa.Table]]:
        from tfx_inspect.dataset.tables import arrow_schema, arrow_table

        shapes = self._whole.shapes
        keys = replace(self._reading, known_shapes=shapes).keys
        schema = arrow_schema(shapes, keys, opaque=self._whole.records > shapes.records)
        return schema, (arrow_table(batch, schema, keys) for batch in self._batches())

    def _preview(self) -> Report:
        from tfx_inspect.report.preview import preview_contents
        from tfx_inspect.report.report import Report

        logs = {split: self._reading.logs(self._source, split) for split in self.splits}
        first: list[StoredRecord] = []
        for split, split_logs in logs.items():
            batches = read_batches(split_logs, chunk_bytes=1 << 18)
            records = (
                stored_record(split, split_logs, b, row) for b in batches for row in range(len(b))
            )
            first += islice(records, _PREVIEW_RECORDS)
        shown = first if self._held is None else self._held[:_SHOWN_RECORDS]
        reading = self._reading
        return Report(preview_contents(self._source, shown, logs, reading.survey, reading.selected))
