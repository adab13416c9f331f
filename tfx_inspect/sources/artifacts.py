"""Finds the files of TFX components, channels and artifacts, without importing TFX."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.sources.discovery import discover, is_companion, split_files
from tfx_inspect.sources.source import ArtifactSplit, Source, TransformInputs, joined
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage import files
from tfx_inspect.storage.files import DataFile

EXAMPLES, PREDICTIONS = "Examples", "InferenceResult"
REJECTED = "tfx_inspect.RejectedExamples"
RECORD_TYPES = EXAMPLES, PREDICTIONS, REJECTED  # A component stands for the first that it has.
MAIN_OUTPUT = "examples"  # Of several outputs of one type, this one stands for the component.
GRAPH = "TransformGraph"
SAMPLE = "tfx_inspect_sample"  # A custom property of the `sample` output, which says what it is.
MADE_BY = "tfx_inspect_release"  # One of `statistics`, which tells it from StatisticsGen's.
REPORT_AT = "tfx_inspect_report"  # Another, with the URI of the same run's report.
CLEANING = "cleaning"  # One of ExampleCleaner's outputs, with its counts as JSON.
SETTINGS = "tfx_inspect_set"  # One of `rejected`, with the expressions that set values, as JSON.
FAILED = "-failed"  # It ends the name of the folder that keeps the report of a stopped run.

_PAYLOAD_NAMES: dict[Any, str] = {
    6: "FORMAT_TF_EXAMPLE",
    7: "FORMAT_TF_SEQUENCE_EXAMPLE",
    11: "FORMAT_PROTO",
    15: "FORMAT_PARQUET",
}

# TFX checks split names when it writes them, but not those given to an Importer.
_SAFE_SPLIT = re.compile(r"[^/\\\x00-\x1f]*")


@dataclass(frozen=True)
class StoredArtifact:
    """An artifact as ML Metadata has it. `properties` holds the custom ones too."""

    type_name: str
    uri: str
    properties: Mapping[str, Any]
    transform: TransformInputs | None = None  # If Transform made it.


def is_tfx_object(value: object) -> bool:
    return isinstance(value, StoredArtifact) or any(
        cls.__name__ in ("Artifact", "BaseChannel", "BaseNode", "ExecutionResult")
        and cls.__module__.startswith("tfx.")
        for cls in type(value).__mro__
    )


def plain_properties(node: Any) -> dict[str, Any]:
    """The properties of an ML Metadata proto as Python values. Declared ones win over custom."""
    found = {}
    for name, value in {**node.custom_properties, **node.properties}.items():
        if (kind := value.WhichOneof("value")) == "struct_value":
            found[name] = struct_content(value.struct_value)
        elif kind:
            found[name] = getattr(value, kind)
    return found


def struct_content(struct: Any) -> Any:
    """The value that TFX wrapped in a Struct, as its Kubeflow entry point does every custom one."""
    from google.protobuf.json_format import MessageToDict

    content = MessageToDict(struct)
    return content.get("__value__", content)


def artifacts_of(value: Any, type_name: str = EXAMPLES) -> list[StoredArtifact]:
    """The artifacts that an artifact, a channel, or a component's output of this type holds."""
    if isinstance(value, StoredArtifact):
        return [value]
    value = component_of(value)
    if hasattr(value, "mlmd_artifact"):
        return [StoredArtifact(value.type_name, value.uri, plain_properties(value.mlmd_artifact))]
    if hasattr(value, "outputs"):
        return artifacts_of(_output_of(value, type_name))
    if hasattr(value, "channels"):  # A union.
        return [artifact for channel in value.channels for artifact in artifacts_of(channel)]
    held = _held_by(value)
    if not held:
        raise not_run_error(getattr(value, "producer_component_id", None))
    found = [stored for artifact in held for stored in artifacts_of(artifact)]
    for stored in found:
        check_finished(stored, getattr(value, "producer_component_id", None))
    producer: Any = getattr(value, "producer_component", None)
    if value.type_name != EXAMPLES or not hasattr(producer, "inputs"):
        return found
    inputs, outputs = (
        [artifacts_of(each)[0] for channel in side.values() for each in _held_by(channel)]
        for side in (producer.inputs, producer.outputs)
    )
    return with_transform(found, inputs, outputs)


def with_transform(
    examples: list[StoredArtifact], inputs: list[StoredArtifact], outputs: list[StoredArtifact]
) -> list[StoredArtifact]:
    """The Examples of a run, with their lineage if that run also made a Transform graph."""
    raw = tuple(each for each in inputs if each.type_name == EXAMPLES)
    graph = next((each.uri for each in outputs if each.type_name == GRAPH), None)
    if not (graph and raw):
        return examples
    return [replace(each, transform=TransformInputs(graph, raw)) for each in examples]


def _held_by(channel: Any) -> list[Any]:
    if hasattr(channel, "channels"):
        return [artifact for each in channel.channels for artifact in _held_by(each)]
    return list(channel.get()) if hasattr(channel, "get") else []


def component_of(value: Any) -> Any:
    """The component, if `value` is what `context.run` returned. Otherwise `value` itself."""
    return value.component if hasattr(value, "execution_id") else value


def check_finished(artifact: StoredArtifact, producer: str | None) -> None:
    """InteractiveContext leaves an empty folder in the channel of a run that failed."""
    uri, properties = artifact.uri, artifact.properties
    if "inferred" in properties or not os.path.isdir(uri) or os.listdir(uri):
        return
    name = producer or properties.get("producer_component") or "its producer"
    raise InspectError(
        f"{uri} is empty, since the run of {name} failed or was stopped. Run {name} first, with "
        "context.run(...)."
    )


def type_names_of(value: Any) -> set[str]:
    value = component_of(value)
    channels = value.outputs.values() if hasattr(value, "outputs") else [value]
    return {channel.type_name for channel in channels}


def not_run_error(producer: str | None) -> InspectError:
    name = producer or "the component that produces it"
    return InspectError(
        f"The channel holds no artifact yet. Run {name} first, with context.run(...) in a "
        "notebook; in a script that call does nothing. After a "
        "pipeline run, channels stay empty: use tfx_inspect.load(metadata_path, "
        f"component={producer or '...'!r})."
    )


def artifact_source(artifact: StoredArtifact) -> Source:
    if artifact.type_name not in RECORD_TYPES:
        raise InspectError(
            f"The artifact at {artifact.uri} is of type {artifact.type_name}, which holds no "
            "records. Pass an Examples artifact."
        )
    uri = files.plain_path(artifact.uri)
    if not uri or not (files.is_folder(uri) or files.file_at(uri)):
        raise InspectError(f"The artifact's folder {uri!r} does not exist. Run its producer again.")
    if artifact.type_name == PREDICTIONS and artifact.properties.get("inferred") == 0:
        raise InspectError(f"{uri} has no predictions, since the model was not blessed.")
    patterns = _json_property(artifact, "custom_split_pattern", {})
    names = list(patterns) or _json_property(artifact, "split_names", [])
    if not names:  # An Importer that was given no properties.
        return discover([uri])
    declared_as = artifact.properties.get("payload_format") or "FORMAT_TF_EXAMPLE"
    payload = _PAYLOAD_NAMES.get(declared_as, str(declared_as))
    splits = {}
    for name in names:
        if not isinstance(name, str) or not _SAFE_SPLIT.fullmatch(name) or name in (".", ".."):
            raise InspectError(f"The artifact at {uri} has a split named {name!r}. Rename it.")
        found, folders = (
            (_matching(uri, name, patterns[name]), []) if patterns else _in_split_folder(uri, name)
        )
        data = [file for file in found if not is_companion(file.name)]
        has_view, inner = "data_view_uri" in artifact.properties, map(files.base_name, folders)
        declared = ArtifactSplit(tuple(found), payload, has_view, tuple(inner))
        splits[name] = replace(
            split_files(data, any_format=True, opaque=payload == "FORMAT_PROTO"),
            artifacts=() if artifact.type_name == PREDICTIONS else (declared,),
        )
    source = joined(uri, [Source(uri, splits, transform=artifact.transform)])
    sample = artifact.properties.get(SAMPLE, "")
    return replace(source, sample=sample, span_number=span_number(artifact))


def span_number(artifact: StoredArtifact) -> int:
    """0 if it has none. Kubeflow's entry point passes a number as a double or as text."""
    try:
        return int(artifact.properties.get("span") or 0)
    except (TypeError, ValueError):
        return 0


def _output_of(component: Any, type_name: str) -> Any:
    for wanted in RECORD_TYPES if type_name == EXAMPLES else (type_name,):
        for key in sorted(component.outputs, key=lambda key: key != MAIN_OUTPUT):
            if component.outputs[key].type_name == wanted:
                return component.outputs[key]
    raise InspectError(
        f"{component.id} has no {type_name} output. Its outputs are {', '.join(component.outputs)}."
    )


def _json_property(artifact: StoredArtifact, name: str, default: Any) -> Any:
    text = artifact.properties.get(name)
    try:
        value = json.loads(text) if text else default
    except (TypeError, ValueError):
        value = None
    if not isinstance(value, type(default)):
        raise InspectError(
            f"The artifact at {artifact.uri} has {name}={text!r}. It must be a JSON "
            f"{type(default).__name__}."
        )
    return value


def _matching(uri: str, name: str, pattern: object) -> list[DataFile]:
    paths = files.matches(pattern, under=uri) if isinstance(pattern, str) else []
    if found := [file for file in map(files.any_file_at, paths) if file]:
        return found
    raise InspectError(
        f"The artifact at {uri} has no file that matches {pattern!r}, its custom_split_pattern "
        f"for {name!r}. The pattern must be a glob relative to that folder."
    )


def _in_split_folder(uri: str, name: str) -> tuple[list[DataFile], list[str]]:
    # TFX picks the folder from a version stamp, which an Importer gets wrong for old data.
    for folder in (files.join(uri, SPLIT_PREFIX + name), files.join(uri, name)):
        if files.is_folder(folder):
            return files.children(folder)
    raise InspectError(
        f"The artifact at {uri} names a split {name!r}, but has no folder {SPLIT_PREFIX}{name} "
        f"or {name}. Check its split_names, and that its producer ran to the end."
    )
