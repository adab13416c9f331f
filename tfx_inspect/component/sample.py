"""The `sample` output: the sampled records in their order, as stored unless they are redacted."""

from __future__ import annotations

import io
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from tfx_inspect.accumulators.sample import Sampled
from tfx_inspect.component.redacted_records import Hides, redacted_parquet, redacted_payload
from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.base import Format, PartLog
from tfx_inspect.formats.logs import SEQUENCE_EXAMPLE, with_first_indices
from tfx_inspect.formats.tfrecord.writer import record_writer
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import part_and_index
from tfx_inspect.records.payloads import CONVERTERS, parse_as
from tfx_inspect.sources.artifacts import SAMPLE
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage.files import DataFile
from tfx_inspect.storage.output import write_folder
from tfx_inspect.util.printing import counted

# What TFX's readers and resolvers look for on Examples.
_DATA_VIEW = "data_view_uri", "data_view_create_time_since_epoch"
_COPIED = "payload_format", "file_format", "version", *_DATA_VIEW


def describe_examples(
    output: Any,
    examples: Sequence[Any],
    logs: Mapping[str, Sequence[PartLog]],
    splits: Iterable[str] = (),
) -> None:
    """Gives an output its splits, by default the input's, and the latest span's properties."""
    stored_as = payload_format(list(chain.from_iterable(logs.values())))
    output.set_string_custom_property("payload_format", stored_as)
    latest = max(examples, key=lambda artifact: (_number(artifact, "span"), artifact.id))
    custom = latest.mlmd_artifact.custom_properties
    output_custom = output.mlmd_artifact.custom_properties
    for name in _COPIED:
        if name in custom:
            output_custom[name].CopyFrom(custom[name])
    numbers = {name: _number(latest, name) for name in ("span", "version")}
    output.set_int_custom_property("span", numbers["span"])  # SpanRangeStrategy reads only this.
    for name, value in {"split_names": json.dumps(list(splits or logs)), **numbers}.items():
        is_declared = name in output.artifact_type.properties
        stored = output.mlmd_artifact.properties if is_declared else output_custom
        setattr(stored[name], "string_value" if isinstance(value, str) else "int_value", value)


def payload_format(logs: Sequence[PartLog]) -> str:
    """TFX's name for what the files hold."""
    own = (log.format.tfx_payload_format for log in logs if log.format)
    payloads = {log.payload for log in logs} - {None}
    if found := next(filter(None, own), None):
        return found
    if SEQUENCE_EXAMPLE in payloads:
        return "FORMAT_TF_SEQUENCE_EXAMPLE"
    all_opaque = payloads and all(log.opaque for log in logs if log.payload)
    return "FORMAT_PROTO" if all_opaque else "FORMAT_TF_EXAMPLE"


def write_sample(output: Any, examples: Sequence[Any], scan: Scan) -> None:
    """Writes the files of the `sample` artifact, and sets its properties."""
    options = scan.config.options
    hides = options.hides if options.redact else None
    contents, sampled = {}, 0
    for name, split in scan.splits.items():
        logs = {log.part.number: log for log in scan.logs[name]}
        items = [(item, logs[part_and_index(item.id)[0]]) for item in split.sample.items]
        # Nothing can be redacted in a payload that we cannot read.
        items = [(item, log) for item, log in items if not (hides and log.mode == "opaque")]
        sampled += len(items)
        for file_name, data in _split_files(items, scan.logs[name], hides).items():
            contents[f"{SPLIT_PREFIX}{name}/{file_name}"] = data
    describe_examples(output, examples, scan.logs)
    text = f"ExampleInspector's random sample of {sampled:,} of {counted(scan.records, 'record')}"
    if hides:
        which = "all values" if isinstance(options.redact, bool) else quoted_list(options.redact)
        text += f", with placeholders for {which}"
        _describe_converted(output, scan)
    output.set_string_custom_property(SAMPLE, text)
    write_folder(output.uri, contents)


def _describe_converted(output: Any, scan: Scan) -> None:
    """Ranking lists and the like are redacted as the Examples that we read them as."""
    if any(log.mode in CONVERTERS for logs in scan.logs.values() for log in logs):
        has_lists = scan.features.sequence.any()
        stored_as = "FORMAT_TF_SEQUENCE_EXAMPLE" if has_lists else "FORMAT_TF_EXAMPLE"
        output.set_string_custom_property("payload_format", stored_as)
        for name in _DATA_VIEW:
            output.mlmd_artifact.custom_properties.pop(name, None)


def _number(artifact: Any, name: str) -> int:
    """ExampleGen sets a custom property, which was once text, and leaves the declared one at 0."""
    declared = artifact.mlmd_artifact.properties.get(name)
    custom = artifact.get_custom_property(name)
    if declared is not None and declared.int_value:
        return declared.int_value
    return int(custom) if isinstance(custom, float) or str(custom).isdecimal() else 0


def _split_files(
    items: Sequence[tuple[Sampled, PartLog]], logs: Sequence[PartLog], hides: Hides | None
) -> dict[str, bytes]:
    """A format that TFX reads writes its own sample. All other records go in a TFRecord file."""
    own = {
        log.part.number: (log.format, log, first)
        for log, first in with_first_indices(logs)
        if log.format and log.format.tfx_payload_format
    }
    indices: dict[type[Format], dict[DataFile, list[int]]] = defaultdict(dict)
    payloads = []
    for item, log in sorted(items, key=lambda pair: pair[0].id):
        number, index = part_and_index(item.id)
        if number in own:
            format, _, first = own[number]
            indices[type(format)].setdefault(log.part.file, []).append(first + index)
        elif not hides:
            payloads.append(item.payload)
        elif example := parse_as(item.payload, log.mode):
            payloads.append(redacted_payload(example, hides))
    for format, log, _ in own.values():
        if not indices and not log.faults:  # An empty sample still has the columns.
            indices[type(format)][log.part.file] = []
    contents: dict[str, bytes] = {}
    for format_class, rows in indices.items():
        contents |= format_class().sample_files(rows)
    if hides:  # Parquet is the one other format that TFX reads.
        contents = {name: redacted_parquet(data, hides) for name, data in contents.items()}
    if payloads or not contents:
        stream = io.BytesIO()
        with record_writer(stream, "gzip") as write:
            for payload in payloads:
                write(payload)
        contents[Format.tfx_file_name.format("00000-of-00001")] = stream.getvalue()
    return contents
