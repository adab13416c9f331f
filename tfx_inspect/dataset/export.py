"""Streams records into a Parquet, CSV, JSON Lines or TFRecord file."""

from __future__ import annotations

import contextlib
import gzip
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from tfx_inspect.dataset import export_tables
from tfx_inspect.dataset.decoded import Decoders, decoders_of
from tfx_inspect.dataset.schema import Schema
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, quoted_list, warn
from tfx_inspect.formats.tfrecord.writer import framed
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import Example, serialize_example
from tfx_inspect.records.rounding import rounded_features, warn_of_rounding
from tfx_inspect.sources.outputs import check_apart
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.output import atomic_output, check_output
from tfx_inspect.util.progress import Progress, progress_bar

SPLIT_FIELD = "{split}"

_NAME_BYTES = 80
_GZIP_LEVEL = 4

# Writes the records of a view, and returns their count. The other view has all that is exported,
# which settles each column's type.
Writer = Callable[[IO[bytes], View, View, Progress, Decoders], int]


def export_targets(
    view: View, path: str, inputs: Iterable[str], overwrite: bool = False
) -> dict[str, View]:
    """Each file to write, with its records: one file, or one a split if `path` has {split}."""
    suffix_of(path)
    targets = {path: view}
    if SPLIT_FIELD in path:
        names = file_names(view.source.splits)
        targets = {path.replace(SPLIT_FIELD, names[split]): view.only(split) for split in names}
    for target in targets:
        check_target(target, view.source, inputs, overwrite)
    return targets


def check_target(path: str, source: Source, inputs: Iterable[str], overwrite: bool) -> None:
    if os.path.isdir(path):
        raise InspectError(f"{path} is a folder. Name a file to write.")
    check_output(path, inputs, overwrite)
    check_apart(source, [path])


def export(whole: View, targets: dict[str, View], decode: bool = False) -> dict[str, int]:
    """Returns the count of records in each file. No file appears until all are written."""
    counts, decoders = {}, decoders_of(whole) if decode else {}
    _ = whole.summary  # This first pass has a progress bar of its own.
    with (
        contextlib.ExitStack() as drafts,
        progress_bar("Exporting", whole.selection.size) as progress,
    ):
        for path, view in targets.items():
            with opened(drafts.enter_context(atomic_output(path)), path) as stream:
                counts[path] = _WRITERS[suffix_of(path)](stream, view, whole, progress, decoders)
    return counts


@contextlib.contextmanager
def opened(draft: Path, path: str) -> Iterator[Any]:
    """A stream to the draft of a file. It compresses if the file's name says so."""
    with open(draft, "wb") as stream:
        if not path.lower().endswith(".gz"):
            yield stream
            return
        with gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0) as packed:
            yield packed


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct, short piece of a file name for each, which cannot lead out of a folder."""
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        plain = re.sub(r"\W+", "_", name).encode()[:_NAME_BYTES].decode(errors="ignore") or "_"
        unique, number = plain, 1
        while unique.casefold() in taken:  # Some file systems ignore case.
            number += 1
            unique = f"{plain}_{number}"
        taken.add(unique.casefold())
        chosen[name] = unique
    return chosen


def _write_tfrecord(
    stream: IO[bytes], view: View, whole: View, progress: Progress, decoders: Decoders
) -> int:
    if decoders:
        raise InspectError("--decode is for tables. A TFRecord file keeps the records as they are.")
    schema, count = view.schema, 0
    rounded: set[str] = set()
    with_nulls: set[str] = set()
    for batch in view.batches(progress):
        rounded.update(filter(schema.wants, rounded_features(batch)))
        with_nulls |= {column.name for column in batch.columns if _has_nulls(column)}
        as_stored = schema.selected is None or batch.opaque
        payloads = [
            batch.payload(row) if as_stored else _selection(batch.example(row), schema)
            for row in range(len(batch))
        ]
        stream.write(b"".join(map(framed, payloads)))
        count += len(batch)
    warn_of_rounding(rounded)
    if with_nulls:
        warn(
            f"An Example's lists hold no nulls, so those in {quoted_list(sorted(with_nulls))} were "
            "left out, or became NaN among floats."
        )
    return count


def _has_nulls(column: Column) -> bool:
    return column.nulls is not None and 1 in column.nulls.data


def _selection(example: Example | None, schema: Schema) -> bytes:
    example = example or Example({})
    return serialize_example(
        Example(
            {name: values for name, values in example.features.items() if schema.wants(name)},
            {name: steps for name, steps in example.feature_lists.items() if schema.wants(name)},
        )
    )


_WRITERS: dict[str, Writer] = {
    ".parquet": export_tables.write_parquet,
    ".csv": export_tables.write_csv,
    **dict.fromkeys((".jsonl", ".ndjson"), export_tables.write_json_lines),
    **dict.fromkeys((".tfrecord", ".tfrecords", ".tfrec", ".tfr", ".record"), _write_tfrecord),
}


def suffix_of(path: str, known: Collection[str] = _WRITERS) -> str:
    """The suffix that names the format, which must be among those `known`."""
    name = path.lower()
    suffix = os.path.splitext(name.removesuffix(".gz"))[1]
    if suffix not in known or name.endswith(".parquet.gz"):
        usual = (
            ".parquet, .csv, .jsonl or .tfrecord"
            if ".tfrecord" in known
            else ".parquet, .csv or .jsonl"
        )
        raise InspectError(
            f"The suffix of {path} names no format. Use {usual}. All but .parquet may be followed "
            "by .gz."
        )
    return suffix
