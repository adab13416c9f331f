"""The list of formats."""

from __future__ import annotations

from tfx_inspect.formats.array_record import ArrayRecord
from tfx_inspect.formats.base import Format, Part
from tfx_inspect.formats.csv import Csv
from tfx_inspect.formats.parquet.format import Parquet
from tfx_inspect.formats.tfrecord.format import TFRecord

# They are asked in this order. TFRecord is first, since a length can spell any magic number.
FORMATS: list[Format] = [TFRecord(), Parquet(), ArrayRecord(), Csv()]


def format_of(head: bytes, part: Part) -> Format:
    """A file that no format claims goes to TFRecord, which inflates it or says what it is."""
    return next((each for each in FORMATS if each.recognises(head, part)), FORMATS[0])
