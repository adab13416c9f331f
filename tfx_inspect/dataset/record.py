"""One record, read like a dict."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.dataset.schema import Schema
from tfx_inspect.errors import InspectError, unknown_name
from tfx_inspect.profile.presample import Presample
from tfx_inspect.profile.shapes import FeatureKey, Shape
from tfx_inspect.records.address import Address
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.example import Example, Values
from tfx_inspect.records.outline import outline
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.util.printing import float_text, size_text

if TYPE_CHECKING:
    from PIL import Image

    from tfx_inspect.kinds.base import FeatureKind

_NUMPY_TYPES = {"float": np.float32, "int": np.int64}
_UNSEEN = Shape()


class Float32(float):
    """The stored value exactly, which prints in its shortest form: -122.05."""

    __slots__ = ()

    def __repr__(self) -> str:
        return float_text(self)

    __str__ = __repr__


class Record(Mapping[str, Any]):
    """One record, as a mapping from feature names to values.

    A single-valued feature gives a scalar, a list feature a list, and a missing value None.
    A feature list gives a list with an item for each step. `lists` and `feature_lists` have the
    values exactly as stored. A payload that is not an Example has no keys; see `serialized`.
    """

    def __init__(self, stored: StoredRecord, schema: Schema) -> None:
        self._stored, self._schema = stored, schema
        self._example = stored.example or Example({})

    @property
    def address(self) -> Address:
        return self._stored.address

    @property
    def serialized(self) -> bytes:
        return self._stored.payload

    @property
    def lists(self) -> dict[str, list[Any] | None]:
        """Each key that the record has, with its list, or with None if it has no kind."""
        features = self._example.features.items()
        return {name: _exact(values) for name, values in features if self._schema.wants(name)}

    @property
    def feature_lists(self) -> dict[str, list[list[Any] | None]]:
        """A SequenceExample's feature lists: the list at each step."""
        lists = self._example.feature_lists.items()
        return {name: list(map(_exact, steps)) for name, steps in lists if self._schema.wants(name)}

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __getitem__(self, name: str) -> Any:
        if name not in self._keys:
            raise unknown_name("feature", name, self._keys)
        key = self._keys[name]
        shape = self._schema.shapes.features.get(key, _UNSEEN)
        if not key[1]:
            return _natural(self._example.features.get(key[0]), shape)
        steps = self._example.feature_lists.get(key[0])
        return None if steps is None else [_natural(step, shape) for step in steps]

    def image(self, feature: str, index: int | None = None) -> Image.Image:
        """The feature as a Pillow image. `index` picks one of several images or frames."""
        from tfx_inspect.kinds.image.decoding import pictures
        from tfx_inspect.kinds.image.kind import Tensors

        kind = self._kind(feature)
        if not isinstance(kind, Tensors):
            raise InspectError(
                f"{feature!r} was not recognised as an image. If it is one, pass "
                f"images={{{feature!r}: {{'shape': ..., 'dtype': ...}}}} to load()."
            )
        found = pictures(self._example, feature, kind.layout)
        return self._pick(found, feature, index or 0)

    def array(self, feature: str, index: int | None = None) -> np.ndarray:
        """The feature as a NumPy array, decoded and shaped if it holds images or tensors.

        Several images or steps are stacked, unless `index` picks one.
        """
        kind = self._kind(feature)
        found = kind.arrays(self._example, feature) if kind else None
        if found is None:
            return (
                self._plain_array(feature) if index is None else self._plain_array(feature)[index]
            )
        several = self._keys[feature][1] or len(found) > 1
        if index is not None or not several or not found:
            return self._pick(found, feature, index or 0)
        if len({array.shape for array in found}) > 1:
            raise InspectError(f"The arrays of {feature!r} differ in shape. Pick one with index=.")
        return np.stack(found)

    def to_json(self) -> dict[str, Any]:
        """The record in strict JSON's types.

        Bytes that are not text become {"base64": ...}, and NaN and infinities become strings.
        """
        if self._stored.example is None:
            return {"payload": outline(self.serialized)}
        return {name: jsonable(value) for name, value in self.items()}

    def __repr__(self) -> str:
        if self._stored.example is None:
            return f"Record({outline(self.serialized)!r})"
        return f"{{{', '.join(f'{name!r}: {_brief(value)}' for name, value in self.items())}}}"

    @cached_property
    def _keys(self) -> dict[str, FeatureKey]:
        return {} if self._stored.example is None else self._schema.keys_with([self._example])

    def _kind(self, feature: str) -> FeatureKind | None:
        from tfx_inspect.kinds.registry import recognise

        if feature not in self._keys:
            raise unknown_name("feature", feature, self._keys)
        first = self._schema.first
        if feature in first.kinds or not first.is_surprise(self._example, feature):
            return first.kinds.get(feature)
        return recognise(Presample([batch_of([self._stored])], False), first.options).get(feature)

    def _pick(self, found: list[Any], feature: str, index: int) -> Any:
        if not -len(found) <= index < len(found):
            raise InspectError(
                f"{feature!r} has {len(found)} values in record {self.address.index} of "
                f"{self.address.file}, so there is none at index {index}."
            )
        return found[index]

    def _plain_array(self, feature: str) -> np.ndarray:
        name, sequence = self._keys[feature]
        one = self._example.features.get(name, Values(None, []))
        steps = self._example.feature_lists.get(name, []) if sequence else [one]
        if len({(step.kind, len(step.items)) for step in steps}) > 1:
            raise InspectError(f"The steps of {feature!r} differ. See record.feature_lists.")
        dtype = _NUMPY_TYPES.get(str(steps[0].kind if steps else None), object)
        stacked = np.array([step.items for step in steps], dtype)
        return stacked if sequence else stacked[0]


def _exact(values: Values) -> list[Any] | None:
    return None if values.kind is None else list(values.items)


def _natural(values: Values | None, shape: Shape) -> Any:
    if values is None or values.kind is None:
        return None
    items = values.items
    if values.kind == "float":
        items = list(map(Float32, items))
    elif values.kind == "bytes" and not shape.binary:
        items = list(map(_text_if_valid, items))
    if shape.is_list or len(items) > 1:
        return list(items)
    return items[0] if items else None


def _text_if_valid(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value


def jsonable(value: Any) -> Any:
    if isinstance(value, list):
        return [jsonable(item) for item in value]
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, float):
        if math.isfinite(value):
            return float(float_text(value))
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


def _brief(value: Any) -> str:
    if isinstance(value, list):
        more = f", … {len(value):,} in all" if len(value) > 8 else ""
        return f"[{', '.join(map(_brief, value[:8]))}{more}]"
    if isinstance(value, (bytes, str)) and len(value) > 200:
        return f"{value[:40]!r}… ({size_text(len(value))})"
    return repr(value)
