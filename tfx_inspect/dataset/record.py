"""One record, read like a dict."""

from __future__ import annotations

import base64
import math
from collections import ChainMap
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.dataset.schema import Schema
from tfx_inspect.errors import InspectError, unknown_name
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.first_look.shapes import FeatureKey, Shape, keys_in
from tfx_inspect.records.address import Address
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.example import Example, Values, parse_example
from tfx_inspect.records.outline import outline
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.util.printing import Double, Float32, float_text, size_text, text_if_valid

if TYPE_CHECKING:
    from PIL import Image

    from tfx_inspect.roles.base import FeatureRole

_NUMPY_TYPES = {"float": np.float32, "int": np.int64}


class Record(Mapping[str, Any]):
    """One record, as a mapping from feature names to values.

    A single-valued feature gives a scalar, a list feature a list, and a missing value None.
    A feature list gives a list with an item for each step. `lists` and `feature_lists` have the
    values exactly as stored. A payload that is not an Example has no keys; see `serialized`.
    """

    def __init__(
        self,
        schema: Schema,
        values: dict[str, Any],
        payload: bytes,
        place: tuple[str, str, int, int],
        with_lists: bool = True,
        is_plain: bool = False,
    ) -> None:
        # A list is kept as a `partial` that makes it, so only those that are read cost anything.
        # A record that `is_plain` has none.
        self._schema, self._values, self._payload = schema, values, payload
        self._place, self._with_lists, self._is_plain = place, with_lists, is_plain

    @property
    def address(self) -> Address:
        """Where the record is: its `split`, `file` and `index`, and any `offset` or `line`."""
        return Address.at(*self._place)

    @property
    def serialized(self) -> bytes:
        """The payload, byte for byte."""
        return self._payload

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
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __getitem__(self, name: str) -> Any:
        try:
            value = self._values[name]
        except KeyError:
            if name not in self._keys:
                raise unknown_name("feature", name, self._keys) from None
            return None  # A sparse record lists only the features that it has.
        return value() if type(value) is partial else value

    def values(self) -> ValuesView[Any]:
        return self._values.values() if self._is_plain else super().values()

    def items(self) -> ItemsView[str, Any]:
        return self._values.items() if self._is_plain else super().items()

    def image(self, feature: str, index: int | None = None) -> Image.Image:
        """The feature as a Pillow image. `index` picks one of several images or frames."""
        from tfx_inspect.roles.image.decoding import pictures
        from tfx_inspect.roles.image.tensors import Tensors

        role = self._role(feature)
        if not isinstance(role, Tensors):
            raise InspectError(
                f"{feature!r} was not recognised as an image. If it is one, pass "
                f"images={{{feature!r}: {{'shape': ..., 'dtype': ...}}}} to load()."
            )
        found = pictures(self._example, feature, role.layout)
        return self._pick(found, feature, index or 0)

    def array(self, feature: str, index: int | None = None) -> np.ndarray:
        """The feature as a NumPy array, decoded and shaped if it holds images, arrays or audio.

        Several images or steps are stacked, unless `index` picks one.
        """
        role = self._role(feature)
        found = role.arrays(self._example, feature) if role else None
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

    def text(self, feature: str) -> str | None:
        """A feature of token ids as text, without its padding. None if the record has none."""
        role = self._role(feature)
        if role is None or role.decoded_type != "text":
            raise InspectError(
                f"{feature!r} has no vocabulary. If it holds token ids, pass "
                f"tokens={{{feature!r}: 'vocab.txt'}} to load()."
            )
        return role.decoded(self._example, feature)

    def to_json(self) -> dict[str, Any]:
        """The record in strict JSON's types.

        Bytes that are not text become {"base64": ...}, and NaN and infinities become strings.
        """
        values = {name: jsonable(value) for name, value in self.items()}
        if not values and self._parsed is None:
            return {"payload": outline(self.serialized)}
        return values

    def __repr__(self) -> str:
        if not self._values and self._parsed is None:
            return f"Record({outline(self.serialized)!r})"
        return f"{{{', '.join(f'{name!r}: {_brief(value)}' for name, value in self.items())}}}"

    @cached_property
    def _parsed(self) -> Example | None:
        return parse_example(self._payload, self._with_lists)

    @property
    def _example(self) -> Example:
        return self._parsed or Example({})

    @property
    def _keys(self) -> Mapping[str, FeatureKey]:
        if self._parsed is None:
            return {}
        return ChainMap(self._schema.keys_with(keys_in([self._parsed])), self._schema.keys)

    def _role(self, feature: str) -> FeatureRole | None:
        from tfx_inspect.roles.registry import recognise

        if feature not in self._keys:
            raise unknown_name("feature", feature, self._keys)
        first = self._schema.first
        if feature in first.roles or not first.is_surprise(self._example, feature):
            return first.roles.get(feature)
        alone = batch_of([StoredRecord(self.address, self._payload, self._parsed)])
        return recognise(Presample([alone], False), first.options).get(feature)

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


def record_of(stored: StoredRecord, schema: Schema) -> Record:
    """A Record from one that has been parsed already. `rows` makes many at once, far faster."""
    example, values = stored.example, {}
    if example is not None:
        for name, key in schema.keys_with(keys_in([example])).items():
            values[name] = partial(_value_in, example, key, schema.shape_of(key))
    address = stored.address
    place = address.split, address.file, address.index, address.place
    record = Record(schema, values, stored.payload, place)
    record.__dict__["_parsed"] = example
    return record


def parts_of_record(record: Record) -> tuple[Schema, StoredRecord]:
    """The package's own access to a Record."""
    return record._schema, StoredRecord(record.address, record.serialized, record._parsed)


def _value_in(example: Example, key: FeatureKey, shape: Shape) -> Any:
    name, sequence = key
    if not sequence:
        return _natural(example.features.get(name), shape)
    steps = example.feature_lists.get(name)
    return None if steps is None else [_natural(step, shape) for step in steps]


def _exact(values: Values) -> list[Any] | None:
    return None if values.kind is None else list(values.items)


def _natural(values: Values | None, shape: Shape) -> Any:
    if values is None or values.kind is None:
        return None
    items = values.items
    if values.kind == "float":
        items = [item if isinstance(item, Double) else Float32(item) for item in items]
    elif values.kind == "bytes" and not shape.binary:
        items = list(map(text_if_valid, items))
    if shape.is_list or len(items) > 1:
        return list(items)
    return items[0] if items else None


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
