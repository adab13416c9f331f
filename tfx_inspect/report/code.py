"""TensorFlow code that reads the data. Names and paths enter it only through `repr`."""

from __future__ import annotations

import glob
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence

from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.base import Format
from tfx_inspect.formats.logs import EXAMPLE, SEQUENCE_EXAMPLE, PartLog
from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.report.parsing import Parsed, parsed_features
from tfx_inspect.storage import files

_LISTED_FILES = 2


def parsing_code(
    shapes: Shapes, kinds: Mapping[str, FeatureKind], logs: Mapping[str, Sequence[PartLog]]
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
    body += [*_decoding(entries, kinds), "return record"]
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


def _decoding(entries: list[Parsed], kinds: Mapping[str, FeatureKind]) -> Iterator[str]:
    by_name = {entry.name: entry for entry in entries}

    def dense(name: str) -> str:
        value = f"record[{name!r}]"
        is_sparse = name in by_name and by_name[name].shape is None
        return f"tf.sparse.to_dense({value})" if is_sparse else value

    for name, kind in sorted(kinds.items()):
        step = kind.decoding(name, "value", dense)
        if step is None or not {name, *step.needs} <= by_name.keys():
            continue
        entry, target, whole = by_name[name], f"record[{name!r}]", step.whole_list
        if entry.shape is not None and not entry.sequence and (whole or not entry.shape):
            in_place = kind.decoding(name, target, dense) or step
            yield f"{target} = {in_place.expression}"
        elif step.same_shape and (entry.shape is not None or not (whole or entry.sequence)):
            values = dense(name) if whole or not entry.shape else f"tf.reshape({dense(name)}, [-1])"
            yield f"{target} = tf.map_fn("
            yield textwrap.indent(f"lambda value: {step.expression},", "    ")
            yield f"    {values},\n    fn_output_signature=tf.{step.dtype},\n)"
        else:
            yield f"# The count or size of {name!r} varies. To decode one value of it:"
            yield textwrap.indent(step.expression, "#   ")


def _reader(logs: Sequence[PartLog]) -> str | None:
    alike: dict[tuple[str, str | None], tuple[Format, dict[str, None]]] = {}
    for log in logs:
        if log.format and log.payload in (EXAMPLE, SEQUENCE_EXAMPLE):
            _, paths = alike.setdefault((log.format.name, log.compression), (log.format, {}))
            paths[log.part.file.path] = None
    readers = [
        code
        for (_, compression), (format, paths) in alike.items()
        if (code := format.reader_code(_files(list(paths)), compression))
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
