"""The feature spec that parses every record, worked out from the features' shapes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tfx_inspect.first_look.shapes import Shapes, feature_order
from tfx_inspect.records.example import is_escaped

_DTYPES = {"bytes": "string", "float": "float32", "int": "int64"}


@dataclass(frozen=True)
class Parsed:
    """One entry of a spec. `shape` is None for a VarLenFeature."""

    name: str
    sequence: bool
    dtype: str
    shape: list[int] | None
    allow_missing: bool = False

    def code(self) -> str:
        if self.shape is None:
            return f"tf.io.VarLenFeature(tf.{self.dtype})"
        form = "FixedLenSequenceFeature" if self.sequence else "FixedLenFeature"
        extra = ", allow_missing=True" if self.allow_missing else ""
        return f"tf.io.{form}({self.shape}, tf.{self.dtype}{extra})"

    def feature(self, tf: Any) -> Any:
        dtype = getattr(tf, self.dtype)
        if self.shape is None:
            return tf.io.VarLenFeature(dtype)
        if self.sequence:
            return tf.io.FixedLenSequenceFeature(self.shape, dtype, self.allow_missing)
        return tf.io.FixedLenFeature(self.shape, dtype)


def why_left_out(names: list[str]) -> str:
    reasons = ("a name that is not UTF-8" if is_escaped(n) else "a kind that varies" for n in names)
    return f"no spec parses {' or '.join(sorted(set(reasons)))}"


def parsed_features(shapes: Shapes) -> tuple[list[Parsed], list[str]]:
    """The spec's entries, and the features that no spec can parse."""
    entries, left_out = [], []
    for name, sequence in sorted(shapes.features, key=feature_order):
        shape = shapes.features[name, sequence]
        if len(shape.kinds) > 1 or is_escaped(name):
            left_out.append(name)
            continue
        everywhere = shape.records == shapes.records
        length = shape.fixed_length if everywhere or sequence else None
        entries.append(
            Parsed(
                name,
                sequence,
                _DTYPES[next(iter(shape.kinds), "bytes")],
                None if length is None else [length] if length > 1 else [],
                allow_missing=sequence and not everywhere,
            )
        )
    return entries, left_out
