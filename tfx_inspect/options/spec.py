"""Reads a `tf.io` feature spec into plain expectations, with no import of TensorFlow."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.records.example import ValueKind

_KIND_OF_DTYPE: dict[str, ValueKind] = {"string": "bytes", "float32": "float", "int64": "int"}
_NOT_AMONG = {
    "context": ("FixedLenSequenceFeature", "SparseFeature"),
    "sequence": ("FixedLenFeature", "SparseFeature"),
}


@dataclass(frozen=True)
class Partition:
    """One way of cutting values into rows, such as "RowLengths", with its key or its length."""

    form: str
    key: str | None = None
    length: int | None = None


@dataclass(frozen=True)
class Expected:
    """What a spec demands of one key. `length` is exact, or with `repeats` a divisor."""

    name: str
    kind: ValueKind
    sequence: bool = False
    required: bool = False
    length: int | None = None
    repeats: bool = False
    partitions: tuple[Partition, ...] = ()  # A RaggedFeature's, from the outermost in.
    same_length_as: tuple[str, ...] = ()  # A SparseFeature's indices.


def expectations(spec: Any) -> tuple[Expected, ...]:
    """Reads a `tf.io` feature spec, a (context, sequence) pair, or a spec as findings store it."""
    if isinstance(spec, list) and spec and all(isinstance(e, dict) and "kind" in e for e in spec):
        import msgspec

        with contextlib.suppress(msgspec.ValidationError):  # A feature may be named "kind".
            return msgspec.convert(spec, tuple[Expected, ...])
    is_pair = not isinstance(spec, Mapping)
    if not is_pair:
        spec = (spec, {})
    if not isinstance(spec, (tuple, list)) or len(spec) != 2:
        raise InspectError(
            "spec must be a dict of tf.io features, or a (context, sequence) pair of such dicts."
        )
    for features, place in zip(spec, _NOT_AMONG if is_pair else (), strict=False):
        for name, feature in (features or {}).items():
            if (form := type(feature).__name__) in _NOT_AMONG[place]:
                raise InspectError(
                    f"spec[{name!r}] is a {form}, which TensorFlow refuses among the {place} "
                    "features. Pass (context, sequence) in that order, with FixedLenFeature in "
                    "the first and FixedLenSequenceFeature in the second."
                )
    return tuple(
        expected
        for features, sequence in zip(spec, (False, True), strict=True)
        for name, feature in (features or {}).items()
        for expected in _expected(name, feature, sequence)
    )


def _expected(name: str, feature: Any, sequence: bool) -> list[Expected]:
    form = type(feature).__name__
    if getattr(feature, "default_value", None) is not None:
        _check_default(name, feature, sequence)
    if form == "FixedLenFeature":
        required = feature.default_value is None
        if not required and (given := _default_size(feature.default_value)) != _size(name, feature):
            raise InspectError(
                f"spec[{name!r}] has shape {feature.shape}, but its default_value has size "
                f"{given:,}, so TensorFlow will refuse it. Give the default the same shape."
            )
        return [Expected(name, _kind(name, feature), sequence, required, _size(name, feature))]
    if form == "FixedLenSequenceFeature":
        if not sequence and not feature.allow_missing:
            raise InspectError(
                f"spec[{name!r}] is a FixedLenSequenceFeature, which TensorFlow refuses for an "
                "Example unless it has allow_missing=True."
            )
        required = sequence and not feature.allow_missing
        size = _size(name, feature)
        return [Expected(name, _kind(name, feature), sequence, required, size, not sequence)]
    if form == "VarLenFeature":
        return [Expected(name, _kind(name, feature), sequence)]
    if form == "RaggedFeature":
        partitions = tuple(
            Partition(
                type(each).__name__, getattr(each, "key", None), getattr(each, "length", None)
            )
            for each in feature.partitions
        )
        keys = [each.key for each in partitions if each.key is not None]
        more: dict[str, Any] = {"partitions": partitions}
    elif form == "SparseFeature":
        keys = [feature.index_key] if isinstance(feature.index_key, str) else feature.index_key
        more = {"same_length_as": tuple(keys)}
    else:
        raise InspectError(
            f"spec[{name!r}] is a {form}. It must be a tf.io.FixedLenFeature, VarLenFeature, "
            "FixedLenSequenceFeature, RaggedFeature or SparseFeature."
        )
    values = Expected(feature.value_key or name, _kind(name, feature), sequence, **more)
    return [values, *(Expected(key, "int", sequence) for key in keys)]


def _kind(name: str, feature: Any) -> ValueKind:
    dtype = getattr(feature.dtype, "name", getattr(feature.dtype, "__name__", feature.dtype))
    if dtype not in _KIND_OF_DTYPE:
        raise InspectError(
            f"spec[{name!r}] has dtype {dtype}, which TensorFlow cannot parse. Records hold only "
            "tf.string, tf.float32 and tf.int64: parse as one of those, then cast."
        )
    return _KIND_OF_DTYPE[dtype]


def _check_default(name: str, feature: Any, sequence: bool) -> None:
    import numpy as np

    default, kind = feature.default_value, _kind(name, feature)
    if sequence:
        raise InspectError(
            f"spec[{name!r}] has a default_value, which TensorFlow refuses among the sequence "
            "features. Use allow_missing=True."
        )
    if type(feature).__name__ == "FixedLenSequenceFeature" and _default_size(default) != 1:
        raise InspectError(f"The default_value of spec[{name!r}] pads it, and must be one value.")
    if type(default).__module__.startswith("tensorflow"):
        fits = _KIND_OF_DTYPE.get(default.dtype.name) == kind
    else:
        # TensorFlow casts NumPy's floats to integers, and not Python's.
        whole = "biuf" if hasattr(default, "dtype") else "biu"
        given = np.asarray(default)
        fits = not given.size or given.dtype.kind in {"bytes": "OSU", "float": "biuf"}.get(
            kind, whole
        )
    if not fits:
        raise InspectError(
            f"spec[{name!r}] has the default_value {default!r:.60}, which is not of its dtype, so "
            "TensorFlow will refuse it."
        )


def _default_size(default: Any) -> int:
    import numpy as np

    return int(math.prod(default.shape if hasattr(default, "shape") else np.shape(default)))


def _size(name: str, feature: Any) -> int:
    shape = [feature.shape] if isinstance(feature.shape, int) else feature.shape
    if shape is None or any(size is None or size < 0 for size in shape):
        raise InspectError(
            f"spec[{name!r}] has shape {feature.shape}, but it must be fully known. For lists of "
            "varying length, use tf.io.VarLenFeature."
        )
    return int(math.prod(shape))
