"""What is noted of each record so that it can be given its new split: 8 bytes for each thing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfx_inspect.accumulators.fingerprints import payload_hashes
from tfx_inspect.accumulators.hashes import BatchHashes, Identity
from tfx_inspect.checks.common.identities import row_ids
from tfx_inspect.dataset.schema import FirstRecords
from tfx_inspect.errors import InspectError
from tfx_inspect.options.declarations import Options
from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column

# Row ids are left out of what makes a copy only if this share of the records differ without them.
# Coarser data would otherwise be split in a few large lumps.
_DISTINCT_WITHOUT_IDS = 0.5
_NO_TIME = 1 - 2**63


@dataclass(frozen=True)
class ResplitKeys:
    """The features that decide a record's split. They are read after `set`."""

    copies: Identity  # What makes two records the same.
    together: tuple[str, ...] = ()
    stratify: str | None = None
    order_by: str | None = None

    @classmethod
    def of(cls, options: Options, first: FirstRecords) -> ResplitKeys:
        if options.order_by:
            return cls(Identity(), order_by=options.order_by)
        copies = Identity(options.identity) if options.identity else _content(options, first)
        return cls(copies, options.key_features, options.stratify)

    @property
    def features(self) -> tuple[str, ...] | None:
        """Those that have to be decoded. None means all."""
        named = (*self.copies.names, *self.together, self.stratify, self.order_by)
        return None if self.copies.inverted else tuple(filter(None, named))

    def of_batch(self, batch: Batch) -> list[np.ndarray]:
        """Each record's time; or else a hash of its content, of each key, and of its class.

        The hash of a feature with no value is 0.
        """
        if self.order_by:
            return [_times(batch, self.order_by)]
        names = [*self.together, *filter(None, [self.stratify])]
        hashes = BatchHashes.of(batch, {*self.copies.names, *names})
        columns = []
        for identity in (self.copies, *(Identity((name,)) for name in names)):
            rows, found = hashes.for_identity(identity)
            columns.append(np.zeros(len(batch), np.uint64))
            columns[-1][rows] = found
        if batch.opaque:
            columns[0] = payload_hashes(batch)
        elif not self.copies.inverted:  # A record that lacks the identity is a copy of no other.
            whole = hashes.for_identity(Identity(inverted=True))[1]
            columns[0] = np.where(columns[0] == 0, whole, columns[0])
        return columns


def _content(options: Options, first: FirstRecords) -> Identity:
    """All features that will be written, and any keys, but for row ids."""
    decisive = [*options.key_features, *filter(None, [options.stratify])]
    written = Identity(tuple(n for n in options.drop_features if n not in decisive), inverted=True)
    labels = [name for name in (options.label, options.stratify) if name]
    ids = row_ids(first.presample, first.roles, labels)
    batches = [batch for batch in first.presample.batches if not batch.opaque]
    if not ids or not batches:
        return written
    plain = written.without(ids)
    hashes = [BatchHashes.of(batch, plain.names) for batch in batches]
    with_ids, without = (
        len(kernels.group_keys(np.concatenate([h.for_identity(each)[1] for h in hashes]))[1])
        for each in (written, plain)
    )
    return plain if without >= _DISTINCT_WITHOUT_IDS * with_ids else written


def _times(batch: Batch, name: str) -> np.ndarray:
    columns = [column for column in batch.columns_for((name, False)) if column.kind]
    is_whole = all(column.kind != "float" for column in columns)
    times, is_known = (
        np.zeros(len(batch), np.int64 if is_whole else float),
        np.zeros(len(batch), bool),
    )
    for column in columns:
        values = _microseconds(column) if column.kind == "bytes" else column.values
        rows, values = (
            column.rows[column.lengths == 1],
            values[column.offsets[:-1][column.lengths == 1]],
        )
        times[rows], is_known[rows] = values, (values == values) & (values != _NO_TIME)
    if not is_known.all():
        at = batch.address(int(is_known.argmin()))
        raise InspectError(
            f"order_by needs one number or one date such as 2024-01-31 in each record, and "
            f"{name!r} has none in {at.file}, record {at.index:,}. Drop such records, or make a "
            "number with set, as in epoch(strptime(day, '%d/%m/%Y')). Nothing was written."
        )
    return times


def _microseconds(column: Column) -> np.ndarray:
    """Of dates in ISO's form, and _NO_TIME for other text, which would not sort as it reads."""
    import pyarrow as pa

    from tfx_inspect.expressions.database import with_rows

    texts = [text if isinstance(text, str) else None for text in column.values.texts()]
    query = (
        r"select coalesce(case when regexp_matches(text, '^\d{4}\D') then "
        f"epoch_us(try_cast(text as timestamptz)) end, {_NO_TIME}) as times from texts"
    )
    with with_rows("texts", pa.table({"text": pa.array(texts, pa.string())})) as database:
        return database.execute(query).fetchnumpy()["times"]
