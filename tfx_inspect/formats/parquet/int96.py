"""INT96 times, as Spark, Hive and Impala write them: nanoseconds of the day, and a Julian day.

No Arrow type holds them all. So pyarrow is given a footer that calls them 12 plain bytes, which
are stored in just the same way.
"""

from __future__ import annotations

import io
from collections.abc import Collection, Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tfx_inspect.formats.parquet.thrift import Struct, read_struct

_TIME = np.dtype([("nanos", "<i8"), ("day", "<i4")])
_EPOCH_DAY = 2_440_588

# Fields of FileMetaData, RowGroup, ColumnChunk and SchemaElement.
_SCHEMA, _GROUPS, _COLUMNS, _METADATA, _TYPE, _CHILDREN = 2, 4, 1, 3, 1, 5
_INT96, _FIXED_BYTES = 6, 14  # As they are encoded.
_LENGTH_12 = b"\x05\x04\x18"  # A SchemaElement's field 2, in the form that may come last.
_MAGIC, _TAIL_BYTES = b"PAR1", 8


def int96_columns(metadata: pq.FileMetaData) -> list[int]:
    every = range(metadata.num_columns)
    return [at for at in every if metadata.schema.column(at).physical_type == "INT96"]


def as_bytes(metadata: pq.FileMetaData, columns: Collection[int]) -> pq.FileMetaData:
    """The footer with which pyarrow reads these columns as they are stored."""
    metadata.write_metadata_file(file := io.BytesIO())
    footer, _ = _footer_of(file)
    for element in reversed(_retype(footer, columns, _FIXED_BYTES)):
        footer[element.end : element.end] = _LENGTH_12
    whole = _MAGIC + footer + len(footer).to_bytes(4, "little") + _MAGIC
    return pq.read_metadata(pa.BufferReader(whole))


def restore(file: IO[bytes], columns: Collection[int]) -> None:
    """Makes INT96 again of these columns of a file, which were written as bytes."""
    footer, start = _footer_of(file)
    _retype(footer, columns, _INT96)
    file.seek(start)
    file.write(footer)


def seconds_and_nanos(stored: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The whole seconds since 1970, and the nanoseconds past them."""
    data = stored.buffers()[1] or b""
    times = np.frombuffer(data, _TIME, len(stored), stored.offset * _TIME.itemsize)
    seconds, nanos = np.divmod(times["nanos"], 10**9)  # pyarrow has written negative ones.
    return seconds + (times["day"].astype(np.int64) - _EPOCH_DAY) * 86_400, nanos


def _footer_of(file: IO[bytes]) -> tuple[bytearray, int]:
    end = file.seek(-_TAIL_BYTES, io.SEEK_END)
    size = int.from_bytes(file.read(4), "little")
    file.seek(end - size)
    return bytearray(file.read(size)), end - size


def _retype(footer: bytearray, columns: Collection[int], new: int) -> list[Struct]:
    """Changes the type wherever it is stated, and gives the columns' SchemaElements."""
    parsed = read_struct(io.BytesIO(footer))
    leaves = [each for each in parsed.values[_SCHEMA] if not each.values.get(_CHILDREN)]
    elements = [leaves[at] for at in columns]
    for struct in (*elements, *_chunks(parsed, columns)):
        footer[struct.places[_TYPE]] = new
    return elements


def _chunks(footer: Struct, columns: Collection[int]) -> Iterator[Struct]:
    for group in footer.values[_GROUPS]:
        yield from (group.values[_COLUMNS][at].values[_METADATA] for at in columns)
