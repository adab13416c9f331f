"""The `sample` output: the sampled records as they were stored, in their original order."""

from __future__ import annotations

import io
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from tfx_inspect.formats.base import Format
from tfx_inspect.formats.logs import SEQUENCE_EXAMPLE, PartLog, with_first_indices
from tfx_inspect.formats.tfrecord.writer import record_writer
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.split import SplitProfile
from tfx_inspect.records.batch import part_and_index
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.util.printing import counted

# What TFX's readers and resolvers look for on Examples.
_COPIED = (
    *("payload_format", "file_format", "span", "version"),
    *("data_view_uri", "data_view_create_time_since_epoch"),
)


def describe_examples(
    output: Any, examples: Sequence[Any], logs: Mapping[str, Sequence[PartLog]]
) -> None:
    """Gives an output its splits, and the properties of the input with the latest span."""
    stored_as = payload_format(list(chain.from_iterable(logs.values())))
    output.set_string_custom_property("payload_format", stored_as)
    latest = max(examples, key=lambda artifact: (_number(artifact, "span"), artifact.id))
    custom = latest.mlmd_artifact.custom_properties
    output_custom = output.mlmd_artifact.custom_properties
    for name in _COPIED:
        if name in custom:
            output_custom[name].CopyFrom(custom[name])
    numbers = {name: _number(latest, name) for name in ("span", "version")}
    for name, value in {"split_names": json.dumps(list(logs)), **numbers}.items():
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


def sample_text(scan: Scan) -> str:
    sampled = sum(len(split.sample.items) for split in scan.splits.values())
    records = scan.records
    return f"ExampleInspector's random sample of {sampled:,} of {counted(records, 'record')}"


def sample_files(scan: Scan) -> dict[str, bytes]:
    """Each file's content, by its path in the artifact."""
    return {
        f"{SPLIT_PREFIX}{name}/{file_name}": data
        for name, split in scan.splits.items()
        for file_name, data in _split_files(split, scan.logs[name]).items()
    }


def _number(artifact: Any, name: str) -> int:
    """ExampleGen sets a custom property, which was once text, and leaves the declared one at 0."""
    declared = artifact.mlmd_artifact.properties.get(name)
    custom = artifact.get_custom_property(name)
    if declared is not None and declared.int_value:
        return declared.int_value
    return int(custom) if isinstance(custom, float) or str(custom).isdecimal() else 0


def _split_files(split: SplitProfile, logs: Sequence[PartLog]) -> dict[str, bytes]:
    """A format that TFX reads writes its own sample. All other records go in a TFRecord file."""
    own = {
        log.part.number: (log.format, log, first)
        for log, first in with_first_indices(logs)
        if log.format and log.format.tfx_payload_format
    }
    indices: dict[type[Format], dict[str, list[int]]] = defaultdict(dict)
    payloads = []
    for item in sorted(split.sample.items, key=lambda item: item.id):
        number, index = part_and_index(item.id)
        if number in own:
            format, log, first = own[number]
            indices[type(format)].setdefault(log.part.file.path, []).append(first + index)
        else:
            payloads.append(item.payload)
    for format, log, _ in own.values():
        if not indices and not log.faults:  # An empty sample still has the columns.
            indices[type(format)][log.part.file.path] = []
    contents: dict[str, bytes] = {}
    for format_class, rows in indices.items():
        contents |= format_class().sample_files(rows)
    if payloads or not contents:
        stream = io.BytesIO()
        with record_writer(stream, "gzip") as write:
            for payload in payloads:
                write(payload)
        contents[Format.tfx_file_name.format("00000-of-00001")] = stream.getvalue()
    return contents
