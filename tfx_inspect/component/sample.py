"""The `sample` output: the sampled records as they were stored, in their original order."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from typing import Any

from tfx_inspect.formats.logs import EXAMPLE, PARQUET, SEQUENCE_EXAMPLE
from tfx_inspect.formats.tfrecord.writer import record_writer
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.split import SplitProfile
from tfx_inspect.records.batch import part_and_index
from tfx_inspect.sources.discovery import SPLIT_PREFIX
from tfx_inspect.storage import files

# What TFX's readers and resolvers look for on Examples.
_COPIED = (
    *("payload_format", "file_format", "span", "version"),
    *("data_view_uri", "data_view_create_time_since_epoch"),
)
_FORMATS = {
    PARQUET: "FORMAT_PARQUET",
    SEQUENCE_EXAMPLE: "FORMAT_TF_SEQUENCE_EXAMPLE",
    EXAMPLE: "FORMAT_TF_EXAMPLE",
}


def describe_sample(sample: Any, examples: Sequence[Any], scan: Scan) -> None:
    """Gives the artifact the properties of the input with the latest span."""
    payloads = {log.payload for split in scan.splits.values() for log in split.logs} - {None}
    seen = next((name for payload, name in _FORMATS.items() if payload in payloads), None)
    sample.set_string_custom_property(
        "payload_format", seen or ("FORMAT_PROTO" if payloads else _FORMATS[EXAMPLE])
    )
    latest = max(examples, key=lambda artifact: (_number(artifact, "span"), artifact.id))
    custom = latest.mlmd_artifact.custom_properties
    for name in _COPIED:
        if name in custom:
            sample.mlmd_artifact.custom_properties[name].CopyFrom(custom[name])
    sample.span, sample.version = _number(latest, "span"), _number(latest, "version")


def sample_files(scan: Scan) -> dict[str, bytes]:
    """Each file's content, by its path in the artifact."""
    return {
        f"{SPLIT_PREFIX}{name}/{file_name}": data
        for name, split in scan.splits.items()
        for file_name, data in _split_files(split)
    }


def _number(artifact: Any, name: str) -> int:
    """ExampleGen sets a custom property, which was once text, and leaves the declared one at 0."""
    stored = artifact.mlmd_artifact
    for value in (stored.properties.get(name), stored.custom_properties.get(name)):
        if value is not None:
            text = value.string_value if value.string_value.isdecimal() else 0
            if number := value.int_value or int(value.double_value) or int(text):
                return number
    return 0


def _split_files(split: SplitProfile) -> Iterator[tuple[str, bytes]]:
    tables = {log.part.number: log.part.file.path for log in split.logs if log.payload == PARQUET}
    rows: dict[str, list[int]] = {}
    payloads = []
    for item in sorted(split.sample.items, key=lambda item: item.id):
        number, index = part_and_index(item.id)
        if number in tables:
            rows.setdefault(tables[number], []).append(index)
        else:
            payloads.append(item.payload)
    if tables and not rows:  # An empty sample still has the columns.
        intact = [log for log in split.logs if log.payload == PARQUET and not log.faults]
        rows = {log.part.file.path: [] for log in intact[:1]}
    if rows:
        yield from _parquet_files(rows)
    if payloads or not rows:
        stream = io.BytesIO()
        with record_writer(stream, "gzip") as write:
            for payload in payloads:
                write(payload)
        yield "data_tfrecord-00000-of-00001.gz", stream.getvalue()


def _parquet_files(rows: dict[str, list[int]]) -> Iterator[tuple[str, bytes]]:
    """The rows are read again, to keep their column types. Each schema gets one file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    by_schema: dict[str, list[Any]] = {}
    for path, indices in rows.items():
        with files.open_binary(path) as stream:
            table = _rows_of(pq.ParquetFile(stream), indices)
        by_schema.setdefault(table.schema.to_string(show_schema_metadata=False), []).append(table)
    for number, tables in enumerate(by_schema.values()):
        output = io.BytesIO()
        pq.write_table(pa.concat_tables(tables), output)
        yield f"data_parquet-{number:05}-of-{len(by_schema):05}.parquet", output.getvalue()


def _rows_of(file: Any, indices: list[int]) -> Any:
    import pyarrow as pa

    taken = []
    start = 0
    for group in range(file.num_row_groups):
        end = start + file.metadata.row_group(group).num_rows
        if any(start <= index < end for index in indices):
            for batch in file.iter_batches(batch_size=4096, row_groups=[group]):
                here = [index - start for index in indices if 0 <= index - start < len(batch)]
                taken += [batch.take(here)] if here else []
                start += len(batch)
        start = end
    return pa.Table.from_batches(taken, file.schema_arrow)
