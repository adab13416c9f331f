"""The checksums of a Parquet file's pages, for the releases of pyarrow that do not check them."""

from __future__ import annotations

import io
import zlib
from typing import Any, BinaryIO

import pyarrow.parquet as pq

from tfx_inspect.formats.parquet.thrift import Struct, read_struct

_TYPE, _STORED_SIZE, _CRC = 1, 3, 4  # Fields of a PageHeader.
_DETAILS = {0: 5, 3: 8}  # By each type of page that holds data, the field with its own header.
_VALUES = 1  # The field of that which counts the values.


def check_pages(stream: Any, group: pq.RowGroupMetaData) -> None:
    """Raises ValueError if a page of the row group has a checksum, and fails it."""
    size, pages = stream.seek(0, io.SEEK_END), io.BufferedReader(stream)
    try:
        for column in map(group.column, range(group.num_columns)):
            if column.num_values:
                _check_column(pages, column, size)
    finally:
        pages.detach()


def _check_column(pages: BinaryIO, column: pq.ColumnChunkMetaData, file_size: int) -> None:
    start = column.data_page_offset
    if column.has_dictionary_page and 0 < column.dictionary_page_offset < start:
        start = column.dictionary_page_offset
    end = start + column.total_compressed_size
    if not 0 <= start <= end <= file_size:
        raise ValueError(f"the column {column.path_in_schema!r} lies outside the file")
    pages.seek(start)
    values = 0
    while values < column.num_values and (at := pages.tell()) < end:
        header = read_struct(pages)
        size, crc = _number(header, _STORED_SIZE), _number(header, _CRC)
        if _CRC not in header.values and at == start:
            return  # A writer that gives any page a checksum gives the first one.
        page = pages.read(min(max(size, 0), file_size))
        if _CRC in header.values and crc & 0xFFFFFFFF != zlib.crc32(page):
            raise ValueError(f"a page of {column.path_in_schema!r} fails its CRC checksum")
        details = header.values.get(_DETAILS.get(_number(header, _TYPE), -1))
        values += _number(details, _VALUES) if isinstance(details, Struct) else 0
    # A header has no checksum, and pyarrow passes over a page of an unknown type.
    if values != column.num_values:
        raise ValueError(f"the pages of {column.path_in_schema!r} do not hold its values")


def _number(struct: Struct, field: int) -> int:
    return value if isinstance(value := struct.values.get(field), int) else -1
