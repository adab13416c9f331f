"""What a Transform's saved graph says about each of its outputs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from tfx_inspect.errors import InspectError, StorageError
from tfx_inspect.lineage.recognition import recognised_steps
from tfx_inspect.lineage.saved_model import FUNCTION, Tensor, saved_graph
from tfx_inspect.lineage.steps import Lookup, Step
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file

_MODEL = "saved_model.pb"
# A sparse or ragged output is stored as several features, whose names end so.
_PART = re.compile(r"\$((sparse|ragged)_values|(sparse_indices|row_lengths)_\d+)$")


class UnreadableGraph(InspectError):
    """A graph that is gone, damaged or of an unknown form."""


@dataclass(frozen=True, eq=False)
class TransformGraph:
    """`folder` holds the SavedModel, and `steps` has the last step of each output."""

    folder: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    steps: dict[str, Step]

    def output_of(self, feature: str) -> str | None:
        """The output that a stored feature is, or is a part of."""
        name = feature if feature in self.outputs else _PART.sub("", feature)
        return name if name in self.outputs else None

    def step_of(self, feature: str) -> Step | None:
        """That of a stored feature, unless it only holds indices or row lengths."""
        name = self.output_of(feature)
        is_values = name == feature or feature.endswith("_values")
        return self.steps[name] if name is not None and is_values else None

    def sources_of(self, feature: str) -> list[str]:
        name = self.output_of(feature)
        return [] if name is None else self.steps[name].sources


def read_graph(path: str) -> TransformGraph:
    """`path` is that of a `transform_graph` artifact, or of the SavedModel in it."""
    folders = (files.join(path, FUNCTION), path)
    try:
        folder = next((each for each in folders if files.file_at(files.join(each, _MODEL))), None)
        if folder is None:
            raise InspectError(f"it has no {FUNCTION}/{_MODEL}")
        saved, inner = (
            saved_graph(read_file(files.join(folder, _MODEL))),
            files.join(folder, "assets"),
        )
        assets = {f.name: f for f in files.children(inner)[0]} if files.is_folder(inner) else {}
        steps = recognised_steps(saved, assets)
        for lookup in (each for step in steps.values() for each in step.every(Lookup)):
            _ = lookup.vocabulary.words
    except StorageError:
        raise
    except (InspectError, DecodeError, LookupError, ValueError, RecursionError) as error:
        why = "it is damaged" if isinstance(error, (DecodeError, LookupError)) else error
        raise UnreadableGraph(f"The Transform graph at {path} cannot be read: {why}.") from error
    return TransformGraph(folder, saved.inputs, saved.outputs, steps)
