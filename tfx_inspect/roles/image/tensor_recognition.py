"""Finds the arrays that no picture explains: given, declared by TFDS, or guessed from the bytes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.errors import quoted_list
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.first_look.shapes import Shape
from tfx_inspect.options.layouts import DTYPES
from tfx_inspect.records.example import Example
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.image.dtypes import likely_dtype, narrow_dtype, plausible_dtype
from tfx_inspect.roles.image.layout import Layout, fitted_shape
from tfx_inspect.roles.image.tensors import EmbeddingLists, Embeddings, ShapedLists, Tensors
from tfx_inspect.roles.image.values import stored_values
from tfx_inspect.sources.tfds import Declared, declared_features
from tfx_inspect.util.names import words_in
from tfx_inspect.util.printing import as_text, size_text

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

_EMBEDDING_WORDS = {"embedding", "embeddings", "emb", "embs", "embed", "vec", "vector", "latent"}
_FEWEST_DIMENSIONS = 8
_FEWEST_BYTES = 256  # In all the values that a dtype is judged from.
_SHORTEST_NARROW = 32
_FEW_SIZES = 3
_ALL_NAN = {
    "float32": re.compile(rb"(?:\0\0\xc0[\x7f\xff])+"),
    "float64": re.compile(rb"(?:\0{6}\xf8[\x7f\xff])+"),
}
_PICKLE = re.compile(rb"\x80([\x02-\x05])[\x95(}\]cX)UCBKMJG\x8c]")


@dataclass(frozen=True)
class Pickles(FeatureRole):
    """Python pickles. They are only named, since loading one runs whatever code it holds."""

    name = "pickle"
    can_be_label = False

    protocol: int

    def describe(self) -> str:
        return f"Python pickles, of protocol {self.protocol}. They are never loaded."

    def summary(self, example: Example, name: str) -> str | None:
        values = example.items_of(name)
        is_one = len(values) == 1 and isinstance(values[0], bytes) and _PICKLE.match(values[0])
        return f"<pickle, {size_text(len(values[0]))}>" if is_one else None


class Arrays(FeatureRole):
    """No feature has this role itself. It picks among the roles of array."""

    name = "tensor"

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, FeatureRole]:
        declared, roles = declared_features(presample.companions), {}
        for (name, _), shape in presample.shapes.features.items():
            found: FeatureRole | None = None
            if given := options.arrays.get(name):
                found = array_role(name, _given(name, shape, given, presample))
            elif name not in options.arrays and name not in options.images:
                found = _recognised(name, shape, declared.get(name), presample)
            if found:
                roles[name] = found
        return roles


def _recognised(
    name: str, shape: Shape, declared: Declared | None, presample: Presample
) -> FeatureRole | None:
    if layout := _declared(name, declared, shape, presample):
        return array_role(name, layout)
    if shape.kinds == {"bytes"} and shape.binary:
        return _in_bytes(name, presample.strings.get(name, []))
    return _in_floats(name, shape, presample) if shape.kinds == {"float"} else None


def array_role(name: str, layout: Layout) -> FeatureRole:
    width = layout.shape[-1] if layout.shape else 1
    is_wide = isinstance(width, str) or not 0 < width < _FEWEST_DIMENSIONS
    is_embedding = is_wide and bool(words_in(name) & _EMBEDDING_WORDS) and layout.dtype in DTYPES
    if layout.storage != "numbers":
        return (Embeddings if is_embedding else Tensors)(layout)
    return (EmbeddingLists if is_embedding else ShapedLists)(layout)


def _given(name: str, shape: Shape, given: Mapping[str, Any], presample: Presample) -> Layout:
    if "bytes" in shape.kinds:
        dtype = given.get("dtype") or likely_dtype(presample.strings.get(name) or [b"\0"])
    else:
        dtype = given.get("dtype") or ("float32" if "float" in shape.kinds else "int64")
    storage: Any = "raw" if "bytes" in shape.kinds else "numbers"
    return Layout(storage, False, dtype, tuple(given.get("shape", (-1,))), certainty="given")


def _declared(
    name: str, declared: Declared | None, shape: Shape, presample: Presample
) -> Layout | None:
    """A flat list needs no layout. Each step's bytes are a value of their own."""
    if (
        declared is None
        or declared.dtype not in DTYPES
        or declared.encoding not in ("none", "bytes")
    ):
        return None
    is_raw = declared.encoding == "bytes"
    sizes = declared.shape if is_raw else (-1,) * declared.steps + declared.shape
    if sizes.count(-1) > 1 or not (is_raw or len(sizes) > 1):
        return None
    dtype = declared.dtype if is_raw else "float32" if "float" in shape.kinds else "int64"
    item = np.dtype(dtype).itemsize if is_raw else 1
    values = [value for example in presample.examples for value in stored_values(example, name)]
    fitting = sum(
        isinstance(v, bytes) == is_raw and fitted_shape(sizes, len(v) / item) is not None
        for v in values
    )
    if 2 * fitting < len(values):
        problem = f"The values of {quoted_list([name])} do not fit its shape in features.json."
        presample.companions.problems[name] = problem
        return None
    return Layout(
        "raw" if is_raw else "numbers", False, dtype, sizes, evidence="features.json says so"
    )


def _in_bytes(name: str, values: Sequence[bytes]) -> FeatureRole | None:
    values = [value for value in values if as_text(value[:256]) is None]
    pickles = [
        match for value in values if value.endswith(b".") and (match := _PICKLE.match(value))
    ]
    if 2 * len(pickles) > len(values):
        return Pickles(pickles[0][1][0])
    if sum(map(len, values)) < _FEWEST_BYTES:
        return None
    sizes = Counter(map(len, values))
    if len(sizes) <= _FEW_SIZES:  # The others may be of another dtype.
        values = [value for value in values if len(value) == sizes.most_common(1)[0][0]]
    dtype, evidence = _dtype_of(values), "that dtype gives plausible numbers"
    is_fixed = len(sizes) <= _FEW_SIZES and len(values[0]) >= _SHORTEST_NARROW
    dtype = dtype or (narrow_dtype(values) if is_fixed else None)
    if dtype is None and is_fixed and words_in(name) & _EMBEDDING_WORDS:
        dtype, evidence = "uint8", "the name says so, and no wider dtype fits"
    layout = Layout("raw", False, str(dtype), (-1,), certainty="guess", evidence=evidence)
    return array_role(name, layout) if dtype else None


def _dtype_of(values: Sequence[bytes]) -> str | None:
    """Arrays that are all NaN tell nothing plausible, but each float type has its own pattern."""
    for dtype, nan in _ALL_NAN.items():
        if any(map(nan.fullmatch, values)):
            return dtype
    lengths = np.array(list(map(len, values)))
    wide = ("int64", "int32", "float16", "float32", "float64")
    return plausible_dtype(
        values, [t for t in wide if np.mean(lengths % np.dtype(t).itemsize) < 0.3]
    )


def _in_floats(name: str, shape: Shape, presample: Presample) -> EmbeddingLists | None:
    """An embedding is named so, or has unit length."""
    if shape.longest < _FEWEST_DIMENSIONS:
        return None
    layout = Layout("numbers", False, "float32", (-1,), certainty="likely")
    lists = [value for example in presample.examples for value in stored_values(example, name)]
    if 10 * sum(len(each) == shape.longest for each in lists) < 9 * len(lists) or not lists:
        return None
    if words_in(name) & _EMBEDDING_WORDS:
        return EmbeddingLists(replace(layout, evidence="the name says that it is an embedding"))
    # A one-hot label has unit length too.
    units = sum(abs(np.linalg.norm(each) - 1) < 0.01 and min(each) < 0 for each in lists)
    if 10 * units < 9 * len(lists) or len(lists) < 3:
        return None
    return EmbeddingLists(
        replace(layout, certainty="guess", evidence="the vectors have unit length")
    )
