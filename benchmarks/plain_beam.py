"""The Beam job that a user would write to set one feature and split the records again."""

from __future__ import annotations

import zlib
from typing import Any

import apache_beam as beam
from tensorflow.core.example import example_pb2


def mended_and_split(pipeline: Any, pattern: str, output: str) -> None:
    records = pipeline | beam.io.ReadFromTFRecord(pattern) | beam.Map(_mended)
    splits = records | beam.Partition(lambda record, _: int(zlib.crc32(record) % 5 == 0), 2)
    for name, split in zip(("train", "eval"), splits, strict=True):
        path = f"{output}/Split-{name}/data"
        _ = split | name >> beam.io.WriteToTFRecord(path, file_name_suffix=".gz")


def _mended(record: bytes) -> bytes:
    example = example_pb2.Example.FromString(record)
    values = example.features.feature["float_feature_0"].float_list.value
    values[0] = max(values[0], 0)
    return example.SerializeToString(deterministic=True)
