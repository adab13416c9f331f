"""The parts of TensorFlow's SavedModel messages that lineage needs. A map is a list of entries."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tfx_inspect.records.messages import Declared, message_classes


def _entry(value: str) -> list[Declared]:
    return [(1, "optional", "string", "key"), (2, "optional", value, "value")]


_message_class = message_classes(
    {
        "SavedModel": [(2, "repeated", "MetaGraph", "meta_graphs")],
        "MetaGraph": [
            (2, "optional", "Graph", "graph"),
            (5, "repeated", "SignatureEntry", "signatures"),
            (6, "repeated", "AssetFile", "asset_files"),
            (7, "optional", "ObjectGraph", "objects"),
        ],
        "AssetFile": [(2, "optional", "string", "filename")],
        "Graph": [(1, "repeated", "Node", "nodes"), (2, "optional", "Library", "library")],
        "Library": [(1, "repeated", "Function", "functions")],
        "Function": [
            (1, "optional", "Op", "signature"),
            (3, "repeated", "Node", "nodes"),
            (4, "repeated", "StringEntry", "results"),
        ],
        "Op": [
            (1, "optional", "string", "name"),
            (2, "repeated", "Named", "inputs"),
            (3, "repeated", "Named", "outputs"),
        ],
        "Named": [(1, "optional", "string", "name")],
        "Node": [
            (1, "optional", "string", "name"),
            (2, "optional", "string", "op"),
            (3, "repeated", "string", "inputs"),
            (5, "repeated", "AttributeEntry", "attributes"),
        ],
        "Attribute": [
            (2, "oneof", "bytes", "text"),
            (3, "oneof", "int64", "integer"),
            (5, "oneof", "bool", "flag"),
            (6, "oneof", "int32", "dtype"),
            (8, "oneof", "Tensor", "tensor"),
            (10, "oneof", "Named", "function"),
        ],
        "Tensor": [
            (1, "optional", "int32", "dtype"),
            (2, "optional", "Shape", "shape"),
            (4, "optional", "bytes", "content"),
            (5, "repeated", "float", "float32"),
            (6, "repeated", "double", "float64"),
            (7, "repeated", "int32", "int32"),
            (8, "repeated", "bytes", "object"),
            (10, "repeated", "int64", "int64"),
            (11, "repeated", "bool", "bool"),
        ],
        "Shape": [(2, "repeated", "Dimension", "dimensions")],
        "Dimension": [(1, "optional", "int64", "size")],
        # How TensorFlow 1 names a graph's inputs and outputs.
        "Signature": [
            (1, "repeated", "TensorEntry", "inputs"),
            (2, "repeated", "TensorEntry", "outputs"),
        ],
        "TensorInfo": [
            (1, "optional", "string", "name"),
            (2, "optional", "int32", "dtype"),
            (3, "optional", "Shape", "shape"),
            (4, "optional", "SparseInfo", "sparse"),
            (5, "optional", "CompositeInfo", "composite"),
        ],
        "SparseInfo": [
            (1, "optional", "string", "values"),
            (2, "optional", "string", "indices"),
            (3, "optional", "string", "dense_shape"),
        ],
        "CompositeInfo": [
            (1, "optional", "TypeSpec", "spec"),
            (2, "repeated", "TensorInfo", "components"),
        ],
        # How TensorFlow 2 does.
        "ObjectGraph": [
            (1, "repeated", "Object", "nodes"),
            (2, "repeated", "TraceEntry", "traces"),
        ],
        "Object": [
            (5, "oneof", "Asset", "asset"),
            (6, "oneof", "Traces", "function"),
            (8, "oneof", "Traces", "bare_function"),
            (9, "oneof", "Named", "constant"),
            (1, "repeated", "Child", "children"),
        ],
        "Asset": [(1, "optional", "int32", "file")],
        "Traces": [(1, "repeated", "string", "names")],
        "Child": [(1, "optional", "int32", "node"), (2, "optional", "string", "name")],
        "Trace": [
            (2, "repeated", "int32", "captured"),
            (3, "optional", "Structure", "inputs"),
            (4, "optional", "Structure", "outputs"),
        ],
        "Structure": [
            (12, "oneof", "sint64", "integer"),
            (31, "oneof", "Shape", "shape"),
            (32, "oneof", "int32", "dtype"),
            (33, "oneof", "TensorSpec", "dense"),
            (34, "oneof", "TypeSpec", "composite"),
            (52, "oneof", "Tuple", "tuple"),
            (53, "oneof", "Dict", "dict"),
        ],
        "TensorSpec": [(2, "optional", "Shape", "shape"), (3, "optional", "int32", "dtype")],
        "TypeSpec": [(1, "optional", "int32", "form"), (2, "optional", "Structure", "state")],
        "Tuple": [(1, "repeated", "Structure", "items")],
        "Dict": [(1, "repeated", "StructureEntry", "entries")],
        "AttributeEntry": _entry("Attribute"),
        "SignatureEntry": _entry("Signature"),
        "StringEntry": _entry("string"),
        "StructureEntry": _entry("Structure"),
        "TensorEntry": _entry("TensorInfo"),
        "TraceEntry": _entry("Trace"),
    }
)

# NumPy's names for TensorFlow's data types, which are also those of a Tensor's fields.
DTYPES = {1: "float32", 2: "float64", 3: "int32", 7: "object", 9: "int64", 10: "bool"}


def parsed_model(content: bytes) -> Any:
    return _message_class("SavedModel").FromString(content)


def as_dict(entries: Iterable[Any]) -> dict[str, Any]:
    """In the order of the keys, which is how TensorFlow flattens a dict."""
    return {entry.key: entry.value for entry in sorted(entries, key=lambda entry: entry.key)}


def sizes_of(shape: Any) -> tuple[int, ...]:
    """An unknown size is -1."""
    return tuple(dimension.size for dimension in shape.dimensions)
