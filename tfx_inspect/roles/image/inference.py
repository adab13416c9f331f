"""Finds the image and tensor features among the first records, from their content."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tfx_inspect.errors import warn
from tfx_inspect.options.layouts import parse_overrides
from tfx_inspect.records.example import Example
from tfx_inspect.records.npy import NPY_MAGIC, read_array
from tfx_inspect.roles.image import smoothness
from tfx_inspect.roles.image.headers import read_header
from tfx_inspect.roles.image.layout import NPY, Layout, has_channels_first
from tfx_inspect.roles.image.names import may_declare_size
from tfx_inspect.roles.image.pixels import StoredValue, infer_pixels, is_picture
from tfx_inspect.roles.image.values import stored_values
from tfx_inspect.roles.image.wrappers import likely_wrapper, unwrap

_SAMPLES = 24
_SAMPLE_BYTES = 4 << 20
_MIN_NUMBERS = 16
_SHORT_TEXT = re.compile(rb"[ -~]{0,80}")
_TENSOR_START = b"\x08"


def infer_layouts(
    examples: Sequence[Example], images: Mapping[str, Any] | None = None
) -> dict[str, Layout]:
    """The layout of each feature that holds images or tensors. `images` has the user's word."""
    overrides = parse_overrides(images)
    holders = _holders(examples)
    if not examples or not (holders or overrides):
        return {}
    names = set().union(*(e.features for e in examples), *(e.feature_lists for e in examples))
    for name in overrides:
        holders[name] = [example for example in examples if example.items_of(name)]
    sizes = [name for name in sorted(names) if may_declare_size(name)]
    layouts = {}
    for name in sorted(holders):
        given = overrides.get(name, {})
        if given is not None and holders[name]:
            layout = _infer(name, _samples(name, holders[name]), sizes, given)
            if layout is not None:
                layouts[name] = layout
    return layouts


def _holders(examples: Sequence[Example]) -> dict[str, list[Example]]:
    """For each feature, the records in which it is large enough to be an image or a tensor."""
    holders = defaultdict(list)
    for example in examples:
        for name, (kind, items) in example.features.items():
            if _is_large(items) if kind == "bytes" else len(items) >= _MIN_NUMBERS:
                holders[name].append(example)
        for name, steps in example.feature_lists.items():
            kind, items = next((step for step in steps if step.items), (None, []))
            if _is_large(items) if kind == "bytes" else len(items) >= _MIN_NUMBERS:
                holders[name].append(example)
    return holders


def _is_large(strings: list[bytes]) -> bool:
    return bool(strings) and (
        len(strings[0]) >= 16 or len(strings[-1]) >= 16 or strings[0][:1] == _TENSOR_START
    )


def _samples(name: str, examples: list[Example]) -> list[StoredValue]:
    """Values from all over the records, of the kind that most of them have."""
    spread = examples[:: -(-len(examples) // _SAMPLES)]
    each = max(1, 8 // len(spread))
    samples = []
    for example in spread:
        values = stored_values(example, name)
        filled = [index for index, value in enumerate(values) if len(value)]
        for index in filled[:: -(-len(filled) // each) or 1]:
            samples.append(StoredValue(example, values[index], index, len(values)))
    strings = [sample for sample in samples if isinstance(sample.value, bytes)]
    lists = [sample for sample in samples if not isinstance(sample.value, bytes)]
    return max(strings, lists, key=len)


def _infer(
    name: str, samples: list[StoredValue], names: Collection[str], given: dict[str, Any]
) -> Layout | None:
    if not samples:
        return None
    if not isinstance(samples[0].value, bytes):
        return infer_pixels(name, samples, names, given)
    if not (names or given) and all(_SHORT_TEXT.fullmatch(sample.value) for sample in samples):
        return None  # Ids and categories, which most strings are.
    wrapper = likely_wrapper([sample.value for sample in samples])
    if wrapper is not None:
        few = samples[: max(3, _SAMPLE_BYTES // len(samples[0].value))]
        inner = [sample._replace(value=unwrap(sample.value, wrapper)) for sample in few]
        inner = [sample for sample in inner if sample.value]
        layout = _infer_bytes(name, inner, names, given) if 2 * len(inner) >= len(few) else None
        if layout is not None:
            return replace(layout, wrapper=wrapper)
    return _infer_bytes(name, samples, names, given)


def _infer_bytes(
    name: str, samples: list[StoredValue], names: Collection[str], given: dict[str, Any]
) -> Layout | None:
    values = [sample.value for sample in samples]
    layout = _encoded(values) or _tensor(name, values)
    if layout is None:
        return infer_pixels(name, samples, names, given)
    if given:
        warn(
            f"The layout given for {name!r} is not used, since its values carry their own. "
            + layout.describe()
        )
    return layout


def _encoded(values: list[bytes]) -> Layout | None:
    headers = [header for header in map(read_header, values) if header]
    # A valid header is no accident, so a few of them outweigh many damaged values.
    if 4 * len(headers) < len(values):
        return None
    formats = Counter(header.format for header in headers)
    deep_grey = all(header.bits == 16 and header.channels == 1 for header in headers)
    return Layout(
        "encoded",
        dtype="uint16" if deep_grey else "uint8",
        shape=_common([(header.height, header.width, header.channels) for header in headers]),
        formats=tuple(name for name, _ in formats.most_common()),
        evidence="read from the file headers",
    )


def _tensor(name: str, values: list[bytes]) -> Layout | None:
    tensors = [tensor for tensor in map(read_array, values) if tensor]
    if 2 * len(tensors) < len(values):
        return None
    kinds = Counter((tensor.dtype, len(tensor.shape)) for tensor in tensors)
    dtype, rank = kinds.most_common(1)[0][0]
    tensors = [tensor for tensor in tensors if (tensor.dtype, len(tensor.shape)) == (dtype, rank)]
    channels_first = 2 * sum(has_channels_first(tensor.shape) for tensor in tensors) > len(tensors)
    is_image = (
        2 <= rank <= 4
        and not dtype.startswith(("string", "complex"))
        and is_picture(
            name,
            [(smoothness.comparable(t.to_array().ravel()), t.shape) for t in tensors[:4]],
            channels_first,
        )
    )
    return Layout(
        "tensor",
        is_image,
        dtype,
        _common([tensor.shape for tensor in tensors]),
        channels_first and is_image,
        formats=(NPY,) if any(value.startswith(NPY_MAGIC) for value in values) else (),
        evidence="each value states its dtype and shape",
    )


def _common(shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*shapes, strict=True))
