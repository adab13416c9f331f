"""TensorFlow code that reads the data. Names and paths enter it only through `repr`."""

from __future__ import annotations

import glob
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence

from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.logs import EXAMPLE, SEQUENCE_EXAMPLE, PartLog
from tfx_inspect.kinds.image.code import decoding_step
from tfx_inspect.kinds.image.layout import Layout
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.report.parsing import Parsed, parsed_features
from tfx_inspect.storage import files

_COMPRESSION_TYPES = {"none": "", "gzip": "GZIP", "zlib": "ZLIB"}
_LISTED_FILES = 2


def parsing_code(
    shapes: Shapes, layouts: Mapping[str, Layout], logs: Mapping[str, Sequence[PartLog]]
) -> str | None:
    """None if no file holds Examples that TensorFlow could read."""
    readers = {name: reader for name, split in logs.items() if (reader := _reader(split))}
    entries, mixed = parsed_features(shapes)
    if not readers or not entries:
        return None
    lists = [entry for entry in entries if entry.sequence]
    lines = ["import tensorflow as tf", ""]
    if mixed:
        lines.append(f"# Left out, since no spec parses a kind that varies: {quoted_list(mixed)}.")
    if lists:
        lines += _spec("context_spec", [entry for entry in entries if not entry.sequence])
        lines += _spec("sequence_spec", lists)
        body = [
            "context, lists = tf.io.parse_single_sequence_example(",
            "    serialized, context_spec, sequence_spec",
            ")",
            "record = {**context, **lists}",
        ]
    else:
        lines += _spec("feature_spec", entries)
        body = ["record = tf.io.parse_single_example(serialized, feature_spec)"]
    body += [*_decoding(entries, layouts), "return record"]
    lines += ["", "", "def parse(serialized):", textwrap.indent("\n".join(body), "    "), "", ""]
    if len(logs) == 1:
        lines.append(f"dataset = {next(iter(readers.values()))}")
    else:
        entries_text = "".join(f"{name!r}: {reader},\n" for name, reader in readers.items())
        lines.append(f"datasets = {{\n{textwrap.indent(entries_text, '    ')}}}")
        lines.append(f"dataset = datasets[{next(iter(readers))!r}]")
    return "\n".join(lines) + "\n"


def _spec(variable: str, entries: list[Parsed]) -> list[str]:
    return [f"{variable} = {{", *(f"    {entry.name!r}: {entry.code()}," for entry in entries), "}"]


def _decoding(entries: list[Parsed], layouts: Mapping[str, Layout]) -> Iterator[str]:
    by_name = {entry.name: entry for entry in entries}

    def dense(name: str) -> str:
        value = f"record[{name!r}]"
        return f"tf.sparse.to_dense({value})" if by_name[name].shape is None else value

    for name, layout in layouts.items():
        if not {name, *layout.shape_features} <= by_name.keys():
            continue
        entry, target = by_name[name], f"record[{name!r}]"
        whole = layout.storage == "numbers"
        if entry.shape is not None and not entry.sequence and (whole or not entry.shape):
            yield f"{target} = {decoding_step(name, layout, target, dense)}"
            continue
        step = decoding_step(name, layout, "value", dense)
        alike = layout.shape and all(isinstance(size, int) and size > 0 for size in layout.shape)
        if alike and (entry.shape is not None or not (whole or entry.sequence)):
            values = dense(name) if whole or not entry.shape else f"tf.reshape({dense(name)}, [-1])"
            yield f"{target} = tf.map_fn("
            yield textwrap.indent(f"lambda value: {step},", "    ")
            yield f"    {values},\n    fn_output_signature=tf.{layout.dtype},\n)"
        else:
            yield f"# The count or size of {name!r} varies. To decode one value of it:"
            yield textwrap.indent(step, "#   ")


def _reader(logs: Sequence[PartLog]) -> str | None:
    by_compression: dict[str, dict[str, None]] = {}
    for log in logs:
        if log.payload in (EXAMPLE, SEQUENCE_EXAMPLE) and log.compression:
            by_compression.setdefault(log.compression, {})[log.part.file.path] = None
    readers = [
        f"tf.data.TFRecordDataset(\n    {_files(list(paths))},\n"
        f"    compression_type={_COMPRESSION_TYPES[compression]!r},\n)"
        for compression, paths in by_compression.items()
    ]
    if not readers:
        return None
    return readers[0] + "".join(f".concatenate({other})" for other in readers[1:]) + ".map(parse)"


def _files(paths: list[str]) -> str:
    """A glob if one matches just these files, or else their list."""
    start = os.path.commonprefix(paths).rstrip("0123456789")
    end = os.path.commonprefix([path[len(start) :][::-1] for path in paths])[::-1]
    pattern = f"{start}*{end}"
    plain = not glob.has_magic(start + end) and "\\" not in pattern
    if len(paths) > _LISTED_FILES and plain and files.matches(pattern) == sorted(paths):
        return f"sorted(tf.io.gfile.glob({pattern!r}))"
    if len(paths) == 1:
        return repr(paths)
    return "[\n" + "".join(f"        {path!r},\n" for path in paths) + "    ]"
