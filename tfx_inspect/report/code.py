"""TensorFlow code that reads the data. Names and paths enter it only through `repr`."""

from __future__ import annotations

import glob
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.base import Format, PartLog
from tfx_inspect.formats.logs import EXAMPLE, SEQUENCE_EXAMPLE
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.split import shapes_of
from tfx_inspect.report.composite_code import with_composites
from tfx_inspect.report.decoding_code import HELPERS, decoding_lines, record_key
from tfx_inspect.report.parsing import Parsed, parsed_features, why_left_out
from tfx_inspect.results.finding import Finding
from tfx_inspect.storage import files

_LISTED_FILES = 2


def parsing_code(scan: Scan, stopping: Sequence[Finding]) -> str | None:
    """None if no file holds Examples that TensorFlow could read.

    `stopping` are the findings at whose records the code will fail.
    """
    logs, shapes = scan.logs, shapes_of(scan.splits.values())
    readers = {name: reader for name, split in logs.items() if (reader := _reader(split))}
    entries, left_out = parsed_features(shapes)
    if not readers or not entries:
        return None
    lists = [entry for entry in entries if entry.sequence]
    lines = ["import tensorflow as tf", "", *_warnings(stopping, logs)]
    if left_out:
        lines.append(f"# Left out, since {why_left_out(left_out)}: {quoted_list(left_out)}.")
    if lists:
        lines += _spec("context_spec", [entry for entry in entries if not entry.sequence])
        lines += _spec("sequence_spec", lists)
        body = [
            "context, lists = tf.io.parse_single_sequence_example(",
            "    serialized, context_spec, sequence_spec",
            ")",
            *(
                f"lists[{key!r}] = lists.pop({entry.name!r})"
                for entry in lists
                if (key := record_key(entry, shapes)) != entry.name
            ),
            "record = {**context, **lists}",
        ]
    else:
        entries, tensors = with_composites(entries, shapes, scan.features)
        lines += _spec("feature_spec", entries, tensors)
        body = ["record = tf.io.parse_single_example(serialized, feature_spec)"]
    recognised = scan.config.roles
    roles = {
        f.name: recognised[f.name].settled(f)
        for f in scan.features.where(scan.features.is_recognised)
    }
    body += [*decoding_lines(entries, shapes, roles), "return record"]
    helpers = [code for name, code in HELPERS.items() if any(f"{name}(\n" in text for text in body)]
    helpers += [role.helper_code for role in roles.values()]
    helpers += [log.format.reader_helper for own in logs.values() for log in own if log.format]
    for code in filter(None, dict.fromkeys(helpers)):
        lines += ["", code.rstrip()]
    lines += ["", "", "def parse(serialized):", textwrap.indent("\n".join(body), "    "), "", ""]
    if len(logs) == 1:
        lines.append(f"dataset = {next(iter(readers.values()))}")
    else:
        entries_text = "".join(f"{name!r}: {reader},\n" for name, reader in readers.items())
        lines.append(f"datasets = {{\n{textwrap.indent(entries_text, '    ')}}}")
        lines.append(f"dataset = datasets[{next(iter(readers))!r}]")
    return "\n".join(lines) + "\n"


def _warnings(stopping: Sequence[Finding], logs: Mapping[str, Sequence[PartLog]]) -> Iterator[str]:
    if stopping:
        yield "# This code will fail on some records. `tfx-inspect check` says which, and why:"
    for finding in stopping:
        where = f" in {quoted_list(finding.features, 4)}" if finding.features else ""
        yield f"#   {finding.code}{where} ({finding.count:,})"
    unread = dict.fromkeys(
        log.part.file.name
        for log in chain.from_iterable(logs.values())
        if log.records and not _is_read(log)
    )
    if unread:
        yield f"# Left out, since tf.data cannot read them as Examples: {quoted_list(unread, 4)}."
    if stopping or unread:
        yield ""


def _is_read(log: PartLog) -> bool:
    has_reader = log.format and log.format.reader_code("", log.compression)
    return bool(has_reader) and log.payload in (EXAMPLE, SEQUENCE_EXAMPLE)


def _spec(variable: str, entries: list[Parsed], more: Sequence[str] = ()) -> list[str]:
    items = [*(f"{entry.name!r}: {entry.code()}," for entry in entries), *more]
    return [f"{variable} = {{", *(textwrap.indent(item, "    ") for item in items), "}"]


def _reader(logs: Sequence[PartLog]) -> str | None:
    alike: dict[tuple[str, str | None], tuple[Format, dict[str, None]]] = {}
    for log in logs:
        if log.format and _is_read(log):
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
